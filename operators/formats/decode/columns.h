/* Converts a block of rows whose cells have been found, one column at a time. */
#ifndef WEIR_FORMATS_COLUMNS_H
#define WEIR_FORMATS_COLUMNS_H

#include "operators/formats/decode/decode.h"

/* Cell c of row r starts at marks[r * width + c]. No row is empty. */
struct cell_grid {
    const char *text;
    const uint16_t *marks;
    size_t width;
    size_t rows;
    bool has_padding; /* Cells may have quotes or spaces around them. */
};

/* The text between two marks, without the separator that ends it. */
static inline weir_str grid_span(const char *text, size_t mark, size_t next_mark)
{
    return (weir_str){text + mark, next_mark - mark - 1};
}

static inline weir_str grid_cell(const char *text, const uint16_t *mark)
{
    return grid_span(text, mark[0], mark[1]);
}

/* Fills a record for each row. Fails, without saying why, if any cell is bad. */
bool columns_convert(const struct decoder *decoder, const struct cell_grid *grid, char *records,
                     struct string_pool *strings);

#endif
