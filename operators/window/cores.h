/* Totals of the middle of a sliding window, so that it can be rebuilt from a few slices at either
 * end. They serve where running totals cannot: for aggregates that own memory, and for stragglers.
 *
 * A core holds what the next 4, 16, 64... windows have in common, and is made from the next smaller
 * one. So a slide costs a few merges for each level, and there are log(size / slide) of those:
 *
 *     window     [-------------------------------------)
 *     4 slides     [---------------------------------)
 *     16 slides          [---------------------)
 *
 * With lateness, a core also leaves out that many of the latest slides, so that it lies within the
 * windows that fire again. Each is built only when it is asked for. */
#ifndef OPERATORS_CORES_H
#define OPERATORS_CORES_H

#include "operators/window/timeline.h"
#include "operators/window/window.h"

struct core {
    struct period period;
    struct table table;
    bool built;
};

struct cores {
    const struct timeline *closed;
    struct core *levels;
    size_t count;
};

void cores_init(struct cores *cores, const struct timeline *closed);

/* For when the slices have changed other than by cores_add_straggler. */
void cores_forget(struct cores *cores);

/* A period in three parts. Without a core, all of it is in `before`. */
struct division {
    struct period before;
    struct core *core;
    struct period after;
};

/* Finds the largest core in `inner`, and divides `outer` around it. Every slice that starts before
 * `now` must be closed. */
struct division cores_divide(struct cores *cores, struct period inner, struct period outer,
                             wide_int now);

/* Makes `table` hold the totals of a period that ends at `now`. */
void cores_total(struct cores *cores, struct table *table, struct period period);

void cores_add_straggler(struct cores *cores, const struct slice *slice, const struct feed *feed,
                         size_t index);

#endif
