/* Timers for millions of keys: a radix queue.
 *
 * Time only moves forward, and nobody needs the timers in order, only all those that are due. So a
 * timer waits in the bucket named by the highest bit in which its time differs from now. When now
 * moves, whole buckets fall due, and just one has to be dealt out again.
 *
 * Timers cannot be removed. Their owner checks each as it falls due, and sets it again if the real
 * time has moved on, which makes postponing a timer free. */
#ifndef RUNTIME_TIMERS_H
#define RUNTIME_TIMERS_H

#include "runtime/base/memory.h"

union timer_handle {
    uint32_t entry; /* Of a table. */
    void *pointer;
};

struct timer {
    weir_time time;
    union timer_handle handle;
};

struct timer_list {
    struct timer *items;
    size_t count, capacity;
    weir_time earliest; /* Meaningful in a bucket that is not empty. */
};

struct timers {
    struct memory *memory;
    weir_time now;
    struct timer_list due; /* For the owner to take from the end. */
    struct timer_list buckets[64];
};

void timers_init(struct timers *timers, struct memory *memory);
void timers_add(struct timers *timers, weir_time time, union timer_handle handle);
void timers_clear(struct timers *timers);

/* Moves every timer at or before `now` to `due`. */
void timers_advance(struct timers *timers, weir_time now);

/* The time of the next timer that is not yet due, or WEIR_TIME_MAX. */
weir_time timers_next(const struct timers *timers);

#endif
