#include "operators/formats/decode/csv_split.h"

static const char *skip_padding(const char *at, const char *end, struct dialect dialect)
{
    while (at < end && is_space(*at) && *at != dialect.delimiter && *at != dialect.newline) {
        at++;
    }
    return at;
}

static const char *find_separator(const char *at, const char *end, struct dialect dialect)
{
    while (at < end && *at != dialect.delimiter && *at != dialect.newline) {
        at++;
    }
    return at;
}

/* The first quote from `at` on that is not doubled, or NULL. */
static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"') {
        at += 2;
    }
    return at;
}

/* Moves `*at` to the separator after the cell that starts there, in the first row of `text`. */
static enum csv_shape skip_cell(const char **at, weir_str text, struct dialect dialect, bool final)
{
    const char *end = str_end(text);
    const char *first = skip_padding(*at, end, dialect);
    if (first < end && *first == '"') {
        /* Looking no further than a row may reach makes the outcome the same for any `end`. */
        bool capped = text.length > WEIR_MAX_ROW_BYTES;
        const char *reach = capped ? text.data + WEIR_MAX_ROW_BYTES : end;
        const char *closing = first < reach ? find_closing_quote(first + 1, reach) : NULL;
        if (!closing && !final && !capped) {
            return CSV_UNFINISHED;
        }
        const char *after = closing ? skip_padding(closing + 1, end, dialect) : NULL;
        if (after && (after == end || *after == dialect.delimiter || *after == dialect.newline)) {
            *at = after;
            return CSV_WELL_FORMED;
        }
        if (dialect.delimiter != '\t') {
            return closing ? CSV_STRAY_TEXT : CSV_UNCLOSED;
        }
    }
    *at = find_separator(first, end, dialect);
    return CSV_WELL_FORMED;
}

struct csv_row csv_split_row(weir_str text, struct dialect dialect, bool final, struct bytes *cells)
{
    const char *end = str_end(text);
    const char *at = text.data;
    struct csv_row row = {0};
    cells->length = 0;
    for (;; at++) {
        const char *start = at;
        row.shape = skip_cell(&at, text, dialect, final);
        if (row.shape != CSV_WELL_FORMED) {
            at = memchr(start, dialect.newline, (size_t)(end - start));
            at = at ? at : end;
            break;
        }
        weir_str cell = str_between(start, at);
        if (++row.width <= WEIR_MAX_COLUMNS) {
            bytes_add(cells, &cell, sizeof cell);
        }
        if (at == end || *at == dialect.newline) {
            row.shape = row.width <= WEIR_MAX_COLUMNS ? CSV_WELL_FORMED : CSV_TOO_WIDE;
            break;
        }
    }
    row.text = without_carriage_return(str_between(text.data, at));
    row.next = at < end ? at + 1 : end;
    row.cells = (const weir_str *)cells->data;
    row.width = cells->length / sizeof(weir_str);
    return row;
}

weir_str csv_cell_text(weir_str cell, struct string_pool *strings)
{
    cell = str_trim(cell);
    if (cell.length < 2 || cell.data[0] != '"' || cell.data[cell.length - 1] != '"') {
        return cell;
    }
    weir_str inside = {cell.data + 1, cell.length - 2};
    if (!memchr(inside.data, '"', inside.length)) {
        return inside;
    }
    char *text = string_pool_take(strings, inside.length);
    if (!text || find_closing_quote(inside.data, str_end(inside))) {
        return cell;
    }
    size_t length = 0;
    for (size_t i = 0; i < inside.length; i += inside.data[i] == '"' ? 2 : 1) {
        text[length++] = inside.data[i];
    }
    return (weir_str){text, length};
}

bool csv_is_blank(weir_str text, char delimiter)
{
    while (text.length > 0) {
        if (text.data[0] == delimiter || is_space(text.data[0])) {
            text.data++;
            text.length--;
        } else if (!str_take(&text, "\"\"") || str_take(&text, "\"")) {
            return false;
        }
    }
    return true;
}
