#include "operators/formats/text/str.h"

#include <stdio.h>
#include <wctype.h>

size_t str_count(weir_str text, char c)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += text.data[i] == c;
    }
    return count;
}

/* Names that were pasted from a web page bring no-break spaces with them. */
static weir_str trim_name(weir_str name)
{
    static const char no_break[] = "\u00A0";
    const size_t length = sizeof no_break - 1;
    for (;;) {
        name = str_trim(name);
        if (name.length >= length && memcmp(str_end(name) - length, no_break, length) == 0) {
            name.length -= length;
        } else if (!str_take(&name, no_break)) {
            return name;
        }
    }
}

int str_compare_names(weir_str a, weir_str b)
{
    a = trim_name(a);
    b = trim_name(b);
    int order = compare_sizes(a.length, b.length);
    for (size_t i = 0; order == 0 && i < a.length; i++) {
        order = ascii_lower(a.data[i]) - ascii_lower(b.data[i]);
    }
    return order;
}

bool str_alike(weir_str a, weir_str b)
{
    return str_compare_names(a, b) == 0;
}

bool str_alike_in_locale(weir_str a, weir_str b)
{
    a = trim_name(a);
    b = trim_name(b);
    while (a.length > 0 && b.length > 0) {
        uint32_t from_a = 0;
        uint32_t from_b = 0;
        size_t length_a = str_character(a, &from_a);
        size_t length_b = str_character(b, &from_b);
        if (length_a == 0 || length_b == 0 || towupper(from_a) != towupper(from_b)) {
            return false;
        }
        a = str_between(a.data + length_a, str_end(a));
        b = str_between(b.data + length_b, str_end(b));
    }
    return a.length == b.length;
}

bool str_among(weir_str text, const char *const *words)
{
    while (*words && !str_alike(text, str_of(*words))) {
        words++;
    }
    return *words != NULL;
}

size_t str_character(weir_str text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *code = bytes[0];
    if (*code < 0x80) {
        return 1;
    }
    size_t length = (size_t)__builtin_clz(~(*code << 24));
    if (length < 2 || length > 4 || length > text.length) {
        return 0;
    }
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

size_t weir_escape(char *escaped, size_t size, weir_str *text)
{
    size_t used = 0;
    while (text->length > 0 && used + sizeof "\\x00" <= size) {
        uint32_t code = 0;
        size_t length = str_character(*text, &code);
        bool control = (code < ' ' && code != '\t') || (code >= 0x7F && code < 0xA0);
        if (length == 0 || control) {
            length = 1;
            used += (size_t)snprintf(escaped + used, size - used, code == '\n' ? "\\n" : "\\x%02x",
                                     (unsigned char)text->data[0]);
        } else {
            memcpy(escaped + used, text->data, length);
            used += length;
        }
        text->data += length;
        text->length -= length;
    }
    escaped[used] = '\0';
    return used;
}
