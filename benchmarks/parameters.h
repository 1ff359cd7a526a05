/* The options that change a setup. Each takes a list of values, to sweep over. */
#ifndef WEIR_BENCH_PARAMETERS_H
#define WEIR_BENCH_PARAMETERS_H

#include "workload.h"

#define EXIT_USAGE 2

/* In a sweep over several, the last varies fastest, so the events change as seldom as they can. */
enum parameter_id {
    EVENTS,
    LAPS,
    SEED,
    KEYS,
    SKEW,
    DISORDER,
    SOURCES,
    WINDOW,
    SLIDE,
    INPUT,
    OUTPUT,
    WORKERS,
    BATCH,
    COMBINING,
    CHECKPOINT_EVERY,
    ENGINE,
    PARAMETER_COUNT,
};

struct parameter {
    const char *name;
    const char *help;
    enum { NUMBER, DURATION, CHOICE } kind;
    uint64_t least, most;       /* Durations are in milliseconds. */
    const char *const *choices; /* Ends with NULL. */
};

extern const struct parameter parameters[PARAMETER_COUNT];

/* Exits, naming the option, if it cannot have this value. */
uint64_t parameter_parse(const struct parameter *parameter, const char *text);

void parameter_apply(enum parameter_id id, uint64_t value, struct setup *setup);

#endif
