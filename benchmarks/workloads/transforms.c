/* The tumble job, with a stateless operator ahead of its window. */
#include "stages.h"

static void square_values(weir_context *context, const void *records, void *results, size_t count,
                          void *user)
{
    (void)context;
    (void)user;
    const struct event *events = records;
    struct event *squares = results;
    for (size_t i = 0; i < count; i++) {
        squares[i] = (struct event){events[i].ts, events[i].key, events[i].value * events[i].value};
    }
}

static void build_map(struct trial *trial)
{
    sum_and_tally(trial, weir_map(from_events(trial), event_type, square_values, NULL));
}

static void keep_odd(weir_context *context, const void *records, bool *keep, size_t count,
                     void *user)
{
    (void)context;
    (void)user;
    const struct event *events = records;
    for (size_t i = 0; i < count; i++) {
        keep[i] = events[i].value % 2 != 0;
    }
}

static void build_filter(struct trial *trial)
{
    sum_and_tally(trial, weir_filter(from_events(trial), keep_odd, NULL));
}

static void emit_twice(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    const struct event *events = records;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, &events[i]);
        weir_emit(context, i, &events[i]);
    }
}

static void build_flat_map(struct trial *trial)
{
    sum_and_tally(trial, weir_flat_map(from_events(trial), event_type, emit_twice, NULL));
}

static void build_union(struct trial *trial)
{
    weir_stream *first = from_half(trial, EVEN_SOURCES);
    sum_and_tally(trial, weir_union(first, from_half(trial, ODD_SOURCES)));
}

static void build_rebalance(struct trial *trial)
{
    sum_and_tally(trial, weir_rebalance(from_events(trial)));
}

static void measure_odd(const struct span *window, struct tally *tally)
{
    int64_t count = 0;
    int64_t sum = 0;
    for (size_t i = 0; i < window->count; i++) {
        if (window->events[i].value % 2 != 0) {
            count++;
            sum += window->events[i].value;
        }
    }
    if (count > 0) {
        tally_result(tally, window->key, window->start_ms, count, sum);
    }
}

static void measure_twice(const struct span *window, struct tally *tally)
{
    tally_result(tally, window->key, window->start_ms, 2 * (int64_t)window->count,
                 2 * span_sum(window));
}

/* clang-format off */
const struct workload transform_workloads[] = {
    {"map", "tumble, after a map that squares each value",
     TUMBLE, .build = build_map, .measure = measure_squares},
    {"filter", "tumble, after a filter that keeps half of the events",
     TUMBLE, .build = build_filter, .measure = measure_odd},
    {"flat-map", "tumble, after a flat-map that emits each event twice",
     TUMBLE, .build = build_flat_map, .measure = measure_twice},
    {"union", "tumble, over the union of two sources",
     TUMBLE, .build = build_union, .measure = measure_sum},
    {"rebalance", "tumble, after dealing the events out to all tasks",
     TUMBLE, .build = build_rebalance, .measure = measure_sum},
    {0},
};
/* clang-format on */
