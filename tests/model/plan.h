/* A random job and its input: what Weir runs and the model works out. */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include <stdio.h>

#include "dice.h"
#include "event.h"

enum { MAX_SOURCES = 2, MAX_SPLITS = 12, MAX_TRANSFORMS = 3, MAX_BRANCHES = 2, MAX_AGGREGATES = 6 };

#define NO_BOUND (-1)

typedef enum { MAP, FILTER, FLAT_MAP, REBALANCE } transform_kind;

typedef struct {
    int64_t bound;    /* Nanoseconds, like every duration here. */
    int64_t max_jump; /* 0 for no guard. */
    size_t transform_count;
    transform_kind transforms[MAX_TRANSFORMS];
    size_t first_split;
    size_t split_count;
} source_plan;

typedef struct {
    size_t source;
    LIST(event) events;
    bool drained; /* In a replay: it was stopped after these, and never came to its end. */
} split_plan;

/* One call on a push input. */
typedef struct {
    enum { PUSH, WATERMARK, IDLE, END, SILENCE } kind;
    size_t split;
    size_t first; /* PUSH: which of the split's events. */
    size_t count;
    weir_time watermark;
} step;

/* These continue weir_aggregate_kind. */
enum { WEIGHTED_MEAN = WEIR_DISTINCT + 1, QUANTILE, USER_BAG, USER_CHAIN };

typedef struct {
    int kind;
    const weir_field *field; /* Of event_type, or NULL. */
    double quantile;
} aggregate_plan;

/* A window's first aggregate counts its records. It is named after an event's `whole`, so that the
 * model can treat a result as an event when it feeds a further window. */
extern const char *const aggregate_names[MAX_AGGREGATES];

typedef enum {
    NO_OPERATOR,
    TUMBLING,
    SLIDING,
    SESSION,
    COUNT_WINDOW,
    TOP,
    PROCESS,
    ORDERED_PROCESS,
    INTERVAL_JOIN,
    WINDOW_JOIN,
    PASS, /* Straight to a sink. */
} operator_kind;

typedef struct {
    operator_kind kind;
    const char *key; /* Empty if unkeyed. */
    int64_t size;    /* Also a session's gap and the N of a top N. */
    int64_t slide;
    int64_t offset;
    int64_t lateness;
    bool fires_early; /* Timing decides these results, so only the others are compared. */
    bool by_clock;
    size_t aggregate_count;
    aggregate_plan aggregates[MAX_AGGREGATES];

    int64_t lower; /* Interval join. */
    int64_t upper;

    int64_t timeout; /* Ordered process function. 0 for no timer, and for no expiry. */
    int64_t expiry;
    bool clears_on_timeout;
    bool rings_at_end;
} operator_plan;

/* A consumer of the sources, and the window or top N that takes its results. */
typedef struct {
    operator_plan first;
    operator_plan second;
} branch_plan;

/* A clocked job is a live one whose results depend on the clock. */
typedef enum { REPLAYED_JOB, LIVE_JOB, LARGE_JOB, CLOCKED_JOB } job_kind;

/* Two of these at once would race each other whenever the clock moves. */
typedef enum { CLOCK_IGNORED, IDLE_TIMEOUT, MAX_LAG, INGESTION_TIME } clock_use;

typedef struct {
    job_kind kind;
    weir_unit unit;
    int64_t tick; /* In units. Times and durations are small multiples of it. */
    int64_t key_count;
    bool rebalances;
    bool idles;
    int64_t beat; /* How far a clocked job's clock moves before each step. */
    clock_use sources_clock;
    int64_t clock_span; /* The timeout or the lag. */
    size_t source_count;
    source_plan sources[MAX_SOURCES];
    size_t split_count;
    split_plan splits[MAX_SPLITS];
    LIST(step) script; /* Live jobs only. */
    size_t branch_count;
    branch_plan branches[MAX_BRANCHES];
    LIST(char *) strings;
} job_plan;

job_plan draw_plan(dice *rng, job_kind kind);
void draw_input(dice *rng, job_plan *plan);
void free_plan(job_plan *plan);
void print_plan(FILE *out, const job_plan *plan);

static inline bool is_live(const job_plan *plan)
{
    return plan->kind == LIVE_JOB || plan->kind == CLOCKED_JOB;
}

static inline bool is_window(const operator_plan *op)
{
    return op->kind >= TUMBLING && op->kind <= COUNT_WINDOW;
}

static inline bool is_join(const operator_plan *op)
{
    return op->kind == INTERVAL_JOIN || op->kind == WINDOW_JOIN;
}

/* When an ordered process function sets its timer for. */
static inline weir_time timeout_after(const operator_plan *process, weir_time time)
{
    weir_time due = weir_after(time, weir_nanoseconds(process->timeout));
    return due < WEIR_TIME_MAX ? due : WEIR_TIME_MAX - 1;
}

/* Whether records reach an operator in one order only. */
static inline bool is_orderly(const job_plan *plan)
{
    return is_live(plan) || (plan->split_count == 1 && !plan->rebalances);
}

#endif
