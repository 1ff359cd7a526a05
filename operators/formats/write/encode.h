/* A row of values as a line of text. Each of these appends the line and its end. */
#ifndef WEIR_FORMATS_ENCODE_H
#define WEIR_FORMATS_ENCODE_H

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/value.h"

void encode_csv(struct bytes *out, const struct value *values, size_t count, char delimiter);
void encode_json(struct bytes *out, const struct value *values, size_t count,
                 const weir_str *names);

#endif
