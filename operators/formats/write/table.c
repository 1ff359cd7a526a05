/* In an encoded row each cell is its alignment, its printable text and a tab. A newline ends it. */
#include "operators/formats/write/table.h"

#include <wchar.h>

#include "operators/formats/text/number.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

#define GUTTER 2
#define LEAST_WIDTH 7
#define MOST_WIDTH 60 /* A longer cell pushes its row out of line, and not the whole table. */

/* Only a cell that may not be ASCII needs its characters measured. */
enum { ALIGN_LEFT = '<', ALIGN_RIGHT = '>', ALIGN_LEFT_UNICODE = 'u' };

struct table_column {
    size_t width;
    bool right;
};

static bool is_printable_ascii(weir_str text)
{
    size_t length = 0;
    while (length < text.length && text.data[length] >= ' ' && text.data[length] <= '~') {
        length++;
    }
    return length == text.length;
}

static void add_escaped(struct bytes *out, weir_str text)
{
    while (text.length > 0) {
        char escaped[256];
        size_t length = weir_escape(escaped, sizeof escaped, &text);
        for (char *tab = escaped; (tab = strchr(tab, '\t'));) {
            *tab = ' ';
        }
        bytes_add(out, escaped, length);
    }
}

void table_encode(struct bytes *out, const struct value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char room[NUMBER_TEXT_SIZE];
        weir_str text = value_text(&values[i], room);
        bool numeric = values[i].kind >= VALUE_INTEGER && values[i].kind <= VALUE_NUMERAL;
        if (values[i].kind < VALUE_TEXT || is_printable_ascii(text)) {
            bytes_add_char(out, numeric ? ALIGN_RIGHT : ALIGN_LEFT);
            bytes_add_str(out, text);
        } else {
            bytes_add_char(out, ALIGN_LEFT_UNICODE);
            add_escaped(out, text);
        }
        bytes_add_char(out, '\t');
    }
    bytes_add_char(out, '\n');
}

struct table_cell {
    bool right;
    weir_str text;
    size_t width;
};

static size_t width_of(weir_str text)
{
    size_t total = 0;
    while (text.length > 0) {
        uint32_t code = 0;
        text = str_between(text.data + str_character(text, &code), str_end(text));
        int width = wcwidth((wchar_t)code);
        total += width < 0 ? 1 : (size_t)width;
    }
    return total;
}

/* Takes the next cell of the row, or else the row's end. */
static inline bool take_cell(weir_str *rows, struct table_cell *cell)
{
    char first = rows->data[0];
    const char *end = first == '\n' ? rows->data : memchr(rows->data, '\t', rows->length);
    if (first != '\n') {
        weir_str text = str_between(rows->data + 1, end);
        *cell = (struct table_cell){first == ALIGN_RIGHT, text,
                                    first == ALIGN_LEFT_UNICODE ? width_of(text) : text.length};
    }
    *rows = str_between(end + 1, str_end(*rows));
    return first != '\n';
}

/* Widens the columns to hold `rows`, and returns whether any had to be. */
static bool measure(struct text_table *table, weir_str rows)
{
    bool widened = false;
    while (rows.length > 0) {
        struct table_cell cell;
        for (size_t i = 0; take_cell(&rows, &cell) && !table->columns.failed; i++) {
            if (i == table->columns.length / sizeof(struct table_column)) {
                struct table_column fresh = {LEAST_WIDTH, false};
                bytes_add(&table->columns, &fresh, sizeof fresh);
            }
            if (!table->columns.failed) {
                struct table_column *column = (struct table_column *)table->columns.data + i;
                bool wider = cell.width > column->width && cell.width <= MOST_WIDTH;
                column->width = wider ? cell.width : column->width;
                column->right |= cell.right;
                widened |= wider;
            }
        }
    }
    return widened;
}

static void print(const struct text_table *table, weir_str rows, struct bytes *out)
{
    while (rows.length > 0) {
        const struct table_column *column = (const struct table_column *)table->columns.data;
        size_t spaces = 0;
        for (struct table_cell cell; take_cell(&rows, &cell); column++) {
            size_t slack = column->width > cell.width ? column->width - cell.width : 0;
            spaces += column->right ? slack : 0;
            char *room = cell.text.length > 0 ? bytes_room(out, spaces + cell.text.length) : NULL;
            if (room) {
                memcpy((char *)memset(room, ' ', spaces) + spaces, cell.text.data,
                       cell.text.length);
                out->length += spaces + cell.text.length;
                spaces = 0;
            }
            spaces += GUTTER + (column->right ? 0 : slack);
        }
        bytes_add_char(out, '\n');
    }
}

void table_lay_out(struct text_table *table, weir_str header, weir_str rows, struct bytes *out)
{
    /* wcwidth knows wide and combining characters only under a UTF-8 locale. */
    if (!table->utf8) {
        table->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    }
    locale_t before = uselocale(table->utf8);
    measure(table, header);
    bool widened = measure(table, rows);
    out->failed |= table->columns.failed;
    if (!out->failed) {
        print(table, widened || !table->has_header ? header : str_of(""), out);
        print(table, rows, out);
    }
    table->has_header = true;
    uselocale(before);
}

void table_free(struct text_table *table)
{
    bytes_free(&table->columns);
    if (table->utf8) {
        freelocale(table->utf8);
    }
}
