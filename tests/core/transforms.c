/* Stateless operators, their hooks, and sinks. */
#include <stdatomic.h>
#include <stdio.h>

#include "threading.h"

enum { MANY = 20000 };

/* Numbered readings in four splits. */
static weir_stream *many_readings(void)
{
    const reading *readings = numbered_readings(MANY);
    weir_stream *source = weir_from_array(job, &reading_type, readings, MANY / 4);
    for (size_t split = 1; split < 4; split++) {
        weir_add_array(source, readings + split * MANY / 4, MANY / 4);
    }
    weir_job_set_batch_size(job, 16);
    return source;
}

static const int64_t total_of_many = (int64_t)MANY * (MANY - 1) / 2;

static void rename_sensors(weir_context *context, const void *records, void *renamed, size_t count,
                           void *user)
{
    copy_readings(context, records, renamed, count, user);
    for (reading *next = renamed; next < (reading *)renamed + count; next++) {
        char *name = weir_scratch(context, 16);
        next->sensor = (weir_str){name, (size_t)snprintf(name, 16, "s%d", (int)next->value)};
        next->time = 0;
    }
}

TEST(a_map_makes_strings_in_scratch_and_keeps_the_times)
{
    weir_job_set_batch_size(job, 2);
    count_by_tens(
        weir_map(unordered("1 a 7, 2 b 8, 3 c 7, 14 d 7"), &reading_type, rename_sensors, NULL));
    run();
    expect_output(results, "0 10 s7 2 on-time, 0 10 s8 1 on-time, 10 20 s7 1 on-time");
}

static void keep_positive(weir_context *context, const void *records, bool *keep, size_t count,
                          void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        keep[i] = ((const reading *)records)[i].value > 0;
    }
}

TEST(a_record_that_is_filtered_out_still_moves_the_watermark)
{
    weir_stream *source = replayed("1 a, 15 a -1, 2 a", weir_seconds(0));
    weir_stream *filter = weir_filter(source, keep_positive, NULL);
    count_by_tens(filter);
    run();
    expect_output(results, "0 10 a 1 on-time");
    expect_output(late, "2 a 1");
    expect_stat(filter, WEIR_STAT_IN, 3);
    expect_stat(filter, WEIR_STAT_OUT, 2);
}

static void repeat_value_times(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        const reading *next = (const reading *)records + i;
        for (int64_t left = next->value; left > 0; left--) {
            weir_emit(context, i, next);
        }
    }
}

static void copy_and_repeat(weir_context *context, const void *records, size_t count, void *user)
{
    repeat_value_times(context, records, count, user);
    reading *copies = weir_emit_each(context);
    if (copies) {
        copy_readings(context, records, copies, count, user);
    }
}

TEST(emitting_one_for_each_keeps_the_times_and_mixes_with_single_emits)
{
    weir_job_set_batch_size(job, 2);
    count_by_tens(
        weir_flat_map(unordered("1 a 0, 12 b 2, 23 c 0"), &reading_type, copy_and_repeat, NULL));
    run();
    expect_output(results, "0 10 a 1 on-time, 10 20 b 3 on-time, 20 30 c 1 on-time");
}

TEST(a_sink_cannot_emit_one_for_each)
{
    weir_to_callback(unordered("1 a 0"), copy_and_repeat, NULL);
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    expect_error(WEIR_INVALID, "weir_emit_each is for flat-maps");
}

TEST(a_flat_map_may_emit_far_more_than_its_channel_holds)
{
    weir_job_set_batch_size(job, 4);
    weir_job_set_channel_capacity(job, 1);
    weir_stream *source = unordered("1 a 50000, 2 b 0, 11 a 3");
    weir_stream *window =
        count_by_tens(weir_flat_map(source, &reading_type, repeat_value_times, NULL));
    weir_set_combining(window, WEIR_COMBINE_NEVER);
    run();
    expect_output(results, "0 10 a 50000 on-time, 10 20 a 3 on-time");
}

static void route_by_value(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        const reading *next = (const reading *)records + i;
        if (next->value < 0) {
            weir_emit(context, i, next);
        } else {
            weir_emit_side(context, (unsigned)next->value, i, next);
        }
    }
}

static weir_stream *routed(const char *text)
{
    weir_stream *router = weir_flat_map(unordered(text), &reading_type, route_by_value, NULL);
    weir_discard(router);
    return router;
}

TEST(side_streams_carry_their_own_records_and_times)
{
    weir_stream *router = routed("1 a -1, 2 b 0, 13 c 7");
    weir_stream *first = collect(weir_add_side(router, 0, &reading_type));
    count_by_tens(weir_add_side(router, WEIR_MAX_SIDES - 1, &reading_type));
    run();
    expect_output(first, "2 b 0");
    expect_output(results, "10 20 c 1 on-time");
    expect_stat(router, WEIR_STAT_OUT, 1);
}

TEST_EACH(emitting_to_a_side_that_was_not_added_is_an_error, 2)
{
    routed(variant == 0 ? "1 a 3" : "1 a 1000");
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    expect_error(WEIR_INVALID, "side");
}

TEST(each_consumer_of_a_stream_gets_all_of_it)
{
    weir_stream *source = unordered("1 a, 2 b");
    weir_stream *direct = collect(source);
    weir_stream *doubled = collect(weir_union(source, source));
    count_by_tens(source);
    run();
    expect_output(direct, "1 a 1, 2 b 1");
    expect_output(doubled, "1 a 1, 1 a 1, 2 b 1, 2 b 1");
    expect_output(results, "0 10 a 1 on-time, 0 10 b 1 on-time");
}

static void count_per_task(weir_context *context, const void *records, size_t count, void *user)
{
    (void)records;
    ck_assert_uint_le(count, 10);
    ck_assert_int_eq(weir_time_of(context, 0), WEIR_TIME_MIN);
    ((size_t *)user)[weir_task_index(context)] += count;
}

TEST(a_rebalance_deals_batches_out_to_every_task)
{
    size_t counts[3] = {0};
    weir_job_set_batch_size(job, 10);
    weir_stream *source = weir_from_array(job, &reading_type, numbered_readings(MANY), MANY);
    weir_set_concurrent(weir_to_callback(weir_rebalance(source), count_per_task, counts));
    run();
    ck_assert_uint_eq(counts[0] + counts[1] + counts[2], MANY);
    for (size_t task = 0; task < LENGTH(counts); task++) {
        ck_assert_uint_gt(counts[task], MANY / 10);
    }
}

/* ---- Sinks ---- */

TEST(a_sink_is_never_called_concurrently)
{
    int64_t total = 0;
    weir_stream *sink = weir_to_callback(many_readings(), sum_values, &total);
    expect_ok(weir_job_run(job));
    ck_assert_uint_eq(weir_task_count(sink), 1);
    ck_assert_int_eq(total, total_of_many);
}

TEST(a_blocked_sink_holds_up_no_worker)
{
    gate blocked;
    gate other;
    weir_job_set_workers(job, 1);
    to_gate(many_readings(), &blocked);
    to_gate(weir_rebalance(untimed_live(1)), &other);
    expect_ok(weir_job_start(job));
    wait_for(&blocked.reached);

    queue(0, "0 a");
    wait_for(&other.reached);
    sem_post(&other.opened);
    sem_post(&blocked.opened);
    finish();
    ck_assert_int_eq(blocked.total, total_of_many);
}

TEST(collected_records_are_handed_over_once_in_order_of_arrival)
{
    results = collect(untimed_live(1));
    start();
    push(0, "3 c, 1 a");
    expect_sequence(results, "3 c 1, 1 a 1");
    expect_sequence(results, "");
    push(0, "2 b");
    expect_sequence(results, "2 b 1");
}

/* ---- Hooks ---- */

typedef struct {
    enum { NEVER, IN_OPEN, IN_BATCH, IN_CLOSE, BY_CANCEL } stop;
    atomic_int opened;
    atomic_int closed;
    _Atomic int64_t total;
} hook_log;

static void stop_if(weir_context *context, const hook_log *log, unsigned moment)
{
    if (log->stop == moment && weir_task_index(context) == 1) {
        weir_fail(context, "stopped at moment %u", moment);
    }
}

static void open_total(weir_context *context, void *user)
{
    hook_log *log = user;
    ck_assert_ptr_null(weir_local(context));
    ck_assert_ptr_eq(weir_context_job(context), job);
    weir_set_local(context, calloc(1, sizeof(int64_t)));
    log->opened++;
    stop_if(context, log, IN_OPEN);
}

static void add_to_total(weir_context *context, const void *records, size_t count, void *user)
{
    const hook_log *log = user;
    sum_values(context, records, count, weir_local(context));
    stop_if(context, log, IN_BATCH);
    if (log->stop == BY_CANCEL) {
        weir_job_cancel(job);
    }
}

static void close_total(weir_context *context, void *user)
{
    hook_log *log = user;
    log->total += *(int64_t *)weir_local(context);
    free(weir_local(context));
    log->closed++;
    stop_if(context, log, IN_CLOSE);
}

static weir_status run_with_hooks(hook_log *log)
{
    weir_stream *stream = weir_flat_map(many_readings(), &reading_type, add_to_total, log);
    weir_on_open(stream, open_total);
    weir_on_close(stream, close_total);
    weir_discard(stream);
    weir_status status = weir_job_run(job);
    ck_assert_int_gt(log->opened, 0);
    ck_assert_int_eq(log->closed, log->opened);
    return status;
}

TEST(each_task_opens_and_closes_with_a_local_of_its_own)
{
    hook_log log = {.stop = NEVER};
    expect_ok(run_with_hooks(&log));
    ck_assert_int_eq(log.opened, 3);
    ck_assert_int_eq(log.total, total_of_many);
}

TEST_EACH(a_task_that_opened_closes_when_a_callback_fails, 3)
{
    hook_log log = {.stop = IN_OPEN + variant};
    ck_assert_int_eq(run_with_hooks(&log), WEIR_FAILED);
    expect_error(WEIR_FAILED, "stopped at moment");
}

TEST(a_task_that_opened_closes_when_the_job_is_cancelled)
{
    hook_log log = {.stop = BY_CANCEL};
    ck_assert_int_eq(run_with_hooks(&log), WEIR_CANCELLED);
}

/* `user` is a buffered total, followed by a flushed one. */
static void flush_total(weir_context *context, void *user)
{
    (void)context;
    int64_t *totals = user;
    totals[1] = totals[0];
}

TEST(a_lull_follows_the_last_batch_that_is_waiting)
{
    int64_t totals[2] = {0};
    weir_on_lull(weir_to_callback(untimed_live(2), sum_values, totals), flush_total);
    start();
    push(0, "1 a 2, 2 a 3");
    ck_assert_int_eq(totals[1], 5);
    push(1, "3 a 4");
    ck_assert_int_eq(totals[1], 9);
    free_job();
}
