/* The tumble job, with another aggregate in place of its sum. */
#include "stages.h"

#define QUANTILE 0.75
#define QUANTILE_ERROR 0.01

/* A window whose figure is yet to be chosen. The figure is real if the workload has a tolerance. */
static weir_stream *counting_window(struct trial *trial)
{
    bool real = trial->setup->workload->tolerance > 0;
    weir_stream *keyed = weir_key_by(from_events(trial), "key");
    weir_stream *window = open_window(trial, keyed, real ? real_result_type : result_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    return window;
}

static void tally_window(struct trial *trial, weir_stream *window)
{
    to_tally(trial, window,
             trial->setup->workload->tolerance > 0 ? tally_real_results : tally_results);
}

static void build_built_in(struct trial *trial)
{
    weir_stream *window = counting_window(trial);
    weir_aggregate(window, "figure", trial->setup->workload->aggregate, "value");
    tally_window(trial, window);
}

static void build_weighted_mean(struct trial *trial)
{
    weir_stream *window = counting_window(trial);
    weir_aggregate_weighted_mean(window, "figure", "value", "value");
    tally_window(trial, window);
}

static void build_quantile(struct trial *trial)
{
    weir_stream *window = counting_window(trial);
    weir_aggregate_quantile(window, "figure", "value", QUANTILE);
    tally_window(trial, window);
}

static void add_squares(void *const *accumulators, const void *records, size_t count, void *user)
{
    (void)user;
    const struct event *events = records;
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)accumulators[i] += events[i].value * events[i].value;
    }
}

static void merge_squares(void *into, const void *from, void *user)
{
    (void)user;
    *(int64_t *)into += *(const int64_t *)from;
}

static void finish_squares(const void *accumulator, void *figure, void *user)
{
    (void)user;
    *(int64_t *)figure = *(const int64_t *)accumulator;
}

static void build_user_aggregate(struct trial *trial)
{
    weir_stream *window = counting_window(trial);
    weir_aggregate_with(window, "figure", sizeof(int64_t), add_squares, merge_squares,
                        finish_squares, NULL);
    tally_window(trial, window);
}

/* Depends on the order of the records, as no mergeable aggregate can. */
static void count_rises(const void *records, size_t count, void *figure, void *user)
{
    (void)user;
    const struct event *events = records;
    int64_t rises = 0;
    for (size_t i = 1; i < count; i++) {
        rises += events[i].value > events[i - 1].value;
    }
    *(int64_t *)figure = rises;
}

static void build_all_records(struct trial *trial)
{
    weir_stream *window = counting_window(trial);
    weir_aggregate_all(window, "figure", count_rises, NULL);
    tally_window(trial, window);
}

struct summary {
    weir_time window_start;
    uint64_t key;
    int64_t count;
    int64_t sum, least, greatest;
    double mean;
};
WEIR_TYPE(summary_type, struct summary, WINDOW_FIELDS(struct summary),
          WEIR_FIELD(struct summary, sum), WEIR_FIELD(struct summary, least),
          WEIR_FIELD(struct summary, greatest), WEIR_FIELD(struct summary, mean));

static void tally_summaries(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct summary *result = records; count > 0; result++, count--) {
        tally_result(&tally, result->key, to_ms(result->window_start), result->count,
                     fold(fold(result->sum, result->least), result->greatest));
        tally_real(&tally, result->key, to_ms(result->window_start), result->mean);
    }
    add_tally(context, trial, tally);
}

static void build_five(struct trial *trial)
{
    weir_stream *window = open_window(trial, weir_key_by(from_events(trial), "key"), &summary_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    weir_aggregate(window, "least", WEIR_MIN, "value");
    weir_aggregate(window, "greatest", WEIR_MAX, "value");
    weir_aggregate(window, "mean", WEIR_MEAN, "value");
    to_tally(trial, window, tally_summaries);
}

/* ---- The same figures, the plain way ---- */

static void expect_integer(const struct span *window, struct tally *tally, int64_t figure)
{
    tally_result(tally, window->key, window->start_ms, (int64_t)window->count, figure);
}

static void expect_real(const struct span *window, struct tally *tally, double figure)
{
    expect_integer(window, tally, 0);
    tally_real(tally, window->key, window->start_ms, figure);
}

/* The value that would be at `rank`, from 1, if the window's values were sorted. */
static int64_t value_at_rank(const struct span *window, size_t rank)
{
    size_t counts[VALUE_RANGE] = {0};
    for (size_t i = 0; i < window->count; i++) {
        counts[window->events[i].value]++;
    }
    int64_t value = 0;
    for (size_t seen = counts[0]; seen < rank; seen += counts[value]) {
        value++;
    }
    return value;
}

static void measure_min(const struct span *window, struct tally *tally)
{
    expect_integer(window, tally, value_at_rank(window, 1));
}

static void measure_max(const struct span *window, struct tally *tally)
{
    expect_integer(window, tally, value_at_rank(window, window->count));
}

static void measure_first(const struct span *window, struct tally *tally)
{
    expect_integer(window, tally, window->events[0].value);
}

static void measure_last(const struct span *window, struct tally *tally)
{
    expect_integer(window, tally, window->events[window->count - 1].value);
}

static void measure_distinct(const struct span *window, struct tally *tally)
{
    bool seen[VALUE_RANGE] = {0};
    int64_t distinct = 0;
    for (size_t i = 0; i < window->count; i++) {
        distinct += !seen[window->events[i].value];
        seen[window->events[i].value] = true;
    }
    expect_integer(window, tally, distinct);
}

static void measure_rises(const struct span *window, struct tally *tally)
{
    int64_t rises = 0;
    for (size_t i = 0; i + 1 < window->count; i++) {
        rises += window->events[i].value < window->events[i + 1].value;
    }
    expect_integer(window, tally, rises);
}

static void measure_mean(const struct span *window, struct tally *tally)
{
    expect_real(window, tally, (double)span_sum(window) / (double)window->count);
}

static void measure_weighted_mean(const struct span *window, struct tally *tally)
{
    expect_real(window, tally, (double)span_sum_of_squares(window) / (double)span_sum(window));
}

static void measure_stddev(const struct span *window, struct tally *tally)
{
    int64_t count = (int64_t)window->count;
    int64_t sum = span_sum(window);
    int64_t spread = count * span_sum_of_squares(window) - sum * sum;
    expect_real(window, tally, sqrt((double)spread / (double)(count * (count - 1))));
}

static void measure_quantile(const struct span *window, struct tally *tally)
{
    size_t rank = (size_t)ceil(QUANTILE * (double)window->count);
    expect_real(window, tally, (double)value_at_rank(window, rank));
}

static void measure_five(const struct span *window, struct tally *tally)
{
    int64_t sum = span_sum(window);
    int64_t least = value_at_rank(window, 1);
    expect_integer(window, tally, fold(fold(sum, least), value_at_rank(window, window->count)));
    tally_real(tally, window->key, window->start_ms, (double)sum / (double)window->count);
}

/* clang-format off */
const struct workload aggregate_workloads[] = {
    {"min", "tumble, with the least value",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_MIN, .command = RUN_BY_KEY("min:value"),
     .measure = measure_min},
    {"max", "tumble, with the greatest value",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_MAX, .command = RUN_BY_KEY("max:value"),
     .measure = measure_max},
    {"first", "tumble, with the earliest value",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_FIRST, .command = RUN_BY_KEY("first:value"),
     .measure = measure_first},
    {"last", "tumble, with the latest value",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_LAST, .command = RUN_BY_KEY("last:value"),
     .measure = measure_last},
    {"distinct", "tumble, with the number of different values",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_DISTINCT,
     .command = RUN_BY_KEY("distinct:value"), .measure = measure_distinct},
    {"mean", "tumble, with the mean",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_MEAN, .command = RUN_BY_KEY("mean:value"),
     .measure = measure_mean, .tolerance = ROUNDING_ERROR},
    {"stddev", "tumble, with the standard deviation",
     TUMBLE, .build = build_built_in, .aggregate = WEIR_STDDEV,
     .command = RUN_BY_KEY("stddev:value"), .measure = measure_stddev, .tolerance = ROUNDING_ERROR},
    {"weighted-mean", "tumble, with a weighted mean",
     TUMBLE, .build = build_weighted_mean, .command = RUN_BY_KEY("wmean:value:value"),
     .measure = measure_weighted_mean, .tolerance = ROUNDING_ERROR},
    {"quantile", "tumble, with the upper quartile",
     TUMBLE, .build = build_quantile, .command = RUN_BY_KEY("p75:value"),
     .measure = measure_quantile, .tolerance = QUANTILE_ERROR},
    {"five-aggregates", "tumble, with the count, sum, least, greatest and mean at once",
     TUMBLE, .build = build_five,
     .command = RUN_BY_KEY("sum:value,min:value,max:value,mean:value"),
     .measure = measure_five, .tolerance = ROUNDING_ERROR},
    {"user-aggregate", "tumble, with a sum of squares written as add, merge and finish",
     TUMBLE, .build = build_user_aggregate, .measure = measure_squares},
    {"all-records", "tumble, with a function over each window's records in order",
     TUMBLE, .build = build_all_records, .measure = measure_rises},
    {0},
};
/* clang-format on */
