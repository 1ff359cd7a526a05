/* Reading times. Nothing here depends on the time zone of the process. */
#ifndef WEIR_FORMATS_TIMESTAMP_H
#define WEIR_FORMATS_TIMESTAMP_H

#include <weir/type.h>

/* A number's unit is inferred if one unit puts it in [1980, 2100). No two units can. */
#define PLAUSIBLE_FROM (INT64_C(315532800) * WEIR_SECONDS)
#define PLAUSIBLE_UNTIL (INT64_C(4102444800) * WEIR_SECONDS)

/* The only unit that could make `count` plausible. */
static inline weir_unit timestamp_likeliest_unit(int64_t count)
{
    if (count < PLAUSIBLE_UNTIL / WEIR_MILLISECONDS) {
        return count < PLAUSIBLE_UNTIL / WEIR_SECONDS ? WEIR_SECONDS : WEIR_MILLISECONDS;
    }
    return count < PLAUSIBLE_UNTIL / WEIR_MICROSECONDS ? WEIR_MICROSECONDS : WEIR_NANOSECONDS;
}

enum timestamp_outcome {
    TIMESTAMP_READ,
    TIMESTAMP_INVALID,      /* It does not have the form. */
    TIMESTAMP_IMPOSSIBLE,   /* It has the form, but names no moment: 30 February, 25:00. */
    TIMESTAMP_OUT_OF_RANGE, /* It does not fit a weir_time. */
    TIMESTAMP_UNIT_UNCLEAR,
};

/* Digits finer than a nanosecond are dropped, toward the past. */
enum timestamp_outcome timestamp_from_iso(weir_str text, weir_time *time);

/* A count of `unit` from 1970, perhaps with a fraction or exponent. WEIR_NO_UNIT infers it. */
enum timestamp_outcome timestamp_from_number(weir_str text, weir_unit unit, weir_time *time);

/* As strptime, with %f for a fraction of a second. */
enum timestamp_outcome timestamp_from_format(weir_str text, const char *format, weir_time *time);

/* Why `format` would misread times, or NULL. Only a format with no fault may be used. */
const char *timestamp_format_fault(const char *format);

/* Whether `text` starts like 01/02/2024, which is read differently around the world. */
bool timestamp_has_year_last(weir_str text);

/* Whether `text` is as good a YYYYMMDDHH or YYMMDDHHMM as it is a count of seconds. */
bool timestamp_may_be_packed_date(weir_str text);

/* Division that rounds toward the past. `divisor` is positive. */
static inline int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

#endif
