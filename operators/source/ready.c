/* Which split a task reads next. A finite source reads the one that is furthest behind, which keeps
 * state small. Live splits take turns in a queue, which those that wait are out of, so they cost
 * nothing. */
#include "operators/source/source.h"
#include "runtime/job.h"

void ready_enqueue(struct reader *reader, struct split *split)
{
    struct ready_splits *ready = &reader->ready;
    if (!split->queued) {
        split->queued = true;
        split->next_ready = NULL;
        *(ready->first ? &ready->last->next_ready : &ready->first) = split;
        ready->last = split;
    }
}

/* A wait that its last read asked for may not have begun yet. */
static void end_wait(struct reader *reader, struct split *split)
{
    split->waiting = split->then.waits = false;
    ready_enqueue(reader, split);
}

/* A split is on the stack at most once, and the reader takes the stack whole. */
void ready_signal(struct waker *waker)
{
    struct split *split = CONTAINER_OF(waker, struct split, waker);
    struct reader *reader = split->reader;
    if (!atomic_exchange(&split->signalled, true)) {
        split->next_signalled = atomic_load(&reader->ready.signalled);
        while (!atomic_compare_exchange_weak(&reader->ready.signalled, &split->next_signalled,
                                             split)) {
        }
    }
    task_wake(reader->stage.task);
}

static void take_signals(struct reader *reader)
{
    struct split *split = atomic_exchange(&reader->ready.signalled, NULL);
    while (split) {
        struct split *next = split->next_signalled;
        atomic_exchange(&split->signalled, false);
        end_wait(reader, split);
        split = next;
    }
}

void ready_refresh(struct reader *reader, weir_time now)
{
    struct ready_splits *ready = &reader->ready;
    take_signals(reader);

    /* weir_wake and a drain both end every wait. */
    unsigned wakes = atomic_load(&reader->source->wakes);
    bool draining = atomic_load(&reader->stage.node->job->draining);
    bool all = wakes != ready->wakes_seen || draining != reader->draining;
    ready->wakes_seen = wakes;
    reader->draining = draining;
    if (!all && now < ready->alarm) {
        return;
    }
    ready->alarm = WEIR_TIME_MAX;
    for (size_t slot = 0; slot < reader->splits.count; slot++) {
        struct split *split = reader->splits.items[slot];
        if (all || (split->waiting && split->wake_at <= now)) {
            end_wait(reader, split);
        } else if (split->waiting) {
            ready->alarm = min_time(ready->alarm, split->wake_at);
        }
    }
}

static bool is_readable(const struct split *split)
{
    return !split->waiting && split->activity != ENDED && split->activity != DRAINED;
}

struct split *ready_first(struct reader *reader)
{
    struct ready_splits *ready = &reader->ready;
    if (reader->source->finite && !reader->draining && reader->splits.count > 0) {
        struct split *slowest =
            reader->splits.items[frontier_slowest(&reader->stage.task->frontier)];
        return is_readable(slowest) ? slowest : NULL;
    }
    while (ready->first && !is_readable(ready->first)) {
        ready->first->queued = false;
        ready->first = ready->first->next_ready;
    }
    return ready->first;
}

void ready_served(struct reader *reader, struct split *split)
{
    struct ready_splits *ready = &reader->ready;
    if (ready->first == split) {
        split->queued = false;
        ready->first = split->next_ready;
    }
    if (split->waiting) {
        ready->alarm = min_time(ready->alarm, split->wake_at);
    } else {
        ready_enqueue(reader, split);
    }
}
