file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_add_suite(model SOURCES ${sources} LINK weir_core)
