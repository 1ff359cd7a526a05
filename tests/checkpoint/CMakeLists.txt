weir_add_suite(checkpoint
    SOURCES commits.c directory.c disk.c resuming.c shelf.c support.c version_1.c
        ../core/fixture.c ../core/main.c
    LINK weir_core)
target_compile_definitions(checkpoint_test PRIVATE
    VERSION_1_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/version-1.checkpoint")
target_link_options(checkpoint_test PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=renameat)

if(WEIR_BUILD_TOOLS)
    add_executable(checkpoint_victim victim.c)
    target_link_libraries(checkpoint_victim PRIVATE weir_formats weir_core)
    weir_add_python_suite(kills ENVIRONMENT WEIR_VICTIM=$<TARGET_FILE:checkpoint_victim>)
endif()
