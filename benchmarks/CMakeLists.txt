file(GLOB_RECURSE bench_sources CONFIGURE_DEPENDS *.c)
list(FILTER bench_sources EXCLUDE REGEX "/peers/events\\.c$")
if(NOT WEIR_BUILD_KAFKA)
    list(FILTER bench_sources EXCLUDE REGEX "/kafka\\.c$")
endif()
weir_add_program(weir-bench SOURCES ${bench_sources} ../tools/weir/duration.c
    LINK weir_formats $<TARGET_NAME_IF_EXISTS:weir_with_kafka> m)
target_include_directories(weir-bench PRIVATE .)
target_include_directories(weir-bench SYSTEM PRIVATE ${weir_formats_compile_INCLUDE_DIRS})
