/* Users' text as a string in another language, where it stays text. */
#ifndef WEIR_FORMATS_QUOTE_H
#define WEIR_FORMATS_QUOTE_H

#include "operators/formats/text/bytes.h"

enum language {
    JSON_IN_HTML, /* Plain JSON, in which nothing can end a script element. */
    PROMETHEUS,
    DOT,
};

/* Appends `text` as it must stand between double quotes. Control characters, and bytes that are not
 * UTF-8, are shown as weir_escape shows them. */
void add_escaped(struct bytes *out, enum language language, const char *text);

/* Appends at most 255 bytes. */
void add_format(struct bytes *out, const char *format, ...) WEIR_PRINTF(2);

#endif
