/* Stores a value in a field, or says why it does not belong there. */
#ifndef WEIR_FORMATS_CONVERT_H
#define WEIR_FORMATS_CONVERT_H

#include "operators/formats/decode/decode.h"

/* A weir_str field points at the text of a CSV cell. Any other text is copied to `strings`. */
bool convert_value(const struct decoder *decoder, const struct target *target,
                   const struct value *value, char *record, struct string_pool *strings,
                   struct problem *problem);

#endif
