file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_add_suite(model SOURCES ${sources} LINK weir_core)

if(WEIR_SANITIZE)
    set_property(TEST model APPEND PROPERTY ENVIRONMENT WEIR_SEEDS=400)
endif()
