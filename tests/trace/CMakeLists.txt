weir_add_python_suite(trace ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
