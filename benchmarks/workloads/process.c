/* Keyed process functions. */
#include "stages.h"

#define SILENCE_MS 2000
enum { SILENCE_TIMER };

struct burst {
    struct share share;
    weir_time due;
};

static void add_to_burst(weir_context *context, const void *records, void *const *states,
                         size_t count, void *user)
{
    (void)user;
    const struct event *events = records;
    weir_time watermark = weir_watermark(context);
    for (size_t i = 0; i < count; i++) {
        struct burst *burst = states[i];
        struct share so_far = burst->share;
        if (so_far.count > 0 && burst->due < watermark) {
            weir_fail(context, "a timer has not rung");
        }
        burst->share =
            (struct share){events[i].key, so_far.count + 1, so_far.figure + events[i].value};
        burst->due = (events[i].ts + SILENCE_MS) * WEIR_MILLISECONDS;
        weir_set_timer(context, i, SILENCE_TIMER, burst->due);
    }
}

static void end_bursts(weir_context *context, const void *keys, void *const *states, size_t count,
                       void *user)
{
    (void)keys;
    (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, states[i]);
        weir_clear_state(context, i);
    }
}

static void build_timers(struct trial *trial)
{
    weir_stream *keyed = weir_key_by(from_events(trial), "key");
    weir_stream *bursts = weir_process(keyed, share_type, sizeof(struct burst), add_to_burst, NULL);
    weir_add_timer(bursts, SILENCE_TIMER, WEIR_EVENT_TIME, end_bursts);
    weir_set_ring_at_end(bursts);
    to_tally(trial, bursts, tally_shares);
}

static void rank_events(weir_context *context, const void *records, void *const *states,
                        size_t count, void *user)
{
    (void)user;
    const struct event *events = records;
    for (size_t i = 0; i < count; i++) {
        int64_t *seen = states[i];
        weir_time time = events[i].ts * WEIR_MILLISECONDS;
        weir_emit(context, i, &(struct result){time, events[i].key, ++*seen, 0});
    }
}

static void build_ordered(struct trial *trial)
{
    weir_stream *keyed = weir_key_by(from_events(trial), "key");
    weir_stream *ranks = weir_process(keyed, result_type, sizeof(int64_t), rank_events, NULL);
    weir_set_event_time_order(ranks);
    weir_discard(weir_side(ranks, WEIR_LATE));
    to_tally(trial, ranks, tally_results);
}

static void measure_ranks(const struct span *all, struct tally *tally)
{
    for (size_t i = 0; i < all->count; i++) {
        tally_result(tally, all->key, all->events[i].ts, (int64_t)i + 1, 0);
    }
}

/* clang-format off */
const struct workload process_workloads[] = {
    {"timers", "every event resets its key's timer, which reports after 2 s of silence",
     MANY_KEYS, .build = build_timers, .measure = measure_share,
     .timing_decides_results = true},
    {"ordered", "keyed, with each key's events delivered in event-time order",
     MANY_KEYS, .build = build_ordered, .measure = measure_ranks},
    {0},
};
/* clang-format on */
