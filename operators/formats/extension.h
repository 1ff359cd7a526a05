/* What a file's name says of its contents. */
#ifndef WEIR_FORMATS_EXTENSION_H
#define WEIR_FORMATS_EXTENSION_H

#include <weir/formats.h>

struct extension {
    weir_format format; /* WEIR_AUTO_FORMAT if the name does not say. */
    bool gzipped;
    bool foreign; /* It names a format that Weir does not write. */
};

struct extension extension_of(const char *path);

const char *format_name(weir_format format);

#endif
