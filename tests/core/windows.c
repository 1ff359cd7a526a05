/* When windows fire, and with what. The comparison with the model covers far more cases; these
 * spell the rules out. */
#include "fixture.h"

TEST(a_window_fires_when_the_watermark_reaches_its_end)
{
    count_by_tens(live(1, weir_seconds(2)));
    start();
    push(0, "0 a, 9.999 a, 11.999 a");
    expect_output(results, "");
    push(0, "12 b");
    expect_output(results, "0 10 a 2 on-time");
    finish();
    expect_output(results, "10 20 a 1 on-time, 10 20 b 1 on-time");
}

TEST(a_finite_source_with_no_bound_has_nothing_late)
{
    counted(weir_tumbling(unordered("100 a, 1 b, -1 c"), weir_seconds(10)));
    run();
    expect_sequence(results, "-10 0 1 on-time, 0 10 1 on-time, 100 110 1 on-time");
}

TEST(an_offset_moves_windows_off_the_epoch)
{
    weir_set_offset(count_by_tens(unordered("6.999 a, 7 a")), weir_seconds(-3));
    run();
    expect_sequence(results, "-3 7 a 1 on-time, 7 17 a 1 on-time");
}

TEST(each_record_within_the_lateness_fires_its_window_again)
{
    weir_set_lateness(count_by_tens(live(1, weir_seconds(0))), weir_seconds(5));
    start();
    push(0, "1 a, 14.999 z, 2 a, 3 a");
    expect_sequence(results, "0 10 a 1 on-time, 0 10 a 2 late, 0 10 a 3 late");
    push(0, "4 b, 15 z, 5 a 42");
    expect_output(results, "0 10 b 1 late");
    expect_output(late, "5 a 42");
}

TEST(late_firings_keep_the_order_of_arrival_when_one_input_is_far_ahead)
{
    weir_stream *window = weir_tumbling(live(2, weir_seconds(0)), weir_seconds(10));
    weir_set_lateness(window, weir_seconds(15));
    watched(window);
    start();
    push_watermark(0, 30);
    push_watermark(1, 20);
    push(0, "11 a, 1 a");
    expect_sequence(results, "10 20 1 late, 0 10 1 late");
}

TEST(a_record_is_not_late_while_one_of_its_sliding_windows_is_open)
{
    weir_stream *source = replayed("10 a, 7 a, 4 a", weir_seconds(0));
    watched(weir_sliding(source, weir_seconds(10), weir_seconds(5)));
    run();
    expect_output(results, "5 15 2 on-time, 10 20 1 on-time");
    expect_output(late, "4 a 1");
}

TEST(a_window_accounts_for_every_record)
{
    weir_stream *source = replayed("1 a, 5 a, 21 a, 15 a, 1 a", weir_seconds(0));
    weir_stream *window = watched(weir_sliding(source, weir_seconds(2), weir_seconds(10)));
    run();
    expect_stat(window, WEIR_STAT_IN, 5);
    expect_stat(window, WEIR_STAT_AGGREGATED, 2);
    expect_stat(window, WEIR_STAT_BETWEEN_WINDOWS, 1);
    expect_stat(window, WEIR_STAT_LATE, 2);
    expect_stat(window, WEIR_STAT_OUT, 2);
}

TEST(sessions_that_touch_merge)
{
    counted(weir_session(by_sensor(unordered("0 a, 10 a, 5 a, 15.001 a, 1 b")), weir_seconds(5)));
    run();
    expect_output(results, "0 15 a 3 on-time, 1 6 b 1 on-time, 15.001 20.001 a 1 on-time");
}

TEST(an_expired_record_survives_by_touching_a_live_session)
{
    watched(
        weir_session(by_sensor(replayed("20 a, 15 a, 15 b", weir_seconds(0))), weir_seconds(5)));
    run();
    expect_output(results, "15 25 a 2 on-time");
    expect_output(late, "15 b 1");
}

TEST(a_fired_session_merges_until_it_expires)
{
    weir_stream *window = weir_session(by_sensor(live(1, weir_seconds(0))), weir_seconds(5));
    weir_set_lateness(watched(window), weir_seconds(10));
    start();
    push(0, "0 a, 8 z, 1 a, 6 a");
    expect_sequence(results, "0 5 a 1 on-time, 0 6 a 2 late");
    push_watermark(0, 11);
    expect_output(results, "0 11 a 3 on-time");
}

TEST(a_replay_takes_its_next_record_from_the_split_with_the_lowest_watermark)
{
    weir_stream *source = replayed("30 a, 1 a", weir_seconds(0));
    add_split(source, "2 b, 3 b, 40 b, 35 b, 4 b");
    count_by_tens(source);
    expect_ok(weir_job_run(job));
    expect_output(results, "0 10 b 2 on-time, 30 40 a 1 on-time, 40 50 b 1 on-time");
    expect_output(late, "1 a 1, 4 b 1, 35 b 1");
}

TEST(the_largest_overlap_fires_through_the_smallest_channel)
{
    weir_job_set_channel_capacity(job, 1);
    weir_stream *window =
        weir_sliding(by_sensor(unordered("0 a")), weir_seconds(WEIR_MAX_OVERLAP), weir_seconds(1));
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_stream *sink = weir_discard(weir_rebalance(window));
    run();
    expect_stat(sink, WEIR_STAT_IN, WEIR_MAX_OVERLAP);
}

typedef struct {
    int64_t time;
} instant;
WEIR_TYPE(instant_type, instant, WEIR_TIME(instant, time, WEIR_NANOSECONDS));

typedef struct {
    int64_t window_start;
    int64_t window_end;
    int64_t count;
} span;
WEIR_TYPE(span_type, span, WEIR_TIME(span, window_start, WEIR_NANOSECONDS),
          WEIR_TIME(span, window_end, WEIR_NANOSECONDS), WEIR_FIELD(span, count));

TEST(windows_saturate_at_both_ends_of_time)
{
    const instant ends[] = {{WEIR_TIME_MIN + 1}, {WEIR_TIME_MAX - 1}};
    weir_stream *source = weir_from_array(job, &instant_type, ends, LENGTH(ends));
    weir_set_event_time(source, "time", weir_days(1));
    weir_stream *window = weir_tumbling(source, weir_hours(1));
    weir_set_result_type(window, &span_type);
    weir_set_lateness(watched(window), weir_days(1));
    run();
    size_t count = 0;
    const span *spans = weir_collected(results, &count);
    ck_assert_uint_eq(count, 2);
    ck_assert_int_eq(spans[0].window_start, WEIR_TIME_MIN);
    ck_assert_int_eq(spans[0].window_end % weir_hours(1).nanoseconds, 0);
    ck_assert_int_eq(spans[1].window_start % weir_hours(1).nanoseconds, 0);
    ck_assert_int_eq(spans[1].window_end, WEIR_TIME_MAX);
}

TEST_EACH(no_record_may_have_the_time_of_either_end, 2)
{
    const instant end = {variant == 0 ? WEIR_TIME_MIN : WEIR_TIME_MAX};
    weir_stream *source = weir_from_array(job, &instant_type, &end, 1);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_discard(source);
    expect_failure("time");
}

TEST(a_time_that_does_not_fit_is_rejected_and_not_wrapped)
{
    weir_stream *source = replayed("1 a, 10000000000 a, 2 a", weir_seconds(0));
    weir_stream *rejected = weir_discard(weir_side(source, WEIR_REJECTED));
    count_by_tens(source);
    run();
    expect_output(results, "0 10 a 2 on-time");
    expect_stat(rejected, WEIR_STAT_IN, 1);
    expect_stat(source, WEIR_STAT_IN, 3);
    expect_stat(source, WEIR_STAT_REJECTED, 1);
}

/* ---- Count windows ---- */

static void sum_by_count(const char *text, size_t size, size_t slide)
{
    weir_stream *window = weir_count_window(by_sensor(untimed(text)), size, slide);
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    results = collect(window);
    run();
}

TEST(a_count_window_needs_no_time_and_cuts_the_remainder_short)
{
    sum_by_count("0 a 1, 0 b 10, 0 a 2, 0 a 4, 0 b 20", 2, 2);
    expect_output(results, "a 3 on-time, a 4 cut-short, b 30 on-time");
}

TEST(a_sliding_count_window_starts_with_fewer_than_its_size)
{
    sum_by_count("0 a 1, 0 a 2, 0 a 4, 0 a 8, 0 a 16, 0 a 32", 3, 2);
    expect_sequence(results, "a 3 on-time, a 14 on-time, a 56 on-time");
}

/* ---- Windows over windows ---- */

TEST(a_further_window_takes_final_results_by_their_last_instant)
{
    weir_stream *inner = count_by_tens(replayed("1 a, 11 a, 2 a, 19 b, 20 a", weir_seconds(0)));
    weir_set_lateness(inner, weir_seconds(5));
    counted(weir_tumbling(weir_side(inner, WEIR_FINAL), weir_seconds(20)));
    run();
    expect_output(results, "0 20 3 on-time, 20 40 1 on-time");
    expect_stat(inner, WEIR_STAT_OUT, 5);
}

TEST(a_session_over_windows_waits_for_a_result_that_touches_it)
{
    weir_stream *inner = count_by_tens(live(1, weir_seconds(0)));
    counted(weir_session(inner, weir_seconds(10)));
    start();
    push(0, "1 a, 11 a");
    expect_ok(weir_push_watermark(inputs[0], at_second(20) - 1));
    settle();
    finish();
    expect_output(results, "9.999999999 29.999999999 2 on-time");
}

static void rank_sums(const char *text, size_t places)
{
    weir_stream *window = weir_tumbling(by_sensor(unordered(text)), weir_seconds(10));
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    results = collect(weir_top(window, places, "sum"));
    run();
}

TEST(top_gives_the_largest_of_each_window_in_descending_order)
{
    rank_sums("1 a 5, 2 b 9, 3 c -1, 4 d 3, 5 d 4, 11 c 2", 2);
    expect_sequence(results, "0 10 b 9 on-time, 0 10 d 7 on-time, 10 20 c 2 on-time");
}

TEST(top_settles_ties_the_same_way_in_any_order_of_arrival)
{
    rank_sums("1 a, 1 b, 1 c, 1 d, 1 e, 1 f", 3);
    char *first = strdup(output_of(results, false));
    free_job();
    new_job();
    weir_job_set_workers(job, 1);
    rank_sums("1 f, 1 e, 1 d, 1 c, 1 b, 1 a", 3);
    expect_sequence(results, first);
    free(first);
}

TEST(top_puts_missing_values_last)
{
    weir_stream *window = weir_tumbling(by_sensor(unordered("1 a, 1 b, 2 b")), weir_seconds(10));
    weir_aggregate(window, "spread", WEIR_STDDEV, "value");
    results = collect(weir_top(window, 5, "spread"));
    run();
    expect_sequence(results, "0 10 b 0 on-time, 0 10 a - on-time");
}

/* ---- Combining ---- */

/* Returns how many of `count` records with `keys` keys were aggregated ahead of the shuffle. */
static uint64_t combined(weir_combining combining, size_t count, int64_t keys)
{
    reading *readings = numbered_readings(count);
    for (size_t i = 0; i < count; i++) {
        readings[i].value %= keys;
    }
    weir_stream *source = weir_from_array(job, &reading_type, readings, count);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *window = weir_tumbling(weir_key_by(source, "value"), weir_hours(1));
    weir_set_combining(watched(window), combining);
    run();
    expect_stat(window, WEIR_STAT_AGGREGATED, count);
    return weir_stat(window, WEIR_STAT_COMBINED);
}

TEST(records_with_few_keys_are_combined)
{
    ck_assert_uint_gt(combined(WEIR_COMBINE_ADAPTIVE, 100000, 10), 90000);
}

TEST(combining_stops_by_itself_when_keys_do_not_repeat)
{
    ck_assert_uint_lt(combined(WEIR_COMBINE_ADAPTIVE, 1000000, INT64_MAX), 500000);
}

TEST(combining_can_be_forced)
{
    ck_assert_uint_gt(combined(WEIR_COMBINE_ALWAYS, 100000, INT64_MAX), 90000);
}

TEST(combining_can_be_turned_off)
{
    ck_assert_uint_eq(combined(WEIR_COMBINE_NEVER, 100000, 10), 0);
}
