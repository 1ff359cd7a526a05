/* What a callback can ask of the task that calls it.
 *
 * Callbacks take a batch, so that your loop is compiled inline. The records and their strings are
 * borrowed until the callback returns. One task calls its callbacks one at a time, though not
 * always on the same thread; the tasks of a parallel operator run concurrently and share `user`. */
#ifndef WEIR_CONTEXT_H
#define WEIR_CONTEXT_H

#include <weir/type.h>

WEIR_BEGIN_DECLS

typedef void weir_task_fn(weir_context *context, void *user);

/* Hooks for an operator that was given a callback, called with the same `user`. Each task opens
 * before its first record. A task that opened closes, even if the job fails or is cancelled. */
WEIR_API void weir_on_open(weir_stream *stream, weir_task_fn *open);
WEIR_API void weir_on_close(weir_stream *stream, weir_task_fn *close);

/* Called when a task has run out of input for now: the time to flush a buffer. */
WEIR_API void weir_on_lull(weir_stream *stream, weir_task_fn *lull);

/* A pointer of your own for this task, NULL at first. */
WEIR_API void *weir_local(const weir_context *context);
WEIR_API void weir_set_local(weir_context *context, void *local);

/* Which of the operator's tasks this is, from 0. */
WEIR_API size_t weir_task_index(const weir_context *context);

WEIR_API weir_job *weir_context_job(const weir_context *context);

/* The job's clock, which is virtual under the test driver. It never falls within a task. */
WEIR_API weir_time weir_now(const weir_context *context);

/* The watermark that has reached this task. */
WEIR_API weir_time weir_watermark(const weir_context *context);

/* The time of record `index` of the batch, or WEIR_TIME_MIN in a stream without time. */
WEIR_API weir_time weir_time_of(const weir_context *context, size_t index);

/* Room for the strings of output records, which lasts until those have been passed on. On failure
 * the job has the error and the result is NULL. */
WEIR_API void *weir_scratch(weir_context *context, size_t size);

/* Fails the job with this message. The callback should then return. */
WEIR_API void weir_fail(weir_context *context, const char *format, ...) WEIR_PRINTF(2);

/* In a flat-map or process function: outputs a copy of `record` and its strings. It takes the time
 * of record `cause` of the batch. */
WEIR_API void weir_emit(weir_context *context, size_t cause, const void *record);

/* The faster way to output one record for each of the batch: fill the array that this returns, as
 * a map fills its results. They go out before those of weir_emit. Their strings are not copied, so
 * they may point into the batch or weir_scratch, but not into a state. Outside a flat-map or
 * process function, the job has an error and the result is NULL. */
WEIR_API void *weir_emit_each(weir_context *context);

#define WEIR_MAX_SIDES 8

/* Gives a flat-map or process function a further output, which weir_emit_side calls `side`. */
WEIR_API weir_stream *weir_add_side(weir_stream *stream, unsigned side, const weir_type *type);
WEIR_API void weir_emit_side(weir_context *context, unsigned side, size_t cause,
                             const void *record);

WEIR_END_DECLS

#endif
