/* Turns what reaches a sink into rows. */
#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "actual.h"

typedef struct {
    const weir_type *type;
    const operator_plan *maker;
    bool orderly, slow;
    rows *into;
    weir_stream *stream;
} collector;

static weir_number field_value(const collector *sink, const char *name, const void *record)
{
    const weir_field *field = weir_type_field(sink->type, name);
    return field ? value_of(field, record) : integer(0);
}

static row window_row(const collector *sink, const void *record, weir_time time)
{
    row result = {.key = hash_fields(sink->type, sink->maker->key, record), .time = time};
    bool ranked = sink->maker->kind == TOP;
    result.start = ranked ? 0 : field_value(sink, "window_start", record).integer;
    result.end = field_value(sink, "window_end", record).integer;
    result.firing = (weir_firing)field_value(sink, "firing", record).integer;
    for (size_t i = 0; i < (ranked ? 1 : sink->maker->aggregate_count); i++) {
        result.values[i] = field_value(sink, aggregate_names[i], record);
    }
    return result;
}

/* Where the order of arrival is open, so is which record gets which number. */
static row process_row(const collector *sink, const event *record, weir_time time)
{
    return (row){.key = hash_fields(sink->type, sink->maker->key, record),
                 .time = sink->orderly || sink->maker->kind == ORDERED_PROCESS ? time : 0,
                 .values = {integer(record->whole), integer(record->id)}};
}

static row to_row(const collector *sink, const void *record, weir_time time)
{
    if (sink->maker == NULL) {
        return event_row(record, time);
    }
    if (is_join(sink->maker)) {
        const pair *joined = record;
        return pair_row(&joined->left, &joined->right, time);
    }
    if (sink->maker->kind == PROCESS || sink->maker->kind == ORDERED_PROCESS) {
        return process_row(sink, record, time);
    }
    return window_row(sink, record, time);
}

/* Whether the row must come ahead of any watermark that has passed it. */
static bool is_punctual(const operator_plan *maker, const row *result)
{
    return maker != NULL && maker->kind != PROCESS && result->firing == WEIR_FIRED_ON_TIME;
}

static void write_rows(weir_context *context, const void *records, size_t count, void *user)
{
    const collector *sink = user;
    if (sink->slow) {
        sched_yield();
    }
    for (size_t i = 0; i < count; i++) {
        const char *record = (const char *)records + i * sink->type->size;
        weir_time time = weir_time_of(context, i);
        row result = to_row(sink, record, time);
        if (is_punctual(sink->maker, &result) && time < weir_watermark(context)) {
            weir_fail(context, "the result at %" PRId64 " came after watermark %" PRId64, time,
                      weir_watermark(context));
            return;
        }
        if (result.firing != WEIR_FIRED_EARLY) {
            APPEND(sink->into, result);
        }
    }
}

static void save_count(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    const collector *sink = user;
    weir_save_state(context, &sink->into->count, sizeof sink->into->count);
}

/* Takes back the rows that came after the checkpoint. */
static void cut_back(weir_job *job, void *user)
{
    const collector *sink = user;
    size_t count = 0;
    if (weir_saved_tasks(sink->stream) > 0) {
        memcpy(&count, weir_saved_state(sink->stream, 0).data, sizeof count);
    }
    if (count > sink->into->count) {
        weir_job_fail(job, WEIR_FAILED, "a sink has %zu of %zu rows", sink->into->count, count);
    } else {
        sink->into->count = count;
    }
}

weir_stream *collect_rows(const built_job *built, weir_stream *stream, const operator_plan *maker,
                          rows *into)
{
    collector *sink = weir_job_alloc(built->job, sizeof *sink);
    if (sink == NULL) {
        return NULL;
    }
    bool slow = built->how.has_slow_parts && built->how.on_threads;
    *sink = (collector){weir_stream_type(stream), maker, is_orderly(built->plan), slow, into, NULL};
    sink->stream = weir_to_callback(stream, write_rows, sink);
    if (slow) {
        weir_set_blocking(sink->stream);
    }
    weir_on_save(sink->stream, save_count);
    weir_job_on(built->job, WEIR_JOB_STARTING, cut_back, sink);
    return sink->stream;
}
