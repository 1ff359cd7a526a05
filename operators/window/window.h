/* The window operator, which has a half on each side of the shuffle.
 *
 * The sender (sender.c) sorts records into two sorts. A prompt record is in time for all its
 * windows, whatever the other tasks do, so it can be applied in any order: it is aggregated on the
 * spot, or just the fields that are read are sent. A straggler is sent whole, and the receiver
 * (receiver.c) judges it: on arrival or, in a replay, when its turn in the schedule comes.
 *
 * The receiver keeps its windows in a store: fixed.c, session.c or count.c. */
#ifndef OPERATORS_WINDOW_H
#define OPERATORS_WINDOW_H

#include "operators/aggregate/aggregation.h"
#include "operators/window/result.h"
#include "runtime/state/grid.h"

enum window_kind { FIXED_WINDOWS, SESSION_WINDOWS, COUNT_WINDOWS };

struct window {
    struct node node;
    enum window_kind kind;

    /* For sessions, size and slide are the gap: a key's records in one slice share a session. For
     * count windows they are counts. */
    struct grid grid;
    int64_t lateness;
    int64_t early_interval; /* 0 for no early firing. */
    bool processing_time;
    weir_combining combining;

    struct aggregation aggregation;
    struct schema *result_schema; /* The user's, if any. */
    struct result_plan results;
};

extern const struct node_class window_class;
extern const struct stage_class window_sender_class, window_receiver_class;

static inline const struct window *window_of(const struct stage *stage)
{
    return (const struct window *)stage->node;
}

static inline const struct key_layout *window_key(const struct window *window)
{
    return window->node.inputs[0]->key;
}

/* Whether records are judged by their stamps. */
static inline bool window_replays(const struct window *window)
{
    return window->node.input.replayed && !window->processing_time;
}

/* The watermark that the window acts on. A result can have the very time of the watermark before
 * it, and would touch a session that ends there. So sessions over results fire one nanosecond
 * later, or it would matter which watermarks happened to be sent. */
static inline weir_time window_watermark(const struct window *window, weir_time watermark)
{
    bool held = window->kind == SESSION_WINDOWS && window->node.input.windowed &&
                watermark != WEIR_TIME_MAX;
    return held ? time_add(watermark, -1) : watermark;
}

struct span {
    weir_time earliest, latest;
};

/* ---- triage.c ---- */

struct triage {
    struct selection prompt;
    struct span prompt_span;
    struct selection late;       /* No window can take them. Always empty in a sender. */
    struct selection stragglers; /* It depends on the windows' state. */
    struct selection between;    /* In no window, and not late. */
};

/* Sorts a batch by the watermark that each record meets: its stamp's in a replay, and otherwise
 * `watermark`. The selections are in the stage's scratch. */
struct triage triage_batch(struct stage *stage, const struct batch *batch, weir_time watermark);

/* The prompt records as a batch. Its bounds leave the others out, so it mostly lies in one slice.
 */
struct batch triage_copy_prompt(struct stage *stage, const struct batch *batch,
                                const struct triage *triage);

/* ---- explain.c ---- */

void window_show(const struct node *node, weir_plan_operator *shown);
void window_explain(struct stage *receiver, weir_trace_verdict *verdict);

/* ---- wire.c ---- */

/* A slice's aggregated records: entries of a key, a block and, for sessions, a reach. */
struct partials {
    weir_time time; /* Any in the slice. */
    struct column entries;
    size_t count;
};

/* The times in a partial session, as distances from the two ends of time so that zero is empty. */
struct reach {
    uint64_t before_end, after_start;
};

static inline void reach_widen(struct reach *reach, weir_time time)
{
    uint64_t before_end = (uint64_t)WEIR_TIME_MAX - (uint64_t)time;
    reach->before_end = before_end > reach->before_end ? before_end : reach->before_end;
    reach->after_start = ~before_end > reach->after_start ? ~before_end : reach->after_start;
}

static inline struct span reach_span(const struct reach *reach)
{
    return (struct span){(weir_time)((uint64_t)WEIR_TIME_MAX - reach->before_end),
                         (weir_time)((uint64_t)WEIR_TIME_MAX - ~reach->after_start)};
}

static inline size_t partial_value_size(const struct window *window)
{
    return window->aggregation.block_size +
           (window->kind == SESSION_WINDOWS ? sizeof(struct reach) : 0);
}

struct frame;

void send_prompt(struct stage *sender, const struct batch *batch);
void send_partials(struct stage *sender, const struct partials *partials);

/* Reads a frame that one of those two sent, and returns true if it held partials. */
bool read_window_frame(struct stage *receiver, const struct frame *frame, struct feed *feed,
                       struct partials *partials);

#endif
