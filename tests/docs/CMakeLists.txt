weir_add_python_suite(docs)
