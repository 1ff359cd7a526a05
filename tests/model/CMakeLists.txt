file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_add_suite(model SOURCES ${sources} ../checkpoint/directory.c LINK weir_core)
target_link_options(model_test PRIVATE LINKER:--wrap=fsync,--wrap=fdatasync)

if(WEIR_SANITIZE)
    set_property(TEST model APPEND PROPERTY ENVIRONMENT WEIR_SEEDS=300)
endif()
