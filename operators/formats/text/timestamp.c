#include "operators/formats/text/timestamp.h"

#include <stdio.h>
#include <time.h>

#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

#define SECONDS_PER_DAY 86400
#define LONGEST_TIME 256
#define LONGEST_TIME_FORMAT 128

__extension__ typedef __int128 wide;

struct civil {
    int year, month, day;
    int hour, minute, second;
    int nanosecond;
    int offset_seconds;
};

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_before_month(int year, int month)
{
    static const short days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return days[month - 1] + (month > 2 && is_leap(year));
}

/* From 1970, for a year from 1 on. */
static int days_before_year(int year)
{
    int past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400 - 719162;
}

static enum timestamp_outcome fit(wide nanoseconds, weir_time *time)
{
    if (nanoseconds <= WEIR_TIME_MIN || nanoseconds >= WEIR_TIME_MAX) {
        return TIMESTAMP_OUT_OF_RANGE;
    }
    *time = (weir_time)nanoseconds;
    return TIMESTAMP_READ;
}

/* A leap second counts as the first of the next minute, and 24:00 as the start of the next day. */
static enum timestamp_outcome from_civil(const struct civil *civil, weir_time *time)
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

static inline bool take_date(weir_str *text, struct civil *civil)
{
    if (!take_exactly(text, 4, &civil->year)) {
        return false;
    }
    if (str_take(text, "-") || str_take(text, "/")) {
        return take_one_or_two(text, &civil->month) &&
               (str_take(text, "-") || str_take(text, "/")) && take_one_or_two(text, &civil->day);
    }
    /* With nothing after them, eight digits are a number. */
    return take_exactly(text, 2, &civil->month) && take_exactly(text, 2, &civil->day) &&
           text->length > 0 && text->data[0] == 'T';
}

static inline bool take_clock(weir_str *text, struct civil *civil)
{
    if (!take_one_or_two(text, &civil->hour)) {
        return false;
    }
    bool colons = str_take(text, ":");
    if (!take_exactly(text, 2, &civil->minute)) {
        return false;
    }
    if (colons && !str_take(text, ":")) {
        return true;
    }
    if (!take_exactly(text, 2, &civil->second)) {
        return !colons;
    }
    return !(str_take(text, ".") || str_take(text, ",")) || take_fraction(text, &civil->nanosecond);
}

/* Beside an offset, the name that Go and Java add, as in " CET" and "[Europe/Paris]", says nothing
 * more. */
static void skip_zone_name(weir_str *text)
{
    weir_str name = *text;
    size_t letters = 0;
    if (str_take(&name, " ")) {
        while (letters < name.length && name.data[letters] >= 'A' && name.data[letters] <= 'Z') {
            letters++;
        }
    }
    if ((letters >= 3 && letters == name.length) ||
        (str_take(&name, "[") && str_end(name)[-1] == ']')) {
        text->length = 0;
    }
}

static inline bool take_zone(weir_str *text, struct civil *civil)
{
    (void)str_take(text, " ");
    if (text->length == 0 || str_take(text, "Z") || str_take(text, "z") || str_take(text, "UTC") ||
        str_take(text, "GMT")) {
        return true;
    }
    bool west = str_take(text, "-");
    int hours = 0;
    int minutes = 0;
    if (!(west || str_take(text, "+")) || !take_exactly(text, 2, &hours)) {
        return false;
    }
    if ((str_take(text, ":") || text->length > 0) && !take_exactly(text, 2, &minutes)) {
        return false;
    }
    if (text->length > 0) {
        skip_zone_name(text);
    }
    civil->offset_seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

enum timestamp_outcome timestamp_from_iso(weir_str text, weir_time *time)
{
    struct civil civil = {0};
    if (!take_date(&text, &civil)) {
        return TIMESTAMP_INVALID;
    }
    if ((str_take(&text, "T") || str_take(&text, " ") || str_take(&text, "t")) &&
        !(take_clock(&text, &civil) && take_zone(&text, &civil))) {
        return TIMESTAMP_INVALID;
    }
    return text.length == 0 ? from_civil(&civil, time) : TIMESTAMP_INVALID;
}

/* digits * 10^exponent, kept apart because a double cannot hold nanoseconds since 1970. */
struct decimal {
    wide digits;
    int exponent;
};

static bool take_decimal(weir_str *text, struct decimal *decimal)
{
    const wide enough = (wide)INT64_MAX * WEIR_SECONDS;
    bool negative = !str_take(text, "+") && str_take(text, "-");
    bool any = false;
    for (int fraction = 0; fraction <= 1; fraction++) {
        for (int digit = 0; take_exactly(text, 1, &digit); any = true) {
            if (decimal->digits < enough) {
                decimal->digits = decimal->digits * 10 + digit;
                decimal->exponent -= fraction;
            } else {
                decimal->exponent += 1 - fraction;
            }
        }
        if (fraction == 0 && !str_take(text, ".") && !str_take(text, ",")) {
            break;
        }
    }
    if (str_take(text, "e") || str_take(text, "E")) {
        int sign = !str_take(text, "+") && str_take(text, "-") ? -1 : 1;
        int exponent = 0;
        any = any && take_one_or_two(text, &exponent);
        decimal->exponent += sign * exponent;
    }
    decimal->digits *= negative ? -1 : 1;
    return any;
}

static enum timestamp_outcome scale(struct decimal decimal, weir_unit unit, weir_time *time)
{
    for (int rest = unit; rest > 1; rest /= 1000) {
        decimal.exponent += 3;
    }
    wide result = decimal.digits;
    for (; decimal.exponent > 0 && result > INT64_MIN && result < INT64_MAX; decimal.exponent--) {
        result *= 10;
    }
    for (; decimal.exponent < 0; decimal.exponent++) {
        result = result / 10 - (result % 10 < 0);
    }
    return fit(result, time);
}

enum timestamp_outcome timestamp_from_number(weir_str text, weir_unit unit, weir_time *time)
{
    struct decimal decimal = {0};
    if (text.length > LONGEST_TIME || !take_decimal(&text, &decimal) || text.length > 0) {
        return TIMESTAMP_INVALID;
    }
    if (unit != WEIR_NO_UNIT) {
        return scale(decimal, unit, time);
    }
    int64_t count = 0;
    bool plausible = scale(decimal, WEIR_NANOSECONDS, &count) == TIMESTAMP_READ &&
                     scale(decimal, timestamp_likeliest_unit(count), time) == TIMESTAMP_READ &&
                     *time >= PLAUSIBLE_FROM && *time < PLAUSIBLE_UNTIL;
    return plausible ? TIMESTAMP_READ : TIMESTAMP_UNIT_UNCLEAR;
}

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

bool timestamp_has_year_last(weir_str text)
{
    int number = 0;
    for (int part = 0; part < 2; part++) {
        if (!take_one_or_two(&text, &number) ||
            !(str_take(&text, "/") || str_take(&text, ".") || str_take(&text, "-"))) {
            return false;
        }
    }
    return take_exactly(&text, 2, &number);
}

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
