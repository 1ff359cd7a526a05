/* Each kind of window, and what can follow one. */
#include <stdlib.h>

#include "stages.h"

#define COUNT_WINDOW_SIZE 100
#define TOP_COUNT 10

static void build_window(struct trial *trial)
{
    sum_and_tally(trial, from_events(trial));
}

static void build_count_window(struct trial *trial)
{
    weir_stream *keyed = weir_key_by(from_untimed_events(trial), "key");
    weir_stream *window = weir_count_window(keyed, COUNT_WINDOW_SIZE, COUNT_WINDOW_SIZE);
    weir_set_result_type(window, share_type);
    to_tally(trial, count_and_sum(window), tally_shares);
}

static void measure_count_windows(struct span all, struct tally *tally)
{
    while (all.count > 0) {
        struct span window = all;
        window.count = all.count < COUNT_WINDOW_SIZE ? all.count : COUNT_WINDOW_SIZE;
        measure_share(window, tally);
        all.events += window.count;
        all.count -= window.count;
    }
}

static void build_early_firing(struct trial *trial)
{
    weir_stream *window = sum_by_key(trial, from_events(trial));
    weir_set_early_firing(window, weir_milliseconds(1));
    weir_discard(window);
    to_tally(trial, weir_side(window, WEIR_FINAL), tally_results);
}

static void build_chained(struct trial *trial)
{
    weir_stream *seconds = weir_tumbling(weir_key_by(from_events(trial), "key"), weir_seconds(1));
    weir_set_combining(seconds, trial->settings->combining);
    weir_discard(weir_side(seconds, WEIR_LATE));

    weir_stream *window =
        open_window(trial, weir_key_by(count_and_sum(seconds), "key"), result_type);
    weir_aggregate(window, "count", WEIR_SUM, "count");
    weir_aggregate(window, "figure", WEIR_SUM, "figure");
    to_tally(trial, window, tally_results);
}

/* Which of several keys with the same sum is taken is no part of the comparison. */
static void tally_leaders(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct result *result = records; count > 0; result++, count--) {
        tally_result(&tally, 0, to_ms(result->window_start), 0, result->figure);
    }
    add_tally(context, trial, tally);
}

static void build_top(struct trial *trial)
{
    weir_stream *sums = sum_by_key(trial, from_events(trial));
    to_tally(trial, weir_top(sums, TOP_COUNT, "figure"), tally_leaders);
}

/* Starts with a tally so that it can be passed through each_window as one. */
struct ranking {
    struct tally tally;
    struct event *sums; /* A window's start, and one key's sum in it. */
    size_t count;
};

static void note_sum(struct span window, struct tally *tally)
{
    struct ranking *ranking = (struct ranking *)tally;
    ranking->sums[ranking->count++] = (struct event){window.start_ms, window.key, span_sum(window)};
}

static int compare_ranks(const void *first, const void *second)
{
    const struct event *a = first;
    const struct event *b = second;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(b->value, a->value);
}

static struct tally expect_top(const struct dataset *dataset, struct shape shape)
{
    struct ranking ranking = {.sums = allocate(SOURCES * dataset->count, sizeof *ranking.sums)};
    each_window(dataset, shape, note_sum, &ranking.tally);

    struct event *sums = ranking.sums;
    qsort(sums, ranking.count, sizeof *sums, compare_ranks);
    for (size_t i = 0; i < ranking.count; i++) {
        if (i < TOP_COUNT || sums[i - TOP_COUNT].ts != sums[i].ts) {
            tally_result(&ranking.tally, 0, sums[i].ts, 0, sums[i].value);
        }
    }
    free(sums);
    return ranking.tally;
}

static weir_stream *clock_window(struct trial *trial, weir_stream *events)
{
    weir_duration size = weir_milliseconds(trial->workload->shape.size_ms);
    weir_stream *window = weir_tumbling(weir_key_by(events, "key"), size);
    weir_set_combining(window, trial->settings->combining);
    weir_set_result_type(window, share_type);
    to_tally(trial, count_and_sum(window), tally_shares);
    return window;
}

static void build_ingestion_time(struct trial *trial)
{
    weir_stream *events = from_untimed_events(trial);
    weir_set_ingestion_time(events);
    clock_window(trial, events);
}

static void build_processing_time(struct trial *trial)
{
    weir_set_processing_time(clock_window(trial, from_untimed_events(trial)));
}

/* clang-format off */
const struct workload window_workloads[] = {
    {"tumble", "count and sum for 1,000 keys in tumbling windows of 1 s",
     TUMBLE, .build = build_window, .measure = measure_sum},
    {"wide", "a million keys in tumbling windows of 10 s",
     .keys = 1000000, .shape = TUMBLING(10000), .build = build_window, .measure = measure_sum},
    {"skew", "a few hot keys and a tail of a million, in tumbling windows of 10 s",
     .keys = SKEWED_KEYS, .shape = TUMBLING(10000), .build = build_window, .measure = measure_sum},
    {"slide", "1,000 keys in windows of 60 s that slide by 1 s",
     .keys = 1000, .shape = {.size_ms = 60000, .slide_ms = 1000}, .build = build_window,
     .measure = measure_sum},
    {"session", "100,000 keys in sessions with a gap of 2 s",
     .keys = 100000, .shape = {.gap_ms = 2000}, .build = build_window, .measure = measure_sum},
    {"count-window", "1,000 keys in windows of 100 records",
     .keys = 1000, .build = build_count_window, .measure = measure_count_windows},
    {"early-firing", "tumble, also firing the open windows every millisecond",
     TUMBLE, .build = build_early_firing, .measure = measure_sum},
    {"chained", "tumble, added up again in windows of 10 s",
     .keys = 1000, .shape = TUMBLING(10000), .build = build_chained, .measure = measure_sum},
    {"top", "the ten largest sums in each window of tumble",
     TUMBLE, .build = build_top, .expect = expect_top},
    {"ingestion-time", "1,000 keys in tumbling windows of 10 ms of ingestion time",
     .keys = 1000, .shape = TUMBLING(10), .build = build_ingestion_time,
     .measure = measure_share, .timing_decides_results = true},
    {"processing-time", "1,000 keys in tumbling windows of 10 ms of processing time",
     .keys = 1000, .shape = TUMBLING(10), .build = build_processing_time,
     .measure = measure_share, .timing_decides_results = true},
    {0},
};
/* clang-format on */
