/* Nexmark's windowed queries, each with the plan that its SQL spells out. */
#include <stdlib.h>
#include <sys/param.h>

#include "input/auctions.h"
#include "memory.h"
#include "stages.h"

WEIR_TYPE(action_type, struct action, WEIR_TIME(struct action, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct action, person), WEIR_FIELD(struct action, auction),
          WEIR_FIELD(struct action, price), WEIR_FIELD(struct action, text));

struct bids {
    weir_time window_start;
    uint64_t auction;
    int64_t count;
};
WEIR_TYPE(bids_type, struct bids, WEIR_TIME(struct bids, window_start, WEIR_NANOSECONDS),
          WEIR_FIELD(struct bids, auction), WEIR_FIELD(struct bids, count));

struct activity {
    weir_time window_start;
    uint64_t person;
    int64_t count;
    weir_str text;
};
#define ACTIVITY_FIELDS                                         \
    WEIR_TIME(struct activity, window_start, WEIR_NANOSECONDS), \
        WEIR_FIELD(struct activity, person), WEIR_FIELD(struct activity, count)
WEIR_TYPE(activity_type, struct activity, ACTIVITY_FIELDS);
WEIR_TYPE(named_activity_type, struct activity, ACTIVITY_FIELDS, WEIR_FIELD(struct activity, text));

static void keep_kind(weir_context *context, const void *records, bool *keep, size_t count,
                      void *kind)
{
    (void)context;
    const struct action *actions = records;
    for (size_t i = 0; i < count; i++) {
        keep[i] = actions[i].kind == *(const enum action_kind *)kind;
    }
}

static weir_stream *only(weir_stream *actions, enum action_kind kind)
{
    static enum action_kind kinds[] = {NEW_PERSON, NEW_AUCTION, BID};
    return weir_filter(actions, keep_kind, &kinds[kind]);
}

static weir_stream *from_actions(struct trial *trial)
{
    return from_arrays(trial, &action_type, trial->prepared);
}

static weir_stream *count_by(struct trial *trial, weir_stream *actions, const char *key,
                             const weir_type *type)
{
    weir_stream *window = open_window(trial, weir_key_by(actions, key), type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    return window;
}

/* A window's results have its last instant, so windows one slide long keep each one's together. */
static void join_and_tally(struct trial *trial, weir_stream *left, weir_stream *right,
                           const char *key, weir_join_fn *join)
{
    weir_duration slide = weir_milliseconds(trial->setup->shape.slide_ms);
    tally_pairs(trial, weir_window_join(weir_key_by(left, key), weir_key_by(right, key), slide,
                                        slide, result_type, join, NULL));
}

/* All the records that have the greatest `field` of their window, since there can be ties. */
static void tally_greatest(struct trial *trial, weir_stream *records, const char *field,
                           weir_join_fn *join)
{
    weir_stream *greatest = weir_tumbling(records, weir_milliseconds(trial->setup->shape.slide_ms));
    weir_aggregate(greatest, field, WEIR_MAX, field);
    weir_discard(weir_side(greatest, WEIR_LATE));
    join_and_tally(trial, records, greatest, field, join);
}

/* For the references: a figure for each window, zero at first, at the index that this gives. */
static size_t window_index(const struct shape *shape, int64_t start_ms)
{
    return (size_t)((start_ms - FIRST_TS + shape->size_ms + MOST_DISORDER_MS) / shape->slide_ms +
                    1);
}

static int64_t *new_window_figures(const struct setup *setup)
{
    size_t last = window_index(&setup->shape, FIRST_TS + lap_ms(&setup->recipe));
    return allocate(last + 1, sizeof(int64_t));
}

static int64_t start_of_window(const struct trial *trial, const struct action *action)
{
    return action->ts - action->ts % trial->setup->shape.size_ms;
}

/* ---- Query 5: the auctions with the most bids ---- */

static void report_hot_items(weir_context *context, const void *const *lefts,
                             const void *const *rights, void *results, size_t count, void *user)
{
    (void)context, (void)rights, (void)user;
    for (size_t i = 0; i < count; i++) {
        const struct bids *bids = lefts[i];
        ((struct result *)results)[i] =
            (struct result){bids->window_start, bids->auction, bids->count, 0};
    }
}

static void build_hot_items(struct trial *trial)
{
    weir_stream *bids = count_by(trial, only(from_actions(trial), BID), "auction", &bids_type);
    tally_greatest(trial, bids, "count", report_hot_items);
}

static uint64_t auction_bid_in(const struct recipe *recipe, size_t source, size_t index)
{
    struct action action = draw_action(recipe, source, index);
    return action.kind == BID ? action.auction : id_limit(recipe);
}

/* Starts with a tally so that it can be passed through each_window as one. */
struct contest {
    struct tally tally;
    int64_t *most_bids;
};

static void note_bids(const struct span *window, struct tally *tally)
{
    int64_t *most_bids = ((struct contest *)tally)->most_bids;
    size_t index = window_index(window->shape, window->start_ms);
    most_bids[index] = MAX(most_bids[index], (int64_t)window->count);
}

static void measure_if_hottest(const struct span *window, struct tally *tally)
{
    const int64_t *most_bids = ((struct contest *)tally)->most_bids;
    if ((int64_t)window->count == most_bids[window_index(window->shape, window->start_ms)]) {
        measure_count(window, tally);
    }
}

static struct tally expect_hot_items(const struct trial *trial, const struct reference *reference)
{
    struct reference by_auction =
        reference_sort(trial->dataset, id_limit(&reference->recipe), auction_bid_in);
    struct contest contest = {.most_bids = new_window_figures(trial->setup)};
    each_window(&by_auction, &trial->setup->shape, note_bids, &contest.tally);
    each_window(&by_auction, &trial->setup->shape, measure_if_hottest, &contest.tally);
    free(contest.most_bids);
    reference_free(&by_auction);
    return contest.tally;
}

/* ---- Query 7: the highest bids ---- */

static struct result describe_bid(const struct action *bid)
{
    int64_t figure = fold(bid->price, (int64_t)bid->text.length);
    return (struct result){bid->ts * WEIR_MILLISECONDS, bid->auction, (int64_t)bid->person, figure};
}

static void report_bids(weir_context *context, const void *const *lefts, const void *const *rights,
                        void *results, size_t count, void *user)
{
    (void)context, (void)rights, (void)user;
    for (size_t i = 0; i < count; i++) {
        ((struct result *)results)[i] = describe_bid(lefts[i]);
    }
}

static void build_highest_bids(struct trial *trial)
{
    tally_greatest(trial, only(from_actions(trial), BID), "price", report_bids);
}

static struct tally expect_highest_bids(const struct trial *trial,
                                        const struct reference *reference)
{
    const struct action *actions = trial->prepared;
    const struct action *end = actions + reference->recipe.events;
    int64_t *highest = new_window_figures(trial->setup);
    struct tally tally = {0};
    for (int pass = 1; pass <= 2; pass++) {
        for (const struct action *action = actions; action < end; action++) {
            size_t window = window_index(&trial->setup->shape, start_of_window(trial, action));
            highest[window] = MAX(highest[window], action->price);
            if (pass == 2 && action->kind == BID && action->price == highest[window]) {
                struct result result = describe_bid(action);
                tally_row(&tally, &result);
            }
        }
    }
    free(highest);
    return tally;
}

/* ---- Query 8: the people who opened an auction in the window in which they joined ---- */

static void report_sellers(weir_context *context, const void *const *lefts,
                           const void *const *rights, void *results, size_t count, void *user)
{
    (void)context, (void)rights, (void)user;
    for (size_t i = 0; i < count; i++) {
        const struct activity *joined = lefts[i];
        ((struct result *)results)[i] =
            (struct result){joined->window_start, joined->person, 0, (int64_t)joined->text.length};
    }
}

static void build_new_sellers(struct trial *trial)
{
    weir_stream *actions = from_actions(trial);
    weir_stream *joined =
        count_by(trial, only(actions, NEW_PERSON), "person,text", &named_activity_type);
    weir_stream *sold = count_by(trial, only(actions, NEW_AUCTION), "person", &activity_type);
    join_and_tally(trial, joined, sold, "person", report_sellers);
}

static struct tally expect_new_sellers(const struct trial *trial, const struct reference *reference)
{
    const struct action *actions = trial->prepared;
    const struct action *end = actions + reference->recipe.events;
    const struct action **unreported = allocate(id_limit(&reference->recipe), sizeof *unreported);
    for (const struct action *action = actions; action < end; action++) {
        if (action->kind == NEW_PERSON) {
            unreported[action->person] = action;
        }
    }
    struct tally tally = {0};
    for (const struct action *action = actions; action < end; action++) {
        const struct action *joined = unreported[action->person];
        int64_t start_ms = start_of_window(trial, action);
        if (action->kind == NEW_AUCTION && joined && start_of_window(trial, joined) == start_ms) {
            tally_result(&tally, joined->person, start_ms, 0, (int64_t)joined->text.length);
            unreported[action->person] = NULL;
        }
    }
    free(unreported);
    return tally;
}

/* ---- Query 11: the bids in each bidder's sessions ---- */

static void tally_sessions(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    for (const struct activity *session = records; count > 0; session++, count--) {
        tally_result(&tally, session->person, to_ms(session->window_start), session->count, 0);
    }
    add_tally(context, trial, tally);
}

static void build_sessions(struct trial *trial)
{
    to_tally(trial, count_by(trial, only(from_actions(trial), BID), "person", &activity_type),
             tally_sessions);
}

static uint64_t bidder(const struct recipe *recipe, size_t source, size_t index)
{
    struct action action = draw_action(recipe, source, index);
    return action.kind == BID ? action.person : id_limit(recipe);
}

static struct tally expect_sessions(const struct trial *trial, const struct reference *reference)
{
    return tally_regrouped(trial->dataset, id_limit(&reference->recipe), bidder,
                           &trial->setup->shape, measure_count);
}

/* clang-format off */
#define AUCTIONS                                                                                   \
    .recipe = {.events = 4000000, .per_second = 10000, .order = SORTED,                            \
               .key_pattern = SEQUENTIAL_KEYS},                                                    \
    .prepare = draw_actions, .release = free

const struct workload nexmark_workloads[] = {
    {"nexmark-5", "the auctions with the most bids in 10 s, every 2 s",
     AUCTIONS, .shape = {.size_ms = 10000, .slide_ms = 2000}, .build = build_hot_items,
     .expect = expect_hot_items},
    {"nexmark-7", "the highest bids in each 10 s",
     AUCTIONS, .shape = TUMBLING(10000), .build = build_highest_bids,
     .expect = expect_highest_bids},
    {"nexmark-8", "people who joined and opened an auction in the same 10 s",
     AUCTIONS, .shape = TUMBLING(10000), .build = build_new_sellers, .expect = expect_new_sellers},
    {"nexmark-11", "the bids in each bidder's sessions, with a gap of 10 s",
     AUCTIONS, .shape.gap_ms = 10000, .build = build_sessions, .expect = expect_sessions},
    {0},
};
/* clang-format on */
