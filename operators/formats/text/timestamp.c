/* Times in ISO 8601, and times that are numbers. */
#include "operators/formats/text/timestamp.h"

#include "operators/formats/text/calendar.h"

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

static bool is_packed_date(weir_str text, size_t year_digits)
{
    struct civil civil = {0};
    bool digits = take_exactly(&text, year_digits, &civil.year) &&
                  take_exactly(&text, 2, &civil.month) && take_exactly(&text, 2, &civil.day) &&
                  take_exactly(&text, 2, &civil.hour) &&
                  (text.length == 0 || take_exactly(&text, 2, &civil.minute));
    civil.year += year_digits == 2 ? 2000 : 0;
    return digits && civil.year < 2100 && from_civil(&civil, &(weir_time){0}) == TIMESTAMP_READ;
}

/* Smaller numbers are seconds before 2030, which is far likelier than such a date. */
bool timestamp_may_be_packed_date(weir_str text)
{
    return text.length == 10 && memcmp(text.data, "19", 2) >= 0 &&
           (is_packed_date(text, 4) || is_packed_date(text, 2));
}
