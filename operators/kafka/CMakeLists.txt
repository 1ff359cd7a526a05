file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_component(kafka
    SOURCES ${sources}
    DEPENDS formats
    PACKAGES rdkafka
    LIBRARIES -pthread)

# What the project's own programs link. They may call librdkafka too.
add_library(weir_with_kafka INTERFACE)
target_link_libraries(weir_with_kafka INTERFACE weir_kafka)
target_compile_definitions(weir_with_kafka INTERFACE WEIR_HAS_KAFKA)
target_include_directories(weir_with_kafka SYSTEM INTERFACE ${weir_kafka_compile_INCLUDE_DIRS})
if(WEIR_SANITIZE STREQUAL thread)
    target_sources(weir_with_kafka INTERFACE ${PROJECT_SOURCE_DIR}/tools/cmake/tsan_threads.c)
endif()
