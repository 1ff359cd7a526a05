weir_add_python_suite(docs ENVIRONMENT
    CC=${CMAKE_C_COMPILER}
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
