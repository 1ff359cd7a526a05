/* Where streams end. Each builder returns a handle for setters and statistics. */
#ifndef WEIR_SINK_H
#define WEIR_SINK_H

#include <weir/transform.h>

WEIR_BEGIN_DECLS

/* Calls `write` with each batch, from one task, so never concurrently. */
WEIR_API weir_stream *weir_to_callback(weir_stream *stream, weir_batch_fn *write, void *user);

/* Lets a callback sink run inside each task that feeds it, which saves a copy and a channel. */
WEIR_API void weir_set_concurrent(weir_stream *sink);

/* Drops the records, on purpose. */
WEIR_API weir_stream *weir_discard(weir_stream *stream);

/* Keeps copies of the records in memory. */
WEIR_API weir_stream *weir_collect(weir_stream *stream);

/* The records that weir_collect has kept since the last call, in order of arrival. They last until
 * the job next runs or is freed. Call it after the job has ended, or between test driver calls. */
WEIR_API const void *weir_collected(weir_stream *sink, size_t *count);

WEIR_END_DECLS

#endif
