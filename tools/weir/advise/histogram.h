/* Counts of durations, in steps of three significant digits: ... 998, 999, 1000, 1010, 1020 ...
 *
 * Neighbouring steps are at most 1% apart. Bounds are chosen from the same steps, so the number of
 * durations above a bound is exact. */
#ifndef WEIR_TOOL_ADVISE_HISTOGRAM_H
#define WEIR_TOOL_ADVISE_HISTOGRAM_H

#include <weir/time.h>

/* The last step that is a valid duration: 292 years. */
#define LARGEST_STEP_VALUE INT64_C(9220000000000000000)

enum {
    STEPS_PER_DECADE = 900,
    STEP_COUNT = 17 * STEPS_PER_DECADE + 100,
    STEPS_PER_PAGE = 64,
    PAGE_COUNT = STEP_COUNT / STEPS_PER_PAGE + 1,
};

struct bucket {
    uint64_t count;
    int64_t largest;
};

/* Zeroed, it is empty. */
struct histogram {
    struct bucket *pages[PAGE_COUNT];
};

extern const uint64_t powers_of_ten[20];

/* The first step at or above `value`, which is not negative. Has no branch to mispredict. */
static inline size_t step_of(int64_t value)
{
    uint64_t below = (uint64_t)value - (value > 0);
    uint64_t padded = below < 100 ? 100 : below;
    size_t digits = (size_t)(64 - __builtin_clzll(padded)) * 1233 >> 12; /* 1233/4096 is log10 2. */
    size_t dropped = digits + (padded >= powers_of_ten[digits]) - 3;
    return dropped * STEPS_PER_DECADE + below / powers_of_ten[dropped] + (value > 0);
}

/* At most LARGEST_STEP_VALUE. */
int64_t step_value(size_t step);

/* NULL when out of memory. */
struct bucket *histogram_add_page(struct histogram *histogram, size_t page);

/* Fails when out of memory, as merging does. */
static inline bool histogram_add(struct histogram *histogram, int64_t value)
{
    size_t step = step_of(value);
    struct bucket *page = histogram->pages[step / STEPS_PER_PAGE];
    if (!page && !(page = histogram_add_page(histogram, step / STEPS_PER_PAGE))) {
        return false;
    }
    struct bucket *bucket = &page[step % STEPS_PER_PAGE];
    bucket->count++;
    bucket->largest = value > bucket->largest ? value : bucket->largest;
    return true;
}

bool histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_free(struct histogram *histogram);

uint64_t histogram_count(const struct histogram *histogram);

/* Exact if `value` is a step. */
uint64_t histogram_count_above(const struct histogram *histogram, int64_t value);

/* A value that was added, within 1% of the one at `rank`, from 1. The last rank is exact. */
int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);

#endif
