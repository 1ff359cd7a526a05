/* CSV's grammar, a byte at a time. The vector scanner takes only text on which it agrees with this.
 *
 * It is RFC 4180, except that spaces around a cell do not count and that a quote inside an
 * unquoted cell is an ordinary character. Between tabs, so is a quote that does not pair up. */
#ifndef WEIR_FORMATS_CSV_SPLIT_H
#define WEIR_FORMATS_CSV_SPLIT_H

#include "operators/formats/decode/decode.h"

enum csv_shape {
    CSV_WELL_FORMED,
    CSV_UNFINISHED, /* The text ends inside quotes, and more may come. */
    CSV_UNCLOSED,   /* The quote will never close. */
    CSV_STRAY_TEXT, /* Something follows a closing quote. */
    CSV_TOO_WIDE,
};

/* A row with a bad quote ends with the line on which that opens, so that one slip does not take
 * good rows, and no text is gone over more than twice. */
struct csv_row {
    enum csv_shape shape;
    weir_str text;         /* Without its line end. */
    const char *next;      /* Where the next row starts. */
    const weir_str *cells; /* As written, with their quotes and spaces. */
    size_t width;
};

/* Splits the first row of `text`, keeping its cells in `cells`. */
struct csv_row csv_split_row(weir_str text, struct dialect dialect, bool final,
                             struct bytes *cells);

/* What a cell says. It points into the cell or, if quotes were doubled, into `strings`. */
weir_str csv_cell_text(weir_str cell, struct string_pool *strings);

/* Whether `text` holds nothing but delimiters, spaces and empty quotes. */
bool csv_is_blank(weir_str text, char delimiter);

#endif
