/* What goes by the clock, and the test driver that moves it. */
#include <time.h>

#include "fixture.h"

TEST(event_time_ignores_the_clock)
{
    count_by_tens(live(1, weir_seconds(0)));
    start();
    push(0, "1 a");
    advance(1000);
    expect_output(results, "");
}

/* Variant 0 goes by ingestion time, and 1 by processing time. */
static weir_stream *by_the_clock(int variant, weir_stream *(*make)(weir_stream *, weir_duration))
{
    weir_stream *source = untimed_live(2);
    weir_stream *window = make(by_sensor(source), weir_seconds(10));
    if (variant == 0) {
        weir_set_ingestion_time(source);
    } else {
        weir_set_processing_time(window);
    }
    return counted(window);
}

TEST_EACH(the_clock_places_records_and_fires_their_windows, 2)
{
    by_the_clock(variant, weir_tumbling);
    start();
    push(0, "500 a");
    advance(9);
    push(1, "-500 a");
    expect_output(results, "");
    advance(1);
    expect_output(results, "0 10 a 2 on-time");
    advance(25);
    push(0, "1 a");
    finish();
    expect_output(results, "30 40 a 1 on-time");
}

TEST_EACH(the_clock_closes_a_session, 2)
{
    by_the_clock(variant, weir_session);
    start();
    push(0, "0 a");
    advance(9);
    push(0, "0 a");
    advance(9);
    expect_output(results, "");
    advance(1);
    expect_output(results, "0 19 a 2 on-time");
}

TEST(processing_time_ignores_event_time_and_its_watermarks)
{
    weir_stream *window = weir_tumbling(by_sensor(live(1, weir_seconds(0))), weir_seconds(10));
    weir_set_processing_time(window);
    counted(window);
    start();
    push(0, "1000 a, 1 a");
    expect_output(results, "");
    advance(10);
    expect_output(results, "0 10 a 2 on-time");
}

static weir_time wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return at_second(now.tv_sec) + now.tv_nsec;
}

static void note_time_and_drain(weir_context *context, const void *records, size_t count,
                                void *user)
{
    (void)records, (void)count;
    *(weir_time *)user = weir_time_of(context, 0);
    weir_job_drain(job);
}

TEST_EACH(on_threads_a_parked_worker_wakes_for_the_wall_clock, 2)
{
    weir_time fired = 0;
    weir_stream *source = untimed_live(1);
    weir_stream *window = weir_tumbling(by_sensor(source), weir_milliseconds(2));
    variant == 0 ? weir_set_ingestion_time(source) : weir_set_processing_time(window);
    weir_to_callback(counted(window), note_time_and_drain, &fired);
    expect_ok(weir_job_start(job));
    queue(0, "0 a");
    expect_ok(weir_job_wait(job));
    ck_assert_int_lt(llabs(wall_clock() - fired), weir_hours(1).nanoseconds);
}

/* ---- Early firing ---- */

TEST(open_windows_fire_early_only_if_records_have_come)
{
    weir_stream *window = count_by_tens(live(1, weir_seconds(0)));
    weir_set_early_firing(window, weir_seconds(60));
    weir_stream *final = collect(weir_side(window, WEIR_FINAL));
    start();
    push(0, "1 a");
    advance(59);
    expect_output(results, "");
    advance(1);
    expect_output(results, "0 10 a 1 early");
    advance(600);
    expect_output(results, "");
    push(0, "2 a");
    advance(60);
    expect_output(results, "0 10 a 2 early");
    push(0, "3 a");
    push_watermark(0, 10);
    expect_output(results, "0 10 a 3 on-time");
    expect_output(final, "0 10 a 3 on-time");
}

TEST_EACH(sliding_windows_and_sessions_fire_early_too, 2)
{
    weir_stream *keyed = by_sensor(live(1, weir_seconds(0)));
    weir_stream *window = variant == 0 ? weir_sliding(keyed, weir_seconds(10), weir_seconds(5))
                                       : weir_session(keyed, weir_seconds(5));
    weir_set_early_firing(watched(window), weir_seconds(1));
    start();
    push(0, "6 a, 7 a");
    advance(1);
    expect_output(results, variant == 0 ? "0 10 a 2 early, 5 15 a 2 early" : "6 12 a 2 early");
    finish();
    expect_output(results,
                  variant == 0 ? "0 10 a 2 on-time, 5 15 a 2 on-time" : "6 12 a 2 on-time");
}

/* ---- The driver ---- */

TEST(no_task_runs_until_the_driver_steps)
{
    results = collect(untimed("1 a"));
    start();
    expect_output(results, "");
    ck_assert(weir_driver_step(job));
    settle();
    expect_output(results, "1 a 1");
    ck_assert(!weir_driver_step(job));
}

TEST(waiting_for_a_job_that_cannot_go_on_fails_it)
{
    weir_discard(untimed_live(1));
    start();
    ck_assert_int_ne(weir_job_wait(job), WEIR_OK);
    ck_assert_str_ne(weir_job_error(job), "");
}

TEST(a_stall_moves_the_clock_and_runs_nothing)
{
    by_the_clock(1, weir_tumbling);
    start();
    queue(0, "0 a");
    weir_driver_stall(job, weir_seconds(25));
    finish();
    expect_output(results, "20 30 a 1 on-time");
}

TEST(the_clock_cannot_be_moved_back)
{
    weir_discard(untimed_live(1));
    start();
    ck_assert_int_eq(weir_driver_advance(job, weir_seconds(-1)), WEIR_INVALID);
}

TEST(a_job_on_threads_cannot_be_driven)
{
    weir_discard(untimed_live(1));
    expect_ok(weir_job_start(job));
    ck_assert_int_eq(weir_driver_settle(job), WEIR_INVALID);
}

/* The order in which the records of three splits reach a sink. */
static char *interleaving(uint64_t seed)
{
    free_job();
    new_job();
    weir_job_set_batch_size(job, 1);
    weir_job_set_channel_capacity(job, 1);
    weir_stream *source = untimed("1 a, 2 a, 3 a");
    add_split(source, "1 b, 2 b, 3 b");
    add_split(source, "1 c, 2 c, 3 c");
    results = collect(weir_rebalance(source));
    expect_ok(weir_driver_start(job, seed));
    finish();
    return strdup(output_of(results, false));
}

TEST(the_seed_and_nothing_else_decides_the_order_of_tasks)
{
    char *first = interleaving(0);
    int different = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        char *once = interleaving(seed);
        char *again = interleaving(seed);
        ck_assert_str_eq(once, again);
        different += strcmp(once, first) != 0;
        free(once);
        free(again);
    }
    ck_assert_int_gt(different, 0);
    free(first);
}
