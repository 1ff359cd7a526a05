/* Aligned columns, for people. Rows are laid out a screenful at a time as they come, so columns
 * only ever widen, and the header is printed again when they do. */
#ifndef WEIR_FORMATS_TABLE_H
#define WEIR_FORMATS_TABLE_H

#include <locale.h>

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/value.h"

/* Appends a row in the form that table_lay_out takes. Any thread may call. */
void table_encode(struct bytes *out, const struct value *values, size_t count);

/* Zeroed, it has laid out nothing. */
struct text_table {
    struct bytes columns; /* struct table_column */
    bool has_header;
    locale_t utf8;
};

/* Appends the aligned form of `rows`. Both they and `header` come from table_encode. */
void table_lay_out(struct text_table *table, weir_str header, weir_str rows, struct bytes *out);

void table_free(struct text_table *table);

#endif
