/* The workloads on which Weir is compared with its peers. */
#include "stages.h"

WEIR_TYPE(running_count_type, struct running_count, WEIR_FIELD(struct running_count, key),
          WEIR_FIELD(struct running_count, count));

static void count_events(weir_context *context, const void *records, void *const *states,
                         size_t count, void *user)
{
    (void)user;
    const struct event *events = records;
    struct running_count *counts = weir_emit_each(context);
    for (size_t i = 0; i < count; i++) {
        int64_t *seen = states[i];
        counts[i] = (struct running_count){events[i].key, ++*seen};
    }
}

static void tally_running_counts(weir_context *context, const void *records, size_t count,
                                 void *trial)
{
    struct tally tally = {0};
    tally_counts(&tally, records, count);
    add_tally(context, trial, tally);
}

static void build_keyed(struct trial *trial)
{
    weir_stream *keyed = weir_key_by(from_events(trial), "key");
    to_tally(trial, weir_process(keyed, &running_count_type, sizeof(int64_t), count_events, NULL),
             tally_running_counts);
}

static void measure_counts(const struct span *all, struct tally *tally)
{
    for (size_t seen = 1; seen <= all->count; seen++) {
        tally_result(tally, all->key, 0, (int64_t)seen, 0);
    }
}

/* clang-format off */
const struct workload headline_workloads[] = {
    {"tumble", "count and sum for 1,000 keys in tumbling windows of 1 s",
     TUMBLE, SUM},
    {"slide", "1,000 keys in windows of 60 s that slide by 1 s",
     .shape = {.size_ms = 60000, .slide_ms = 1000}, SUM},
    {"wide", "a million keys in tumbling windows of 10 s",
     .recipe.keys = 1000000, .shape = TUMBLING(10000), SUM},
    {"skew", "a few hot keys and a tail of a million, in tumbling windows of 10 s",
     .recipe = {.keys = 1 << 20, .skew_percent = 100}, .shape = TUMBLING(10000), SUM},
    {"session", "100,000 keys in sessions with a gap of 2 s",
     .recipe.keys = 100000, .shape.gap_ms = 2000, SUM},
    {"keyed", "a function keeps a count for 100,000 keys, and emits it for every event",
     .recipe.keys = 100000, .build = build_keyed, .measure = measure_counts},
    {"csv", "tumble from CSV files to another, as a whole `weir run` process",
     TUMBLE, .input = FROM_CSV, SUM},
    {0},
};
/* clang-format on */
