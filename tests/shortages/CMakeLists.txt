set(sources inject.c operators.c ../checkpoint/directory.c ../core/fixture.c ../core/main.c)
set(libraries weir_core)
if(WEIR_BUILD_FORMATS)
    list(APPEND sources files.c)
    set(libraries weir_formats)
endif()
weir_add_suite(shortages SOURCES ${sources} LINK ${libraries})
target_link_options(shortages_test PRIVATE
    LINKER:--wrap=mmap,--wrap=newlocale,--wrap=pthread_create,--wrap=epoll_create1,--wrap=eventfd)

# Most cases run on one thread, where ThreadSanitizer would spend a minute to find nothing.
if(WEIR_SANITIZE MATCHES thread)
    set_property(TEST shortages APPEND PROPERTY ENVIRONMENT
        CK_RUN_CASE=a_job_on_threads_winds_up_with_no_memory_left)
endif()
