/* Each kind of window, and what can follow one. */
#include <stdlib.h>
#include <sys/param.h>

#include "memory.h"
#include "stages.h"

#define COUNT_WINDOW_SIZE 100
#define TOP_COUNT 10

static void build_count_window(struct trial *trial)
{
    weir_stream *keyed = weir_key_by(from_untimed_events(trial), "key");
    weir_stream *window = weir_count_window(keyed, COUNT_WINDOW_SIZE, COUNT_WINDOW_SIZE);
    weir_set_result_type(window, share_type);
    to_tally(trial, count_and_sum(window), tally_shares);
}

static void measure_count_windows(const struct span *all, struct tally *tally)
{
    struct span window = *all;
    for (size_t first = 0; first < all->count; first += COUNT_WINDOW_SIZE) {
        window.events = all->events + first;
        window.count = MIN(COUNT_WINDOW_SIZE, all->count - first);
        measure_share(&window, tally);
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
    weir_duration tenth = weir_microseconds(trial->setup->shape.size_ms * 100);
    weir_stream *parts = weir_tumbling(weir_key_by(from_events(trial), "key"), tenth);
    weir_set_combining(parts, trial->setup->combining);
    weir_discard(weir_side(parts, WEIR_LATE));

    weir_stream *window = open_window(trial, weir_key_by(count_and_sum(parts), "key"), result_type);
    weir_aggregate(window, "count", WEIR_SUM, "count");
    weir_aggregate(window, "figure", WEIR_SUM, "figure");
    to_tally(trial, window, tally_results);
}

/* Which of several keys with the same sum is taken is no part of the comparison. */
static void tally_leader(struct tally *tally, const struct result *result)
{
    tally_result(tally, 0, to_ms(result->window_start), 0, result->figure);
}

static void tally_leaders(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct result *result = records; count > 0; result++, count--) {
        tally_leader(&tally, result);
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

static void note_sum(const struct span *window, struct tally *tally)
{
    struct ranking *ranking = (struct ranking *)tally;
    ranking->sums[ranking->count++] =
        (struct event){window->start_ms, window->key, span_sum(window)};
}

static int compare_ranks(const void *first, const void *second)
{
    const struct event *a = first;
    const struct event *b = second;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(b->value, a->value);
}

static struct tally expect_top(const struct trial *trial, const struct reference *reference)
{
    size_t most = reference->recipe.events * reference->recipe.laps;
    struct ranking ranking = {.sums = allocate(most, sizeof *ranking.sums)};
    each_window(reference, &trial->setup->shape, note_sum, &ranking.tally);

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

/* clang-format off */
const struct workload window_workloads[] = {
    {"count-window", "1,000 keys in windows of 100 records",
     .build = build_count_window, .measure = measure_count_windows,
     .command = RUN "--count-window=100 --key=key --agg=count,sum:value",
     .tally_row = tally_row_as_share},
    {"early-firing", "tumble, also firing the open windows every millisecond",
     TUMBLE, .build = build_early_firing, .command = RUN_SUM " --early=1ms",
     .measure = measure_sum},
    {"chained", "tumble, added up again in windows of 10 s",
     .shape = TUMBLING(10000), .build = build_chained, .measure = measure_sum},
    {"top", "the ten largest sums in each window of tumble",
     TUMBLE, .build = build_top, .command = RUN_SUM " --top=10:sum_value",
     .tally_row = tally_leader, .expect = expect_top},
    {"fine-slide", "100 keys in windows of 36 s that slide by 1/3600 of that",
     .recipe.keys = 100, .shape = {.size_ms = 36000, .slide_ms = 10}, SUM},
    {"tiny-windows", "windows of 1 ms, in which each of 200 keys has one record",
     .recipe = {.events = 4000000, .keys = 1000000, .key_pattern = KEYS_IN_TURN},
     .shape = TUMBLING(1), SUM},
    {"sparse-windows", "windows of 1 ms, with about one record each in all",
     .recipe = {.events = 1000000, .per_second = 1000}, .shape = TUMBLING(1), SUM},
    {0},
};
/* clang-format on */
