# Built with the tests but run by hand, because it takes ten minutes.
add_executable(soak soak.c)
target_link_libraries(soak PRIVATE weir_core)
