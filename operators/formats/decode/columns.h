/* Converts a block of rows whose cells have been found, one column at a time. */
#ifndef WEIR_FORMATS_COLUMNS_H
#define WEIR_FORMATS_COLUMNS_H

#include "operators/formats/decode/decode.h"

/* Cell c of row r lies between marks[r * width + c] and the mark after it. */
struct grid {
    const char *text;
    const uint16_t *marks;
    size_t width;
    size_t rows;
    bool has_padding; /* Cells may have quotes or spaces around them. */
};

static inline weir_str grid_span(const char *text, uint16_t mark_before, uint16_t mark_after)
{
    uint16_t start = (uint16_t)(mark_before + 1);
    return (weir_str){text + start, (size_t)mark_after - start};
}

/* Fills a record for each row. Fails, without saying why, if any cell is bad. */
bool columns_convert(const struct decoder *decoder, const struct grid *grid, char *records,
                     struct string_pool *strings);

#endif
