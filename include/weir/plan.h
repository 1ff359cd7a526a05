/* What the planner made of a job. Operators, tasks and channels are known by their place in these
 * arrays. A split is known by its source and its number there. */
#ifndef WEIR_PLAN_H
#define WEIR_PLAN_H

#include <weir/time.h>

WEIR_BEGIN_DECLS

/* In place of the number of an operator, task, input or split. */
#define WEIR_NONE SIZE_MAX

typedef enum {
    WEIR_NO_WINDOWS, /* Or none that event time fires. */
    WEIR_FIXED_WINDOWS,
    WEIR_SESSION_WINDOWS,
} weir_window_shape;

typedef struct {
    const char *kind; /* "source", "map", "window" and so on. */
    const char *name; /* From weir_set_name, or NULL. */
    const weir_stream *stream;

    size_t first_task, task_count; /* A fused operator shares the tasks of the one that feeds it. */
    bool fused;
    bool keyed;
    bool timed, replayed; /* Of its output. */

    size_t split_count;  /* A source's, at the start. Split s is in its task s % task_count. */
    weir_duration bound; /* weir_no_bound() unless it is a source that has one. */

    weir_window_shape windows;
    weir_duration size, slide, offset, lateness; /* For sessions, the size is the gap. */
} weir_plan_operator;

typedef struct {
    size_t from, to;  /* Operators. */
    const char *side; /* "late", "rejected" and so on, or NULL for the main output. */
    bool rebalanced;
} weir_plan_edge;

typedef struct {
    size_t head; /* Its first operator. */
    size_t index;
    size_t first_channel, channel_count; /* Its input i is channel `first_channel + i`. */
} weir_plan_task;

typedef struct {
    size_t from, to; /* Tasks. */
    size_t edge;
} weir_plan_channel;

/* Everything comes after what feeds it. */
typedef struct {
    const weir_plan_operator *operators;
    const weir_plan_edge *edges;
    const weir_plan_task *tasks;
    const weir_plan_channel *channels;
    size_t operator_count, edge_count, task_count, channel_count;
} weir_plan;

/* NULL until WEIR_JOB_STARTING. It then lasts, unchanged, until the job is freed. */
WEIR_API const weir_plan *weir_job_plan(const weir_job *job);

/* The operator that makes `stream`, or the first stream of a union. WEIR_NONE without a plan. */
WEIR_API size_t weir_operator_of(const weir_stream *stream);

#define WEIR_NAME_SIZE 256

/* Names a split, as files and connections are named. Any thread may call, at any time. */
WEIR_API void weir_set_split_name(weir_stream *source, size_t split, const char *name);

/* Copies the split's name. One that has none is called after its source. Any thread may call. */
WEIR_API void weir_split_name(const weir_stream *source, size_t split, char name[WEIR_NAME_SIZE]);

WEIR_END_DECLS

#endif
