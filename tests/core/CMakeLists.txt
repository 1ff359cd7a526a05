file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_suite(core SOURCES ${sources} LINK weir_core)
