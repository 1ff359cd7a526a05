/* The one source operator. Arrays, push inputs and files differ only in their read callback.
 *
 * source.c configures it. In each task, ready.c chooses which split to read, reader.c reads it and
 * reports progress, guard.c sets far-future records aside, and stamper.c gives the rest their times
 * and watermarks. */
#ifndef OPERATORS_SOURCE_H
#define OPERATORS_SOURCE_H

#include <weir/source.h>

#include "operators/source/pacer.h"
#include "runtime/exec/task.h"

enum time_origin { NO_TIME, FROM_FIELD, FROM_CLOCK };

/* For a duration that has not been set. */
enum { UNSET = -1 };

struct saved_split {
    weir_str position, state;
};

struct source {
    struct node node;
    weir_read_fn *read;
    void *read_user;
    bool finite, arrival_order, self_draining, resumable;

    enum time_origin time_origin;
    const weir_field *time_field;
    int64_t bound, idle_timeout, max_lag, max_jump;
    bool explicit_watermarks, may_idle;
    weir_watermark_fn *generate;
    void *generate_user;

    char **names; /* By split, under the job's names_lock. */
    size_t name_capacity;

    /* From the checkpoint that the job resumes from. */
    struct saved_split *saved;
    size_t saved_count, saved_capacity;
    size_t saved_first_splits; /* Those that it had started with. */
    bool had_ended;

    struct pacer *pacer;
    struct node *assistant;
    _Atomic unsigned wakes;
    _Atomic size_t closed_tasks;
};

static inline bool source_is_replayed(const struct source *source)
{
    return source->node.ports[PORT_MAIN].traits.replayed;
}

/* Whether the planner has allowed for a watermark that rises before the end. */
static inline bool source_takes_watermarks(const struct source *source)
{
    return source->bound != UNSET || source->explicit_watermarks || source->generate ||
           source->max_lag != UNSET;
}

/* Records that wait for witnesses, oldest first. */
struct held_records {
    void *records[WEIR_JUMP_WITNESSES + 1];
    size_t count;
};

/* What a read asked to happen after its records. */
struct sequel {
    weir_time watermark;
    bool wakes, idles, waits;
    bool complete, has_backlog, has_position;
    enum activity end; /* ACTIVE if the split goes on. */
};

/* Of records, or of rejections. */
struct repeats {
    uint64_t given;   /* Since the position. */
    uint64_t to_drop; /* Because an earlier run gave them. */
};

/* Counts `count` more, and returns how many of the first of them are to be dropped. */
static inline size_t repeats_take(struct repeats *repeats, size_t count)
{
    size_t dropped = min_size(count, repeats->to_drop);
    repeats->to_drop -= dropped;
    repeats->given += count;
    return dropped;
}

struct bookmark {
    struct archive position, next;
    bool has_position;
    struct repeats records, rejections;
};

struct split {
    struct waker waker;
    _Atomic bool signalled;
    struct split *next_signalled, *next_ready, *next_new;
    bool queued;
    struct reader *reader;
    size_t slot;   /* In its task. */
    size_t number; /* In its source. */

    enum activity activity;
    weir_time watermark, latest;
    weir_time vouched_for; /* By an explicit watermark or the clock, for the guard. */
    uint64_t position;
    struct held_records held;
    struct bookmark bookmark;
    bool is_orphan; /* It is from a checkpoint, and the source does not know of it. */

    const char *lent; /* What is left of the last read. */
    size_t lent_count;
    struct sequel then;

    bool waiting;
    weir_time wake_at;
    weir_time quiet_since; /* By a clock that stops while the task is stalled. MIN if not quiet. */
};

struct ready_splits {
    struct split *first, *last;
    _Atomic(struct split *) signalled;
    weir_time alarm; /* No later than any waiting split's `wake_at`. */
    unsigned wakes_seen;
};

struct reader {
    struct stage stage;
    const struct source *source;
    struct {
        struct split **items;
        size_t count, capacity;
    } splits;
    struct ready_splits ready;
    struct split *first_new, *last_new; /* Those that the frontier does not count yet. */
    size_t least_ended;                 /* No split in an earlier slot has ended. */
    bool draining;

    struct split *current; /* Whose callback is running, or NULL. */
    bool in_read;
    struct record_list produced, rejected;

    weir_time *times;
    const weir_time *no_times;
    struct pace pace;
};

extern const struct node_class source_class;
extern const struct stage_class reader_class;

/* The source behind `stream`, if its read callback is `read`. Otherwise refuses the job. */
struct source *source_reading_with(weir_stream *stream, weir_read_fn *read, const char *call,
                                   const char *builder);

/* NULL unless the stream is a source's. */
static inline struct source *source_behind(const weir_stream *stream)
{
    return stream && stream->taps[0].node->class == &source_class
               ? (struct source *)stream->taps[0].node
               : NULL;
}

/* Refuses the job if the source is at the limit. */
bool source_add_split(struct source *source);

/* ---- reader.c ---- */

/* Returns NULL when out of memory. */
struct split *reader_add_split(struct reader *reader);

/* Has the task's frontier count the splits that were added. */
void reader_enrol_new_splits(struct reader *reader);

/* Tells the task's frontier how far the split has got. The second also sends on the result. */
void reader_observe(struct reader *reader, const struct split *split);
void reader_send_progress(struct reader *reader, struct split *split);

/* Sends records without times to a side stream. */
void reader_emit_aside(struct reader *reader, weir_side_kind side, const void *records,
                       size_t count);

/* ---- ready.c ---- */

/* A split's waker. */
void ready_signal(struct waker *waker);

/* At the start of a turn: ends the waits that are over, and notices a drain. */
void ready_refresh(struct reader *reader, weir_time now);

/* The split to read next, or NULL. */
struct split *ready_first(struct reader *reader);
void ready_served(struct reader *reader, struct split *split);
void ready_enqueue(struct reader *reader, struct split *split);

/* ---- read_calls.c ---- */

/* Refuses the job and returns NULL outside a read callback. */
struct reader *reader_of(const weir_context *context, const char *call);

/* Returns false, having failed the job, if nothing takes rejections. */
bool reader_reject(struct reader *reader, const weir_rejection *rejection);

/* From a read callback: what to call to have the split read again. */
struct waker *read_waker(weir_context *context);

/* From a read callback that returns WEIR_READ_END during a drain: this end is the true one. */
void read_note_true_end(weir_context *context);

/* ---- guard.c ---- */

void guard_records(struct reader *reader, struct split *split, const char *records, size_t count);

/* What is about to happen, which records should not be held through. */
enum pressure { NO_PRESSURE, WATERMARK_RISING, GOING_IDLE, ENDING, DRAINING };

/* Lets go of the held records that can now be judged. */
void guard_judge(struct reader *reader, struct split *split, enum pressure pressure);

/* ---- resume.c ---- */

/* The split has got past the position that its last read gave. */
void bookmark_commit(struct bookmark *bookmark);

void reader_save(struct stage *stage, struct archive *archive);
void reader_restore(struct stage *stage, struct cursor *whole);
bool source_resume(struct node *node);
bool source_split_had_ended(const struct source *source, size_t split);

/* ---- stamper.c ---- */

/* Emits at most a batch of records, and raises the split's watermark. */
void stamp_records(struct reader *reader, struct split *split, const char *records, size_t count);

struct stamp split_progress(const struct split *split);

#endif
