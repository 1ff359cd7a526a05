weir_add_python_suite(cli ENVIRONMENT WEIR_EXAMPLES=${PROJECT_BINARY_DIR}/examples)
