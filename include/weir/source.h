/* Sources, and the time and watermarks that they give their records.
 *
 * A source has splits (arrays, files, connections, push inputs), each with its own watermark.
 * A replayed source is finite, and its windows and joins give the same results on every run. A live
 * one is judged on arrival. */
#ifndef WEIR_SOURCE_H
#define WEIR_SOURCE_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

#define WEIR_MAX_SPLITS 65536

/* Replays an array, in place: it and its strings must outlast the run. */
WEIR_API weir_stream *weir_from_array(weir_job *job, const weir_type *type, const void *records,
                                      size_t count);

/* Adds a further array, as a split of its own, to a source from weir_from_array. */
WEIR_API void weir_add_array(weir_stream *source, const void *records, size_t count);

/* ---- Time ---- */

/* Takes event time from a WEIR_TIME field. A split's watermark is its largest time minus `bound`,
 * so a bound of zero suits ascending times. With weir_no_bound(), windows fire at the end. */
WEIR_API void weir_set_event_time(weir_stream *source, const char *field, weir_duration bound);

/* Stamps records with the clock as they are read. The watermark is the clock: nothing is late. */
WEIR_API void weir_set_ingestion_time(weir_stream *source);

/* Declares that weir_push_watermark or weir_produce_watermark will move a source with no bound. */
WEIR_API void weir_set_explicit_watermarks(weir_stream *source);

/* Sets `watermarks[i]` to the split's watermark after record i, or leaves it at WEIR_TIME_MIN. */
typedef void weir_watermark_fn(weir_context *context, const void *records, weir_time *watermarks,
                               size_t count, void *user);

/* Makes watermarks with `generate`, as well as from any bound. weir_split_index says whose records
 * it is given, and weir_time_of their times. */
WEIR_API void weir_set_watermark_generator(weir_stream *source, weir_watermark_fn *generate,
                                           void *user);

/* Lets the splits of a live source be declared idle, so that they hold no watermark back. */
WEIR_API void weir_allow_idle(weir_stream *source);

/* The same, and a split goes idle by itself after this long with nothing to read. Time spent
 * waiting for the rest of the job does not count. */
WEIR_API void weir_set_idle_timeout(weir_stream *source, weir_duration timeout);

/* Keeps the watermark of a live split that has nothing to read within `lag` of the clock, so that
 * the last window fires in silence. */
WEIR_API void weir_set_max_lag(weir_stream *source, weir_duration lag);

/* Guards against a wrong clock. A record that is first in its split, or more than `jump` ahead of
 * all before it and of any explicit watermark or clock that the split follows, is held until
 * WEIR_JUMP_WITNESSES more have come. If most of those are more than `jump` behind it, it goes to
 * the WEIR_FUTURE side stream; if not, time has really moved on. */
WEIR_API void weir_set_max_jump(weir_stream *source, weir_duration jump);
#define WEIR_JUMP_WITNESSES 7

/* Has a replayed source judged on arrival, as a live one is. Timing then decides what is late. */
WEIR_API void weir_set_arrival_order(weir_stream *source);

/* ---- Sources written as callbacks ---- */

typedef enum { WEIR_REPLAYED, WEIR_LIVE } weir_source_mode;

typedef enum {
    WEIR_READ_MORE, /* Call again. */
    WEIR_READ_WAIT, /* Call again after weir_wake, or as weir_wake_after or _on_readable asked. */
    WEIR_READ_END,  /* The split has ended, after any records that this call gave. */
} weir_read_result;

/* Gives the next records of `split`, if it has any. It may be called again before a wait is over,
 * and must not block unless the source is set blocking. Split s is read by task s % tasks. */
typedef weir_read_result weir_read_fn(weir_context *context, size_t split, void *user);

WEIR_API weir_stream *weir_from_callback(weir_job *job, const weir_type *type,
                                         weir_source_mode mode, size_t splits, weir_read_fn *read,
                                         void *user);

/* Gives copies of `records` and their strings. */
WEIR_API void weir_produce(weir_context *context, const void *records, size_t count);

/* Gives `records` in place. They and their strings must stay as they are until the next read of
 * this split or, after WEIR_READ_END, until the task closes. One read either lends once or
 * produces. */
WEIR_API void weir_lend(weir_context *context, const void *records, size_t count);

/* A row that could not be made into a record. */
typedef struct {
    weir_str origin; /* A file or connection. */
    int64_t line;
    weir_str reason;
    weir_str text;
} weir_rejection;

/* Sends a copy to the WEIR_REJECTED side stream. If the job does not take that stream, fails it
 * with "origin:line: reason" and returns false. */
WEIR_API bool weir_reject(weir_context *context, const weir_rejection *rejection);

/* The split being read. */
WEIR_API size_t weir_split_index(const weir_context *context);

/* For tracers: record `index` of this read came from `line` of its input, and those after it, in
 * later reads too, from the lines that follow. */
WEIR_API void weir_note_line(weir_context *context, size_t index, int64_t line);

/* After this read's records, the split's watermark rises to at least `watermark`. */
WEIR_API void weir_produce_watermark(weir_context *context, weir_time watermark);

/* After this read's records, the split is idle until its next record or watermark. The source
 * must allow it. */
WEIR_API void weir_produce_idle(weir_context *context);

/* With WEIR_READ_WAIT: records are on their way, so this wait is not silence. Neither the idle
 * timeout nor the maximum lag acts on it. */
WEIR_API void weir_note_backlog(weir_context *context);

/* Adds a split to this task of a live source and returns its number, that of one of its splits that
 * has ended, or else the task's next. Past WEIR_MAX_SPLITS open splits, returns SIZE_MAX. */
WEIR_API size_t weir_add_split(weir_context *context);

/* Whether the job is draining. A split is normally stopped then without a further read. */
WEIR_API bool weir_draining(const weir_context *context);

/* Keeps a source's splits being read during a drain, until each returns WEIR_READ_END: for one
 * that has taken in data which would otherwise be lost. */
WEIR_API void weir_set_self_draining(weir_stream *source);

/* Asks for another read of this split once `delay` has passed, or once `fd` can be read. The
 * descriptor must stay open until that read, or until the task closes. */
WEIR_API void weir_wake_after(weir_context *context, weir_duration delay);
WEIR_API void weir_wake_on_readable(weir_context *context, int fd);

/* Asks for another read of every waiting split, and another call of the assistant. Safe in any
 * thread or signal handler. */
WEIR_API void weir_wake(weir_stream *source);

/* Does one piece of work ahead of the reads, such as parsing a chunk, and returns whether it found
 * any. If not, it is called again after weir_wake. */
typedef bool weir_assist_fn(void *user);

/* Lends the source the workers that have nothing else to do. They call `assist` concurrently with
 * each other and with reads and hooks, and may be in a call while a task closes:
 * free what it uses at WEIR_JOB_ENDED or later. */
WEIR_API void weir_set_assistant(weir_stream *source, weir_assist_fn *assist);

WEIR_END_DECLS

#endif
