/* What the targets for CSV and JSON share. An input's first line chooses the settings, and the rest
 * is a file whose column "a" fills a field of any kind, and whose column "b" fills one of text. */
#ifndef WEIR_TESTS_FUZZ_ROWS_H
#define WEIR_TESTS_FUZZ_ROWS_H

#include "fuzz.h"
#include "operators/formats/decode/sniff.h"

struct record {
    weir_number a; /* Room for any of the kinds. */
    weir_str b;
    weir_row row;
};

struct rows {
    struct target targets[2];
    struct target_schema schema;
    struct sniffed sniffed;
    const struct decoder *decoder;
    struct bytes body;
    struct decoded decoded; /* All of the body, at once. */
};

/* Returns false, leaving nothing to free, if the file's head is refused. */
bool rows_decode(struct rows *rows, weir_format format, const uint8_t *data, size_t size);
void rows_free(struct rows *rows);

bool same_record(const struct rows *rows, const struct record *one, const struct record *other);

#endif
