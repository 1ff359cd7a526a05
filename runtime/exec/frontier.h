/* The minimum over a task's inputs: its channels or, in a source, its splits.
 *
 * An ended input drops out, and time ends when all have. Of the inputs that are awake, those at or
 * above the frontier count, and it rises to the least of them. If all are idle, it rises to the
 * greatest. A drained input stays as it was, holding time where its records stopped. */
#ifndef RUNTIME_FRONTIER_H
#define RUNTIME_FRONTIER_H

#include "runtime/base/memory.h"
#include "runtime/base/stamp.h"

struct frontier_input {
    struct mark mark; /* Never DRAINED. */
    bool drained;
    bool counts;
};

struct frontier {
    /* Invariant: its progress never falls. An input back from idleness can be behind it: with
     * inputs at 10 (idle) and 50 it reaches 50, and windows close for good. So when the first wakes
     * at 20 it does not count until it has caught up. */
    struct mark mark;

    struct frontier_input *inputs;
    size_t count, capacity;
    size_t awake, ended, drained;

    /* A tournament: node n holds the least input below it, and input i is leaf `capacity + i`. */
    uint32_t *winners;
    struct memory *memory;
};

void frontier_init(struct frontier *frontier, struct memory *memory, size_t inputs);

/* Adds an active input that has made no progress, and returns its number. */
size_t frontier_add(struct frontier *frontier);

/* Takes an input's latest mark, and returns whether the frontier's own has changed. An input that
 * has ended may start afresh. */
bool frontier_observe(struct frontier *frontier, size_t input, struct mark mark);

/* The input that holds the frontier back, if any counts. The first wins a tie. */
static inline size_t frontier_slowest(const struct frontier *frontier)
{
    return frontier->winners[1];
}

#endif
