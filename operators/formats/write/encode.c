#include "operators/formats/write/encode.h"

#include <math.h>
#include <stdio.h>

#include "operators/formats/text/number.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

/* Spaces at either end are quoted too, because readers drop them otherwise. */
static bool needs_quotes(weir_str text, char delimiter)
{
    bool special = text.length > 0 && (is_space(text.data[0]) || is_space(str_end(text)[-1]));
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        special |= c == delimiter || c == '"' || c == '\n' || c == '\r';
    }
    return special;
}

static void add_quoted(struct bytes *out, weir_str text)
{
    bytes_add_char(out, '"');
    for (const char *quote; (quote = memchr(text.data, '"', text.length));) {
        bytes_add_str(out, str_between(text.data, quote + 1));
        bytes_add_char(out, '"');
        text = str_between(quote + 1, str_end(text));
    }
    bytes_add_str(out, text);
    bytes_add_char(out, '"');
}

void encode_csv(struct bytes *out, const struct value *values, size_t count, char delimiter)
{
    bool numbers_are_safe = delimiter == ',' || delimiter == '\t';
    for (size_t i = 0; i < count; i++) {
        char room[NUMBER_TEXT_SIZE];
        weir_str text = value_text(&values[i], room);
        bool safe =
            numbers_are_safe && values[i].kind != VALUE_TEXT && values[i].kind != VALUE_JSON;
        /* A lone empty cell would make an empty line. */
        if ((!safe && needs_quotes(text, delimiter)) || (count == 1 && text.length == 0)) {
            add_quoted(out, text);
        } else {
            bytes_add_str(out, text);
        }
        bytes_add_char(out, i + 1 < count ? delimiter : '\n');
    }
}

static bool is_plain_in_json(char c)
{
    return (unsigned char)c >= ' ' && (unsigned char)c < 0x7F && c != '"' && c != '\\';
}

/* A byte that is not UTF-8 is written as the character of that number, so that it is not lost. */
static void add_json_string(struct bytes *out, weir_str text)
{
    bytes_add_char(out, '"');
    while (text.length > 0) {
        size_t length = 0;
        while (length < text.length && is_plain_in_json(text.data[length])) {
            length++;
        }
        uint32_t code = 0;
        if (length > 0 || ((length = str_character(text, &code)) > 1 && code >= 0xA0)) {
            bytes_add(out, text.data, length);
        } else {
            char escape[sizeof "\\u0000"];
            code = length > 0 ? code : (unsigned char)text.data[0];
            length += length == 0;
            bool literal = code == '"' || code == '\\';
            (void)snprintf(escape, sizeof escape, literal ? "\\%c" : "\\u%04x", code & 0xFF);
            bytes_add_cstring(out, code == '\n' ? "\\n" : escape);
        }
        text = str_between(text.data + length, str_end(text));
    }
    bytes_add_char(out, '"');
}

static void add_json_value(struct bytes *out, const struct value *value)
{
    char room[NUMBER_TEXT_SIZE];
    weir_str text = value_text(value, room);
    if (value->kind == VALUE_NULL || value->kind == VALUE_ABSENT) {
        bytes_add_cstring(out, "null");
    } else if (value->kind == VALUE_TEXT || (value->kind == VALUE_REAL && isinf(value->real))) {
        add_json_string(out, text);
    } else {
        bytes_add_str(out, text);
    }
}

void encode_json(struct bytes *out, const struct value *values, size_t count, const weir_str *names)
{
    bytes_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            bytes_add_char(out, ',');
        }
        add_json_string(out, names[i]);
        bytes_add_char(out, ':');
        add_json_value(out, &values[i]);
    }
    bytes_add_cstring(out, "}\n");
}
