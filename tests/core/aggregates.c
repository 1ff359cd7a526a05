/* Aggregates, their types, and the stated errors of the sketches. */
#include <math.h>

#include "fixture.h"

typedef struct {
    int64_t time;
    double real;
    double weight;
    int64_t whole;
    uint64_t natural;
    int16_t small;
    weir_number number;
} sample;

WEIR_TYPE(sample_type, sample, WEIR_TIME(sample, time, WEIR_MILLISECONDS), WEIR_FIELD(sample, real),
          WEIR_FIELD(sample, weight), WEIR_FIELD(sample, whole), WEIR_FIELD(sample, natural),
          WEIR_FIELD(sample, small), WEIR_FIELD(sample, number));

/* One window over all the samples. They come in two splits, so that partial results are merged. */
static weir_stream *window_over(const sample *samples, size_t count)
{
    weir_stream *source = weir_from_array(job, &sample_type, samples, count / 2);
    weir_add_array(source, samples + count / 2, count - count / 2);
    weir_set_event_time(source, "time", weir_no_bound());
    return weir_tumbling(source, weir_seconds(10));
}

/* Runs the job, and returns the aggregate called "x" of its only result. */
static weir_number result_of(weir_stream *window)
{
    results = collect(window);
    run();
    size_t count = 0;
    const void *result = weir_collected(results, &count);
    ck_assert_uint_eq(count, 1);
    return weir_field_number(weir_type_field(weir_stream_type(window), "x"), result);
}

static weir_number aggregate_of(weir_aggregate_kind kind, const char *field, const sample *samples,
                                size_t count)
{
    weir_stream *window = window_over(samples, count);
    weir_aggregate(window, "x", kind, field);
    return result_of(window);
}

/* Count, sum, min, max, mean, first, last, standard deviation and distinct count. */
static void aggregate_every_way(const sample *samples, size_t count)
{
    weir_stream *window = window_over(samples, count);
    for (weir_aggregate_kind kind = WEIR_COUNT; kind <= WEIR_DISTINCT; kind++) {
        weir_aggregate(window, (char[]){(char)('a' + kind), '\0'}, kind, "real");
    }
    weir_aggregate_weighted_mean(window, "weighted", "real", "weight");
    weir_aggregate_quantile(window, "least", "real", 0);
    counted(window);
    run();
}

TEST(aggregates_skip_missing_values)
{
    const sample samples[] = {{.time = 0, .real = NAN, .weight = 9},
                              {.time = 3, .real = 4, .weight = 3},
                              {.time = 1, .real = 2, .weight = NAN},
                              {.time = 2, .real = 0, .weight = 1},
                              {.time = 4, .real = NAN, .weight = 9}};
    aggregate_every_way(samples, LENGTH(samples));
    expect_output(results, "0 10 3 6 0 4 2 2 4 2 3 3 0 5 on-time");
}

TEST(an_aggregate_that_met_no_value_is_missing_except_for_counts)
{
    aggregate_every_way(&(sample){.real = NAN, .weight = 1}, 1);
    expect_output(results, "0 10 0 - - - - - - - 0 - - 1 on-time");
}

TEST(the_deviation_of_one_value_and_a_mean_of_no_weight_are_missing)
{
    aggregate_every_way(&(sample){.real = 0, .weight = 0}, 1);
    expect_output(results, "0 10 1 0 0 0 0 0 0 - 1 - 0 1 on-time");
}

TEST(infinities_are_values)
{
    const sample samples[] = {{.real = INFINITY}, {.real = INFINITY}};
    ck_assert(aggregate_of(WEIR_MIN, "real", samples, LENGTH(samples)).real == INFINITY);
}

TEST(first_and_last_go_by_time_then_split_then_position)
{
    weir_stream *source = unordered("5 a 1, 1 a 2, 1 a 3, 5 a 4");
    add_split(source, "1 a 5, 5 a 6, 5 a 7, 3 a 8");
    weir_stream *window = weir_tumbling(source, weir_seconds(10));
    weir_aggregate(window, "first", WEIR_FIRST, "value");
    weir_aggregate(window, "last", WEIR_LAST, "value");
    counted(window);
    run();
    expect_output(results, "0 10 2 7 8 on-time");
}

TEST(the_deviation_survives_a_large_mean)
{
    const sample samples[] = {{.real = 1e12 + 1}, {.real = 1e12 + 2}, {.real = 1e12 + 3}};
    ck_assert_double_eq_tol(aggregate_of(WEIR_STDDEV, "real", samples, 3).real, 1, 1e-6);
}

/* ---- Integers ---- */

TEST(integer_sums_stay_exact_past_a_double)
{
    const sample samples[] = {{.number = {.integer = INT64_MAX - 1, .form = WEIR_INTEGER}},
                              {.number = {.integer = 1, .form = WEIR_INTEGER}}};
    ck_assert_int_eq(aggregate_of(WEIR_SUM, "number", samples, 2).integer, INT64_MAX);
}

TEST(an_unsigned_sum_has_the_whole_unsigned_range)
{
    const sample samples[] = {{.natural = UINT64_C(1) << 63U}, {.natural = UINT64_C(1) << 62U}};
    ck_assert_double_eq(aggregate_of(WEIR_SUM, "natural", samples, 2).real, 0x1.8p63);
}

static const char *const integer_fields[] = {"whole", "natural", "number"};

TEST_EACH(a_sum_that_overflows_fails_the_job, LENGTH(integer_fields))
{
    const sample large = {.whole = INT64_MIN,
                          .natural = UINT64_MAX,
                          .number = {.integer = INT64_MAX, .form = WEIR_INTEGER}};
    const sample samples[] = {large, large};
    weir_stream *window = window_over(samples, LENGTH(samples));
    weir_aggregate(window, "total", WEIR_SUM, integer_fields[variant]);
    results = collect(window);
    expect_failure("total", "overflow");
    expect_output(results, "");
}

TEST(a_sum_that_fits_does_not_fail_on_the_way)
{
    const sample samples[] = {{.whole = INT64_MAX}, {.whole = 5}, {.whole = -9}, {.whole = 1}};
    ck_assert_int_eq(aggregate_of(WEIR_SUM, "whole", samples, 4).integer, INT64_MAX - 3);
}

TEST(a_mean_of_large_integers_does_not_overflow)
{
    const sample samples[] = {{.whole = INT64_MAX}, {.whole = INT64_MAX}, {.whole = INT64_MAX}};
    ck_assert_double_eq_tol(aggregate_of(WEIR_MEAN, "whole", samples, 3).real, 0x1p63, 1e5);
}

/* ---- Result types ---- */

TEST(a_result_has_its_bounds_its_key_its_aggregates_and_its_firing)
{
    static const weir_field expected[] = {
        {"window_start", WEIR_KIND_TIME, .size = 8},
        {"window_end", WEIR_KIND_TIME, .size = 8},
        {"small", WEIR_KIND_INT, .size = 2},
        {"sum", WEIR_KIND_INT, .size = 8},
        {"max", WEIR_KIND_INT, .size = 2},
        {"mean", WEIR_KIND_REAL, .size = 8},
        {"firing", WEIR_KIND_FIRING, .size = sizeof(weir_firing)}};
    weir_stream *source = weir_from_array(job, &sample_type, NULL, 0);
    weir_stream *window = weir_tumbling(weir_key_by(source, "small"), weir_seconds(1));
    weir_aggregate(window, "sum", WEIR_SUM, "small");
    weir_aggregate(window, "max", WEIR_MAX, "small");
    weir_aggregate(window, "mean", WEIR_MEAN, "small");
    const weir_type *type = weir_stream_type(window);
    ck_assert_uint_eq(type->field_count, LENGTH(expected));
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_str_eq(type->fields[i].name, expected[i].name);
        ck_assert_int_eq(type->fields[i].kind, expected[i].kind);
        ck_assert_uint_eq(type->fields[i].size, expected[i].size);
    }
}

typedef struct {
    weir_firing firing;
    int64_t highest;
    int64_t window_end;
} summary;

WEIR_TYPE(summary_type, summary, WEIR_FIELD(summary, firing), WEIR_FIELD(summary, highest),
          WEIR_TIME(summary, window_end, WEIR_MILLISECONDS));

TEST(results_arrive_as_the_users_struct_widened_and_in_its_units)
{
    weir_stream *window = window_over(&(sample){.small = -7}, 1);
    weir_set_result_type(window, &summary_type);
    weir_aggregate(window, "highest", WEIR_MAX, "small");
    results = collect(window);
    run();
    size_t count = 0;
    const summary *result = weir_collected(results, &count);
    ck_assert_uint_eq(count, 1);
    ck_assert_int_eq(result->firing, WEIR_FIRED_ON_TIME);
    ck_assert_int_eq(result->highest, -7);
    ck_assert_int_eq(result->window_end, 10000);
}

static void join_digits(const void *records, size_t count, void *result, void *user)
{
    (void)user;
    int64_t digits = 0;
    for (size_t i = 0; i < count; i++) {
        digits = digits * 10 + ((const reading *)records)[i].value;
    }
    *(int64_t *)result = digits;
}

TEST(a_function_over_all_records_gets_them_in_order_of_time)
{
    weir_stream *source = unordered("7 a 5, 2 a 2, 2 a 3");
    add_split(source, "2 a 4, 1 a 1");
    weir_stream *window = weir_tumbling(by_sensor(source), weir_seconds(10));
    weir_set_result_type(window, &summary_type);
    weir_aggregate_all(window, "highest", join_digits, NULL);
    results = collect(window);
    run();
    expect_output(results, "on-time 12345 10");
}

TEST(a_users_aggregate_needs_the_result_type_first)
{
    weir_aggregate_all(weir_tumbling(unordered(""), weir_seconds(1)), "highest", join_digits, NULL);
    expect_refusal("result", "type");
}

/* ---- Sketches ---- */

static const size_t distinct_counts[] = {1, 999, 1000, 1001, 3000, 20000, 45000, 300000};

TEST_EACH(a_distinct_count_is_exact_up_to_1000_and_then_close, LENGTH(distinct_counts))
{
    size_t distinct = distinct_counts[variant];
    sample *samples = weir_job_alloc(job, 2 * distinct * sizeof *samples);
    for (size_t i = 0; i < 2 * distinct; i++) {
        samples[i].whole = (int64_t)(i % distinct) * 1000;
    }
    double estimate = (double)aggregate_of(WEIR_DISTINCT, "whole", samples, 2 * distinct).integer;
    ck_assert_double_eq_tol(estimate, distinct, distinct <= 1000 ? 0.5 : 4 * 0.008 * distinct);
}

static const double quantiles[] = {0, 0.001, 0.25, 0.5, 0.75, 0.999, 1};

TEST_EACH(a_quantile_is_within_one_percent_across_signs_and_magnitudes, LENGTH(quantiles))
{
    enum { HALF = 10000, COUNT = 2 * HALF + 1 };
    sample *ascending = weir_job_alloc(job, COUNT * sizeof *ascending);
    for (int i = 1; i <= HALF; i++) {
        ascending[HALF + i].real = pow(10, -30 + 60.0 * i / HALF);
        ascending[HALF - i].real = -ascending[HALF + i].real;
    }
    weir_stream *window = window_over(ascending, COUNT);
    weir_aggregate_quantile(window, "x", "real", quantiles[variant]);
    double truth = ascending[(size_t)fmax(ceil(quantiles[variant] * COUNT), 1) - 1].real;
    ck_assert_double_le(fabs(result_of(window).real - truth), 0.01 * fabs(truth));
}
