file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_add_program(weir SOURCES ${sources} LINK weir_formats $<TARGET_NAME_IF_EXISTS:weir_with_kafka>)
target_include_directories(weir SYSTEM PRIVATE ${weir_core_compile_INCLUDE_DIRS})
