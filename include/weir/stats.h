/* Looking into a job. Once it has started, any thread may ask, until it is freed. */
#ifndef WEIR_STATS_H
#define WEIR_STATS_H

#include <weir/plan.h>

WEIR_BEGIN_DECLS

/* When a job has ended, a window's IN is AGGREGATED + LATE + BETWEEN_WINDOWS, and a source's is
 * OUT + REJECTED + FUTURE. */
typedef enum {
    WEIR_STAT_IN,
    WEIR_STAT_OUT, /* On the main output. */
    WEIR_STAT_LATE,
    WEIR_STAT_REJECTED,
    WEIR_STAT_FUTURE,
    WEIR_STAT_AGGREGATED,
    WEIR_STAT_BETWEEN_WINDOWS,
    WEIR_STAT_UNMATCHED,
    WEIR_STAT_COMBINED,    /* Of AGGREGATED, those that were aggregated ahead of the shuffle. */
    WEIR_STAT_STATE_BYTES, /* The memory that the operator holds now, channels aside. */
} weir_stat_kind;

/* A figure for the operator that makes `stream`, summed over its tasks. */
WEIR_API uint64_t weir_stat(const weir_stream *stream, weir_stat_kind kind);

WEIR_API size_t weir_task_count(const weir_stream *stream);
WEIR_API weir_time weir_task_watermark(const weir_stream *stream, size_t task);

typedef enum { WEIR_ACTIVE, WEIR_IDLE, WEIR_ENDED } weir_activity;

/* A task's inputs: its channels or, for a source, the splits that it started with. An operator
 * that is fused into the task of another reports that task's. */
WEIR_API size_t weir_task_input_count(const weir_stream *stream, size_t task);
WEIR_API weir_time weir_task_input_watermark(const weir_stream *stream, size_t task, size_t input);
WEIR_API weir_activity weir_task_input_activity(const weir_stream *stream, size_t task,
                                                size_t input);

typedef struct {
    const weir_stream *source;
    size_t split;
    char name[WEIR_NAME_SIZE];
    weir_time watermark; /* The split's. WEIR_TIME_MIN if it has yet to give one. */
} weir_holdup;

/* Finds the split that holds back the watermark of `stream`, by following the slowest input of its
 * slowest task upstream. Returns false if none does: all are idle or have ended. */
WEIR_API bool weir_find_holdup(const weir_stream *stream, weir_holdup *holdup);

typedef void weir_observer_fn(size_t task, weir_time watermark, void *user);

/* Before the job starts: has each of the operator's tasks call `observe` when the watermark that it
 * sends on rises, after the results which that fired. At the end it is WEIR_TIME_MAX. */
WEIR_API void weir_on_watermark(weir_stream *stream, weir_observer_fn *observe, void *user);

WEIR_END_DECLS

#endif
