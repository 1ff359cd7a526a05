/* Joins of the even sources with the odd, in which an event meets one partner on average. */
#include "stages.h"

#define REACH_MS 500

static void pair_up(weir_context *context, const void *const *lefts, const void *const *rights,
                    void *results, size_t count, void *user)
{
    (void)context;
    (void)user;
    struct result *pairs = results;
    for (size_t i = 0; i < count; i++) {
        const struct event *left = lefts[i];
        const struct event *right = rights[i];
        pairs[i] =
            (struct result){left->ts * WEIR_MILLISECONDS, left->key, left->value, right->value};
    }
}

static void build_interval_join(struct trial *trial)
{
    weir_stream *left = weir_key_by(from_half(trial, EVEN_SOURCES), "key");
    weir_stream *right = weir_key_by(from_half(trial, ODD_SOURCES), "key");
    tally_pairs(trial, weir_interval_join(left, right, weir_milliseconds(-REACH_MS),
                                          weir_milliseconds(REACH_MS), result_type, pair_up, NULL));
}

static void build_window_join(struct trial *trial)
{
    weir_stream *left = weir_key_by(from_half(trial, EVEN_SOURCES), "key");
    weir_stream *right = weir_key_by(from_half(trial, ODD_SOURCES), "key");
    weir_duration size = weir_milliseconds(trial->setup->shape.size_ms);
    tally_pairs(trial, weir_window_join(left, right, size, size, result_type, pair_up, NULL));
}

static void measure_pairs_within(const struct span *span, int64_t reach_ms, struct tally *tally)
{
    const struct sorted_event *end = span->events + span->count;
    for (const struct sorted_event *a = span->events; a < end; a++) {
        for (const struct sorted_event *b = a; b < end && b->ts - a->ts <= reach_ms; b++) {
            if ((a->source + b->source) % 2 != 0) {
                const struct sorted_event *left = a->source % 2 == EVEN_SOURCES ? a : b;
                const struct sorted_event *right = left == a ? b : a;
                tally_result(tally, span->key, left->ts, left->value, right->value);
            }
        }
    }
}

static void measure_near_pairs(const struct span *all, struct tally *tally)
{
    measure_pairs_within(all, REACH_MS, tally);
}

static void measure_all_pairs(const struct span *window, struct tally *tally)
{
    measure_pairs_within(window, INT64_MAX, tally);
}

/* clang-format off */
const struct workload join_workloads[] = {
    {"interval-join", "pairs within 500 ms of each other, for 100,000 keys",
     MANY_KEYS, .build = build_interval_join, .measure = measure_near_pairs},
    {"window-join", "pairs in the same tumbling window of 1 s, for 100,000 keys",
     MANY_KEYS, .shape = TUMBLING(1000), .build = build_window_join,
     .measure = measure_all_pairs},
    {0},
};
/* clang-format on */
