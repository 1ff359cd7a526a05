/* Push inputs, back-pressure, draining and cancelling. */
#include <signal.h>

#include "threading.h"

enum { PLENTY = 1000000 };

static void shrink_buffers(void)
{
    weir_job_set_batch_size(job, 8);
    weir_job_set_channel_capacity(job, 1);
}

TEST(a_push_copies_its_records_and_their_strings)
{
    char name[] = "before";
    reading record = {1000, {name, strlen(name)}, 1};
    results = collect(untimed_live(1));
    start();
    expect_ok(weir_push(inputs[0], &record, 1));
    memset(name, 'x', sizeof name);
    record.value = 2;
    finish();
    expect_output(results, "1 before 1");
}

static void expect_closed(weir_input *input)
{
    size_t taken = 1;
    ck_assert_int_eq(weir_push(input, &(reading){0}, 1), WEIR_CLOSED);
    ck_assert_int_eq(weir_try_push(input, &(reading){0}, 1, &taken), WEIR_CLOSED);
    ck_assert_uint_eq(taken, 0);
    ck_assert_int_eq(weir_push_watermark(input, 0), WEIR_CLOSED);
    ck_assert_int_eq(weir_push_idle(input), WEIR_CLOSED);
    ck_assert_int_eq(weir_push_end(input), WEIR_CLOSED);
}

TEST_EACH(an_input_closes_at_its_end_a_drain_or_a_cancel, 3)
{
    weir_stream *source = live(2, weir_seconds(0));
    weir_allow_idle(source);
    weir_discard(source);
    start();
    if (variant == 0) {
        end_input(0);
    } else {
        (variant == 1 ? weir_job_drain : weir_job_cancel)(job);
    }
    expect_closed(inputs[0]);
}

TEST(try_push_takes_what_fits_and_the_rest_later)
{
    enum { COUNT = 200000 };
    int64_t total = 0;
    const reading *readings = numbered_readings(COUNT);
    shrink_buffers();
    weir_to_callback(weir_rebalance(untimed_live(1)), sum_values, &total);
    start();
    size_t sent = 0;
    size_t taken = 0;
    while (weir_try_push(inputs[0], readings + sent, COUNT - sent, &taken) == WEIR_FULL) {
        sent += taken;
        weir_driver_settle(job);
    }
    ck_assert_uint_gt(sent, 0);
    ck_assert_uint_eq(sent + taken, COUNT);
    finish();
    ck_assert_int_eq(total, (int64_t)COUNT * (COUNT - 1) / 2);
}

TEST(a_push_that_must_wait_runs_the_driver)
{
    enum { COUNT = 100000 };
    const reading *readings = numbered_readings(COUNT);
    shrink_buffers();
    watched(weir_tumbling(by_sensor(live(1, weir_seconds(0))), weir_hours(1)));
    start();
    expect_ok(weir_push(inputs[0], readings, COUNT));
    finish();
    expect_output(results, "0 3600 a 100000 on-time");
}

static gate sink;
static pusher feeds[2];

/* Returns with two threads blocked in weir_push, behind a closed gate. They fill their inputs
 * before the job starts, so that it never finds one silent. */
static void jam(weir_stream *source, int64_t limit)
{
    shrink_buffers();
    to_gate(source, &sink);
    for (size_t i = 0; i < LENGTH(feeds); i++) {
        feeds[i] = (pusher){.input = inputs[i], .limit = limit};
        start_pusher(&feeds[i]);
    }
    wait_until_all_block();
    expect_ok(weir_job_start(job));
    wait_for(&sink.reached);
    wait_until_all_block();
}

static void join_pushers(void)
{
    for (size_t i = 0; i < LENGTH(feeds); i++) {
        join_pusher(&feeds[i]);
    }
}

TEST(a_slow_sink_holds_pushers_back_and_loses_nothing)
{
    weir_stream *source = untimed_live(2);
    jam(source, 100000);
    ck_assert_uint_lt(weir_stat(source, WEIR_STAT_IN), 50000);
    sem_post(&sink.opened);
    join_pushers();
    expect_ok(weir_job_wait(job));
    ck_assert_int_eq(sink.total, 200000);
}

TEST(time_spent_held_back_does_not_count_towards_idleness)
{
    weir_stream *source = live(2, weir_seconds(0));
    weir_set_idle_timeout(source, weir_milliseconds(20));
    weir_set_parallelism(source, 1);
    jam(source, 0);

    /* A second job, with a longer timeout, tells when the first one's would have run out. */
    weir_job *timer = weir_job_new();
    weir_stream *silent = weir_from_inputs(timer, &reading_type);
    weir_add_input(silent);
    weir_set_event_time(silent, "time", weir_seconds(0));
    weir_set_idle_timeout(silent, weir_milliseconds(60));
    weir_discard(silent);
    ck_assert_int_eq(weir_job_start(timer), WEIR_OK);
    while (weir_task_input_activity(silent, 0, 0) != WEIR_IDLE) {
        wait_until_all_block();
    }
    weir_job_free(timer);

    ck_assert_int_eq(weir_task_input_activity(source, 0, 0), WEIR_ACTIVE);
    ck_assert_int_eq(weir_task_input_activity(source, 0, 1), WEIR_ACTIVE);
    weir_job_cancel(job);
    sem_post(&sink.opened);
    join_pushers();
}

/* ---- Stopping ---- */

static void (*on_signal)(weir_job *);

static void handle_signal(int number)
{
    (void)number;
    on_signal(job);
}

static void stop_by_signal(void (*stop)(weir_job *), pthread_t interrupted)
{
    on_signal = stop;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, NULL);
    pthread_kill(interrupted, SIGUSR1);
}

TEST(a_drain_from_a_signal_handler_delivers_all_that_was_accepted)
{
    jam(untimed_live(2), 0);
    stop_by_signal(weir_job_drain, pthread_self());
    sem_post(&sink.opened);
    join_pushers();
    expect_ok(weir_job_wait(job));
    ck_assert_int_eq(sink.total, feeds[0].accepted + feeds[1].accepted);
}

TEST_EACH(a_drain_that_races_with_pushers_loses_nothing, 20)
{
    int64_t total = 0;
    weir_stream *source = untimed_live(2);
    weir_job_set_batch_size(job, 30);
    weir_to_callback(source, sum_values, &total);
    expect_ok(weir_job_start(job));
    for (size_t i = 0; i < LENGTH(feeds); i++) {
        feeds[i] = (pusher){.input = inputs[i]};
        start_pusher(&feeds[i]);
    }
    while (weir_stat(source, WEIR_STAT_IN) < 500 * (uint64_t)variant) {
        sched_yield();
    }
    stop_by_signal(weir_job_drain, feeds[0].thread);
    expect_ok(weir_job_wait(job));
    join_pushers();
    ck_assert_int_eq(total, feeds[0].accepted + feeds[1].accepted);
}

TEST(a_cancel_from_a_signal_handler_wakes_blocked_pushers)
{
    jam(untimed_live(2), 0);
    stop_by_signal(weir_job_cancel, pthread_self());
    join_pushers();
    sem_post(&sink.opened);
    ck_assert_int_eq(weir_job_wait(job), WEIR_CANCELLED);
}

TEST(a_failure_wakes_blocked_pushers)
{
    jam(untimed_live(2), 0);
    weir_job_fail(job, WEIR_FAILED, "gave up");
    join_pushers();
    sem_post(&sink.opened);
    ck_assert_int_eq(weir_job_wait(job), WEIR_FAILED);
}

TEST(a_drain_cuts_short_only_the_windows_that_are_open)
{
    count_by_tens(live(1, weir_seconds(0)));
    start();
    queue(0, "1 a, 11 a");
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    expect_sequence(results, "0 10 a 1 on-time, 10 20 a 1 cut-short");
}

TEST(a_drain_does_not_pass_for_the_end_of_a_slow_input)
{
    count_by_tens(live(2, weir_seconds(0)));
    start();
    push(0, "1 a, 50 a");
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    expect_output(results, "0 10 a 1 cut-short, 50 60 a 1 cut-short");
}

TEST(a_drain_cuts_sessions_and_further_windows_short)
{
    weir_stream *sessions =
        watched(weir_session(by_sensor(live(1, weir_seconds(0))), weir_seconds(5)));
    weir_stream *inner = results;
    counted(weir_tumbling(sessions, weir_minutes(1)));
    start();
    push(0, "1 a, 20 a");
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    expect_output(inner, "1 6 a 1 on-time, 20 25 a 1 cut-short");
    expect_output(results, "0 60 2 cut-short");
}

TEST(a_drained_replay_accounts_for_all_that_it_read)
{
    const reading *readings = numbered_readings(PLENTY);
    weir_stream *source = weir_from_array(job, &reading_type, readings, PLENTY);
    weir_add_array(source, readings + PLENTY / 2, PLENTY / 2);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *window = count_by_tens(source);
    shrink_buffers();
    start();
    while (weir_stat(source, WEIR_STAT_IN) == 0) {
        weir_driver_step(job);
    }
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    ck_assert_uint_lt(weir_stat(source, WEIR_STAT_IN), PLENTY);
    expect_stat(window, WEIR_STAT_AGGREGATED, weir_stat(source, WEIR_STAT_IN));
}

static weir_read_result read_all_but_split_0(weir_context *context, size_t split, void *user)
{
    if (split == 0) {
        return WEIR_READ_WAIT;
    }
    weir_produce(context, user, 2);
    return WEIR_READ_END;
}

TEST(a_count_window_that_may_lack_a_slow_splits_records_is_cut_short)
{
    weir_stream *source = weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2,
                                             read_all_but_split_0, numbered_readings(2));
    counted(weir_count_window(source, 2, 2));
    start();
    settle();
    weir_job_drain(job);
    finish();
    expect_output(results, "2 cut-short");
}

TEST(a_cancel_fires_nothing)
{
    count_by_tens(live(1, weir_seconds(0)));
    start();
    push(0, "1 a");
    weir_job_cancel(job);
    ck_assert_int_eq(weir_job_wait(job), WEIR_CANCELLED);
    ck_assert_str_ne(weir_job_error(job), "");
    expect_output(results, "");
}

TEST_EACH(a_stop_that_comes_before_the_start_is_not_missed, 2)
{
    weir_discard(untimed_live(1));
    (variant == 0 ? weir_job_drain : weir_job_cancel)(job);
    ck_assert_int_eq(weir_job_run(job), variant == 0 ? WEIR_OK : WEIR_CANCELLED);
}

static void note_status(weir_context *context, void *user)
{
    *(weir_status *)user = weir_job_status(weir_context_job(context));
}

TEST(freeing_a_running_job_cancels_it)
{
    weir_status at_close = WEIR_OK;
    weir_stream *copies = weir_map(untimed_live(1), &reading_type, copy_readings, &at_close);
    weir_on_close(copies, note_status);
    weir_discard(copies);
    expect_ok(weir_job_start(job));
    queue(0, "0 a");
    while (weir_stat(copies, WEIR_STAT_IN) == 0) {
        sched_yield();
    }
    free_job();
    ck_assert_int_eq(at_close, WEIR_CANCELLED);
}
