/* The channels from all the tasks of one shuffled node count as one input.
 *
 * Those tasks all follow the same upstream marks, so they idle and wake together, only not at the
 * same instant. If each counted alone, the first to wake would carry the watermark past windows
 * that the others have yet to fire, and their results would be late. So a bundle's progress is the
 * plain minimum, and it is idle only when all its channels are. */
#ifndef RUNTIME_BUNDLE_H
#define RUNTIME_BUNDLE_H

#include "runtime/exec/frontier.h"

struct bundle {
    struct frontier frontier; /* Sees no idleness. */
    bool *idle;
    size_t idle_count;
    struct mark mark;
    size_t first_inlet; /* Its channels follow one another among the task's. */
};

void bundle_init(struct bundle *bundle, struct memory *memory, size_t channels);

/* Takes one channel's latest mark, and updates the bundle's. */
void bundle_observe(struct bundle *bundle, size_t channel, struct mark mark);

#endif
