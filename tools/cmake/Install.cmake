# What `cmake --install` and CPack deliver.

include(CMakePackageConfigHelpers)

# Paths in the .pc file are relative to the file, so it is right under any prefix.
function(weir_install_component name description requires)
    install(TARGETS weir_${name} weir_${name}_shared EXPORT weir)

    get_target_property(file_name weir_${name} OUTPUT_NAME)
    get_target_property(private_libraries weir_${name}_objects INTERFACE_LINK_LIBRARIES)
    list(JOIN private_libraries " " private_libraries)
    file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    string(REGEX REPLACE "[^/]+" ".." prefix_from_pkgconfig ${libdir}/pkgconfig)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weir.pc.in ${file_name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${file_name}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

weir_install_component(core "${PROJECT_DESCRIPTION}" "")
# weir.h includes the formats' headers, whether or not those are built.
install(DIRECTORY include/weir TYPE INCLUDE PATTERN kafka.h EXCLUDE)

if(WEIR_BUILD_FORMATS)
    weir_install_component(formats "Files and sockets for Weir" "weir = ${PROJECT_VERSION}")
endif()

if(WEIR_BUILD_KAFKA)
    weir_install_component(kafka "Kafka topics for Weir" "weir-formats = ${PROJECT_VERSION}")
    install(FILES include/weir/kafka.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weir)
endif()

if(WEIR_BUILD_TOOLS)
    install(TARGETS weir weir-bench)
    install(FILES tools/weir/weir.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(DIRECTORY docs/lessons TYPE DOC)
endif()

# The targets name their dependencies by linker flag, so the export is the whole package file.
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
install(EXPORT weir NAMESPACE weir:: FILE weirConfig.cmake DESTINATION ${package_directory})
write_basic_package_version_file(weirConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weirConfigVersion.cmake DESTINATION ${package_directory})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weir project")
set(CPACK_PACKAGE_DESCRIPTION
    "A C library that runs windows, joins and keyed state over streams of
out-of-order events, with its headers and the weir command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Only linking the formats or Kafka statically needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "librdkafka-dev, libsimdjson-dev, libsqlite3-dev, zlib1g-dev")
include(CPack)
