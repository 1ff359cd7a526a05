#include "stages.h"

#include <stdlib.h>
#include <sys/param.h>

#include "engines/engine.h"

WEIR_TYPE(event_layout, struct event, WEIR_TIME(struct event, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct event, key), WEIR_FIELD(struct event, value));
WEIR_TYPE(result_layout, struct result, WINDOW_FIELDS(struct result),
          WEIR_FIELD(struct result, figure));
WEIR_TYPE(real_result_layout, struct real_result, WINDOW_FIELDS(struct real_result),
          WEIR_FIELD(struct real_result, figure));
WEIR_TYPE(share_layout, struct share, WEIR_FIELD(struct share, key),
          WEIR_FIELD(struct share, count), WEIR_FIELD(struct share, figure));

const weir_type *const event_type = &event_layout;
const weir_type *const result_type = &result_layout;
const weir_type *const real_result_type = &real_result_layout;
const weir_type *const share_type = &share_layout;

weir_stream *in_event_time(const struct trial *trial, weir_stream *source)
{
    weir_duration bound = weir_milliseconds(trial->setup->recipe.disorder_ms);
    weir_set_event_time(source, "ts", has_bound(trial->setup) ? bound : weir_no_bound());
    return source;
}

/* Sources `first`, `first + step` and so on, as splits. `records` holds those of all sources. */
static weir_stream *from_some_arrays(struct trial *trial, const weir_type *type,
                                     const void *records, size_t first, size_t step)
{
    const struct source *sources = trial->dataset->sources;
    weir_stream *stream = NULL;
    for (size_t i = first; i < trial->setup->recipe.sources; i += step) {
        size_t skipped = (size_t)(sources[i].events - sources[0].events);
        const char *array = (const char *)records + skipped * type->size;
        if (stream) {
            weir_add_array(stream, array, sources[i].count);
        } else {
            stream = weir_from_array(trial->job, type, array, sources[i].count);
        }
    }
    return stream ? stream : weir_from_array(trial->job, type, records, 0);
}

weir_stream *from_arrays(struct trial *trial, const weir_type *type, const void *records)
{
    return in_event_time(trial, from_some_arrays(trial, type, records, 0, 1));
}

/* Small enough to stay in the cache until the job has read it. */
#define LAP_CHUNK 1024

struct lap_reader {
    const struct recipe *recipe;
    struct source source;
    size_t lap;
    size_t position;
    struct event chunk[LAP_CHUNK];
};

static weir_read_result read_laps(weir_context *context, size_t split, void *user)
{
    struct lap_reader *reader = (struct lap_reader *)user + split;
    size_t count = MIN(LAP_CHUNK, reader->source.count - reader->position);
    int64_t shift = (int64_t)reader->lap * lap_ms(reader->recipe);
    for (size_t i = 0; i < count; i++) {
        struct event event = reader->source.events[reader->position + i];
        reader->chunk[i] = (struct event){event.ts + shift, event.key, event.value};
    }
    weir_lend(context, reader->chunk, count);
    reader->position += count;
    if (reader->position == reader->source.count) {
        reader->position = 0;
        reader->lap++;
    }
    return reader->lap < reader->recipe->laps ? WEIR_READ_MORE : WEIR_READ_END;
}

static weir_stream *from_some_sources(struct trial *trial, size_t first, size_t step)
{
    const struct recipe *recipe = &trial->setup->recipe;
    const struct source *sources = trial->dataset->sources;
    if (recipe->laps == 1 || first >= recipe->sources) {
        return from_some_arrays(trial, event_type, sources[0].events, first, step);
    }
    size_t splits = howmany(recipe->sources - first, step);
    struct lap_reader *readers = weir_job_alloc(trial->job, splits * sizeof *readers);
    for (size_t i = 0; readers && i < splits; i++) {
        readers[i].recipe = recipe;
        readers[i].source = sources[first + i * step];
    }
    return weir_from_callback(trial->job, event_type, WEIR_REPLAYED, splits, read_laps, readers);
}

weir_stream *from_untimed_events(struct trial *trial)
{
    return from_some_sources(trial, 0, 1);
}

weir_stream *from_events(struct trial *trial)
{
    return in_event_time(trial, from_untimed_events(trial));
}

weir_stream *from_half(struct trial *trial, enum half half)
{
    return in_event_time(trial, from_some_sources(trial, half, 2));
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
    weir_stream *window = shaped_window(keyed, trial->setup->shape);
    weir_set_lateness(window, weir_milliseconds(trial->setup->shape.lateness_ms));
    weir_set_combining(window, trial->setup->combining);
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
    static const weir_format formats[] = {
        [TO_CSV] = WEIR_CSV,     [TO_TSV] = WEIR_TSV,  [TO_JSON_LINES] = WEIR_JSON_LINES,
        [TO_TABLE] = WEIR_TABLE, [TO_GZIP] = WEIR_CSV, [TO_SQLITE] = WEIR_SQLITE,
    };
    enum output output = trial->setup->output;
    if (output == TO_DEFAULT) {
        weir_set_concurrent(weir_to_callback(stream, sink, trial));
    } else {
        char *path = output_path(trial);
        weir_set_time_unit(weir_to_file(stream, path, formats[output]), WEIR_MILLISECONDS);
        free(path);
    }
}

void add_tally(const weir_context *context, void *trial, struct tally tally)
{
    tally_merge(&((struct trial *)trial)->tallies[weir_task_index(context)], tally);
}

void tally_results(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct result *result = records; count > 0; result++, count--) {
        tally_row(&tally, result);
    }
    add_tally(context, trial, tally);
}

void tally_real_results(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct real_result *result = records; count > 0; result++, count--) {
        tally_result(&tally, result->key, to_ms(result->window_start), result->count, 0);
        tally_real(&tally, result->key, to_ms(result->window_start), result->figure);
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

void tally_pairs(struct trial *trial, weir_stream *join)
{
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
    to_tally(trial, join, tally_results);
}

void sum_and_tally(struct trial *trial, weir_stream *events)
{
    to_tally(trial, sum_by_key(trial, events), tally_results);
}

void build_sum(struct trial *trial)
{
    sum_and_tally(trial, from_events(trial));
}
