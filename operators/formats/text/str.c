#include "operators/formats/text/str.h"

#include <stdarg.h>
#include <stdio.h>
#include <wctype.h>

#define LONGEST_TYPO 64

static int fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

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

bool str_alike(weir_str a, weir_str b)
{
    a = trim_name(a);
    b = trim_name(b);
    if (a.length != b.length) {
        return false;
    }
    for (size_t i = 0; i < a.length; i++) {
        if (fold(a.data[i]) != fold(b.data[i])) {
            return false;
        }
    }
    return true;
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

struct excerpt excerpt_of(weir_str text)
{
    struct excerpt excerpt;
    size_t length = weir_escape(excerpt.text, sizeof excerpt.text - strlen("..."), &text);
    if (text.length > 0) {
        memcpy(excerpt.text + length, "...", sizeof "...");
    }
    return excerpt;
}

static void problem_write(struct problem *problem, size_t at, const char *format, va_list arguments)
{
    (void)vsnprintf(problem->text + at, sizeof problem->text - at, format, arguments);
}

bool problem_set(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_write(problem, 0, format, arguments);
    va_end(arguments);
    return false;
}

bool problem_add(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_write(problem, strlen(problem->text), format, arguments);
    va_end(arguments);
    return false;
}

bool problem_from_errno(struct problem *problem, int error)
{
    char words[128];
    return problem_set(problem, "%s", strerror_r(error, words, sizeof words));
}

/* Edit distance, where swapping two neighbours is one slip. */
size_t weir_typo_distance(weir_str typed, weir_str meant)
{
    if (typed.length > LONGEST_TYPO || meant.length > LONGEST_TYPO) {
        return SIZE_MAX;
    }
    size_t rows[3][LONGEST_TYPO + 1] = {{0}};
    for (size_t j = 0; j <= meant.length; j++) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= typed.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= meant.length; j++) {
            int a = fold(typed.data[i - 1]);
            int b = fold(meant.data[j - 1]);
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a != b));
            if (i > 1 && j > 1 && a == fold(meant.data[j - 2]) && b == fold(typed.data[i - 2])) {
                row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    size_t distance = rows[typed.length % 3][meant.length];
    return distance <= 1 + typed.length / 4 && distance < typed.length ? distance : SIZE_MAX;
}

void suggestion_consider(struct suggestion *suggestion, weir_str name)
{
    size_t distance = weir_typo_distance(suggestion->typed, name);
    if (distance != SIZE_MAX && (!suggestion->best.text[0] || distance < suggestion->distance)) {
        suggestion->best = excerpt_of(name);
        suggestion->distance = distance;
    }
}

bool suggestion_offer(const struct suggestion *suggestion, struct problem *problem)
{
    if (!suggestion->best.text[0]) {
        return false;
    }
    problem_add(problem, "; did you mean \"%s\"?", suggestion->best.text);
    return true;
}
