/* Finds where the cells of a block of CSV start, 64 bytes at a time. With $ for a line end:
 *
 *     text     1,"a,b"$2,c$
 *     quotes   ..1...1.....
 *     inside   ..1111......     the running XOR of the quotes
 *     marks    ^ ^     ^ ^ ^    the start, and just after each separator that is not inside */
#ifndef WEIR_FORMATS_CSV_SCAN_H
#define WEIR_FORMATS_CSV_SCAN_H

#include "operators/formats/decode/decode.h"

#define CSV_BLOCK_BYTES 8192

struct csv_index {
    size_t mark_count;
    size_t rows;         /* How many marks follow line ends. */
    bool quoted_newline; /* Some line end is inside quotes. */
    bool stray_quote;    /* Some quote is not at the edge of a cell, so the marks mean nothing. */
    bool has_padding; /* There is a quote, a space or a control character besides the separators. */
    bool beyond_ascii;

    /* The first is 0, and `mark_count` more follow. Kernels write whole vectors past the last. */
    uint16_t marks[1 + CSV_BLOCK_BYTES + 64];
};

enum csv_kernel { CSV_PORTABLE, CSV_AVX2, CSV_AVX512 };

/* The fastest kernel that this processor can run. It can also run those before it. */
enum csv_kernel csv_best_kernel(void);

/* `block` starts a row, is at most CSV_BLOCK_BYTES long and is followed by 64 readable bytes. */
void csv_scan(enum csv_kernel kernel, weir_str block, struct dialect dialect,
              struct csv_index *index);

#endif
