cmake_minimum_required(VERSION 3.20)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wshadow)

find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS runtime/*.c operators/*.c)
list(FILTER core_sources EXCLUDE REGEX "/operators/formats/")
add_library(weir_core STATIC ${core_sources})
target_include_directories(weir_core PUBLIC include PRIVATE .)
target_compile_definitions(weir_core PRIVATE _GNU_SOURCE)
target_link_libraries(weir_core PUBLIC Threads::Threads m)
