file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
weir_add_component(formats
    SOURCES ${sources}
    DEPENDS core
    PACKAGES simdjson sqlite3 zlib
    LIBRARIES -lstdc++)

include(trace/page/embed.cmake)
weir_embed_page(${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(weir_formats_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
