#include "operators/formats/write/encode.h"

#include <math.h>
#include <stdio.h>

#include <weir/text.h>

#include "operators/formats/text/number.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

/* Copies `text`, and returns whether it needs quotes. Spaces at either end do, because readers
 * drop them otherwise. */
static bool copy_cell(char *restrict to, weir_str text, char delimiter)
{
    const uint64_t specials = UINT64_C(1) << '"' | UINT64_C(1) << '\n' | UINT64_C(1) << '\r';
    bool special = text.length > 0 && (is_space(text.data[0]) || is_space(str_end(text)[-1]));
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)(to[i] = text.data[i]);
        if (c == (unsigned char)delimiter || (c <= '"' && specials >> c & 1)) {
            return true;
        }
    }
    return special;
}

static char *put_quoted(char *to, weir_str text)
{
    *to++ = '"';
    for (size_t i = 0; i < text.length; i++) {
        *to++ = text.data[i];
        if (text.data[i] == '"') {
            *to++ = '"';
        }
    }
    *to++ = '"';
    return to;
}

/* `to` has room for the cell in quotes, and for any number. */
static char *put_cell(char *to, const struct value *value, char delimiter)
{
    bool needs_no_check = value->kind < VALUE_TEXT && (delimiter == ',' || delimiter == '\t');
    if (needs_no_check && value->kind == VALUE_INTEGER) {
        return to + shim_format_integer(to, value->integer);
    }
    char room[NUMBER_TEXT_SIZE];
    weir_str text = value->kind >= VALUE_NUMERAL ? value->text : value_text(value, room);
    if (needs_no_check) {
        return mempcpy(to, text.data, text.length);
    }
    return copy_cell(to, text, delimiter) ? put_quoted(to, text) : to + text.length;
}

void encode_csv(struct bytes *out, const struct value *values, size_t count, char delimiter)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most +=
            2 * (values[i].kind >= VALUE_NUMERAL ? values[i].text.length : 0) + NUMBER_TEXT_SIZE;
    }
    char *start = bytes_room(out, most);
    char *to = start;
    for (size_t i = 0; start && i < count; i++) {
        to = put_cell(to, &values[i], delimiter);
        /* A lone empty cell would make an empty line. */
        if (count == 1 && to == start) {
            to = put_quoted(to, str_of(""));
        }
        *to++ = (char)(i + 1 < count ? delimiter : '\n');
    }
    out->length += (size_t)(to - start);
}

static bool is_plain_in_json(char c)
{
    return (unsigned char)c >= ' ' && (unsigned char)c < 0x7F && c != '"' && c != '\\';
}

#define ESCAPE_SIZE sizeof "\\u0000"

/* Takes the start of `*text`, and returns it as it must stand in a string. A byte that is not UTF-8
 * is written as the character of that number, so that it is not lost. */
static inline weir_str take_json_piece(weir_str *text, char escape[ESCAPE_SIZE])
{
    size_t length = 0;
    while (length < text->length && is_plain_in_json(text->data[length])) {
        length++;
    }
    uint32_t code = 0;
    bool stays = length > 0 || ((length = str_character(*text, &code)) > 1 && code >= 0xA0);
    weir_str piece = {text->data, length > 0 ? length : 1};
    *text = str_between(str_end(piece), str_end(*text));
    if (stays) {
        return piece;
    }
    code = length > 0 ? code : (unsigned char)piece.data[0];
    bool literal = code == '"' || code == '\\';
    (void)snprintf(escape, ESCAPE_SIZE, literal ? "\\%c" : "\\u%04x", code & 0xFF);
    return str_of(code == '\n' ? "\\n" : escape);
}

static void add_json_string(struct bytes *out, weir_str text)
{
    bytes_add_char(out, '"');
    for (char escape[ESCAPE_SIZE]; text.length > 0;) {
        bytes_add_str(out, take_json_piece(&text, escape));
    }
    bytes_add_char(out, '"');
}

void weir_write_json_string(FILE *file, weir_str text)
{
    (void)fputc('"', file);
    for (char escape[ESCAPE_SIZE]; text.length > 0;) {
        weir_str piece = take_json_piece(&text, escape);
        (void)fwrite(piece.data, 1, piece.length, file);
    }
    (void)fputc('"', file);
}

static void add_word(struct bytes *out, weir_str text)
{
    bytes_add_char(out, '"');
    bytes_add_str(out, text);
    bytes_add_char(out, '"');
}

static void add_json_value(struct bytes *out, const struct value *value)
{
    char room[NUMBER_TEXT_SIZE];
    weir_str text = value_text(value, room);
    if (value->kind == VALUE_NULL || value->kind == VALUE_ABSENT) {
        bytes_add_cstring(out, "null");
    } else if (value->kind == VALUE_TEXT) {
        add_json_string(out, text);
    } else if (value->kind == VALUE_WORD || (value->kind == VALUE_REAL && isinf(value->real))) {
        add_word(out, text);
    } else {
        bytes_add_str(out, text);
    }
}

/* Each label is all that comes before a value, and then a newline, which JSON never holds bare. */
void encode_json_labels(struct bytes *labels, const weir_str *names, size_t count)
{
    labels->length = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            bytes_add_char(labels, ',');
        }
        add_json_string(labels, names[i]);
        bytes_add_cstring(labels, ":\n");
    }
}

void encode_json(struct bytes *out, const struct value *values, size_t count, weir_str labels)
{
    bytes_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        const char *end = memchr(labels.data, '\n', labels.length);
        bytes_add_str(out, str_between(labels.data, end));
        labels = str_between(end + 1, str_end(labels));
        add_json_value(out, &values[i]);
    }
    bytes_add_cstring(out, "}\n");
}
