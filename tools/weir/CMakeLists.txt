# All but main.c, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(weir_commands STATIC ${sources})
target_link_libraries(weir_commands PUBLIC weir_formats $<TARGET_NAME_IF_EXISTS:weir_with_kafka>)
target_include_directories(weir_commands SYSTEM PRIVATE ${weir_core_compile_INCLUDE_DIRS})

weir_add_program(weir SOURCES main.c LINK weir_commands)
