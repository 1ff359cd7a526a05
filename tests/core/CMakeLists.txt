file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_suite(core SOURCES ${sources} LINK weir_core)
target_link_options(core_test PRIVATE
    LINKER:--wrap=calloc,--wrap=posix_memalign,--wrap=mmap,--wrap=pthread_create)
