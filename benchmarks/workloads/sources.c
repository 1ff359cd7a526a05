/* The tumble job, with its events coming in by other ways than arrays. */
#include <sys/param.h>

#include "stages.h"

#define EVENTS_PER_CALL 1024

static void build_pushed(struct trial *trial)
{
    weir_stream *source = weir_from_inputs(trial->job, event_type);
    for (size_t i = 0; i < trial->setup->recipe.sources; i++) {
        trial->inputs[i] = weir_add_input(source);
    }
    sum_and_tally(trial, in_event_time(trial, source));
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

static weir_read_result read_events(weir_context *context, size_t split, void *cursors)
{
    struct source *rest = (struct source *)cursors + split;
    size_t count = MIN(EVENTS_PER_CALL, rest->count);
    weir_produce(context, rest->events, count);
    rest->events += count;
    rest->count -= count;
    return rest->count > 0 ? WEIR_READ_MORE : WEIR_READ_END;
}

static void build_callback(struct trial *trial)
{
    size_t splits = trial->setup->recipe.sources;
    struct source *cursors = weir_job_alloc(trial->job, splits * sizeof *cursors);
    for (size_t i = 0; cursors && i < splits; i++) {
        cursors[i] = trial->dataset->sources[i];
    }
    weir_stream *source =
        weir_from_callback(trial->job, event_type, WEIR_REPLAYED, splits, read_events, cursors);
    sum_and_tally(trial, in_event_time(trial, source));
}

/* clang-format off */
const struct workload source_workloads[] = {
    {"push-one", "tumble, pushed by two threads one event at a time",
     TUMBLE, .build = build_pushed, .feed = push_singly, .measure = measure_sum},
    {"push-batch", "tumble, pushed by two threads 1,024 events at a time",
     TUMBLE, .build = build_pushed, .feed = push_batches, .measure = measure_sum},
    {"callback", "tumble, from a callback source that copies its events",
     TUMBLE, .build = build_callback, .one_lap = true, .measure = measure_sum},
    {0},
};
/* clang-format on */
