/* How splits make watermarks, and how tasks merge them. */
#include "fixture.h"

static weir_stream *window;

/* Starts a count over inputs that may idle, with the watermarks of the first two raised. */
static void start_at(size_t input_count, int64_t first, int64_t second)
{
    weir_stream *source = live(input_count, weir_seconds(0));
    weir_allow_idle(source);
    window = count_by_tens(source);
    start();
    push_watermark(0, first);
    push_watermark(1, second);
}

TEST(the_slowest_input_holds_the_watermark_back)
{
    start_at(2, 50, 10);
    expect_watermark(window, at_second(10));
    push(0, "15 a");
    expect_output(late, "");
    end_input(1);
    expect_watermark(window, at_second(50));
    expect_output(results, "10 20 a 1 on-time");
}

TEST(a_watermark_never_falls)
{
    start_at(2, 50, 50);
    push_watermark(0, 20);
    push(1, "30 a");
    expect_watermark(window, at_second(50));
    expect_output(late, "30 a 1");
}

TEST(a_union_has_the_lower_of_its_watermarks)
{
    weir_stream *first = live(1, weir_seconds(0));
    window = count_by_tens(weir_union(first, live(1, weir_seconds(5))));
    start();
    push(0, "20 a");
    expect_watermark(window, WEIR_TIME_MIN);
    push(1, "20 a");
    expect_watermark(window, at_second(15));
}

TEST(a_batch_pushed_at_once_is_judged_record_by_record)
{
    count_by_tens(live(1, weir_seconds(0)));
    start();
    push(0, "1 a, 2 a, 10 b, 3 a");
    expect_output(results, "0 10 a 2 on-time");
    expect_output(late, "3 a 1");
}

TEST(explicit_watermarks_move_a_source_with_no_bound)
{
    weir_stream *source = live(1, weir_no_bound());
    weir_set_explicit_watermarks(source);
    count_by_tens(source);
    start();
    push(0, "500 a, 1 a");
    expect_output(results, "");
    push_watermark(0, 10);
    expect_output(results, "0 10 a 1 on-time");
}

/* A value of -1 in split 0, or of -2 in split 1, promises that nothing older will come. */
static void punctuate(weir_context *context, const void *records, weir_time *watermarks,
                      size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        if (((const reading *)records)[i].value == -1 - (int64_t)weir_split_index(context)) {
            watermarks[i] = weir_time_of(context, i);
        }
    }
}

TEST(a_generator_makes_watermarks_record_by_record_and_split_by_split)
{
    weir_stream *source = unordered("50 a, 1 a, 10 a -1, 2 a");
    add_split(source, "10 b -1, 3 b, 10 b -2, 4 b");
    weir_set_watermark_generator(source, punctuate, NULL);
    count_by_tens(source);
    run();
    expect_output(late, "2 a 1, 4 b 1");
}

TEST(a_generator_works_alongside_a_bound)
{
    weir_stream *source = live(1, weir_seconds(20));
    weir_set_watermark_generator(source, punctuate, NULL);
    window = count_by_tens(source);
    start();
    push(0, "10 a -1");
    expect_watermark(window, at_second(10));
    push(0, "35 a, 12 a -1");
    expect_watermark(window, at_second(15));
}

TEST(a_replay_in_arrival_order_is_judged_against_the_slowest_input)
{
    weir_stream *source = replayed("20 a, 1 a", weir_seconds(0));
    weir_set_arrival_order(source);
    count_by_tens(weir_union(source, live(1, weir_seconds(0))));
    start();
    settle();
    finish();
    expect_output(results, "0 10 a 1 on-time, 20 30 a 1 on-time");
}

/* ---- Idleness ---- */

TEST(an_input_that_wakes_behind_holds_nothing_back_until_it_catches_up)
{
    start_at(2, 10, 50);
    go_idle(0);
    expect_watermark(window, at_second(50));
    push(0, "20 a");
    expect_output(late, "20 a 1");
    push_watermark(1, 60);
    expect_watermark(window, at_second(60));
    push_watermark(0, 65);
    push_watermark(1, 90);
    expect_watermark(window, at_second(65));
}

TEST_EACH(when_all_are_idle_the_highest_counts_whichever_idled_first, 2)
{
    start_at(2, 10, 50);
    go_idle((size_t)variant);
    go_idle((size_t)(1 - variant));
    expect_watermark(window, at_second(50));
}

/* Flink 2.2.0 ends time here. */
TEST(time_does_not_end_while_an_idle_input_is_left)
{
    start_at(2, 5, 5);
    go_idle(1);
    end_input(0);
    expect_watermark(window, at_second(5));
    push(1, "7 b");
    finish();
    expect_output(results, "0 10 b 1 on-time");
}

/* Flink 2.2.0 can stick here. */
TEST(the_watermark_is_worked_out_again_when_an_input_wakes)
{
    start_at(3, 30, 90);
    go_idle(2);
    go_idle(1);
    push_watermark(2, 1);
    go_idle(0);
    expect_watermark(window, at_second(30));
    push_watermark(1, 90);
    expect_watermark(window, at_second(90));
}

TEST(only_the_record_that_wakes_an_input_is_judged_from_before_the_waking)
{
    weir_job_set_batch_size(job, 3);
    start_at(2, 0, 99);
    go_idle(0);
    go_idle(1);
    queue(0, "101 a, 102 a");
    push(0, "120 a, 103 a");
    expect_output(late, "103 a 1");
}

TEST_EACH(a_further_window_misses_no_result_across_idleness, 10)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_allow_idle(source);
    counted(weir_tumbling(count_by_tens(source), weir_seconds(10)));
    expect_ok(weir_driver_start(job, (uint64_t)variant));
    push(0, "1 a, 1 b, 1 c, 1 d, 1 e, 1 f");
    go_idle(0);
    push_watermark(0, 10);
    expect_output(results, "0 10 6 on-time");
}

TEST(time_ends_when_an_idle_input_does)
{
    start_at(2, 5, 5);
    push(0, "7 a");
    go_idle(0);
    go_idle(1);
    end_input(0);
    expect_output(results, "");
    end_input(1);
    expect_output(results, "0 10 a 1 on-time");
}

TEST(an_input_cannot_idle_unless_its_source_allows_it)
{
    weir_discard(live(1, weir_seconds(0)));
    start();
    weir_push_idle(inputs[0]);
    weir_driver_settle(job);
    expect_error(WEIR_INVALID, "weir_allow_idle");
}

static void start_with_idle_timeout(void)
{
    weir_stream *source = live(2, weir_seconds(0));
    weir_set_idle_timeout(source, weir_seconds(60));
    window = count_by_tens(source);
    start();
}

TEST(each_record_starts_the_idle_timeout_again)
{
    start_with_idle_timeout();
    advance(30);
    push(1, "1 b");
    advance(59);
    push(0, "10 a");
    expect_watermark(window, at_second(1));
    advance(1);
    expect_watermark(window, at_second(10));
}

TEST(an_input_with_a_backlog_does_not_idle_after_a_stall)
{
    start_with_idle_timeout();
    push(0, "50 a");
    queue(0, "60 a");
    queue(1, "1 b");
    weir_driver_stall(job, weir_hours(1));
    settle();
    expect_watermark(window, at_second(1));
}

/* ---- The limit on lag ---- */

static void start_with_max_lag(void)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_set_max_lag(source, weir_seconds(5));
    window = count_by_tens(source);
    start();
}

TEST(the_last_window_fires_in_silence)
{
    start_with_max_lag();
    push(0, "1 a");
    advance(14);
    expect_output(results, "");
    advance(2);
    expect_output(results, "0 10 a 1 on-time");
}

TEST(the_clock_does_not_pull_the_watermark_back)
{
    start_with_max_lag();
    push(0, "100 a");
    advance(50);
    expect_watermark(window, at_second(100));
}

/* ---- The guard against jumps ---- */

/* Runs a count, and returns the records that were set aside. */
static const char *future_of(const char *text)
{
    weir_stream *source = replayed(text, weir_seconds(0));
    weir_set_max_jump(source, weir_seconds(100));
    weir_stream *future = collect(weir_side(source, WEIR_FUTURE));
    count_by_tens(source);
    run();
    expect_stat(source, WEIR_STAT_IN,
                weir_stat(source, WEIR_STAT_OUT) + weir_stat(source, WEIR_STAT_FUTURE));
    return output_of(future, true);
}

#define SEVEN_AT(time) \
    time " a, " time " a, " time " a, " time " a, " time " a, " time " a, " time " a"

TEST_EACH(an_outlier_is_set_aside_even_when_it_comes_first, 2)
{
    const char *text = variant == 0 ? "1 a, 9000 x, " SEVEN_AT("2") : "9000 x, 1 a, " SEVEN_AT("2");
    ck_assert_str_eq(future_of(text), "9000 x 1");
    expect_output(results, "0 10 a 8 on-time");
}

TEST(a_few_outliers_cannot_vouch_for_each_other)
{
    ck_assert_str_eq(future_of("1 a, 9000 x, 9001 x, 9002 x, " SEVEN_AT("2")),
                     "9000 x 1, 9001 x 1, 9002 x 1");
    expect_output(results, "0 10 a 8 on-time");
}

TEST(a_sustained_jump_is_accepted_and_keeps_its_order)
{
    ck_assert_str_eq(future_of(SEVEN_AT("1") ", 9000 a, 2 a, " SEVEN_AT("9001")), "");
    expect_output(results, "0 10 a 7 on-time, 9000 9010 a 8 on-time");
    expect_output(late, "2 a 1");
}

TEST(a_jump_of_just_the_limit_needs_no_witness)
{
    ck_assert_str_eq(future_of("1 a, 101 a, " SEVEN_AT("0")), "");
}

TEST(a_held_record_that_nothing_contradicts_passes_at_the_end)
{
    ck_assert_str_eq(future_of("1 a, 9000 a"), "");
    expect_output(results, "0 10 a 1 on-time, 9000 9010 a 1 on-time");
}

/* ---- The clock, idleness and the guard together ---- */

static weir_stream *guarded_live(size_t input_count)
{
    weir_stream *source = live(input_count, weir_seconds(0));
    weir_set_max_jump(source, weir_seconds(100));
    count_by_tens(source);
    return source;
}

TEST_EACH(the_guard_does_not_hold_a_punctual_record_until_it_is_late, 3)
{
    weir_stream *source = guarded_live(2);
    weir_stream *future = collect(weir_side(source, WEIR_FUTURE));
    if (variant == 0) {
        weir_set_max_lag(source, weir_seconds(30));
    } else if (variant == 1) {
        weir_set_idle_timeout(source, weir_seconds(30));
    }
    start();
    advance(1000);
    push(0, "1000 a");
    advance(500);
    if (variant == 2) {
        push_watermark(0, 1400);
    }
    push_watermark(1, 1400);
    expect_output(results, "1000 1010 a 1 on-time");
    finish();
    expect_output(late, "");
    expect_output(future, "");
}

TEST(two_wrong_records_before_a_pause_do_not_vouch_for_each_other)
{
    weir_stream *source = guarded_live(1);
    weir_stream *future = collect(weir_side(source, WEIR_FUTURE));
    weir_set_max_lag(source, weir_seconds(30));
    start();
    push(0, "9000 x, 9001 x");
    advance(50);
    push(0, "50 a");
    advance(50);
    expect_output(results, "50 60 a 1 on-time");
    expect_output(future, "9000 x 1, 9001 x 1");
}

TEST(an_idle_split_goes_on_following_the_clock)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_set_max_lag(source, weir_seconds(30));
    weir_set_idle_timeout(source, weir_seconds(5));
    count_by_tens(source);
    start();
    push(0, "1 a");
    advance(6);
    advance(34);
    expect_output(results, "0 10 a 1 on-time");
}

TEST(waiting_with_an_open_input_fails_even_though_the_clock_ticks)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_set_max_lag(source, weir_seconds(30));
    count_by_tens(source);
    start();
    weir_job_wait(job);
    expect_error(WEIR_INVALID, "would wait for ever");
}

TEST(a_suspect_that_a_drain_lets_through_closes_no_window)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_set_max_jump(source, weir_minutes(1));
    weir_discard(weir_side(source, WEIR_FUTURE));
    count_by_tens(source);
    start();
    push(0, "1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 1 a, 9000 a");
    weir_job_drain(job);
    finish();
    expect_output(results, "0 10 a 8 cut-short, 9000 9010 a 1 cut-short");
}
