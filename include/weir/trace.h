/* Watching records and watermarks move through a job. weir/recorder.h is built on this.
 *
 * A task reports what it does as it does it, so a tracer is called from all tasks at once, and by
 * each in order. An event that nobody wants costs one test per batch or mark. */
#ifndef WEIR_TRACE_H
#define WEIR_TRACE_H

#include <weir/plan.h>
#include <weir/stats.h>
#include <weir/window.h>

WEIR_BEGIN_DECLS

typedef enum {
    WEIR_TRACE_READ = 1 << 0,    /* `read`: a split is about to pass on a batch. */
    WEIR_TRACE_LINE = 1 << 1,    /* `line`: a read called weir_note_line. */
    WEIR_TRACE_SPLIT = 1 << 2,   /* `input`: a source's task took note of a split's mark. */
    WEIR_TRACE_RECEIVE = 1 << 3, /* `input`: a task took a mark from a channel. */
    WEIR_TRACE_MARK = 1 << 4,    /* `mark`: an operator acted on a new mark and passed it on. */
    WEIR_TRACE_SEND = 1 << 5,    /* `send`: a mark entered the channels to the operator's tasks. */
    WEIR_TRACE_VERDICT = 1 << 6, /* `verdict`: a record is late, or may have been. */
    WEIR_TRACE_FIRE = 1 << 7,    /* `fire`: a window is about to pass on a batch of results. */
    WEIR_TRACE_SHIP = 1 << 8,    /* `ship`: whole records entered a channel to the operator. */

    /* Not an event: has windows in event time give a verdict on every record. That is slow, since
     * each record must then cross the shuffle whole. */
    WEIR_TRACE_EVERY_VERDICT = 1 << 9,
} weir_trace_kind;

#define WEIR_TRACE_ALL_EVENTS 0x1ffU

typedef struct {
    weir_time watermark;
    weir_activity activity; /* After a drain it is WEIR_ENDED short of WEIR_TIME_MAX. */
} weir_mark;

typedef struct {
    size_t split;
    uint64_t position; /* Of the first record, among all that the split has given, from 0. */
    size_t count;
    const void *records;
    const weir_time *times;
    const weir_time *generated; /* What the watermark generator said after each, or NULL. */
    weir_time latest;           /* Of the times. */
    weir_time before, after;    /* The split's watermark. */
} weir_trace_read;

typedef struct {
    size_t split;
    uint64_t position;
    int64_t line;
} weir_trace_line;

/* Inputs are numbered as in weir_plan_task or, in a source, are the numbers of splits. */
typedef struct {
    size_t number;
    weir_mark mark;    /* Which need not have changed. */
    bool counts;       /* False if it is idle, has ended, or woke behind and has yet to catch up. */
    weir_mark minimum; /* The task's own, which it acts on next. */
    size_t holder;     /* The input that holds that back, or WEIR_NONE. */
} weir_trace_input;

typedef struct {
    size_t input; /* Which one the channel is, in each task that it leads to. */
    weir_mark mark;
} weir_trace_send;

typedef struct {
    size_t input;
    size_t to; /* Among the operator's tasks. */
    size_t count;
    const void *records;
} weir_trace_ship;

typedef enum {
    WEIR_VERDICT_ON_TIME,
    WEIR_VERDICT_BEHIND,  /* Older than the watermark, but accepted. */
    WEIR_VERDICT_REFIRES, /* Accepted by a window that had ended, which has just fired for it. */
    WEIR_VERDICT_LATE,
    WEIR_VERDICT_BETWEEN_WINDOWS,
} weir_verdict;

typedef struct {
    weir_verdict verdict;
    const void *record;
    const weir_type *type;
    weir_time time;
    weir_time watermark; /* That it met. */
    weir_time deadline;  /* The least watermark that makes it late. */

    /* Its first and last windows. For sessions both are the one that it merged into or, if it is
     * late, the one that it would have opened. All are WEIR_TIME_MIN if it is in no window. */
    weir_time first_start, first_end, last_start, last_end;

    /* Where it, or the record that it was made from, was read. `source` may be WEIR_NONE. */
    size_t source, split;
    uint64_t position;
} weir_trace_verdict;

typedef struct {
    weir_firing firing;
    size_t count;
    const void *results;
    bool one_window; /* All the results are of the same one. */
} weir_trace_fire;

/* It, and all that it points to, last until the tracer returns. */
typedef struct {
    weir_trace_kind kind;
    size_t op;   /* In the plan, as is the task. */
    size_t task; /* For `send` and `ship` it is the sender, and `op` is the receiver. */
    union {
        weir_trace_read read;
        weir_trace_line line;
        weir_trace_input input;
        weir_mark mark;
        weir_trace_send send;
        weir_trace_ship ship;
        weir_trace_verdict verdict;
        weir_trace_fire fire;
    };
} weir_trace_event;

typedef void weir_trace_fn(const weir_trace_event *event, void *user);

/* Before the job starts: has `trace` called with the events whose kinds are set in `kinds`. A job
 * may have several tracers. None changes its results. */
WEIR_API void weir_trace(weir_job *job, unsigned kinds, weir_trace_fn *trace, void *user);

/* The key of a verdict's record, or of result `index` of a firing, as text: its fields with commas
 * between, cut short if need be. Empty for other events. */
WEIR_API void weir_trace_key(const weir_trace_event *event, size_t index, char key[WEIR_NAME_SIZE]);

typedef struct {
    weir_time start, end;
} weir_span;

/* The window of result `index` of a firing. A count window has only an end. */
WEIR_API weir_span weir_trace_window(const weir_trace_event *event, size_t index);

/* ---- Under the test driver, between steps ---- */

typedef struct {
    weir_span span;
    const char *key; /* As weir_trace_key writes it. */
    int64_t records;
    bool fired; /* It is kept only for its allowed lateness. */
} weir_open_window;

typedef bool weir_visit_fn(const weir_open_window *window, void *user);

/* Calls `visit` with each time window that task `index` of the operator holds, by end and then by
 * key, until it returns false. Records that are still on their way are not in them. All must be
 * sorted first, so if the task holds over `most` sessions, or totals of a key in a slice of time,
 * this visits none and returns false. */
WEIR_API bool weir_visit_windows(weir_stream *window, size_t index, size_t most,
                                 weir_visit_fn *visit, void *user);

WEIR_END_DECLS

#endif
