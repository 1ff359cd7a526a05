# How Weir's libraries and programs are put together.

# weir_add_component(<name> SOURCES <file>... [DEPENDS <component>] [PACKAGES <module>...]
#                    [HEADER_PACKAGES <module>...] [LIBRARIES <flag>...])
#
# Makes three targets from one compilation:
#   weir_<name>          the static library
#   weir_<name>_shared   the shared library
#   weir_<name>_objects  the objects with their internal symbols, for white-box tests
# Modules are pkg-config's. Those in HEADER_PACKAGES are compiled against but not linked.
function(weir_add_component name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" DEPENDS "SOURCES;PACKAGES;HEADER_PACKAGES;LIBRARIES")
    set(target weir_${name})
    pkg_check_modules(${target}_compile REQUIRED ${arg_PACKAGES} ${arg_HEADER_PACKAGES})
    if(arg_PACKAGES)
        pkg_check_modules(${target}_link QUIET ${arg_PACKAGES})
    endif()
    set(libraries ${${target}_link_LDFLAGS} ${arg_LIBRARIES})

    add_library(${target}_objects OBJECT ${arg_SOURCES})
    target_include_directories(${target}_objects
        PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
    target_include_directories(${target}_objects SYSTEM PUBLIC ${${target}_compile_INCLUDE_DIRS})
    target_compile_options(${target}_objects
        PUBLIC ${${target}_compile_CFLAGS_OTHER}
        PRIVATE -fvisibility=hidden -fno-semantic-interposition
                $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
    target_link_libraries(${target}_objects PUBLIC ${libraries})
    set_target_properties(${target}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

    weir_add_static_library(${target})
    weir_add_shared_library(${target})
    target_link_libraries(${target} INTERFACE ${libraries})
    target_link_libraries(${target}_shared PRIVATE ${libraries})
    if(arg_DEPENDS)
        target_link_libraries(${target} INTERFACE weir_${arg_DEPENDS})
        target_link_libraries(${target}_shared PUBLIC weir_${arg_DEPENDS}_shared)
    endif()
    weir_publish_component(${name})
endfunction()

# An archive has no export list, so the objects are linked into one whose other symbols are local.
# Section groups are dissolved first, or a C++ user's copy of an inline function would displace ours.
# That takes GNU's linker, whichever links the rest.
function(weir_add_static_library target)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=ld.bfd
        OUTPUT_VARIABLE linker OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(merged ${CMAKE_CURRENT_BINARY_DIR}/${target}.o)
    add_custom_command(OUTPUT ${merged}
        COMMAND ${linker} -r --force-group-allocation -o ${merged}
                $<TARGET_OBJECTS:${target}_objects>
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=weir_* ${merged}
        DEPENDS ${target}_objects $<TARGET_OBJECTS:${target}_objects>
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${target} STATIC ${merged})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
endfunction()

function(weir_add_shared_library target)
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}_objects>)
    target_link_options(${target}_shared PRIVATE LINKER:--version-script=${exports},--as-needed)
    # Before 1.0, a minor release may break the ABI.
    set_target_properties(${target}_shared PROPERTIES
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
        INSTALL_RPATH $ORIGIN
        LINK_DEPENDS ${exports})
endfunction()

# Gives a component the names that users know it by.
function(weir_publish_component name)
    set(target weir_${name})
    set(file_name weir-${name})
    set(public_name ${name})
    if(name STREQUAL core)
        set(file_name weir)
        set(public_name weir)
    endif()

    set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name}_static)
    set_target_properties(${target}_shared PROPERTIES EXPORT_NAME ${public_name})
    foreach(library ${target} ${target}_shared)
        set_target_properties(${library} PROPERTIES OUTPUT_NAME ${file_name})
        target_include_directories(${library} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    endforeach()

    # A project that builds Weir as part of itself chooses the kind of library in the usual way.
    add_library(weir::${public_name}_static ALIAS ${target})
    if(BUILD_SHARED_LIBS)
        add_library(weir::${public_name} ALIAS ${target}_shared)
    else()
        add_library(weir::${public_name} ALIAS ${target})
    endif()
endfunction()

# weir_add_program(<name> SOURCES <file>... LINK <target>...)
#
# A program at the top of the build directory.
function(weir_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_LINK})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()
