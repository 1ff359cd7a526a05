# A user's project. It fetches Weir if it is given a URL, and otherwise looks for an installed one.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(WEIR_URL)
    include(FetchContent)
    FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_URL} GIT_TAG main)
    FetchContent_MakeAvailable(weir)
else()
    find_package(weir 0.1 REQUIRED)
endif()

add_subdirectory(cxx)

foreach(suffix "" _static)
    add_executable(core_c${suffix} core.c)
    target_link_libraries(core_c${suffix} weir::weir${suffix})
    add_executable(formats_c${suffix} formats.c)
    target_link_libraries(formats_c${suffix} weir::formats${suffix})
    if(TARGET weir::kafka)
        add_executable(kafka_c${suffix} kafka.c)
        target_link_libraries(kafka_c${suffix} weir::kafka${suffix})
    endif()
endforeach()
