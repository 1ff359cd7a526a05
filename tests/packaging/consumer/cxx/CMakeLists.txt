# The same programs as C++. They are apart so that the directory above stays a plain C project.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(program core formats)
    configure_file(../${program}.c ${program}.cpp COPYONLY)
endforeach()

foreach(suffix "" _static)
    add_executable(core_cxx${suffix} ${CMAKE_CURRENT_BINARY_DIR}/core.cpp)
    target_link_libraries(core_cxx${suffix} weir::weir${suffix})
    add_executable(formats_cxx${suffix} ${CMAKE_CURRENT_BINARY_DIR}/formats.cpp)
    target_link_libraries(formats_cxx${suffix} weir::formats${suffix})
endforeach()
