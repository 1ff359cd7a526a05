/* Joins. A pair comes out as its left reading, with the sum of the two values. */
#include "fixture.h"

enum { LEFT, RIGHT };

static weir_stream *late_on[2];
static weir_stream *unmatched_on[2];

/* An interval join from `first` to `second` seconds, or a window join of that size and slide. */
static weir_stream *build_join(__typeof__(weir_interval_join) *make, int64_t first, int64_t second)
{
    weir_stream *left = by_sensor(live(1, weir_seconds(0)));
    weir_stream *right = by_sensor(live(1, weir_seconds(0)));
    weir_stream *join = make(left, right, weir_seconds(first), weir_seconds(second), &reading_type,
                             add_values, NULL);
    results = collect(join);
    for (int side = LEFT; side <= RIGHT; side++) {
        late_on[side] = collect(weir_side(join, WEIR_LEFT_LATE + side));
        unmatched_on[side] = collect(weir_side(join, WEIR_LEFT_UNMATCHED + side));
    }
    return join;
}

static void both_reach(int64_t second)
{
    push_watermark(LEFT, second);
    push_watermark(RIGHT, second);
}

TEST(an_interval_includes_both_its_bounds)
{
    weir_stream *join = build_join(weir_interval_join, -2, 5);
    start();
    push(RIGHT, "7.999 a 1, 8 a 2, 10 b 3, 15 a 4, 15.001 a 5");
    push(LEFT, "10 a 100");
    expect_output(results, "10 a 102, 10 a 104");
    finish();
    expect_output(unmatched_on[LEFT], "");
    expect_output(unmatched_on[RIGHT], "7.999 a 1, 10 b 3, 15.001 a 5");
    expect_stat(join, WEIR_STAT_IN, 6);
    expect_stat(join, WEIR_STAT_UNMATCHED, 3);
}

TEST(a_record_is_unmatched_once_the_watermark_rules_a_partner_out)
{
    build_join(weir_interval_join, 0, 15);
    start();
    push(LEFT, "0 paid, 0 unpaid");
    both_reach(15);
    push(RIGHT, "15 paid");
    expect_output(results, "0 paid 2");
    expect_output(unmatched_on[LEFT], "");
    both_reach(16);
    expect_output(unmatched_on[LEFT], "0 unpaid 1");
}

TEST(a_record_behind_the_watermark_is_late_and_meets_no_partner)
{
    weir_stream *join = build_join(weir_interval_join, -10, 10);
    start();
    push(LEFT, "5 a");
    both_reach(6);
    push(RIGHT, "5.999 a");
    push(LEFT, "1 b");
    expect_output(results, "");
    expect_output(late_on[LEFT], "1 b 1");
    expect_output(late_on[RIGHT], "5.999 a 1");
    expect_stat(join, WEIR_STAT_LATE, 2);
}

TEST(a_pair_has_the_later_of_its_two_times)
{
    count_by_tens(build_join(weir_interval_join, -20, 20));
    start();
    push(LEFT, "1 a, 15 b");
    push(RIGHT, "2 b, 21 a");
    finish();
    expect_output(results, "10 20 b 1 on-time, 20 30 a 1 on-time");
}

TEST(a_window_join_gives_every_pair_when_the_window_fires)
{
    build_join(weir_window_join, 10, 10);
    start();
    push(LEFT, "1 a 10, 2 a 20, 3 b");
    push(RIGHT, "4 a 1, 9 a 2, 10 a 3");
    expect_output(results, "");
    push_watermark(LEFT, 10);
    expect_output(results, "1 a 11, 1 a 12, 2 a 21, 2 a 22");
    expect_output(unmatched_on[LEFT], "3 b 1");
    push(LEFT, "9 a");
    expect_output(late_on[LEFT], "9 a 1");
}

TEST(a_sliding_join_pairs_records_in_each_window_that_they_share)
{
    build_join(weir_window_join, 10, 5);
    start();
    push(LEFT, "6 a 10, 6 b");
    push(RIGHT, "7 a 1, 12 a 2");
    finish();
    expect_output(results, "6 a 11, 6 a 11, 6 a 12");
    expect_output(unmatched_on[LEFT], "6 b 1");
    expect_output(unmatched_on[RIGHT], "");
}

TEST(a_long_sliding_join_fires_just_while_a_key_has_both_sides)
{
    weir_stream *join = build_join(weir_window_join, 1000, 1);
    start();
    push(LEFT, "0 a 10, 500 b, 1998 a 20, 9000 a 30");
    push(RIGHT, "998 a 1, 1500 b, 9999 a 2");
    finish();
    expect_output(results, "0 a 11, 0 a 11, 9000 a 32");
    expect_output(unmatched_on[LEFT], "500 b 1, 1998 a 20");
    expect_stat(join, WEIR_STAT_UNMATCHED, 3);
}

TEST_EACH(a_drain_reports_only_what_the_watermark_has_ruled_out, 2)
{
    build_join(variant == 0 ? weir_interval_join : weir_window_join, variant == 0 ? 0 : 10, 10);
    start();
    push(LEFT, "1 old, 21 recent");
    both_reach(22);
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    expect_output(unmatched_on[LEFT], "1 old 1");
}

TEST(a_busy_key_gives_its_pairs_through_the_smallest_channel)
{
    enum { COUNT = 600 };
    weir_job_set_channel_capacity(job, 1);
    reading *readings = numbered_readings(COUNT);
    weir_stream *source = weir_from_array(job, &reading_type, readings, COUNT);
    weir_set_event_time(source, "time", weir_no_bound());
    weir_stream *join = weir_interval_join(by_sensor(source), by_sensor(source), weir_seconds(-1),
                                           weir_seconds(1), &reading_type, add_values, NULL);
    int64_t total = 0;
    weir_to_callback(join, sum_values, &total);
    run();
    expect_stat(join, WEIR_STAT_OUT, COUNT * COUNT);
    ck_assert_int_eq(total, (int64_t)COUNT * COUNT * (COUNT - 1));
}
