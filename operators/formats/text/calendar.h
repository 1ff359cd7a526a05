/* Dates and their digits, for those that read and write times. */
#ifndef WEIR_FORMATS_CALENDAR_H
#define WEIR_FORMATS_CALENDAR_H

#include "operators/formats/text/str.h"
#include "operators/formats/text/timestamp.h"

#define SECONDS_PER_DAY 86400
#define LONGEST_TIME 256

__extension__ typedef __int128 wide;

struct civil {
    int year, month, day;
    int hour, minute, second;
    int nanosecond;
    int offset_seconds;
};

static inline bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int days_before_month(int year, int month)
{
    static const short days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return days[month - 1] + (month > 2 && is_leap(year));
}

/* From 1970, for a year from 1 on. */
static inline int days_before_year(int year)
{
    int past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400 - 719162;
}

static inline enum timestamp_outcome fit(wide nanoseconds, weir_time *time)
{
    if (nanoseconds <= WEIR_TIME_MIN || nanoseconds >= WEIR_TIME_MAX) {
        return TIMESTAMP_OUT_OF_RANGE;
    }
    *time = (weir_time)nanoseconds;
    return TIMESTAMP_READ;
}

/* A leap second counts as the first of the next minute, and 24:00 as the start of the next day. */
static inline enum timestamp_outcome from_civil(const struct civil *civil, weir_time *time)
{
    if (civil->month < 1 || civil->month > 12 || civil->minute > 59 || civil->second > 60) {
        return TIMESTAMP_IMPOSSIBLE;
    }
    int day = days_before_month(civil->year, civil->month) + civil->day - 1;
    int second = civil->hour * 3600 + civil->minute * 60 + civil->second;
    if (civil->day < 1 || day >= days_before_month(civil->year, civil->month + 1) ||
        second > SECONDS_PER_DAY) {
        return TIMESTAMP_IMPOSSIBLE;
    }
    int64_t seconds = (int64_t)(days_before_year(civil->year) + day) * SECONDS_PER_DAY + second;
    return fit((wide)(seconds - civil->offset_seconds) * WEIR_SECONDS + civil->nanosecond, time);
}

static inline bool take_exactly(weir_str *text, size_t digits, int *number)
{
    if (text->length < digits) {
        return false;
    }
    int total = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!is_digit(text->data[i])) {
            return false;
        }
        total = total * 10 + (text->data[i] - '0');
    }
    *number = total;
    text->data += digits;
    text->length -= digits;
    return true;
}

static inline bool take_one_or_two(weir_str *text, int *number)
{
    return take_exactly(text, 2, number) || take_exactly(text, 1, number);
}

static inline bool take_fraction(weir_str *text, int *nanosecond)
{
    static const int places[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    size_t count = 0;
    for (int digit = 0; take_exactly(text, 1, &digit); count++) {
        *nanosecond += count < sizeof places / sizeof places[0] ? digit * places[count] : 0;
    }
    return count > 0;
}

#endif
