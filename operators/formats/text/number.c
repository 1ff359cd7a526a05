#include "operators/formats/text/number.h"

#include <math.h>

#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

#define LONGEST_NUMBER 400

bool number_is_missing(weir_str text)
{
    static const char *const words[] = {"",     "NA",   "N/A", "#N/A", "null", "NaN",
                                        "-NaN", "<NA>", "NaT", "None", "\\N",  NULL};
    return text.length == 0 || (!is_digit(text.data[0]) && str_among(text, words));
}

static size_t take_digits(weir_str *text)
{
    size_t count = 0;
    while (count < text->length && is_digit(text->data[count])) {
        count++;
    }
    text->data += count;
    text->length -= count;
    return count;
}

/* Returns whether it was a minus. */
static bool take_sign(weir_str *text)
{
    return !str_take(text, "+") && (str_take(text, "-") || str_take(text, "\u2212"));
}

/* Takes what may stand between thousands where the decimal mark is `mark`. */
static bool take_grouping(weir_str *text, char mark)
{
    return str_take(text, mark == '.' ? "," : ".") || str_take(text, "'") ||
           str_take(text, "\u00A0") || str_take(text, "\u202F") || str_take(text, " ");
}

/* A number in the one spelling that the library reads. */
struct plain {
    char text[LONGEST_NUMBER];
    size_t length;
    bool whole;
};

static size_t copy_digits(weir_str *text, struct plain *plain)
{
    const char *start = text->data;
    size_t count = take_digits(text);
    memcpy(plain->text + plain->length, start, count);
    plain->length += count;
    return count;
}

/* Fails unless `text` is well formed with `mark` as its decimal mark. */
static bool respell(weir_str text, char mark, struct plain *plain)
{
    if (text.length > sizeof plain->text) {
        return false;
    }
    plain->length = 0;
    if (take_sign(&text)) {
        plain->text[plain->length++] = '-';
    }
    size_t digits = copy_digits(&text, plain);
    bool may_group = digits >= 1 && digits <= 3 && plain->text[plain->length - digits] != '0';
    while (may_group && take_grouping(&text, mark)) {
        if (copy_digits(&text, plain) != 3) {
            return false;
        }
    }
    plain->whole = text.length == 0;
    if (str_take(&text, mark == '.' ? "." : ",")) {
        plain->text[plain->length++] = '.';
        digits += copy_digits(&text, plain);
    }
    if (str_take(&text, "e") || str_take(&text, "E")) {
        plain->text[plain->length++] = 'e';
        if (take_sign(&text)) {
            plain->text[plain->length++] = '-';
        }
        if (copy_digits(&text, plain) == 0) {
            return false;
        }
    }
    return digits > 0 && text.length == 0;
}

static bool read_whole(weir_str text, struct value *value)
{
    bool negative = str_take(&text, "-");
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, text.data[i] - '0', &magnitude)) {
            return false;
        }
    }
    value->kind = negative || magnitude <= INT64_MAX ? VALUE_INTEGER : VALUE_UNSIGNED;
    value->natural = magnitude;
    return !negative || !__builtin_sub_overflow(0, magnitude, &value->integer);
}

static enum number_outcome read_plain(const struct plain *plain, struct value *value)
{
    weir_str text = {plain->text, plain->length};
    if (plain->whole && read_whole(text, value)) {
        return NUMBER_READ;
    }
    value->kind = VALUE_REAL;
    return shim_parse_real(text, &value->real) ? NUMBER_READ : NUMBER_TOO_LARGE;
}

static enum number_outcome read_infinity(weir_str text, struct value *value)
{
    static const char *const words[] = {"inf", "infinity", NULL};
    value->kind = VALUE_REAL;
    value->real = take_sign(&text) ? -INFINITY : INFINITY;
    return str_among(text, words) ? NUMBER_READ : NUMBER_INVALID;
}

char number_evident_mark(weir_str text)
{
    if (!memchr(text.data, '.', text.length) && !memchr(text.data, ',', text.length)) {
        return '\0';
    }
    struct plain plain;
    bool point = respell(text, '.', &plain);
    bool comma = respell(text, ',', &plain);
    if (point == comma) {
        return '\0';
    }
    return point ? '.' : ',';
}

/* The mark to read by when the user has stated none, or 0 if that would be a guess. */
static char choose_mark(weir_str text, struct number_style style)
{
    bool has_comma = memchr(text.data, ',', text.length) != NULL;
    if (!has_comma && (style.mark == '.' || !memchr(text.data, '.', text.length))) {
        return '.';
    }
    char evident = number_evident_mark(text);
    if (evident) {
        return !style.mark || style.mark == evident ? evident : '\0';
    }
    if (has_comma) {
        return style.mark == ',' ? ',' : '\0';
    }
    return style.mark || style.doubts_point ? '\0' : '.';
}

enum number_outcome number_parse(weir_str text, struct number_style style, struct value *value)
{
    struct plain plain;
    char mark = style.mark;
    if (!style.stated) {
        mark = choose_mark(text, style);
    }
    if (!mark) {
        bool readable = respell(text, '.', &plain) || respell(text, ',', &plain);
        return readable ? NUMBER_AMBIGUOUS : NUMBER_INVALID;
    }
    return respell(text, mark, &plain) ? read_plain(&plain, value) : read_infinity(text, value);
}

bool number_is_numeral(weir_str text)
{
    (void)str_take(&text, "-");
    if (!str_take(&text, "0") && take_digits(&text) == 0) {
        return false;
    }
    if (str_take(&text, ".") && take_digits(&text) == 0) {
        return false;
    }
    if (str_take(&text, "e") || str_take(&text, "E")) {
        (void)(str_take(&text, "+") || str_take(&text, "-"));
        return take_digits(&text) > 0 && text.length == 0;
    }
    return text.length == 0;
}

weir_str value_text(const struct value *value, char *room)
{
    switch (value->kind) {
    case VALUE_ABSENT:
    case VALUE_NULL:
        return str_of("");
    case VALUE_BOOL:
        return str_of(value->integer ? "true" : "false");
    case VALUE_INTEGER:
        return (weir_str){room, shim_format_integer(room, value->integer)};
    case VALUE_UNSIGNED:
        return (weir_str){room, shim_format_unsigned(room, value->natural)};
    case VALUE_REAL:
        return (weir_str){room, shim_format_real(room, value->real)};
    default:
        return value->text;
    }
}
