/* A job resumes from a checkpoint, or fails with a message, however that was damaged. damage.h says
 * what an input is. */
#include <string.h>

#include <weir/weir.h>

#include "damage.h"

typedef struct {
    int64_t time;
    weir_str key;
    int64_t value;
} event;

WEIR_TYPE(event_type, event, WEIR_TIME(event, time, WEIR_SECONDS), WEIR_FIELD(event, key),
          WEIR_FIELD(event, value));

static void set_timers(weir_context *context, const void *records, void *const *states,
                       size_t count, void *user)
{
    (void)records, (void)states, (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_seconds(9)));
    }
}

static void emit_keys(weir_context *context, const void *records, void *const *states, size_t count,
                      void *user)
{
    (void)states, (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, (const event *)records + i);
    }
}

static void take_lefts(weir_context *context, const void *const *lefts, const void *const *rights,
                       void *results, size_t count, void *user)
{
    (void)context, (void)rights, (void)user;
    for (size_t i = 0; i < count; i++) {
        ((event *)results)[i] = *(const event *)lefts[i];
    }
}

static weir_stream *aggregated(weir_stream *window)
{
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    weir_aggregate(window, "last", WEIR_LAST, "key");
    weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
    weir_aggregate_quantile(window, "median", "value", 0.5);
    return window;
}

static void discard_all(weir_stream *stream)
{
    weir_discard(stream);
    weir_discard(weir_side(stream, WEIR_LATE));
}

static weir_input *build(weir_job *job)
{
    weir_job_set_workers(job, 1);
    weir_job_set_memory_limit(job, (size_t)256 << 20);
    weir_job_set_checkpoints(job, SCRATCH("state"), weir_days(1000));
    weir_stream *source = weir_from_inputs(job, &event_type);
    weir_set_event_time(source, "time", weir_seconds(2));
    weir_stream *keyed = weir_key_by(source, "key");

    weir_stream *sliding = aggregated(weir_sliding(keyed, weir_seconds(20), weir_seconds(10)));
    weir_discard(weir_side(sliding, WEIR_LATE));
    weir_discard(weir_top(sliding, 2, "sum"));
    discard_all(aggregated(weir_session(keyed, weir_seconds(8))));
    weir_discard(aggregated(weir_count_window(keyed, 3, 2)));

    weir_stream *process = weir_process(keyed, &event_type, 8, set_timers, NULL);
    weir_set_event_time_order(process);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, emit_keys);
    discard_all(process);

    weir_stream *join = weir_interval_join(keyed, keyed, weir_seconds(-5), weir_seconds(5),
                                           &event_type, take_lefts, NULL);
    weir_discard(join);
    weir_discard(weir_union(weir_side(join, WEIR_LEFT_LATE), weir_side(join, WEIR_RIGHT_LATE)));
    return weir_add_input(source);
}

static void push_from(weir_input *input, int64_t time)
{
    static const char *const keys[] = {"a", "b", "a-key-that-is-too-long-to-be-kept-in-place"};
    for (int64_t i = 0; i < 5; i++) {
        const char *key = keys[i % 3];
        weir_push(input, &(event){time + 3 * i, {key, strlen(key)}, i}, 1);
    }
}

static void make_original(void)
{
    weir_job *job = weir_job_new();
    weir_input *input = build(job);
    weir_driver_start(job, 1);
    push_from(input, 0);
    weir_job_drain(job);
    require(weir_job_wait(job) == WEIR_OK);
    weir_job_free(job);
    checkpoint_keep();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_original;
    if (!has_original) {
        make_original();
        has_original = true;
    }
    checkpoint_damage(data, size);
    weir_job *job = weir_job_new();
    weir_input *input = build(job);
    weir_status status = weir_driver_start(job, 1);
    if (status == WEIR_OK) {
        push_from(input, 14);
        weir_push_watermark(input, weir_seconds(100).nanoseconds);
        status = weir_driver_settle(job);
    }
    require(status == WEIR_OK || (size > 0 && *weir_job_error(job)));
    weir_job_free(job);
    return 0;
}
