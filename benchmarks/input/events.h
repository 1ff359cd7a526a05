/* The input of every workload: sources of events, drawn from a seed. */
#ifndef WEIR_BENCH_EVENTS_H
#define WEIR_BENCH_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_SOURCES 512
#define MOST_DISORDER_MS 3600000
#define VALUE_RANGE 1000
#define FIRST_TS INT64_C(1700000040000)

struct event {
    int64_t ts; /* Milliseconds. */
    uint64_t key;
    int64_t value; /* From 0, below VALUE_RANGE. */
};

enum key_pattern {
    RANDOM_KEYS,
    KEYS_IN_TURN,    /* Every key comes once before any comes again. */
    SEQUENTIAL_KEYS, /* In turn, and they are 0, 1, 2 and so on. */
    HIGH_BIT_KEYS,   /* At random, and they differ only in their highest bits. */
};

enum order { NEARLY_SORTED, SORTED, REVERSED };

/* What events to make. A workload leaves at zero whatever is as usual. */
struct recipe {
    uint64_t seed;
    size_t events; /* In all the sources, in one lap. */
    size_t laps;   /* How many times the events are read, each time later than the last. */
    size_t sources;
    size_t imbalance;  /* The first source has this many times the events of each other. */
    size_t per_second; /* Of event time, in all the sources. */
    uint64_t keys;
    uint64_t skew_percent; /* The share of the events whose keys favour the first few. */
    enum key_pattern key_pattern;
    enum order order;
    int64_t disorder_ms; /* Events are delayed by less than this, which is the bound too. */
    int64_t straggle_ms; /* If not 0, one in twenty is behind the bound, by up to this. */
};

struct recipe recipe_with_defaults(struct recipe recipe);
bool same_recipe(const struct recipe *a, const struct recipe *b);

/* How many events a source has in one lap. */
size_t source_length(const struct recipe *recipe, size_t source);

/* Event `index` of a source, with the number of its key, from 0, in place of the key. */
struct event draw_event(const struct recipe *recipe, size_t source, size_t index);
uint64_t draw_key_number(const struct recipe *recipe, size_t source, size_t index);
uint64_t key_numbered(const struct recipe *recipe, uint64_t number);

/* The key that is written as itself, or as "k" and its number. */
uint64_t read_key(const struct recipe *recipe, const char *text);

/* SplitMix64's output function. */
static inline uint64_t mix(uint64_t z)
{
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

#endif
