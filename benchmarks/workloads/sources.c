/* The tumble job, with its events coming in by other ways than arrays. */
#include <sys/param.h>

#include "stages.h"

#define EVENTS_PER_CALL 1024

static void build_pushed(struct trial *trial)
{
    weir_stream *source = weir_from_inputs(trial->job, event_type);
    for (size_t i = 0; i < SOURCES; i++) {
        trial->inputs[i] = weir_add_input(source);
    }
    sum_and_tally(trial, in_event_time(source));
}

static void push_singly(weir_input *input, const struct event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weir_push(input, &events[i], 1);
    }
}

static void push_batches(weir_input *input, const struct event *events, size_t count)
{
    for (size_t i = 0; i < count; i += EVENTS_PER_CALL) {
        weir_push(input, &events[i], MIN(EVENTS_PER_CALL, count - i));
    }
}

struct cursor {
    const struct event *next;
    size_t left;
};

static weir_read_result read_events(weir_context *context, size_t split, void *cursors)
{
    struct cursor *cursor = (struct cursor *)cursors + split;
    size_t count = MIN(EVENTS_PER_CALL, cursor->left);
    weir_produce(context, cursor->next, count);
    cursor->next += count;
    cursor->left -= count;
    return cursor->left > 0 ? WEIR_READ_MORE : WEIR_READ_END;
}

static void build_callback(struct trial *trial)
{
    struct cursor *cursors = weir_job_alloc(trial->job, SOURCES * sizeof *cursors);
    for (size_t i = 0; cursors && i < SOURCES; i++) {
        cursors[i] = (struct cursor){trial->dataset->events[i], trial->dataset->count};
    }
    weir_stream *source =
        weir_from_callback(trial->job, event_type, WEIR_REPLAYED, SOURCES, read_events, cursors);
    sum_and_tally(trial, in_event_time(source));
}

/* clang-format off */
const struct workload source_workloads[] = {
    {"push-one", "tumble, pushed by two threads one event at a time",
     TUMBLE, .build = build_pushed, .feed = push_singly, .measure = measure_sum},
    {"push-batch", "tumble, pushed by two threads 1,024 events at a time",
     TUMBLE, .build = build_pushed, .feed = push_batches, .measure = measure_sum},
    {"callback", "tumble, from a callback source that copies its events",
     TUMBLE, .build = build_callback, .measure = measure_sum},
    {0},
};
/* clang-format on */
