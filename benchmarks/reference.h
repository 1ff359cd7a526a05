/* Windows the slow, plain way, without Weir: sort everything, then walk each key. */
#ifndef WEIR_BENCH_REFERENCE_H
#define WEIR_BENCH_REFERENCE_H

#include "tally.h"

/* Sessions if there is a gap, else tumbling or sliding windows. All zero: one window per key. */
struct shape {
    int64_t size_ms;
    int64_t slide_ms;
    int64_t gap_ms;
};

/* clang-format off */
#define TUMBLING(ms) {.size_ms = (ms), .slide_ms = (ms)}
/* clang-format on */

struct sorted_event {
    struct event event;
    uint32_t source;
    uint32_t position;
};

/* Some of a key's events, at least one, in order of time, then source, then position. */
struct span {
    uint64_t key;
    int64_t start_ms;
    const struct sorted_event *events;
    size_t count;
};

/* Adds to `tally` the results that the job should give for one window. */
typedef void measure_fn(struct span window, struct tally *tally);

void each_window(const struct dataset *dataset, struct shape shape, measure_fn *measure,
                 struct tally *tally);

int64_t span_sum(struct span span);
int64_t span_sum_of_squares(struct span span);

/* A result with the count and the sum, through tally_result and through tally_share. */
measure_fn measure_sum;
measure_fn measure_share;

/* A result with the count and the sum of the squares. */
measure_fn measure_squares;

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
