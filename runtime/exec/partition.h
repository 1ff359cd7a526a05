/* Dividing a batch among tasks by key. */
#ifndef RUNTIME_PARTITION_H
#define RUNTIME_PARTITION_H

#include "runtime/state/key.h"

struct partitioning {
    const struct key_layout *layout;
    size_t tasks;
    struct arena *arena;
    struct memory *memory;
    enum vectors vectors;
};

/* A selection for each task, in the arena. Each keeps the order of `selection`. */
const struct selection *partition_keys(const struct partitioning *how, struct column keys,
                                       struct selection selection);

#endif
