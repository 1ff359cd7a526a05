/* What the formats take from C++: numbers from <charconv>, and simdjson's UTF-8 check. */
#ifndef WEIR_FORMATS_SHIM_H
#define WEIR_FORMATS_SHIM_H

#include "operators/formats/text/value.h"

WEIR_BEGIN_DECLS

#define NUMBER_TEXT_SIZE 32

/* Reads all of `text`, whatever the locale. Fails if it is out of range. */
bool shim_parse_real(weir_str text, double *real);

/* Each writes the shortest text that reads back the same, with no NUL, and returns its length. */
size_t shim_format_integer(char text[NUMBER_TEXT_SIZE], int64_t integer);
size_t shim_format_unsigned(char text[NUMBER_TEXT_SIZE], uint64_t natural);
size_t shim_format_real(char text[NUMBER_TEXT_SIZE], double real);
size_t shim_format_float(char text[NUMBER_TEXT_SIZE], float real);

bool shim_is_utf8(weir_str text);

WEIR_END_DECLS

#endif
