/* The events of a recipe, in memory. */
#ifndef WEIR_BENCH_DATASET_H
#define WEIR_BENCH_DATASET_H

#include "events.h"

struct source {
    struct event *events;
    size_t count;
};

struct dataset {
    struct recipe recipe;
    struct source sources[MAX_SOURCES]; /* Their events are one array. */
};

/* Gives a dataset, zeroed at first, the events of `recipe`, unless it has them. */
void dataset_load(struct dataset *dataset, const struct recipe *recipe);
void dataset_free(struct dataset *dataset);

/* How much later each lap is than the last. */
int64_t lap_ms(const struct recipe *recipe);

#endif
