/* What can be done with any stream: partition it, merge it, take its side streams, configure it. */
#ifndef WEIR_STREAM_H
#define WEIR_STREAM_H

#include <weir/type.h>

WEIR_BEGIN_DECLS

/* The same records, grouped by a field, or by several: "source,port". Records whose key is
 * missing form one group. A window, join or process function must come next. */
WEIR_API weir_stream *weir_key_by(weir_stream *stream, const char *fields);

/* The records of two streams of one type. Its watermark is the lower of theirs. */
WEIR_API weir_stream *weir_union(weir_stream *first, weir_stream *second);

/* The same records, dealt out batch by batch to all the job's tasks. */
WEIR_API weir_stream *weir_rebalance(weir_stream *stream);

typedef enum {
    WEIR_LATE,      /* Window, top N, ordered process: input records that came too late. */
    WEIR_FINAL,     /* Window: its results, without early and late firings. */
    WEIR_REJECTED,  /* Source: a weir_rejection for each row that could not be read. */
    WEIR_FUTURE,    /* Source: the records that weir_set_max_jump set aside. */
    WEIR_LEFT_LATE, /* Join: input records that came too late, by side. */
    WEIR_RIGHT_LATE,
    WEIR_LEFT_UNMATCHED, /* Join: input records that met no partner, by side. */
    WEIR_RIGHT_UNMATCHED,
} weir_side_kind;

/* Another output of the operator that makes `stream`. */
WEIR_API weir_stream *weir_side(weir_stream *stream, weir_side_kind kind);

/* Names the operator in messages. */
WEIR_API void weir_set_name(weir_stream *stream, const char *name);

/* Runs the operator as this many tasks. A source has at most one per split. */
WEIR_API void weir_set_parallelism(weir_stream *stream, size_t tasks);

/* Gives each of the operator's tasks a thread of its own, so that its callbacks may block. */
WEIR_API void weir_set_blocking(weir_stream *stream);

/* The job, or NULL for a NULL stream. */
WEIR_API weir_job *weir_stream_job(const weir_stream *stream);

/* The type of the stream's records. Asking fixes it: a window takes no more aggregates. */
WEIR_API const weir_type *weir_stream_type(weir_stream *stream);

WEIR_END_DECLS

#endif
