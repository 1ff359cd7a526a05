find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

# Sanitizers slow a test several times over, and a time limit is there only to catch a hang.
set(test_timeout_seconds 1800)

# weir_add_suite(<name> SOURCES <file>... LINK <target>...)
#
# A Check program, <name>_test. A white-box suite links weir_<component>_objects, which also lets it
# include internal headers.
function(weir_add_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    add_executable(${name}_test ${arg_SOURCES})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name}_test PRIVATE ${arg_LINK} PkgConfig::check)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT CK_TIMEOUT_MULTIPLIER=10
        TIMEOUT ${test_timeout_seconds})
endfunction()

# weir_add_python_suite(<name> [ENVIRONMENT <variable>=<value>...])
#
# The unittest modules test_*.py of the current directory. $WEIR is the command.
function(weir_add_python_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ENVIRONMENT)
    add_test(NAME ${name}
        COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "WEIR=${PROJECT_BINARY_DIR}/weir;${arg_ENVIRONMENT}"
        TIMEOUT ${test_timeout_seconds})
endfunction()

add_subdirectory(checkpoint)
add_subdirectory(core)
add_subdirectory(internals)
add_subdirectory(model)
add_subdirectory(shortages)
add_subdirectory(soak)

if(WEIR_BUILD_FORMATS)
    add_subdirectory(formats)
endif()

if(WEIR_BUILD_TOOLS)
    add_subdirectory(advise)
    add_subdirectory(benchmarks)
    add_subdirectory(cli)
    add_subdirectory(conformance)
    add_subdirectory(docs)
    add_subdirectory(examples)
    add_subdirectory(fuzz)
    add_subdirectory(study)
    add_subdirectory(trace)
    if(WEIR_BUILD_KAFKA)
        add_subdirectory(kafka)
    endif()
    # A sanitized library links only into a sanitized program.
    if(NOT WEIR_SANITIZE)
        add_subdirectory(packaging)
    endif()
endif()
