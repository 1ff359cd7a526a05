#include "duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t nanoseconds;
} units[] = {
    {"ns", WEIR_NANOSECONDS},
    {"us", WEIR_MICROSECONDS},
    {"ms", WEIR_MILLISECONDS},
    {"s", WEIR_SECONDS},
    {"m", MINUTE},
    {"min", MINUTE},
    {"h", 60 * MINUTE},
    {"d", 1440 * MINUTE},
    {"w", 10080 * MINUTE},
};

/* The length of the unit at `*text`, or 0 if there is none. */
static int64_t take_unit(const char **text)
{
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length])) {
        length++;
    }
    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++) {
        if (strlen(units[i].name) == length && memcmp(units[i].name, *text, length) == 0) {
            *text += length;
            return units[i].nanoseconds;
        }
    }
    return 0;
}

/* Appends the digits at `*text` to `*value`, and multiplies `*scale` by ten for each. */
static bool take_digits(const char **text, int64_t *value, int64_t *scale)
{
    const char *start = *text;
    for (; isdigit((unsigned char)**text); ++*text) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value) ||
            (scale && __builtin_mul_overflow(*scale, 10, scale))) {
            return false;
        }
    }
    return *text > start;
}

/* Adds one number with its unit to `*total`. */
static bool take_term(const char **text, int64_t *total)
{
    int64_t digits = 0;
    int64_t scale = 1;
    if (!take_digits(text, &digits, NULL)) {
        return false;
    }
    if (**text == '.') {
        ++*text;
        if (!take_digits(text, &digits, &scale)) {
            return false;
        }
    }
    int64_t unit = take_unit(text);
    __extension__ __int128 scaled = (__int128)digits * unit;
    return unit != 0 && scaled % scale == 0 &&
           !__builtin_add_overflow(*total, scaled / scale, total);
}

bool parse_duration(const char *text, weir_duration *out)
{
    bool negative = *text == '-';
    text += negative;
    int64_t total = 0;
    do {
        if (!take_term(&text, &total)) {
            return false;
        }
    } while (*text != '\0');
    out->nanoseconds = negative ? -total : total;
    return true;
}

char *spell_whole_minutes(char *text, uint64_t *nanoseconds)
{
    *text = '\0';
    static const uint64_t lengths[] = {1440 * MINUTE, 60 * MINUTE, MINUTE};
    for (size_t i = 0; i < sizeof lengths / sizeof lengths[0]; i++) {
        if (*nanoseconds >= lengths[i]) {
            text += sprintf(text, "%" PRIu64 "%c", *nanoseconds / lengths[i], "dhm"[i]);
            *nanoseconds %= lengths[i];
        }
    }
    return text;
}
