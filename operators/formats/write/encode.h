/* A row of values as a line of text. Each of these appends the line and its end. */
#ifndef WEIR_FORMATS_ENCODE_H
#define WEIR_FORMATS_ENCODE_H

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/value.h"

void encode_csv(struct bytes *out, const struct value *values, size_t count, char delimiter);

/* `labels` are the values' names, as encode_json_labels left them. */
void encode_json(struct bytes *out, const struct value *values, size_t count, weir_str labels);
void encode_json_labels(struct bytes *labels, const weir_str *names, size_t count);

#endif
