/* The input of every workload: two sources of slightly disordered events, drawn from a seed. */
#ifndef WEIR_BENCH_EVENTS_H
#define WEIR_BENCH_EVENTS_H

#include <stddef.h>
#include <stdint.h>

#define SOURCES 2

/* No event is this far behind an earlier one of its source, so with this bound none is late. */
#define BOUND_MS 100

#define VALUE_RANGE 1000

/* In place of a number of keys: a heavy head and a tail of a million. */
#define SKEWED_KEYS 0

struct event {
    int64_t ts; /* Milliseconds. */
    uint64_t key;
    int64_t value; /* From 0, below VALUE_RANGE. */
};

struct dataset {
    uint64_t seed;
    uint64_t keys;
    size_t count; /* In each source. */
    size_t laps;  /* How many times the events are read, each time later than the last. */
    struct event *events[SOURCES];
};

/* SplitMix64's output function. */
static inline uint64_t mix(uint64_t z)
{
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* Event `index` of a source, with its key still a small number. A dataset holds mix(key). */
struct event draw_event(const struct dataset *dataset, size_t source, size_t index);

struct dataset dataset_generate(uint64_t seed, uint64_t keys, size_t count);

/* Copies `count` of a source's events, from place `first` in all its laps, and within one lap. */
void dataset_copy(const struct dataset *dataset, size_t source, size_t first, size_t count,
                  struct event *into);

/* A dataset whose one lap holds all of this one's. */
struct dataset dataset_unroll(const struct dataset *dataset);

void dataset_free(struct dataset *dataset);

/* Zeroed memory. Exits if there is none. */
void *allocate(size_t count, size_t size);

#endif
