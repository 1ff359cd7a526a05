file(GLOB bench_sources CONFIGURE_DEPENDS *.c workloads/*.c)
if(NOT WEIR_BUILD_KAFKA)
    list(FILTER bench_sources EXCLUDE REGEX "/kafka\\.c$")
endif()
weir_add_program(weir-bench SOURCES ${bench_sources} ../tools/weir/duration.c
    LINK weir_formats $<TARGET_NAME_IF_EXISTS:weir_with_kafka> m)
target_include_directories(weir-bench PRIVATE .)
