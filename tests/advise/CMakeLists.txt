weir_add_python_suite(advise ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
