file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_program(weir SOURCES ${sources} LINK weir_formats)
