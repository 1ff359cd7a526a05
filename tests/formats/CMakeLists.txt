find_library(WEIR_LIBCSV csv REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_add_suite(formats SOURCES ${sources} LINK weir_formats_objects weir_core ${WEIR_LIBCSV})
