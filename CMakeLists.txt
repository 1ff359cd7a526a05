cmake_minimum_required(VERSION 3.21)

file(STRINGS include/weir/base.h version REGEX "#define WEIR_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(weir VERSION ${version} DESCRIPTION "Parallel event-time dataflow" LANGUAGES C)

include(GNUInstallDirs)
include(tools/cmake/Options.cmake)
include(tools/cmake/Targets.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS runtime/*.c operators/*.c)
file(GLOB_RECURSE format_sources CONFIGURE_DEPENDS operators/formats/*.c)
list(REMOVE_ITEM core_sources ${format_sources})
if(core_sources)
weir_add_component(core
    SOURCES ${core_sources}
    PACKAGES ck
    HEADER_PACKAGES libxxhash
    LIBRARIES -pthread -lm)
endif()

function(weir_add_pending directory)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/CMakeLists.txt)
        add_subdirectory(${directory})
    endif()
endfunction()

if(WEIR_BUILD_FORMATS)
    enable_language(CXX)
    weir_add_pending(operators/formats)
endif()

if(WEIR_BUILD_TOOLS AND TARGET weir_core)
    weir_add_pending(tools/weir)
    weir_add_pending(benchmarks)
endif()

if(WEIR_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
