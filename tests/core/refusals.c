/* Graphs that must not start, and what their messages must name. */
#include <math.h>

#include "fixture.h"

static weir_stream *tens(weir_stream *stream)
{
    return weir_tumbling(by_sensor(stream), weir_seconds(10));
}

static weir_stream *any_window(void)
{
    return tens(unordered(""));
}

static weir_stream *bounded(void)
{
    return replayed("", weir_seconds(1));
}

static weir_stream *any_process(weir_stream *stream)
{
    weir_stream *process = weir_process(by_sensor(stream), &reading_type, 8, running_total, NULL);
    weir_discard(process);
    return process;
}

static weir_stream *interval_join(weir_stream *left, weir_stream *right)
{
    weir_stream *join = weir_interval_join(left, right, weir_seconds(0), weir_seconds(1),
                                           &reading_type, add_values, NULL);
    weir_discard(join);
    return join;
}

/* ---- Nothing is lost by default ---- */

TEST(a_window_must_say_what_becomes_of_late_records)
{
    weir_set_name(counted(tens(bounded())), "bars");
    expect_refusal("bars", "WEIR_LATE", "sink", "discard");
}

TEST(a_late_stream_that_leads_nowhere_is_no_answer)
{
    weir_side(counted(tens(bounded())), WEIR_LATE);
    expect_refusal("WEIR_LATE");
}

TEST(late_records_may_be_discarded_on_purpose)
{
    weir_stream *window = counted(tens(replayed("20 a, 1 a", weir_seconds(1))));
    weir_discard(weir_side(window, WEIR_LATE));
    run();
    expect_stat(window, WEIR_STAT_LATE, 1);
}

TEST(an_ordered_process_function_must_say_what_becomes_of_late_records)
{
    weir_set_event_time_order(any_process(bounded()));
    expect_refusal("WEIR_LATE", "discard");
}

TEST_EACH(a_join_must_say_what_becomes_of_late_records_on_both_sides, 2)
{
    weir_stream *join = interval_join(by_sensor(bounded()), by_sensor(bounded()));
    weir_discard(weir_side(join, variant == 0 ? WEIR_LEFT_LATE : WEIR_RIGHT_LATE));
    expect_refusal(variant == 0 ? "WEIR_RIGHT_LATE" : "WEIR_LEFT_LATE");
}

TEST(a_live_source_with_no_bound_cannot_feed_a_window)
{
    count_by_tens(live(1, weir_no_bound()));
    expect_refusal("bound");
}

TEST(a_live_source_with_no_bound_cannot_feed_a_window_through_a_union)
{
    count_by_tens(weir_union(bounded(), live(1, weir_no_bound())));
    expect_refusal("bound");
}

static weir_stream *refiring_window(int variant)
{
    weir_stream *window = count_by_tens(live(1, weir_seconds(0)));
    (variant == 0 ? weir_set_lateness : weir_set_early_firing)(window, weir_seconds(1));
    return window;
}

TEST_EACH(refirings_cannot_feed_a_window, 2)
{
    weir_stream *outer = weir_tumbling(weir_rebalance(refiring_window(variant)), weir_minutes(1));
    watched(outer);
    expect_refusal("WEIR_FINAL");
}

TEST_EACH(refirings_cannot_feed_a_join, 2)
{
    interval_join(by_sensor(refiring_window(variant)), by_sensor(unordered("")));
    expect_refusal("WEIR_FINAL");
}

TEST_EACH(refirings_cannot_be_ranked, 2)
{
    weir_discard(weir_top(refiring_window(variant), 3, "count"));
    expect_refusal("WEIR_FINAL");
}

TEST(records_set_aside_by_the_jump_guard_must_go_somewhere)
{
    weir_stream *source = bounded();
    weir_set_max_jump(source, weir_hours(1));
    weir_discard(source);
    expect_refusal("WEIR_FUTURE");
}

TEST(a_stream_must_lead_to_a_sink)
{
    weir_set_name(weir_map(unordered(""), &reading_type, copy_readings, NULL), "forgotten");
    expect_refusal("forgotten");
}

/* ---- Time ---- */

TEST(an_event_time_window_needs_time)
{
    counted(tens(untimed("")));
    expect_refusal("weir_set_event_time");
}

TEST_EACH(event_time_must_come_from_a_time_field, 2)
{
    const char *field = variant == 0 ? "value" : "tim";
    weir_set_event_time(untimed(""), field, weir_seconds(0));
    expect_refusal(field);
}

TEST(a_bound_cannot_be_negative)
{
    weir_discard(replayed("", weir_seconds(-1)));
    expect_refusal("bound");
}

TEST(lateness_cannot_go_with_processing_time)
{
    weir_stream *window = tens(untimed_live(1));
    weir_set_processing_time(window);
    weir_set_lateness(window, weir_seconds(1));
    counted(window);
    expect_refusal("lateness", "processing");
}

TEST_EACH(only_a_live_source_can_idle_or_trail_the_clock, 2)
{
    weir_stream *source = bounded();
    (variant == 0 ? weir_set_idle_timeout : weir_set_max_lag)(source, weir_seconds(1));
    weir_discard(source);
    expect_refusal("live");
}

/* ---- Windows ---- */

static const weir_duration bad_lengths[] = {{0}, {-1}, {INT64_MAX}, {INT64_MIN}};

TEST_EACH(a_size_must_be_positive_and_unsaturated, LENGTH(bad_lengths))
{
    ck_assert_ptr_null(weir_tumbling(unordered(""), bad_lengths[variant]));
    expect_refusal("size");
}

TEST_EACH(a_slide_must_be_positive_and_unsaturated, LENGTH(bad_lengths))
{
    weir_sliding(unordered(""), weir_seconds(1), bad_lengths[variant]);
    expect_refusal("slide");
}

TEST_EACH(a_gap_must_be_positive_and_unsaturated, LENGTH(bad_lengths))
{
    weir_session(unordered(""), bad_lengths[variant]);
    expect_refusal("gap");
}

TEST(too_many_windows_may_not_cover_one_record_of_a_join)
{
    weir_stream *keyed = by_sensor(unordered(""));
    ck_assert_ptr_null(weir_window_join(keyed, keyed, weir_days(36500), weir_nanoseconds(1),
                                        &reading_type, add_values, NULL));
    expect_refusal("1000000", "lengthen the slide");
}

TEST(too_many_windows_may_not_cover_one_record)
{
    counted(weir_sliding(unordered(""), weir_seconds(WEIR_MAX_OVERLAP + 1), weir_seconds(1)));
    expect_refusal("1000000");
}

TEST_EACH(an_offset_must_be_less_than_the_slide, 2)
{
    weir_set_offset(counted(any_window()), weir_seconds(variant == 0 ? 10 : -10));
    expect_refusal("offset");
}

TEST(a_session_has_no_offset)
{
    weir_set_offset(counted(weir_session(unordered(""), weir_seconds(5))), weir_seconds(1));
    expect_refusal("offset");
}

TEST(lateness_cannot_be_negative)
{
    weir_set_lateness(counted(any_window()), weir_seconds(-1));
    expect_refusal("lateness");
}

TEST_EACH(a_count_window_needs_a_size_and_a_slide, 2)
{
    weir_count_window(unordered(""), (size_t)variant, (size_t)(1 - variant));
    expect_refusal(variant == 0 ? "size" : "slide");
}

TEST(sessions_cannot_be_ranked)
{
    weir_discard(weir_top(counted(weir_session(unordered(""), weir_seconds(1))), 3, "count"));
    expect_refusal("tumbling");
}

TEST(a_ranking_needs_a_field_of_the_results)
{
    weir_discard(weir_top(counted(any_window()), 3, "value"));
    expect_refusal("value");
}

/* ---- Aggregates and result types ---- */

TEST_EACH(a_sum_needs_a_numeric_field, 2)
{
    const char *field = variant == 0 ? "sensor" : "valeu";
    weir_aggregate(any_window(), "total", WEIR_SUM, field);
    expect_refusal(field);
}

TEST(only_a_count_can_do_without_a_field)
{
    weir_aggregate(any_window(), "total", WEIR_SUM, NULL);
    expect_refusal("field");
}

static const char *const taken_names[] = {"count", "sensor", "window_start", "firing"};

TEST_EACH(the_fields_of_a_result_need_different_names, LENGTH(taken_names))
{
    weir_stream *window = any_window();
    weir_aggregate(window, taken_names[variant], WEIR_SUM, "value");
    counted(window);
    expect_refusal(taken_names[variant]);
}

static const double bad_quantiles[] = {-0.1, 50, NAN};

TEST_EACH(a_quantile_is_from_0_to_1, LENGTH(bad_quantiles))
{
    weir_aggregate_quantile(any_window(), "middle", "value", bad_quantiles[variant]);
    expect_refusal("quantile");
}

TEST(a_window_takes_no_aggregate_once_its_type_is_fixed)
{
    weir_aggregate(counted(any_window()), "total", WEIR_SUM, "value");
    expect_refusal("aggregate");
}

static const weir_field unfit_counts[] = {
    {"count", WEIR_KIND_INT, WEIR_NO_UNIT, 0, 4},
    {"count", WEIR_KIND_REAL, WEIR_NO_UNIT, 0, 4},
    {"count", WEIR_KIND_STR, WEIR_NO_UNIT, 0, sizeof(weir_str)},
    {"window_end", WEIR_KIND_TIME, WEIR_NANOSECONDS, 0, 8},
};

TEST_EACH(a_result_type_must_hold_each_aggregate_whole, LENGTH(unfit_counts))
{
    weir_stream *window = any_window();
    weir_set_result_type(window, &(weir_type){"tally", 16, &unfit_counts[variant], 1});
    counted(window);
    expect_refusal("count");
}

TEST(a_result_type_cannot_have_a_field_that_nothing_fills)
{
    weir_stream *window = any_window();
    weir_set_result_type(window, &reading_type);
    weir_aggregate(window, "value", WEIR_SUM, "value");
    weir_discard(window);
    expect_refusal("time");
}

/* ---- Streams and types ---- */

TEST(a_key_must_be_a_field)
{
    weir_key_by(unordered(""), "sensor,room");
    expect_refusal("room");
}

TEST(only_a_keyed_operator_can_follow_a_key)
{
    weir_discard(weir_map(by_sensor(unordered("")), &reading_type, copy_readings, NULL));
    expect_refusal("key");
}

TEST_EACH(a_join_needs_keys_of_the_same_kinds, 2)
{
    weir_stream *right = unordered("");
    interval_join(by_sensor(unordered("")), variant == 0 ? right : weir_key_by(right, "value"));
    expect_refusal("key");
}

TEST(an_interval_cannot_be_upside_down)
{
    weir_interval_join(by_sensor(unordered("")), by_sensor(unordered("")), weir_seconds(1),
                       weir_seconds(0), &reading_type, add_values, NULL);
    expect_refusal("lower");
}

TEST(a_union_needs_one_type)
{
    weir_discard(weir_union(unordered(""), counted(any_window())));
    expect_refusal("type");
}

TEST(streams_of_two_jobs_cannot_meet)
{
    weir_job *other = weir_job_new();
    weir_discard(weir_union(untimed(""), weir_from_array(other, &reading_type, NULL, 0)));
    expect_refusal("job");
    weir_job_free(other);
}

static const weir_field bad_fields[] = {
    {"odd", WEIR_KIND_INT, WEIR_NO_UNIT, 0, 3},
    {"outside", WEIR_KIND_INT, WEIR_NO_UNIT, 16, 8},
    {"unitless", WEIR_KIND_TIME, WEIR_NO_UNIT, 0, 8},
    {"short", WEIR_KIND_STR, WEIR_NO_UNIT, 0, 8},
};

TEST_EACH(a_field_must_fit_its_kind_and_its_record, LENGTH(bad_fields))
{
    weir_discard(weir_from_array(job, &(weir_type){"bad", 16, &bad_fields[variant], 1}, NULL, 0));
    expect_refusal(bad_fields[variant].name);
}

/* ---- Setters ---- */

TEST(a_window_setter_is_refused_on_a_source)
{
    weir_set_lateness(unordered(""), weir_seconds(1));
    expect_refusal("weir_set_lateness");
}

TEST(a_source_setter_is_refused_on_a_window)
{
    weir_set_event_time(any_window(), "time", weir_seconds(1));
    expect_refusal("weir_set_event_time");
}

TEST(an_array_source_takes_no_push_inputs)
{
    ck_assert_ptr_null(weir_add_input(unordered("")));
    expect_refusal("weir_add_input");
}

TEST(a_side_stream_must_be_one_that_the_operator_has)
{
    ck_assert_ptr_null(weir_side(unordered(""), WEIR_LATE));
    expect_refusal("WEIR_LATE");
}

TEST(side_streams_are_numbered_below_a_limit)
{
    weir_stream *copies = weir_flat_map(unordered(""), &reading_type, emit_readings, NULL);
    weir_add_side(copies, WEIR_MAX_SIDES, &reading_type);
    expect_refusal("side");
}

TEST(timers_are_numbered_below_a_limit)
{
    weir_add_timer(any_process(unordered("")), WEIR_MAX_TIMERS, WEIR_EVENT_TIME, running_total);
    expect_refusal("timer");
}

TEST_EACH(parallelism_has_limits, 2)
{
    weir_set_parallelism(counted(any_window()), variant == 0 ? 0 : WEIR_MAX_PARALLELISM + 1);
    expect_refusal("parallelism");
}

TEST_EACH(the_batch_size_has_limits, 2)
{
    weir_job_set_batch_size(job, variant == 0 ? 0 : WEIR_MAX_BATCH + 1);
    expect_refusal("batch");
}

TEST(a_channel_must_hold_something)
{
    weir_job_set_channel_capacity(job, 0);
    expect_refusal("capacity");
}

TEST(a_callback_cannot_be_null)
{
    weir_discard(weir_filter(unordered(""), NULL, NULL));
    expect_refusal("filter", "NULL");
}
