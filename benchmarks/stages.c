#include "stages.h"

WEIR_TYPE(event_layout, struct event, WEIR_TIME(struct event, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct event, key), WEIR_FIELD(struct event, value));
WEIR_TYPE(result_layout, struct result, WINDOW_FIELDS(struct result),
          WEIR_FIELD(struct result, figure));
WEIR_TYPE(share_layout, struct share, WEIR_FIELD(struct share, key),
          WEIR_FIELD(struct share, count), WEIR_FIELD(struct share, figure));

const weir_type *const event_type = &event_layout;
const weir_type *const result_type = &result_layout;
const weir_type *const share_type = &share_layout;

weir_stream *in_event_time(weir_stream *source)
{
    weir_set_event_time(source, "ts", weir_milliseconds(BOUND_MS));
    return source;
}

weir_stream *from_arrays(struct trial *trial, const weir_type *type, void *const arrays[SOURCES])
{
    weir_stream *source = weir_from_array(trial->job, type, arrays[0], trial->dataset->count);
    for (size_t i = 1; i < SOURCES; i++) {
        weir_add_array(source, arrays[i], trial->dataset->count);
    }
    return source;
}

weir_stream *from_untimed_events(struct trial *trial)
{
    struct event *const *events = trial->dataset->events;
    return from_arrays(trial, event_type, (void *[SOURCES]){events[0], events[1]});
}

weir_stream *from_events(struct trial *trial)
{
    return in_event_time(from_untimed_events(trial));
}

weir_stream *from_one_source(struct trial *trial, size_t source)
{
    const struct dataset *dataset = trial->dataset;
    return in_event_time(
        weir_from_array(trial->job, event_type, dataset->events[source], dataset->count));
}

static weir_stream *shaped_window(weir_stream *keyed, struct shape shape)
{
    if (shape.gap_ms > 0) {
        return weir_session(keyed, weir_milliseconds(shape.gap_ms));
    }
    if (shape.slide_ms == shape.size_ms) {
        return weir_tumbling(keyed, weir_milliseconds(shape.size_ms));
    }
    return weir_sliding(keyed, weir_milliseconds(shape.size_ms), weir_milliseconds(shape.slide_ms));
}

weir_stream *open_window(struct trial *trial, weir_stream *keyed, const weir_type *type)
{
    weir_stream *window = shaped_window(keyed, trial->workload->shape);
    weir_set_combining(window, trial->settings->combining);
    weir_set_result_type(window, type);
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

weir_stream *count_and_sum(weir_stream *window)
{
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "figure", WEIR_SUM, "value");
    return window;
}

weir_stream *sum_by_key(struct trial *trial, weir_stream *events)
{
    return count_and_sum(open_window(trial, weir_key_by(events, "key"), result_type));
}

void to_tally(struct trial *trial, weir_stream *stream, weir_batch_fn *sink)
{
    weir_set_concurrent(weir_to_callback(stream, sink, trial));
}

void add_tally(const weir_context *context, void *trial, struct tally tally)
{
    tally_merge(&((struct trial *)trial)->tallies[weir_task_index(context)], tally);
}

void tally_results(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct result *result = records; count > 0; result++, count--) {
        tally_result(&tally, result->key, to_ms(result->window_start), result->count,
                     result->figure);
    }
    add_tally(context, trial, tally);
}

void tally_shares(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct share *share = records; count > 0; share++, count--) {
        tally_share(&tally, share->key, share->count, share->figure);
    }
    add_tally(context, trial, tally);
}

void sum_and_tally(struct trial *trial, weir_stream *events)
{
    to_tally(trial, sum_by_key(trial, events), tally_results);
}
