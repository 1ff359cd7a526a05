file(GLOB bench_sources CONFIGURE_DEPENDS *.c workloads/*.c)
weir_add_program(weir-bench SOURCES ${bench_sources} ../tools/weir/duration.c LINK weir_formats m)
target_include_directories(weir-bench PRIVATE .)
