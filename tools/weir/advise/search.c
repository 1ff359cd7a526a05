/* Chooses the bounds to try: round ones for the table, and then a bisection. A larger bound never
 * makes more rows late, because every window and session then lasts at least as long. */
#include "advice.h"

#define MINUTES(count) (INT64_C(60) * (count))
#define HOURS(count) (MINUTES(60) * (count))
#define DAYS(count) (HOURS(24) * (count))

/* All have at most three significant digits, and so are steps. */
int64_t next_round_bound(int64_t bound)
{
    static const int64_t seconds[] = {
        30,        MINUTES(1), MINUTES(2), MINUTES(5), MINUTES(10), MINUTES(30), HOURS(1),
        HOURS(2),  HOURS(6),   HOURS(12),  DAYS(1),    DAYS(5),     DAYS(10),    DAYS(50),
        DAYS(100), DAYS(500),  DAYS(1000), DAYS(5000), DAYS(10000), DAYS(50000),
    };
    for (int64_t power = 1; power <= WEIR_SECONDS * INT64_C(10); power *= 10) {
        int64_t next = bound < power ? power : bound < 2 * power ? 2 * power : 5 * power;
        if (next > bound && next < seconds[0] * WEIR_SECONDS) {
            return next;
        }
    }
    for (size_t i = 0; i < sizeof seconds / sizeof seconds[0]; i++) {
        if (seconds[i] * WEIR_SECONDS > bound) {
            return seconds[i] * WEIR_SECONDS;
        }
    }
    return LARGEST_STEP_VALUE;
}

static void insert(struct outcome *sorted, size_t *count, struct outcome outcome)
{
    size_t at = (*count)++;
    for (; at > 0 && sorted[at - 1].bound > outcome.bound; at--) {
        sorted[at] = sorted[at - 1];
    }
    sorted[at] = outcome;
}

static bool try_and_note(struct advice *advice, struct outcome *outcome)
{
    bool ran = try_bound(advice->survey, outcome);
    insert(advice->tried, &advice->tried_count, *outcome);
    return ran;
}

static bool is_last_worth_trying(const struct advice *advice, struct outcome outcome)
{
    const struct survey *survey = advice->survey;
    return outcome.bound == LARGEST_STEP_VALUE ||
           histogram_count_above(&survey->total.delays, outcome.bound) == 0 ||
           (outcome.late == 0 && outcome.refirings == 0 && only_improves(survey->options));
}

/* After zero, the bounds start a little below the usual delay, and pass over empty stretches. */
static bool fill_table(struct advice *advice)
{
    const struct histogram *delays = &advice->survey->total.delays;
    int64_t usual = histogram_at_rank(delays, advice->rows - histogram_count_above(delays, 0) / 2);
    int64_t least =
        usual / 10 > advice->survey->resolution ? usual / 10 : advice->survey->resolution;
    for (struct outcome outcome = {0};;) {
        if (!try_and_note(advice, &outcome)) {
            return false;
        }
        advice->outcomes[advice->outcome_count++] = outcome;
        if (is_last_worth_trying(advice, outcome)) {
            return true;
        }
        uint64_t behind = histogram_count_above(delays, outcome.bound);
        do {
            outcome.bound = next_round_bound(outcome.bound);
        } while (outcome.bound < LARGEST_STEP_VALUE &&
                 (outcome.bound < least || histogram_count_above(delays, outcome.bound) == behind));
    }
}

/* Narrows from a bound that loses too many rows to the next step up, which does not. Steps count
 * the input's resolution, since a finer bound would behave no differently. */
static bool bisect(struct advice *advice, int64_t too_small)
{
    int64_t unit = advice->survey->resolution;
    size_t low = step_of(too_small / unit);
    size_t high = step_of(advice->recommended.bound / unit);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        struct outcome outcome = {.bound = step_value(middle) * unit};
        if (!try_and_note(advice, &outcome)) {
            return false;
        }
        if (outcome.late > advice->allowed) {
            low = middle;
        } else {
            high = middle;
            advice->recommended = outcome;
        }
    }
    return true;
}

bool choose_bound(struct advice *advice)
{
    struct outcome *outcomes = advice->outcomes;
    if (!fill_table(advice)) {
        return false;
    }
    size_t first = 0;
    while (first + 1 < advice->outcome_count && outcomes[first].late > advice->allowed) {
        first++;
    }
    advice->recommended = outcomes[first];
    if (first > 0 && !bisect(advice, outcomes[first - 1].bound)) {
        return false;
    }
    if (advice->recommended.bound != outcomes[first].bound) {
        insert(outcomes, &advice->outcome_count, advice->recommended);
    }
    return true;
}
