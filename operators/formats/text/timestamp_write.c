/* Times as text: ISO 8601 in UTC, or a count of some unit. */
#include "operators/formats/text/calendar.h"
#include "operators/formats/text/shim.h"

static char *put_digits(char *text, int64_t number, int count, char after)
{
    for (int i = count; i-- > 0; number /= 10) {
        text[i] = (char)('0' + number % 10);
    }
    text[count] = after;
    return text + count + 1;
}

/* Writes `part` of `unit` as a point and digits, dropping zeros from the end `step` at a time. */
static char *put_fraction(char *text, int64_t part, int64_t unit, int step)
{
    if (part == 0) {
        return text;
    }
    for (; part % step == 0; part /= step) {
        unit /= step;
    }
    int count = 0;
    for (; unit > 1; unit /= 10) {
        count++;
    }
    *text = '.';
    return put_digits(text + 1, part, count, '\0') - 1;
}

static char *put_iso(char *text, weir_time time)
{
    int64_t seconds = divide_down(time, WEIR_SECONDS);
    int day = (int)divide_down(seconds, SECONDS_PER_DAY);
    int64_t second = seconds - (int64_t)day * SECONDS_PER_DAY;
    int year = 1971 + day / 365;
    while (days_before_year(year) > day) {
        year--;
    }
    day -= days_before_year(year);
    int month = 1 + day / 31;
    month += days_before_month(year, month + 1) <= day;

    text = put_digits(text, year, 4, '-');
    text = put_digits(text, month, 2, '-');
    text = put_digits(text, day - days_before_month(year, month) + 1, 2, 'T');
    text = put_digits(text, second / 3600, 2, ':');
    text = put_digits(text, second / 60 % 60, 2, ':');
    text = put_digits(text, second % 60, 2, '\0') - 1;
    text = put_fraction(text, (int64_t)(time - (wide)seconds * WEIR_SECONDS), WEIR_SECONDS, 1000);
    *text = 'Z';
    return text + 1;
}

static char *put_count(char *text, weir_time time, weir_unit unit)
{
    char digits[NUMBER_TEXT_SIZE];
    uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;
    if (time < 0) {
        *text++ = '-';
    }
    text = mempcpy(text, digits, shim_format_unsigned(digits, magnitude / unit));
    return put_fraction(text, (int64_t)(magnitude % unit), unit, 10);
}

size_t weir_format_time(char text[WEIR_TIME_TEXT_SIZE], weir_time time, weir_unit unit)
{
    char *end = unit == WEIR_NO_UNIT ? put_iso(text, time) : put_count(text, time, unit);
    *end = '\0';
    return (size_t)(end - text);
}
