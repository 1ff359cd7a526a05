#include "histogram.h"

#include <stdlib.h>

#define THREE_POWERS(first) UINT64_C(first), UINT64_C(first##0), UINT64_C(first##00)

const uint64_t powers_of_ten[20] = {
    1,
    10,
    THREE_POWERS(100),
    THREE_POWERS(100000),
    THREE_POWERS(100000000),
    THREE_POWERS(100000000000),
    THREE_POWERS(100000000000000),
    THREE_POWERS(100000000000000000),
};

int64_t step_value(size_t step)
{
    if (step >= step_of(LARGEST_STEP_VALUE)) {
        return LARGEST_STEP_VALUE;
    }
    size_t dropped = step <= 1000 ? 0 : (step - 101) / STEPS_PER_DECADE;
    return (int64_t)((step - dropped * STEPS_PER_DECADE) * powers_of_ten[dropped]);
}

struct bucket *histogram_add_page(struct histogram *histogram, size_t page)
{
    return histogram->pages[page] = calloc(STEPS_PER_PAGE, sizeof(struct bucket));
}

bool histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        if (from->pages[page] && !into->pages[page] && !histogram_add_page(into, page)) {
            return false;
        }
        for (size_t i = 0; from->pages[page] && i < STEPS_PER_PAGE; i++) {
            struct bucket *sum = &into->pages[page][i];
            struct bucket part = from->pages[page][i];
            sum->count += part.count;
            sum->largest = part.largest > sum->largest ? part.largest : sum->largest;
        }
    }
    return true;
}

void histogram_free(struct histogram *histogram)
{
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        free(histogram->pages[page]);
    }
}

/* The first bucket that is allocated, from `*step` on, or NULL. Leaves `*step` just past it. */
static const struct bucket *next_bucket(const struct histogram *histogram, size_t *step)
{
    while (*step < STEP_COUNT && !histogram->pages[*step / STEPS_PER_PAGE]) {
        *step += STEPS_PER_PAGE - *step % STEPS_PER_PAGE;
    }
    size_t at = (*step)++;
    return at < STEP_COUNT ? &histogram->pages[at / STEPS_PER_PAGE][at % STEPS_PER_PAGE] : NULL;
}

static uint64_t count_from(const struct histogram *histogram, size_t step)
{
    uint64_t count = 0;
    for (const struct bucket *bucket; (bucket = next_bucket(histogram, &step));) {
        count += bucket->count;
    }
    return count;
}

uint64_t histogram_count(const struct histogram *histogram)
{
    return count_from(histogram, 0);
}

uint64_t histogram_count_above(const struct histogram *histogram, int64_t value)
{
    return count_from(histogram, step_of(value) + 1);
}

int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
    size_t step = 0;
    for (const struct bucket *bucket; (bucket = next_bucket(histogram, &step));) {
        if (rank <= bucket->count) {
            return bucket->largest;
        }
        rank -= bucket->count;
    }
    return 0;
}
