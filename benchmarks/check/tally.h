/* A summary of results that does not depend on their order. Equal tallies mean equal work. */
#ifndef WEIR_BENCH_TALLY_H
#define WEIR_BENCH_TALLY_H

#include <math.h>

#include <weir/time.h>

#include "input/events.h"

struct tally {
    uint64_t results;
    uint64_t checksum;
    double reals; /* A sum of the figures that rounding or a sketch keeps out of the checksum. */
};

static inline void tally_result(struct tally *tally, uint64_t key, int64_t start_ms, int64_t count,
                                int64_t figure)
{
    uint64_t totals = mix((uint64_t)count ^ mix((uint64_t)figure));
    tally->results++;
    tally->checksum += mix(key ^ mix((uint64_t)start_ms ^ totals));
}

/* The usual result. Its figure is the sum of the values, unless a workload says otherwise. */
struct result {
    weir_time window_start;
    uint64_t key;
    int64_t count;
    int64_t figure;
};

static inline int64_t to_ms(weir_time time)
{
    return time / WEIR_MILLISECONDS;
}

static inline void tally_row(struct tally *tally, const struct result *result)
{
    tally_result(tally, result->key, to_ms(result->window_start), result->count, result->figure);
}

struct running_count {
    uint64_t key;
    int64_t count;
};

/* As tally_result does, with no window and no figure. */
void tally_counts(struct tally *tally, const struct running_count *counts, size_t length);

/* The least that shows that every field of every event was read. */
static inline void tally_fields(struct tally *tally, const struct event *events, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (uint64_t)events[i].ts + events[i].key + (uint64_t)events[i].value;
    }
    tally->results += count;
    tally->checksum += sum;
}

/* For when timing decides how a key's events are divided among results. The checksum is linear in
 * `count` and `sum`, so every division gives the same. */
static inline void tally_share(struct tally *tally, uint64_t key, int64_t count, int64_t sum)
{
    tally->results++;
    tally->checksum += mix(key + 1) * (uint64_t)count + mix(key + 2) * (uint64_t)sum;
}

static inline void tally_row_as_share(struct tally *tally, const struct result *result)
{
    tally_share(tally, result->key, result->count, result->figure);
}

/* Weighs the figure by its key and window, so that one in the wrong result shows. */
static inline void tally_real(struct tally *tally, uint64_t key, int64_t start_ms, double figure)
{
    double weight = (double)(1 + mix(key ^ (uint64_t)start_ms) % 16);
    tally->reals += isnan(figure) ? 0 : weight * figure;
}

/* Makes one figure of a result's several. */
static inline int64_t fold(int64_t figures, int64_t next)
{
    return (int64_t)mix((uint64_t)figures) ^ next;
}

static inline void tally_merge(struct tally *into, struct tally from)
{
    into->results += from.results;
    into->checksum += from.checksum;
    into->reals += from.reals;
}

#endif
