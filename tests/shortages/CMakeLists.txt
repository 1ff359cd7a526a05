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

# librdkafka aborts when it is short, so only the calls in a copy of Weir's own sources can fail.
if(WEIR_BUILD_KAFKA AND NOT WEIR_SANITIZE MATCHES thread)
    file(GLOB kafka_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/operators/kafka/*.c)
    add_library(scarce_kafka OBJECT ${kafka_sources})
    target_link_libraries(scarce_kafka PUBLIC weir_kafka_objects weir_formats)
    target_compile_options(scarce_kafka PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/scarce.h)
    set_target_properties(scarce_kafka PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    weir_add_suite(kafka_shortages
        SOURCES kafka.c ../core/fixture.c ../core/main.c LINK scarce_kafka)
endif()
