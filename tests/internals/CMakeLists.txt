file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_suite(internals SOURCES ${sources} LINK weir_core_objects)
