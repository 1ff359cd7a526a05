/* Push inputs: live splits that your own threads feed.
 *
 * One thread at a time may use an input; give each thread its own. Every call returns
 * WEIR_CLOSED, having done nothing, once the input has ended or the job is draining or stopped. */
#ifndef WEIR_INPUT_H
#define WEIR_INPUT_H

#include <weir/type.h>

WEIR_BEGIN_DECLS

typedef struct weir_input weir_input;

/* A live source, which ends when all its inputs have. */
WEIR_API weir_stream *weir_from_inputs(weir_job *job, const weir_type *type);

/* Adds an input, with a watermark of its own, before the job starts. The job owns it. */
WEIR_API weir_input *weir_add_input(weir_stream *source);

/* Adds copies of `records` and their strings, waiting while the job is behind. Once it has taken
 * some of them, a drain waits for the rest, and only a failure or a cancel cuts it short. */
WEIR_API weir_status weir_push(weir_input *input, const void *records, size_t count);

/* Adds as many of `records` as there is room for, and says how many in `*taken`, if given. Returns
 * WEIR_FULL if that is not all of them. */
WEIR_API weir_status weir_try_push(weir_input *input, const void *records, size_t count,
                                   size_t *taken);

/* Raises the input's watermark to at least `watermark`, and wakes it if it is idle. */
WEIR_API weir_status weir_push_watermark(weir_input *input, weir_time watermark);

/* Makes the input idle until its next record or watermark. Needs weir_allow_idle. */
WEIR_API weir_status weir_push_idle(weir_input *input);

/* Says that no more will come. */
WEIR_API weir_status weir_push_end(weir_input *input);

WEIR_END_DECLS

#endif
