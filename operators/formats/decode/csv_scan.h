/* Finds the separators in a block of CSV, 64 bytes at a time.
 *
 *     text     1,"a,b"\n2,c\n
 *     quotes   ..1...1 ....
 *     inside   ..1111. ....       the running XOR of the quotes
 *     marks     1      7 9  11    the delimiters and line ends that are not inside */
#ifndef WEIR_FORMATS_CSV_SCAN_H
#define WEIR_FORMATS_CSV_SCAN_H

#include "operators/formats/decode/decode.h"

#define CSV_BLOCK_BYTES 8192

struct csv_index {
    size_t mark_count;
    size_t rows;         /* How many marks are line ends. */
    bool quoted_newline; /* Some line end is inside quotes. */
    bool stray_quote;    /* Some quote is not at the edge of a cell, so the marks mean nothing. */
    bool has_padding;    /* There is a quote, a space or a control character besides the marks. */
    bool beyond_ascii;

    /* marks[0] is UINT16_MAX, as if a row had ended just before the block, and the rest follow.
     * Kernels write whole vectors past the last. */
    uint16_t marks[1 + CSV_BLOCK_BYTES + 64];
};

enum csv_kernel { CSV_PORTABLE, CSV_AVX2, CSV_AVX512 };

/* The fastest kernel that this processor can run. It can also run those before it. */
enum csv_kernel csv_best_kernel(void);

/* `block` starts a row, is at most CSV_BLOCK_BYTES long and is followed by 64 readable bytes. */
void csv_scan(enum csv_kernel kernel, weir_str block, struct dialect dialect,
              struct csv_index *index);

#endif
