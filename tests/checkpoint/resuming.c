/* What a job remembers. Most tests run twice: stopped by a kill, and by a drain. */
#include "support.h"

#define EACH_STOP(name) TEST_EACH(name, 2)

static void stop(int variant)
{
    (variant == 0 ? take_checkpoint : suspend)();
}

static weir_stream *start_tens(size_t workers)
{
    begin_run(workers);
    weir_stream *window = record_tens(live(1, weir_seconds(0)));
    start();
    return window;
}

EACH_STOP(open_windows_stay_open)
{
    start_tens(1);
    push(0, "1 a, 2 b, 3 a");
    stop(variant);
    expect_ledger(RESULTS, "");

    start_tens(5);
    expect_figure(WEIR_CHECKPOINT_RESUMED, 1);
    expect_figure(WEIR_CHECKPOINT_FINISHED, 0);
    ck_assert_str_eq(weir_checkpoint_notice(job), "");
    push(0, "4 a, 10 c");
    expect_ledger(RESULTS, "0 10 a 3 on-time, 0 10 b 1 on-time");
}

EACH_STOP(a_record_that_would_have_been_late_stays_late_and_no_window_fires_twice)
{
    start_tens(3);
    push(0, "1 a, 25 a");
    stop(variant);

    weir_stream *window = start_tens(2);
    queue(0, "2 a, 12 b");
    settle();
    expect_watermark(window, at_second(25));
    finish();
    expect_ledger(RESULTS, "0 10 a 1 on-time, 20 30 a 1 on-time");
    expect_ledger(LATE, "2 a 1, 12 b 1");
}

EACH_STOP(a_window_within_its_lateness_fires_late_with_all_its_records)
{
    for (size_t run = 0; run < 2; run++) {
        begin_run(2 + run);
        weir_set_lateness(record_tens(live(1, weir_seconds(0))), weir_seconds(5));
        start();
        push(0, run == 0 ? "1 a, 2 a, 12 b" : "3 a, 15 b, 4 a");
        stop(variant);
    }
    expect_ledger(RESULTS, "0 10 a 2 on-time, 0 10 a 3 late");
    expect_ledger(LATE, "4 a 1");
}

EACH_STOP(a_large_histogram_keeps_its_counts)
{
    enum { EACH_RUN = 700 };
    for (size_t run = 0; run < 2; run++) {
        begin_run(2);
        weir_stream *window = weir_tumbling(live(1, weir_seconds(10)), weir_seconds(10));
        weir_aggregate_quantile(window, "quartile", "value", 0.25);
        recorded(window);
        start();
        reading *readings = numbered_readings(EACH_RUN);
        for (size_t i = 0; i < EACH_RUN; i++) {
            readings[i].value = (int64_t)(64 + run * 32 + i % 7);
        }
        expect_ok(weir_push(inputs[0], readings, EACH_RUN));
        settle();
        if (run == 0) {
            stop(variant);
        }
    }
    finish();
    expect_ledger(RESULTS, "0 10 67.5 1400 on-time");
}

static void start_two_inputs(size_t workers)
{
    begin_run(workers);
    weir_stream *source = live(2, weir_seconds(0));
    weir_allow_idle(source);
    record_tens(source);
    start();
    settle();
}

EACH_STOP(each_split_keeps_its_own_watermark)
{
    start_two_inputs(1);
    push(0, "1 a, 35 a");
    push(1, "2 b");
    stop(variant);

    start_two_inputs(2);
    push(1, "11 b");
    expect_ledger(RESULTS, "0 10 a 1 on-time, 0 10 b 1 on-time");
}

EACH_STOP(an_idle_input_stays_idle)
{
    start_two_inputs(2);
    push(0, "1 a");
    go_idle(1);
    stop(variant);

    start_two_inputs(2);
    push(0, "11 a");
    expect_ledger(RESULTS, "0 10 a 1 on-time");
}

EACH_STOP(an_input_that_woke_behind_still_holds_nothing_back)
{
    start_two_inputs(2);
    go_idle(1);
    push(0, "15 a");
    push(1, "1 b");
    stop(variant);

    start_two_inputs(2);
    push(0, "21 a");
    expect_ledger(RESULTS, "10 20 a 1 on-time");
}

EACH_STOP(an_input_that_has_ended_stays_ended)
{
    start_two_inputs(2);
    push(0, "1 a");
    end_input(1);
    stop(variant);

    start_two_inputs(1);
    ck_assert_int_eq(weir_push_watermark(inputs[1], 0), WEIR_CLOSED);
    push(0, "11 a");
    expect_ledger(RESULTS, "0 10 a 1 on-time");
}

TEST(what_came_after_the_checkpoint_is_forgotten)
{
    start_tens(2);
    push(0, "1 a");
    take_checkpoint();
    push(0, "2 a, 30 a");
    expect_ledger(RESULTS, "0 10 a 2 on-time");

    start_tens(2);
    finish();
    expect_ledger(RESULTS, "0 10 a 1 on-time");
}

EACH_STOP(statistics_count_every_run)
{
    weir_stream *window = NULL;
    for (size_t run = 0; run < 3; run++) {
        window = start_tens(3 - run);
        push(0, "25 a, 26 b, 1 a");
        stop(variant);
    }
    expect_stat(window, WEIR_STAT_IN, 9);
    expect_stat(window, WEIR_STAT_AGGREGATED, 6);
    expect_stat(window, WEIR_STAT_LATE, 3);
}

EACH_STOP(a_record_held_by_the_guard_is_still_judged)
{
    for (size_t run = 0; run < 2; run++) {
        begin_run(2);
        weir_stream *source = live(1, weir_seconds(0));
        weir_set_max_jump(source, weir_seconds(60));
        weir_discard(source);
        to_ledger(weir_side(source, WEIR_FUTURE));
        start();
        push(0, run == 0 ? "1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 9000 wrong, 2 a"
                         : "3 a, 3 a, 3 a, 3 a, 3 a, 3 a");
        stop(variant);
        expect_ledger(0, run == 0 ? "" : "9000 wrong 1");
    }
}

static void set_alarm(weir_context *context, const void *records, void *const *states, size_t count,
                      void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)states[i] += ((const reading *)records)[i].value;
        weir_set_timer(context, i, 0, weir_after(weir_now(context), weir_seconds(60)));
    }
}

EACH_STOP(a_timer_by_the_clock_goes_off_in_a_later_run)
{
    for (size_t run = 0; run < 2; run++) {
        begin_run(1 + 2 * run);
        weir_stream *process =
            weir_process(by_sensor(live(1, weir_seconds(0))), &reading_type, 8, set_alarm, NULL);
        weir_add_timer(process, 0, WEIR_PROCESSING_TIME, running_total);
        to_ledger(process);
        start();
        push(0, run == 0 ? "1 a 5, 1 b 7" : "");
        advance(40);
        expect_ledger(0, run == 0 ? "" : "0 a 5, 0 b 7");
        stop(variant);
    }
}

EACH_STOP(a_window_by_the_clock_fires_in_a_later_run)
{
    for (size_t run = 0; run < 2; run++) {
        begin_run(1 + 2 * run);
        weir_stream *window = weir_tumbling(by_sensor(untimed_live(1)), weir_seconds(60));
        weir_set_processing_time(window);
        recorded(window);
        start();
        push(0, "1 a");
        advance(40);
        expect_ledger(RESULTS, run == 0 ? "" : "0 60 a 2 on-time");
        stop(variant);
    }
}

static weir_read_result stall_at_first(weir_context *context, size_t split, void *user)
{
    const reading *readings = user;
    if (split == 1 && readings != NULL) {
        weir_lend(context, readings, 60000);
    }
    return split == 1 && readings == NULL ? WEIR_READ_WAIT : WEIR_READ_END;
}

TEST(a_replay_is_not_paced_by_a_task_whose_splits_had_ended)
{
    for (size_t run = 0; run < 2; run++) {
        begin_run(2);
        weir_job_set_batch_size(job, 4);
        weir_stream *source =
            weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2, stall_at_first,
                               run == 0 ? NULL : numbered_readings(60000));
        weir_set_event_time(source, "time", weir_seconds(0));
        record_tens(source);
        start();
        settle();
        weir_job_request_checkpoint(job);
        settle();
        expect_figure(WEIR_CHECKPOINT_RESUMED, run);
    }
    ck_assert_uint_eq(ledger_length(RESULTS), 6);
}

TEST(a_finished_job_changes_nothing)
{
    uint64_t hash = 0;
    for (size_t run = 0; run < 3; run++) {
        begin_run(1 + run);
        weir_stream *window = record_tens(replayed("1 a, 12 a, 2 a", weir_seconds(0)));
        start();
        expect_figure(WEIR_CHECKPOINT_FINISHED, run > 0);
        finish();
        expect_ledger(RESULTS, "0 10 a 1 on-time, 10 20 a 1 on-time");
        expect_stat(window, WEIR_STAT_IN, 3);
        hash = run == 0 ? directory_hash() : hash;
        ck_assert_uint_eq(directory_hash(), hash);
    }
}

TEST(checkpoints_come_at_the_interval_and_are_numbered_through_all_runs)
{
    for (uint64_t run = 0; run < 2; run++) {
        start_tens(2);
        settle();
        expect_figure(WEIR_CHECKPOINT_LATEST, 2 * run);
        for (uint64_t taken = 1; taken <= 2; taken++) {
            expect_ok(weir_driver_advance(job, weir_days(999)));
            expect_figure(WEIR_CHECKPOINT_LATEST, 2 * run + taken - 1);
            expect_ok(weir_driver_advance(job, weir_days(1)));
            expect_figure(WEIR_CHECKPOINT_LATEST, 2 * run + taken);
        }
    }
    size_t size = 0;
    free(read_file(checkpoint_path(4), &size));
    expect_figure(WEIR_CHECKPOINT_BYTES, size);
    ck_assert_str_eq(directory_names(), "checkpoint-0000000003, checkpoint-0000000004");
}

TEST(a_job_without_checkpoints_has_no_figures)
{
    weir_stream *sink = weir_to_callback(untimed("1 a"), sum_values, &(int64_t){0});
    weir_forbid_checkpoints(sink, "it cannot");
    weir_job_request_checkpoint(job);
    run();
    ck_assert(!weir_job_has_checkpoints(job));
    expect_figure(WEIR_CHECKPOINT_LATEST, 0);
    ck_assert_uint_eq(weir_saved_tasks(sink), 0);
    ck_assert_str_eq(weir_checkpoint_notice(job), "");
}

/* ---- Callback sources ---- */

/* Gives a reading and a rejection at each read, up to `limit`, and then waits. */
struct counter {
    weir_stream *source;
    bool tells_position;
    int64_t next;
    int64_t limit;
    int64_t reads;
};

static void find_position(weir_job *starting, void *user)
{
    (void)starting;
    struct counter *counter = user;
    weir_str position = weir_saved_position(counter->source, 0);
    if (position.data != NULL) {
        memcpy(&counter->next, position.data, sizeof counter->next);
    }
}

static weir_read_result count_up(weir_context *context, size_t split, void *user)
{
    (void)split;
    struct counter *counter = user;
    if (counter->next == counter->limit) {
        return WEIR_READ_WAIT;
    }
    counter->reads++;
    weir_produce(context, &(reading){counter->next * 1000, {"a", 1}, 1}, 1);
    weir_reject(context, &(weir_rejection){{"x", 1}, counter->next++, {"r", 1}, {"t", 1}});
    if (counter->tells_position) {
        weir_note_position(context, &counter->next, sizeof counter->next);
    }
    return WEIR_READ_MORE;
}

static int64_t reads_to_resume(weir_source_mode mode, bool tells_position, int variant)
{
    static struct counter counter;
    for (int64_t limit = 2; limit <= 4; limit++) {
        begin_run(2);
        counter = (struct counter){.tells_position = tells_position, .limit = limit};
        counter.source = weir_from_callback(job, &reading_type, mode, 1, count_up, &counter);
        if (mode == WEIR_LIVE) {
            weir_set_resumable(counter.source);
        }
        weir_job_on(job, WEIR_JOB_STARTING, find_position, &counter);
        to_ledger(counter.source);
        to_ledger(weir_side(counter.source, WEIR_REJECTED));
        start();
        ck_assert_uint_eq(weir_saved_splits(counter.source), limit > 2);
        settle();
        stop(variant);
    }
    expect_ledger(0, "0 a 1, 1 a 1, 2 a 1, 3 a 1");
    expect_ledger(1, "x 0 r t, x 1 r t, x 2 r t, x 3 r t");
    expect_stat(counter.source, WEIR_STAT_IN, 8);
    return counter.reads;
}

EACH_STOP(a_replay_that_tells_no_position_is_read_again_and_gives_nothing_twice)
{
    ck_assert_int_eq(reads_to_resume(WEIR_REPLAYED, false, variant), 4);
}

EACH_STOP(a_replay_goes_on_from_its_position)
{
    ck_assert_int_eq(reads_to_resume(WEIR_REPLAYED, true, variant), 1);
}

EACH_STOP(a_live_source_goes_on_from_its_position)
{
    ck_assert_int_eq(reads_to_resume(WEIR_LIVE, true, variant), 1);
}
