/* Times that a strptime format describes. */
#include <stdio.h>
#include <time.h>

#include "operators/formats/text/calendar.h"

#define LONGEST_TIME_FORMAT 128

/* Where `format` has the first conversion that ends in one of `letters`, or NULL. */
static const char *find_conversion(const char *format, const char *letters)
{
    for (const char *at = strchr(format, '%'); at;) {
        const char *letter = at + 1 + strspn(at + 1, "-_0^#EO");
        if (*letter && strchr(letters, *letter)) {
            return at;
        }
        at = *letter ? strchr(letter + 1, '%') : NULL;
    }
    return NULL;
}

static bool has_twice(const char *format, const char *letters)
{
    const char *first = find_conversion(format, letters);
    return first && find_conversion(first + 2, letters);
}

/* strptime takes all of these without complaint. It reads %s in the process's time zone, and
 * passes over %Z, and %p without %I. */
const char *timestamp_format_fault(const char *format)
{
    bool has_half_day = find_conversion(format, "pP");
    bool has_twelve_hours = find_conversion(format, "Il");
    if (strlen(format) >= LONGEST_TIME_FORMAT) {
        return "is too long";
    }
    if (find_conversion(format, "s")) {
        return "has %s; times that are numbers need a unit instead of a format";
    }
    if (find_conversion(format, "Z")) {
        return "has %Z, but the names of zones are ambiguous; %z reads an offset";
    }
    if (has_half_day != has_twelve_hours) {
        return "needs %I and %p together for a 12-hour clock, or %H alone for a 24-hour one";
    }
    if (has_twice(format, "mFD") || has_twice(format, "MTR") || strstr(format, "%H:%m") ||
        (find_conversion(format, "M") && !find_conversion(format, "HkIl") &&
         find_conversion(format, "de"))) {
        return "confuses %m, which is the month, with %M, which is the minute";
    }
    return strchr(format, '%') ? NULL : "has no conversion, such as %Y, %m, %d, %H, %M or %S";
}

/* strptime has no %f, so this reads the fraction and puts its digits in the format instead. */
static bool spell_out_fraction(const char *text, const char *format, char *spelt, size_t size,
                               int *nanosecond)
{
    const char *conversion = find_conversion(format, "f");
    int before = (int)(conversion ? (size_t)(conversion - format) : strlen(format));
    (void)snprintf(spelt, size, "%.*s", before, format);
    if (!conversion) {
        return true;
    }
    struct tm ignored = {0};
    const char *digits = strptime(text, spelt, &ignored);
    weir_str rest = str_of(digits ? digits : "");
    if (!take_fraction(&rest, nanosecond)) {
        return false;
    }
    (void)snprintf(spelt + before, size - (size_t)before, "%.*s%s", (int)(rest.data - digits),
                   digits, strchr(conversion, 'f') + 1);
    return true;
}

enum timestamp_outcome timestamp_from_format(weir_str text, const char *format, weir_time *time)
{
    char terminated[LONGEST_TIME];
    char spelt[LONGEST_TIME_FORMAT + LONGEST_TIME];
    int nanosecond = 0;
    if (text.length >= sizeof terminated) {
        return TIMESTAMP_INVALID;
    }
    memcpy(terminated, text.data, text.length);
    terminated[text.length] = '\0';
    struct tm tm = {.tm_year = 70, .tm_mday = 1};
    if (!spell_out_fraction(terminated, format, spelt, sizeof spelt, &nanosecond) ||
        strptime(terminated, spelt, &tm) != terminated + text.length) {
        return TIMESTAMP_INVALID;
    }
    struct civil civil = {tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday, tm.tm_hour,
                          tm.tm_min,         tm.tm_sec,     nanosecond, (int)tm.tm_gmtoff};
    return from_civil(&civil, time);
}
