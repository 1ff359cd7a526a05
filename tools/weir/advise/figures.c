#include "figures.h"

#include <inttypes.h>
#include <math.h>

#include "../duration.h"

static void spell_seconds(char *text, uint64_t seconds)
{
    uint64_t rest = seconds * WEIR_SECONDS;
    text = spell_whole_minutes(text, &rest);
    if (rest > 0) {
        sprintf(text, "%" PRIu64 "s", rest / WEIR_SECONDS);
    }
}

struct spelt spell_duration(int64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct spelt spelt = {"-"};
    uint64_t length = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    if (length == MINUTE || length >= UINT64_C(100) * WEIR_SECONDS) {
        spell_seconds(spelt.text + (nanoseconds < 0), (length + WEIR_SECONDS / 2) / WEIR_SECONDS);
        return spelt;
    }
    size_t unit = 3;
    while (length > 0 && length < powers_of_ten[3 * unit]) {
        unit--;
    }
    snprintf(spelt.text, sizeof spelt.text, "%.4g%s",
             (double)nanoseconds / (double)powers_of_ten[3 * unit], units[unit]);
    return spelt;
}

struct spelt spell_count(uint64_t count)
{
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%" PRIu64, count);
    return spelt;
}

/* A share that is neither none nor all is never rounded to either. */
struct spelt spell_share(uint64_t part, uint64_t whole)
{
    struct spelt spelt;
    double percent = part == 0 ? 0 : 100.0 * (double)part / (double)whole;
    double margin = percent < 50 ? percent * 0.1 : 100 - percent;
    int decimals = margin == 0 ? 0 : (int)fmax(2, ceil(-log10(margin)));
    snprintf(spelt.text, sizeof spelt.text, "%.*f%%", decimals, percent);
    return spelt;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Over the values of `negated`, which may be NULL, and then those of `values` past `skipped`. */
static struct spread spread_of(const struct histogram *negated, const struct histogram *values,
                               uint64_t skipped)
{
    uint64_t negatives = negated ? histogram_count(negated) : 0;
    struct spread spread = {.count = negatives + histogram_count(values) - skipped};
    const struct {
        int64_t *value;
        uint64_t percent;
    } wanted[] = {
        {&spread.min, 0},  {&spread.p50, 50},  {&spread.p90, 90},
        {&spread.p99, 99}, {&spread.max, 100},
    };
    for (size_t i = 0; spread.count > 0 && i < sizeof wanted / sizeof wanted[0]; i++) {
        uint64_t rank = wanted[i].percent == 0 ? 1 : (spread.count * wanted[i].percent + 99) / 100;
        *wanted[i].value = rank <= negatives
                               ? -histogram_at_rank(negated, negatives - rank + 1)
                               : histogram_at_rank(values, rank - negatives + skipped);
    }
    return spread;
}

struct spread spread_of_delays(const struct measures *measures)
{
    return spread_of(NULL, &measures->delays, 0);
}

struct spread spread_of_rows_behind(const struct measures *measures)
{
    const struct histogram *delays = &measures->delays;
    return spread_of(NULL, delays, histogram_count(delays) - histogram_count_above(delays, 0));
}

struct spread spread_of_transport(const struct measures *measures)
{
    return spread_of(&measures->early, &measures->transport, 0);
}
