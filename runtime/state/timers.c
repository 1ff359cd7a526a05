#include "runtime/state/timers.h"

/* Emptied buckets above this many timers give their memory back: over a long run, each of the
 * buckets takes its turn at holding nearly all of them. */
enum { KEPT_CAPACITY = 1 << 16 };

static unsigned highest_difference(weir_time a, weir_time b)
{
    return 63 - (unsigned)__builtin_clzll((uint64_t)a ^ (uint64_t)b);
}

void timers_init(struct timers *timers, struct memory *memory)
{
    *timers = (struct timers){.memory = memory, .now = WEIR_TIME_MIN};
}

void timers_add(struct timers *timers, weir_time time, union timer_handle handle)
{
    struct timer_list *list = time <= timers->now
                                  ? &timers->due
                                  : &timers->buckets[highest_difference(time, timers->now)];
    list->earliest = list->count > 0 ? min_time(list->earliest, time) : time;
    APPEND(timers->memory, *list) = (struct timer){time, handle};
}

void timers_clear(struct timers *timers)
{
    timers->due.count = 0;
    for (unsigned bit = 0; bit < 64; bit++) {
        timers->buckets[bit].count = 0;
    }
}

void timers_advance(struct timers *timers, weir_time now)
{
    if (now <= timers->now) {
        return;
    }
    unsigned highest = highest_difference(now, timers->now);
    timers->now = now;

    /* Timers in the lower buckets are all due. Those in the highest are due or move down. */
    for (unsigned bit = 0; bit <= highest; bit++) {
        struct timer_list *bucket = &timers->buckets[bit];
        for (size_t i = 0; i < bucket->count; i++) {
            timers_add(timers, bucket->items[i].time, bucket->items[i].handle);
        }
        bucket->count = 0;
        if (bucket->capacity > KEPT_CAPACITY) {
            memory_put(timers->memory, bucket->items, bucket->capacity * sizeof *bucket->items);
            *bucket = (struct timer_list){0};
        }
    }
}

weir_time timers_next(const struct timers *timers)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        if (timers->buckets[bit].count > 0) {
            return timers->buckets[bit].earliest;
        }
    }
    return WEIR_TIME_MAX;
}
