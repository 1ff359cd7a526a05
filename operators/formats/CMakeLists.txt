file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
weir_add_component(formats
    SOURCES ${sources}
    DEPENDS core
    PACKAGES simdjson sqlite3 zlib
    LIBRARIES -lstdc++)
