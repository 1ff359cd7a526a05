/* Looking at text. */
#ifndef WEIR_FORMATS_STR_H
#define WEIR_FORMATS_STR_H

#include <string.h>

#include <weir/text.h>

#define BYTE_ORDER_MARK "\uFEFF"

static inline size_t shorter(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static inline weir_str str_of(const char *text)
{
    return (weir_str){text, strlen(text)};
}

static inline weir_str str_between(const char *start, const char *end)
{
    return (weir_str){start, (size_t)(end - start)};
}

static inline const char *str_end(weir_str text)
{
    return text.data + text.length;
}

static inline bool str_equal(weir_str a, weir_str b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline int ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline weir_str str_trim(weir_str text)
{
    while (text.length > 0 && is_space(text.data[0])) {
        text.data++;
        text.length--;
    }
    while (text.length > 0 && is_space(text.data[text.length - 1])) {
        text.length--;
    }
    return text;
}

/* Moves `*text` past `prefix`, if it starts with that. */
static inline bool str_take(weir_str *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->data, prefix, length) != 0) {
        return false;
    }
    text->data += length;
    text->length -= length;
    return true;
}

static inline weir_str without_carriage_return(weir_str line)
{
    line.length -= line.length > 0 && line.data[line.length - 1] == '\r';
    return line;
}

/* Moves `*text` past its first line, and returns that without its end. */
static inline weir_str take_line(weir_str *text, char newline)
{
    const char *end = memchr(text->data, newline, text->length);
    weir_str line = end ? str_between(text->data, end) : *text;
    *text = str_between(end ? end + 1 : str_end(line), str_end(*text));
    return without_carriage_return(line);
}

size_t str_count(weir_str text, char c);

/* Whether two names are the same but for ASCII letter case and surrounding spaces. */
bool str_alike(weir_str a, weir_str b);

/* An order for sorting, in which names that are alike are equal. */
int str_compare_names(weir_str a, weir_str b);

/* As str_alike, for every letter that has a case in the thread's locale. */
bool str_alike_in_locale(weir_str a, weir_str b);

/* Whether `text` is like one of `words`, which end with NULL. */
bool str_among(weir_str text, const char *const *words);

/* The length of the UTF-8 character that starts `text` and its code, or 0 if there is none. */
size_t str_character(weir_str text, uint32_t *code);

#endif
