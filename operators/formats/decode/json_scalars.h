/* The scalars of a JSON line as they are spelt, which simdjson does not keep. */
#ifndef WEIR_FORMATS_JSON_SCALARS_H
#define WEIR_FORMATS_JSON_SCALARS_H

#include "operators/formats/text/bytes.h"

/* The first scalar of `text` that is not a member's name, or else missing text. */
weir_str json_first_scalar(weir_str text);

enum json_quoting {
    QUOTE_UNPARSED, /* Long integers, and NaN and Infinity as Python writes them. */
    QUOTE_ALL,
};

/* Sets `out` to `line` with those numbers in quotes, and returns whether there were any. */
bool json_quote_numbers(weir_str line, enum json_quoting quoting, struct bytes *out);

#endif
