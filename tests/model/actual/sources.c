/* Sources of each kind, and the transforms that follow them. */
#include <string.h>

#include "actual.h"

/* ---- A replayed source that gives its records in chunks of random size ---- */

typedef struct {
    const split_plan *split;
    weir_stream *const *source;
    uint64_t position_odds; /* Of a read saying where it is. Weir must skip for the others. */
    dice rng;
    bool has_begun;
    size_t position;
} cursor;

static weir_read_result read_chunk(weir_context *context, size_t split, void *user)
{
    cursor *at = (cursor *)user + split;
    if (!at->has_begun && weir_saved_position(*at->source, split).data != NULL) {
        memcpy(&at->position, weir_saved_position(*at->source, split).data, sizeof at->position);
    }
    at->has_begun = true;
    size_t left = at->split->events.count - at->position;
    size_t count = (size_t)ONE_OF(&at->rng, 0, 1, 3, 20, 3000);
    count = count < left ? count : left;
    if (count > 0) {
        (one_in(&at->rng, 2) ? weir_lend : weir_produce)(
            context, &at->split->events.items[at->position], count);
    }
    at->position += count;
    if (one_in(&at->rng, at->position_odds)) {
        weir_note_position(context, &at->position, sizeof at->position);
    }
    return count == left && one_in(&at->rng, 2) ? WEIR_READ_END : WEIR_READ_MORE;
}

static weir_stream *from_chunks(built_job *built, const weir_type *type, const source_plan *source)
{
    cursor *cursors = weir_job_alloc(built->job, source->split_count * sizeof *cursors);
    for (size_t i = 0; i < source->split_count; i++) {
        cursors[i].split = &built->plan->splits[source->first_split + i];
        cursors[i].source = &built->sources[source - built->plan->sources];
        cursors[i].position_odds = (uint64_t)ONE_OF(&built->rng, 1, 1, 3, 1000);
        cursors[i].rng.state = roll(&built->rng);
    }
    return weir_from_callback(built->job, type, WEIR_REPLAYED, source->split_count, read_chunk,
                              cursors);
}

static weir_stream *from_arrays(built_job *built, const weir_type *type, const source_plan *source)
{
    const split_plan *splits = &built->plan->splits[source->first_split];
    weir_stream *stream =
        weir_from_array(built->job, type, splits[0].events.items, splits[0].events.count);
    for (size_t i = 1; i < source->split_count; i++) {
        weir_add_array(stream, splits[i].events.items, splits[i].events.count);
    }
    return stream;
}

static weir_stream *from_inputs(built_job *built, const weir_type *type, const source_plan *source)
{
    weir_stream *stream = weir_from_inputs(built->job, type);
    for (size_t i = 0; i < source->split_count; i++) {
        built->inputs[source->first_split + i] = weir_add_input(stream);
    }
    if (built->plan->idles) {
        weir_allow_idle(stream);
    }
    if (built->plan->sources_clock == IDLE_TIMEOUT) {
        weir_set_idle_timeout(stream, weir_nanoseconds(built->plan->clock_span));
    } else if (built->plan->sources_clock == MAX_LAG) {
        weir_set_max_lag(stream, weir_nanoseconds(built->plan->clock_span));
    }
    if (source->bound == NO_BOUND && built->plan->sources_clock != INGESTION_TIME) {
        weir_set_explicit_watermarks(stream);
    }
    return stream;
}

/* ---- Transforms ---- */

static void map_events(weir_context *context, const void *records, void *results, size_t count,
                       void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        event *result = (event *)results + i;
        *result = mapped((const event *)records + i);
        char *copy = result->name.length > 0 ? weir_scratch(context, result->name.length) : NULL;
        if (copy != NULL) {
            result->name.data = memcpy(copy, result->name.data, result->name.length);
        }
    }
}

static void filter_events(weir_context *context, const void *records, bool *keep, size_t count,
                          void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        keep[i] = is_kept((const event *)records + i);
    }
}

/* The name lives on the stack, so it is lost unless weir_emit copies it. */
static void copy_events(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        event copy = ((const event *)records)[i];
        char name[MAX_NAME];
        if (copy.name.data != NULL) {
            copy.name.data = memcpy(name, copy.name.data, copy.name.length);
        }
        for (size_t left = copies_of(&copy); left > 0; left--) {
            weir_emit(context, i, &copy);
        }
    }
}

static weir_stream *build_transform(built_job *built, weir_stream *stream, transform_kind kind)
{
    if (kind == REBALANCE) {
        return weir_rebalance(stream);
    }
    if (kind == MAP) {
        stream = weir_map(stream, weir_stream_type(stream), map_events, NULL);
    } else if (kind == FILTER) {
        stream = weir_filter(stream, filter_events, NULL);
    } else {
        stream = weir_flat_map(stream, weir_stream_type(stream), copy_events, NULL);
    }
    if (!is_orderly(built->plan)) {
        vary_parallelism(built, stream);
    }
    return stream;
}

static void set_time(const job_plan *plan, const source_plan *source, weir_stream *stream)
{
    if (plan->sources_clock == INGESTION_TIME) {
        weir_set_ingestion_time(stream);
        return;
    }
    weir_set_event_time(stream, "time",
                        source->bound == NO_BOUND ? weir_no_bound()
                                                  : weir_nanoseconds(source->bound));
    if (source->max_jump != 0) {
        weir_set_max_jump(stream, weir_nanoseconds(source->max_jump));
        weir_discard(weir_side(stream, WEIR_FUTURE));
    }
}

weir_stream *build_source(built_job *built, size_t index)
{
    const source_plan *source = &built->plan->sources[index];
    weir_field fields[32];
    memcpy(fields, event_type.fields, event_type.field_count * sizeof *fields);
    fields[0].unit = built->plan->unit;
    weir_type type = event_type;
    type.fields = fields;

    weir_stream *stream = NULL;
    if (is_live(built->plan)) {
        stream = from_inputs(built, &type, source);
    } else {
        stream = (one_in(&built->shape, 3) ? from_chunks : from_arrays)(built, &type, source);
    }
    set_time(built->plan, source, stream);
    if (built->plan->idles) {
        /* The model merges all inputs at once, which differs from merging in two steps when one
         * of them wakes behind. */
        weir_set_parallelism(stream, source->split_count);
    } else {
        vary_parallelism(built, stream);
    }
    built->sources[index] = stream;

    for (size_t i = 0; i < source->transform_count; i++) {
        stream = build_transform(built, stream, source->transforms[i]);
    }
    return stream;
}
