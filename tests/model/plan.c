/* Draws the shape of a job. */
#include "plan.h"

const char *const aggregate_names[MAX_AGGREGATES] = {"whole", "a1", "a2", "a3", "a4", "a5"};

/* Now and then it is no whole number of the time field's units. */
static int64_t draw_duration(dice *rng, const job_plan *plan, int64_t least, int64_t most)
{
    int64_t duration = between(rng, least, most) * plan->tick * plan->unit;
    return duration % 2 == 0 && one_in(rng, 10) ? duration / 2 : duration;
}

static const char *draw_key(dice *rng)
{
    static const char *const keys[] = {
        "account",
        "account",
        "name",
        "name",
        "label",
        "code",
        "address",
        "port",
        "tiny",
        "account,port",
        "port,name",
        "address,port,code",
        "name,label,account",
    };
    return PICK(rng, keys);
}

static aggregate_plan draw_aggregate(dice *rng)
{
    static const char *const numbers[] = {"tiny", "medium", "whole", "natural",
                                          "port", "single", "real",  "number"};
    aggregate_plan aggregate = {0};
    aggregate.kind = (int)between(rng, WEIR_COUNT, one_in(rng, 2) ? WEIR_MEAN : USER_CHAIN);
    aggregate.quantile = (double)between(rng, 0, 8) / 8;
    if (aggregate.kind < USER_BAG) {
        bool takes_text = aggregate.kind == WEIR_COUNT || aggregate.kind == WEIR_DISTINCT;
        const char *name = takes_text && one_in(rng, 3) ? "name" : PICK(rng, numbers);
        aggregate.field = weir_type_field(&event_type, name);
    }
    return aggregate;
}

static void draw_aggregates(dice *rng, operator_plan *window)
{
    window->aggregates[window->aggregate_count++] = (aggregate_plan){.kind = WEIR_COUNT};
    if (window->kind == COUNT_WINDOW) {
        /* These windows have no bounds to tell their results apart by. */
        window->aggregates[window->aggregate_count++] =
            (aggregate_plan){.kind = WEIR_SUM, .field = weir_type_field(&event_type, "id")};
    }
    for (int64_t more = between(rng, 0, 4); more > 0; more--) {
        window->aggregates[window->aggregate_count++] = draw_aggregate(rng);
    }
}

/* Sliding windows may be ragged (the slide does not divide the size) or leave gaps. */
static void draw_extent(dice *rng, const job_plan *plan, operator_plan *op, int64_t overlap)
{
    op->size = draw_duration(rng, plan, 1, 12);
    op->slide = op->size;
    if (op->kind == SLIDING || (op->kind == WINDOW_JOIN && one_in(rng, 2))) {
        op->size = op->slide * between(rng, 0, overlap);
        if (op->size == 0 || one_in(rng, 2)) {
            op->size += draw_duration(rng, plan, 1, 6);
        }
    }
    if (op->kind <= SLIDING && one_in(rng, 3)) {
        op->offset = draw_duration(rng, plan, -12, 12) % op->slide;
    }
}

static void draw_window(dice *rng, const job_plan *plan, operator_plan *window)
{
    if (window->kind == COUNT_WINDOW) {
        window->size = between(rng, 1, 9);
        window->slide = one_in(rng, 2) ? window->size : between(rng, 1, 9);
    } else {
        draw_extent(rng, plan, window, plan->kind != LARGE_JOB && one_in(rng, 12) ? 120 : 3);
        window->lateness = one_in(rng, 2) ? draw_duration(rng, plan, 1, 15) : 0;
        window->fires_early = plan->kind != LARGE_JOB && one_in(rng, 6);
    }
    if (plan->kind == CLOCKED_JOB && one_in(rng, plan->sources_clock == CLOCK_IGNORED ? 1 : 5)) {
        window->by_clock = true;
        window->lateness = 0;
    }
    if (plan->kind != LARGE_JOB && one_in(rng, 5)) {
        window->key = "";
    }
    draw_aggregates(rng, window);
}

static operator_plan draw_first(dice *rng, const job_plan *plan)
{
    static const operator_kind kinds[] = {
        TUMBLING,        TUMBLING,        TUMBLING,      SLIDING,     SLIDING,      SLIDING,
        SLIDING,         SESSION,         SESSION,       SESSION,     COUNT_WINDOW, PROCESS,
        ORDERED_PROCESS, ORDERED_PROCESS, INTERVAL_JOIN, WINDOW_JOIN, PASS,
    };
    operator_plan op = {.kind = PICK(rng, kinds)};
    op.key = draw_key(rng);

    /* The model is quadratic in a key's records, except for aligned windows that fire once. */
    bool crowded = plan->kind == LARGE_JOB && (plan->key_count < 1000 || op.key[0] == 't');
    if (crowded && op.kind != SLIDING) {
        op.kind = TUMBLING;
    }
    /* The two halves of a live source would race to the join, each with its own watermarks. */
    if (is_join(&op) && is_live(plan) && plan->source_count == 1) {
        op.kind = SESSION;
    }
    /* Without an operator that needs watermarks, those of the clock do not move in silence. */
    if (plan->kind == CLOCKED_JOB &&
        (op.kind == COUNT_WINDOW || op.kind == PROCESS || op.kind == PASS)) {
        op.kind = SLIDING;
    }
    if (is_window(&op)) {
        draw_window(rng, plan, &op);
        op.lateness = crowded ? 0 : op.lateness;
    } else if (op.kind == WINDOW_JOIN) {
        draw_extent(rng, plan, &op, 3);
    } else if (op.kind == INTERVAL_JOIN) {
        op.lower = draw_duration(rng, plan, -10, 6);
        op.upper = op.lower + draw_duration(rng, plan, 0, 12);
    } else if (op.kind == ORDERED_PROCESS) {
        op.timeout = one_in(rng, 4) ? 0 : draw_duration(rng, plan, 1, 12);
        op.expiry = one_in(rng, 2) ? 0 : draw_duration(rng, plan, 1, 12);
        op.clears_on_timeout = one_in(rng, 3);
        op.rings_at_end = one_in(rng, 3);
    }
    return op;
}

static operator_plan draw_second(dice *rng, const job_plan *plan, const operator_plan *first)
{
    static const int kinds[] = {WEIR_SUM, WEIR_MIN, WEIR_MAX, WEIR_MEAN, WEIR_DISTINCT};
    operator_plan op = {.key = ""};
    if (first->kind == PROCESS || first->kind == PASS || !one_in(rng, 3)) {
        return op;
    }
    if (first->kind <= SLIDING && one_in(rng, 3)) {
        op.kind = TOP;
        op.size = between(rng, 1, 5);
        return op;
    }
    op.kind = (operator_kind)between(rng, TUMBLING, SESSION);
    op.key = !is_join(first) && one_in(rng, 2) ? first->key : "";
    draw_extent(rng, plan, &op, 3);
    op.aggregates[0].kind = WEIR_COUNT;
    op.aggregates[1].kind = PICK(rng, kinds);
    op.aggregates[1].field = weir_type_field(&event_type, aggregate_names[0]);
    op.aggregate_count = 2;
    return op;
}

static void draw_source(dice *rng, job_plan *plan)
{
    source_plan *source = &plan->sources[plan->source_count];
    source->bound = one_in(rng, 3) ? 0 : draw_duration(rng, plan, 1, 12);
    if (one_in(rng, 7)) {
        source->bound = NO_BOUND;
    }
    if (plan->kind != CLOCKED_JOB && !plan->idles && one_in(rng, 5)) {
        source->max_jump = draw_duration(rng, plan, 2, 50);
    }
    source->transform_count = (size_t)ONE_OF(rng, 0, 0, 0, 1, 1, 2, MAX_TRANSFORMS);
    for (size_t i = 0; i < source->transform_count; i++) {
        source->transforms[i] =
            (transform_kind)between(rng, MAP, is_live(plan) ? FLAT_MAP : REBALANCE);
        plan->rebalances |= source->transforms[i] == REBALANCE;
    }
    source->first_split = plan->split_count;
    source->split_count = (size_t)ONE_OF(rng, 1, 1, 2, 2, 3, MAX_SPLITS / MAX_SOURCES);
    for (size_t i = 0; i < source->split_count; i++) {
        plan->splits[plan->split_count++].source = plan->source_count;
    }
    plan->source_count++;
}

/* A beat is longer than the longest tick of a watermark that follows the clock, so each moves
 * it. */
static void draw_clock(dice *rng, job_plan *plan)
{
    plan->tick = WEIR_SECONDS / plan->unit;
    plan->beat = weir_milliseconds(ONE_OF(rng, 125, 250, 1000, 3000)).nanoseconds;
    plan->sources_clock = (clock_use)between(rng, CLOCK_IGNORED, INGESTION_TIME);
    if (plan->sources_clock == IDLE_TIMEOUT) {
        plan->idles = true;
        plan->clock_span = between(rng, 1, 8) * plan->beat;
    } else if (plan->sources_clock == MAX_LAG) {
        plan->clock_span = draw_duration(rng, plan, 0, 30);
    }
}

job_plan draw_plan(dice *rng, job_kind kind)
{
    job_plan plan = {.kind = kind};
    plan.unit = (weir_unit)ONE_OF(rng, WEIR_NANOSECONDS, WEIR_MICROSECONDS, WEIR_MILLISECONDS,
                                  WEIR_SECONDS);
    plan.idles = is_live(&plan) && one_in(rng, 2);
    plan.tick = ONE_OF(rng, 1, 1, 1, 7, 1000);
    if (kind == CLOCKED_JOB) {
        draw_clock(rng, &plan);
    }
    plan.key_count =
        kind == LARGE_JOB ? ONE_OF(rng, 5, 2000, 2000, 100000) : ONE_OF(rng, 1, 2, 3, 5, 20, 300);
    for (int64_t sources = ONE_OF(rng, 1, 1, 2); sources > 0; sources--) {
        draw_source(rng, &plan);
    }
    plan.branch_count = one_in(rng, 5) ? MAX_BRANCHES : 1;
    for (size_t i = 0; i < plan.branch_count; i++) {
        plan.branches[i].first = draw_first(rng, &plan);
        plan.branches[i].second = draw_second(rng, &plan, &plan.branches[i].first);
    }
    draw_input(rng, &plan);
    return plan;
}

void free_plan(job_plan *plan)
{
    for (size_t i = 0; i < plan->split_count; i++) {
        free(plan->splits[i].events.items);
    }
    for (size_t i = 0; i < plan->strings.count; i++) {
        free(plan->strings.items[i]);
    }
    free((void *)plan->strings.items);
    free(plan->script.items);
}
