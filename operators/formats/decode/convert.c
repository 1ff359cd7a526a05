#include "operators/formats/decode/convert.h"

#include <float.h>
#include <math.h>

#include "operators/formats/text/shim.h"
#include "operators/formats/text/timestamp.h"

/* Every integer up to this is a double, and no other number rounds to it. */
#define EXACT_REALS 9007199254740991.0

struct conversion {
    const struct decoder *decoder;
    const struct target *target;
    const struct value *value;
    void *field;
    struct string_pool *strings;
    struct problem *problem;
};

static const char *noun(const struct conversion *conversion)
{
    return conversion->decoder->layout->is_json ? "member" : "column";
}

static bool refuse(const struct conversion *conversion, const char *complaint)
{
    char room[NUMBER_TEXT_SIZE];
    return problem_set(conversion->problem, "%s \"%s\": \"%s\" %s", noun(conversion),
                       excerpt_of(conversion->target->column).text,
                       excerpt_of(value_text(conversion->value, room)).text, complaint);
}

static bool refuse_with_advice(const struct conversion *conversion, const char *complaint,
                               weir_setting setting, const char *advice)
{
    refuse(conversion, complaint);
    return problem_add(conversion->problem, " (%s %s)",
                       conversion->decoder->schema->settings[setting], advice);
}

static bool refuse_missing(const struct conversion *conversion, const char *needed)
{
    if (conversion->value->kind == VALUE_ABSENT) {
        return problem_set(conversion->problem, "no member \"%s\"",
                           excerpt_of(conversion->target->column).text);
    }
    refuse(conversion, "is a missing value");
    return problem_add(conversion->problem, ", and every row needs %s", needed);
}

static bool is_missing(const struct value *value)
{
    return value->kind == VALUE_ABSENT || value->kind == VALUE_NULL ||
           (value->kind == VALUE_TEXT && number_is_missing(str_trim(value->text)));
}

/* Gives an integer, unsigned, real or null value. */
static bool to_number(const struct conversion *conversion, struct value *number)
{
    const struct value *value = conversion->value;
    *number = *value;
    if (is_missing(value)) {
        number->kind = VALUE_NULL;
        return true;
    }
    if (value->kind != VALUE_TEXT && value->kind != VALUE_JSON) {
        number->kind = value->kind == VALUE_BOOL ? VALUE_INTEGER : value->kind;
        return true;
    }
    switch (number_parse(str_trim(value->text), conversion->decoder->numbers, number)) {
    case NUMBER_READ:
        return true;
    case NUMBER_AMBIGUOUS:
        return refuse_with_advice(conversion, "leaves the decimal mark in doubt",
                                  WEIR_SETTING_DECIMAL_MARK, "says whether it is '.' or ','");
    case NUMBER_TOO_LARGE:
        return refuse(conversion, "is out of the range of a number");
    default:
        return refuse(conversion, "is not a number");
    }
}

static double real_of(const struct value *number)
{
    switch (number->kind) {
    case VALUE_INTEGER:
        return (double)number->integer;
    case VALUE_UNSIGNED:
        return (double)number->natural;
    case VALUE_REAL:
        return number->real;
    default:
        return NAN;
    }
}

static bool store_number(const struct conversion *conversion, const struct value *number)
{
    weir_number *field = conversion->field;
    if (number->kind == VALUE_NULL) {
        *field = (weir_number){.form = WEIR_MISSING};
    } else if (number->kind == VALUE_INTEGER) {
        *field = (weir_number){.integer = number->integer, .form = WEIR_INTEGER};
    } else {
        *field = (weir_number){.real = real_of(number), .form = WEIR_REAL};
    }
    return true;
}

static bool store_real(const struct conversion *conversion, const struct value *number)
{
    double real = real_of(number);
    if (conversion->target->field.size == sizeof(double)) {
        *(double *)conversion->field = real;
    } else if (isfinite(real) && fabs(real) > FLT_MAX) {
        return refuse(conversion, "does not fit a float");
    } else {
        *(float *)conversion->field = (float)real;
    }
    return true;
}

static bool integer_fits(const struct value *number, const weir_field *field)
{
    unsigned spare_bits = 64 - 8 * (unsigned)field->size;
    if (field->kind == WEIR_KIND_UINT) {
        return (number->kind == VALUE_UNSIGNED || number->integer >= 0) &&
               number->natural <= UINT64_MAX >> spare_bits;
    }
    int64_t most = INT64_MAX >> spare_bits;
    return number->kind == VALUE_INTEGER && number->integer <= most && number->integer >= -most - 1;
}

static bool store_integer(const struct conversion *conversion, struct value number)
{
    const weir_field *field = &conversion->target->field;
    if (number.kind == VALUE_NULL) {
        return refuse_missing(conversion, "an integer there");
    }
    if (number.kind == VALUE_REAL && number.real != trunc(number.real)) {
        return refuse(conversion, "is not a whole number");
    }
    if (number.kind == VALUE_REAL && fabs(number.real) <= EXACT_REALS) {
        number = (struct value){.kind = VALUE_INTEGER, .integer = (int64_t)number.real};
    }
    if (number.kind == VALUE_REAL || !integer_fits(&number, field)) {
        return refuse(conversion, "does not fit its integer field");
    }
    size_t low_end = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint64_t) - field->size : 0;
    memcpy(conversion->field, (const char *)&number.natural + low_end, field->size);
    return true;
}

static bool store_numeric(const struct conversion *conversion)
{
    struct value number;
    if (!to_number(conversion, &number)) {
        return false;
    }
    switch (conversion->target->field.kind) {
    case WEIR_KIND_NUMBER:
        return store_number(conversion, &number);
    case WEIR_KIND_REAL:
        return store_real(conversion, &number);
    default:
        return store_integer(conversion, number);
    }
}

static bool store_bool(const struct conversion *conversion, weir_str text)
{
    static const char *const yes[] = {"true", "1", "yes", "t", "y", NULL};
    static const char *const no[] = {"false", "0", "no", "f", "n", NULL};
    if (is_missing(conversion->value)) {
        return refuse_missing(conversion, "true or false there");
    }
    bool truth = str_among(text, yes);
    *(bool *)conversion->field = truth;
    return truth || str_among(text, no) || refuse(conversion, "is neither true nor false");
}

static bool refuse_time(const struct conversion *conversion, weir_str text,
                        enum timestamp_outcome outcome)
{
    const char *format = conversion->decoder->schema->time_format;
    if (is_missing(conversion->value)) {
        return refuse_missing(conversion, "a time");
    }
    if (outcome == TIMESTAMP_IMPOSSIBLE) {
        return refuse(conversion, "is not on the calendar or the clock");
    }
    if (outcome == TIMESTAMP_OUT_OF_RANGE) {
        const char *complaint = "is outside the years 1678 to 2261";
        return number_is_numeral(text) ? refuse_with_advice(conversion, complaint,
                                                            WEIR_SETTING_TIME_UNIT, "may be wrong")
                                       : refuse(conversion, complaint);
    }
    if (outcome == TIMESTAMP_UNIT_UNCLEAR) {
        const char *const *settings = conversion->decoder->schema->settings;
        refuse(conversion, "is a time in no evident unit");
        return problem_add(conversion->problem,
                           " (%s says whether it counts s, ms, us or ns since 1970, and %s reads "
                           "a date such as '%%Y%%m%%d')",
                           settings[WEIR_SETTING_TIME_UNIT], settings[WEIR_SETTING_TIME_FORMAT]);
    }
    if (format) {
        refuse(conversion, "does not match the time format");
        return problem_add(conversion->problem, " \"%s\"", excerpt_of(str_of(format)).text);
    }
    if (timestamp_has_year_last(text)) {
        return refuse_with_advice(conversion, "may have the day or the month first",
                                  WEIR_SETTING_TIME_FORMAT,
                                  "says which, as in '%d/%m/%Y %H:%M:%S'");
    }
    return refuse_with_advice(conversion, "is not a time", WEIR_SETTING_TIME_FORMAT,
                              "describes forms other than ISO 8601 and numbers");
}

static bool store_time(const struct conversion *conversion, weir_str text)
{
    const char *format = conversion->decoder->schema->time_format;
    weir_time time = 0;
    enum timestamp_outcome outcome =
        format ? timestamp_from_format(text, format, &time) : timestamp_from_iso(text, &time);
    if (outcome == TIMESTAMP_INVALID && !format) {
        struct value grouped;
        char room[NUMBER_TEXT_SIZE];
        /* "12,345" is a fraction in some files and a whole number in others. */
        if (memchr(text.data, ',', text.length) && is_digit(text.data[text.length - 1]) &&
            number_evident_mark(text) != ',') {
            if (!to_number(conversion, &grouped)) {
                return refuse_time(conversion, text, outcome);
            }
            text = value_text(&grouped, room);
        }
        outcome = timestamp_from_number(text, conversion->target->time_unit, &time);
    }
    if (outcome != TIMESTAMP_READ) {
        char room[NUMBER_TEXT_SIZE];
        return refuse_time(conversion, value_text(conversion->value, room), outcome);
    }
    weir_unit unit = conversion->target->field.unit;
    *(int64_t *)conversion->field = unit == WEIR_NANOSECONDS ? time : divide_down(time, unit);
    return true;
}

static bool store_chars(const struct conversion *conversion, weir_str text)
{
    size_t size = conversion->target->field.size;
    if (text.length > size) {
        refuse(conversion, "is longer than its field");
        return problem_add(conversion->problem, " of %zu bytes", size);
    }
    memset(mempcpy(conversion->field, text.data, text.length), 0, size - text.length);
    return true;
}

static int hex_digit(char c)
{
    if (is_digit(c)) {
        return c - '0';
    }
    int letter = (c | ('a' - 'A')) - 'a';
    return letter >= 0 && letter < 6 ? 10 + letter : -1;
}

static bool store_hex(const struct conversion *conversion, weir_str text)
{
    size_t size = conversion->target->field.size;
    bool valid = text.length == 2 * size;
    for (size_t i = 0; valid && i < size; i++) {
        int high = hex_digit(text.data[2 * i]);
        int low = hex_digit(text.data[2 * i + 1]);
        valid = high >= 0 && low >= 0;
        ((uint8_t *)conversion->field)[i] = (uint8_t)(high * 16 + low);
    }
    if (!valid) {
        refuse(conversion, "is not");
        return problem_add(conversion->problem, " %zu hexadecimal digits", 2 * size);
    }
    return true;
}

/* `lasts` says whether `text` stays where it is for as long as the record. */
static bool store_text(const struct conversion *conversion, weir_str text, bool lasts)
{
    weir_kind kind = conversion->target->field.kind;
    if (conversion->target->untyped && is_missing(conversion->value)) {
        text.length = 0;
    }
    if (kind != WEIR_KIND_STR && memchr(text.data, '\0', text.length)) {
        return refuse(conversion, "holds a NUL, which only a weir_str field can");
    }
    if (kind == WEIR_KIND_CHARS) {
        return store_chars(conversion, text);
    }
    if (text.length == 0) {
        text.data = NULL;
    } else if (!lasts || kind == WEIR_KIND_CSTRING) {
        text = string_pool_copy(conversion->strings, text);
    }
    if (kind == WEIR_KIND_STR) {
        *(weir_str *)conversion->field = text;
    } else {
        *(const char **)conversion->field = text.data;
    }
    return true;
}

bool convert_value(const struct decoder *decoder, const struct target *target,
                   const struct value *value, char *record, struct string_pool *strings,
                   struct problem *problem)
{
    struct conversion conversion = {decoder, target, value, NULL, strings, problem};
    conversion.field = record + target->field.offset;
    char room[NUMBER_TEXT_SIZE];
    switch (target->field.kind) {
    case WEIR_KIND_STR:
    case WEIR_KIND_CSTRING:
    case WEIR_KIND_CHARS:
        return store_text(&conversion, value_text(value, room), !decoder->layout->is_json);
    case WEIR_KIND_TIME:
        *(int64_t *)conversion.field = WEIR_TIME_MIN;
        return store_time(&conversion, str_trim(value_text(value, room))) || target->optional;
    case WEIR_KIND_BOOL:
        return store_bool(&conversion, value_text(value, room));
    case WEIR_KIND_BYTES:
        return store_hex(&conversion, value_text(value, room));
    default:
        return store_numeric(&conversion);
    }
}
