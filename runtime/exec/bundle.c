#include "runtime/exec/bundle.h"

void bundle_init(struct bundle *bundle, struct memory *memory, size_t channels)
{
    frontier_init(&bundle->frontier, memory, channels);
    bundle->idle = memory_get(memory, channels * sizeof *bundle->idle);
    bundle->idle_count = 0;
}

void bundle_observe(struct bundle *bundle, size_t channel, struct mark mark)
{
    struct frontier *frontier = &bundle->frontier;
    if (mark.activity != DRAINED) {
        bundle->idle_count -= bundle->idle[channel];
        bundle->idle[channel] = mark.activity == IDLE;
        bundle->idle_count += bundle->idle[channel];
    }
    mark.activity = mark.activity == IDLE ? ACTIVE : mark.activity;
    frontier_observe(frontier, channel, mark);

    bundle->mark = frontier->mark;
    if (bundle->mark.activity == ACTIVE &&
        bundle->idle_count + frontier->ended == frontier->count) {
        bundle->mark.activity = IDLE;
    }
}
