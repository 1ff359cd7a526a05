weir_add_python_suite(examples ENVIRONMENT WEIR_EXAMPLES=${PROJECT_BINARY_DIR}/examples)
