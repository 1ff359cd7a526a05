# The build's options, and the compiler settings that follow from them.

include(CMakeDependentOption)

find_package(PkgConfig REQUIRED)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
find_library(WEIR_LIBCSV csv)
pkg_check_modules(WEIR_CHECK QUIET check)
pkg_check_modules(WEIR_FORMAT_PACKAGES QUIET simdjson sqlite3 zlib)
pkg_check_modules(WEIR_RDKAFKA QUIET rdkafka>=1.9)

# A project that embeds Weir needs the formats' packages only if it wants the formats.
set(formats_by_default OFF)
if(PROJECT_IS_TOP_LEVEL OR WEIR_FORMAT_PACKAGES_FOUND)
    set(formats_by_default ON)
endif()
set(kafka_by_default OFF)
if(WEIR_RDKAFKA_FOUND)
    set(kafka_by_default ON)
endif()
set(tests_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND WEIR_CHECK_FOUND AND WEIR_LIBCSV AND Python3_FOUND)
    set(tests_by_default ON)
endif()

option(WEIR_BUILD_FORMATS "Build the file and socket formats" ${formats_by_default})
cmake_dependent_option(WEIR_BUILD_KAFKA "Build the Kafka source and sink, which need librdkafka"
    ${kafka_by_default} WEIR_BUILD_FORMATS OFF)
cmake_dependent_option(WEIR_BUILD_TOOLS "Build weir and weir-bench" ${PROJECT_IS_TOP_LEVEL}
    WEIR_BUILD_FORMATS OFF)
option(WEIR_BUILD_TESTS "Build the tests, which need Check, libcsv and Python" ${tests_by_default})
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT WEIR_BUILD_KAFKA)
    message(STATUS "Kafka is off (WEIR_BUILD_KAFKA); it needs librdkafka")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT WEIR_BUILD_TESTS)
    message(STATUS "The tests are off (WEIR_BUILD_TESTS); they need Check, libcsv and Python")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wshadow -Wundef -Wvla -Wwrite-strings
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<BOOL:${WEIR_WERROR}>:-Werror>)

if(WEIR_SANITIZE)
    # Without -fno-sanitize-recover, undefined behaviour is printed and the test still passes.
    add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer -g -O1 -UNDEBUG)
    add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()
