weir_add_python_suite(benchmarks ENVIRONMENT WEIR_BENCH=$<TARGET_FILE:weir-bench>)
