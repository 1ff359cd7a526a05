cmake_minimum_required(VERSION 3.21)

file(STRINGS include/weir/base.h version REGEX "#define WEIR_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(weir VERSION ${version} DESCRIPTION "Parallel event-time dataflow" LANGUAGES C)

include(GNUInstallDirs)
include(tools/cmake/Options.cmake)
include(tools/cmake/Targets.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS runtime/*.c operators/*.c)
file(GLOB_RECURSE other_sources CONFIGURE_DEPENDS operators/formats/*.c operators/kafka/*.c)
list(REMOVE_ITEM core_sources ${other_sources})
weir_add_component(core
    SOURCES ${core_sources}
    HEADER_PACKAGES ck libxxhash
    LIBRARIES -pthread -lm)
if(WEIR_SANITIZE STREQUAL thread)
    target_sources(weir_core INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tools/cmake/tsan_signals.c>)
endif()

if(WEIR_BUILD_FORMATS)
    enable_language(CXX)
    add_subdirectory(operators/formats)
endif()

if(WEIR_BUILD_KAFKA)
    add_subdirectory(operators/kafka)
endif()

if(WEIR_BUILD_TOOLS)
    add_subdirectory(tools/weir)
    add_subdirectory(benchmarks)
    add_subdirectory(docs/examples)
endif()

if(WEIR_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(tools/cmake/Install.cmake)
else()
    # The embedding project builds only the libraries that it links.
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
