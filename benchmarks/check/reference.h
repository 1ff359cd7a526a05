/* Windows the plain way, without Weir: sort everything, then walk each key. */
#ifndef WEIR_BENCH_REFERENCE_H
#define WEIR_BENCH_REFERENCE_H

#include "input/dataset.h"
#include "tally.h"

/* Sessions if there is a gap, else tumbling or sliding windows. All zero: one window per key. */
struct shape {
    int64_t size_ms;
    int64_t slide_ms;
    int64_t gap_ms;
    int64_t lateness_ms;
};

/* clang-format off */
#define TUMBLING(ms) {.size_ms = (ms), .slide_ms = (ms)}
/* clang-format on */

struct sorted_event {
    int64_t ts;
    int64_t running_sum; /* Of the values, up to and with this one. */
    int32_t value;
    int32_t behind_ms; /* How far behind the latest earlier event of its source it is, or 0. */
    uint32_t source;
    uint32_t position;
};

/* A dataset's events, of all its laps, in order of key number, time, source and position. */
struct reference {
    struct recipe recipe;
    struct sorted_event *events;
    uint64_t keys;
    uint32_t *key_ends;
    int64_t most_behind_ms;
};

/* The number of an event's key, below `keys`, or `keys` itself to leave the event out. */
typedef uint64_t numbering_fn(const struct recipe *recipe, size_t source, size_t index);

struct reference reference_sort(const struct dataset *dataset, uint64_t keys,
                                numbering_fn *numbering);
void reference_free(struct reference *reference);

/* Some of a key's events, at least one, in that order. */
struct span {
    const struct reference *reference;
    const struct shape *shape;
    uint64_t key;
    int64_t start_ms;
    const struct sorted_event *events;
    size_t count;
};

/* Adds to `tally` the results that the job should give for one window. */
typedef void measure_fn(const struct span *window, struct tally *tally);

void each_window(const struct reference *reference, const struct shape *shape, measure_fn *measure,
                 struct tally *tally);

/* The tally of each window, when the events have other keys than their own. */
struct tally tally_regrouped(const struct dataset *dataset, uint64_t keys, numbering_fn *numbering,
                             const struct shape *shape, measure_fn *measure);

int64_t span_sum(const struct span *span);
int64_t span_sum_of_squares(const struct span *span);

/* A result with the count and the sum, through tally_result and through tally_share. */
measure_fn measure_sum;
measure_fn measure_share;

/* A result with the count and the sum of the squares, and one with only the count. */
measure_fn measure_squares;
measure_fn measure_count;

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
