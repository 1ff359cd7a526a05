/* Reads a column of cells that are plain digits, four at a time. */
#ifndef WEIR_FORMATS_INTEGERS_H
#define WEIR_FORMATS_INTEGERS_H

#include "operators/formats/decode/columns.h"
#include "operators/formats/decode/csv_scan.h"

#define NOT_READ UINT64_MAX

/* Sets each of `values` to the number in its cell, or to NOT_READ, which it may do for any cell and
 * does for all but digits alone. `marks` points at the first cell's. */
void integers_read(enum csv_kernel kernel, const struct cell_grid *grid, const uint16_t *marks,
                   size_t count, uint64_t *values);

#endif
