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

/* Small enough to stay in the cache until the job has read it. */
#define LAP_CHUNK 1024

struct lap_reader {
    const struct dataset *dataset;
    size_t source;
    size_t position;
    struct event chunk[LAP_CHUNK];
};

static weir_read_result read_laps(weir_context *context, size_t split, void *user)
{
    struct lap_reader *reader = (struct lap_reader *)user + split;
    const struct dataset *dataset = reader->dataset;
    size_t left = dataset->count - reader->position % dataset->count;
    size_t count = left < LAP_CHUNK ? left : LAP_CHUNK;
    dataset_copy(dataset, reader->source, reader->position, count, reader->chunk);
    weir_lend(context, reader->chunk, count);
    reader->position += count;
    return reader->position < dataset->count * dataset->laps ? WEIR_READ_MORE : WEIR_READ_END;
}

static weir_stream *from_laps(struct trial *trial, size_t first_source, size_t splits)
{
    struct lap_reader *readers = weir_job_alloc(trial->job, splits * sizeof *readers);
    for (size_t i = 0; readers && i < splits; i++) {
        readers[i].dataset = trial->dataset;
        readers[i].source = first_source + i;
    }
    trial->reads_laps = true;
    return weir_from_callback(trial->job, event_type, WEIR_REPLAYED, splits, read_laps, readers);
}

weir_stream *from_untimed_events(struct trial *trial)
{
    if (trial->dataset->laps > 1) {
        return from_laps(trial, 0, SOURCES);
    }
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
        dataset->laps > 1
            ? from_laps(trial, source, 1)
            : weir_from_array(trial->job, event_type, dataset->events[source], dataset->count));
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
