/* What the recorder keeps of a run. It sees the job only through weir/trace.h.
 *
 * recorder.c takes the events. tracks.c follows each split and minimum.c the least of them,
 * causes.c explains late records and firings from that history, points.c and frames.c take samples
 * for the chart and the slider, and lines.c writes it all as JSON Lines. Most batches take no lock,
 * and write only to their own task's lane. */
#ifndef WEIR_FORMATS_RECORDING_H
#define WEIR_FORMATS_RECORDING_H

#include <pthread.h>
#include <stdatomic.h>

#include <weir/recorder.h>
#include <weir/trace.h>

#include "operators/formats/trace/sample.h"
#include "operators/formats/write/outfile.h"

/* At these limits, and with every byte of text escaped, a trace comes to about 9 MB. */
enum {
    MOST_POINTS = 8192, /* Half as many once they are sampled. */
    MOST_LATE = 1200,
    MOST_FIRINGS = 1500,
    MOST_FRAMES = 500,
    MOST_CELLS = 60000, /* In all frames together. */
    MOST_BLAMED = 200,
    SHOWN_SPLITS = 32,
    SHOWN_TASKS = 8, /* Of each operator. */
    KEY_SIZE = 64,
    PLACE_SIZE = 96,
    TEXT_SIZE = 128,
};

/* One instant, by three measures. */
struct moment {
    int64_t count; /* Of steps if there are any, and otherwise of records read. */
    weir_time clock;
    weir_time front; /* The latest event time read from any split. */
};

enum cell_state { CELL_ACTIVE, CELL_IDLE, CELL_ENDED, CELL_BEHIND };

/* The mark of a split, task or channel, as one thread writes it and as a frame keeps it. */
struct gauge {
    _Atomic weir_time watermark;
    _Atomic int32_t state, holder;
};

struct frame_cell {
    weir_time watermark;
    int32_t state, holder;
};

/* A split's time or watermark passed the end or the expiry of a window, or its activity changed. */
struct milestone {
    uint64_t order; /* Among those of all histories. */
    struct moment moment;
    weir_time latest, watermark;
    weir_activity activity;
    bool restored;     /* It is where a checkpoint left the split. */
    int64_t row, line; /* Of the record that did it, from 1. Or 0. */
    weir_time time;    /* Of that record. */
};

/* It forgets its older half when it is full. */
struct history {
    struct bytes items;
    bool has_forgotten;
};

struct track {
    alignas(128) size_t id;
    size_t source, split;
    struct gauge gauge;

    /* Its task's own. */
    weir_time latest, watermark;
    weir_time next_latest, next_watermark; /* Either makes a milestone. */
    weir_activity activity;
    int64_t line_offset;
    uint64_t records;

    /* Under the lock. */
    struct history milestones, line_starts;
    int64_t held_count, held_clock;
};

/* What is kept for one task. */
struct task_lane {
    alignas(128) _Atomic int64_t records;
    _Atomic weir_time front;

    alignas(128) struct gauge gauge;
    struct bytes points;
    uint64_t point_stride;
    struct bytes tracks; /* Pointers, by slot. Only the task adds, under the lock. */
    struct track *recent;
    uint64_t events;

    /* A source's task, as the minimum last saw it. The task writes them under the lock. */
    alignas(128) weir_mark mark;
    struct track *holder;

    /* The last firing, which a further batch of results may continue. */
    weir_time fired_end;
    uint64_t fired_number;
};

struct wire {
    struct gauge sent, received;
};

struct point {
    int64_t count;
    weir_time clock, time, watermark;
    uint64_t position;
    size_t track;
};

/* What let a watermark through. It is not known if `order` is 0. */
struct cause {
    size_t track;
    struct milestone milestone;
};

struct late_record {
    size_t op, task;
    size_t track; /* Or WEIR_NONE. */
    int64_t row, line;
    struct moment arrived;
    weir_time time, watermark, deadline;
    weir_span window;
    struct cause cause;
    char key[KEY_SIZE], text[TEXT_SIZE], origin[PLACE_SIZE], cause_origin[PLACE_SIZE];
};

struct firing {
    size_t op, task;
    weir_span window;
    weir_firing kind;
    size_t results;
    char key[KEY_SIZE]; /* Of the first result. */

    /* Some split's time reached the end, then some split's watermark, then all of them. */
    struct cause reached, bounded, released;
    struct moment fired;
};

struct trace_frame {
    struct moment moment;
    weir_time minimum;
    size_t holder; /* A track, or WEIR_NONE. */
    size_t cell_count;
    char label[TEXT_SIZE];
    /* Of the shown tasks, then two for each shown channel, then splits. */
    struct frame_cell cells[];
};

struct weir_recorder {
    /* Fixed before any task runs. */
    weir_job *job;
    const weir_plan *plan;
    struct outfile file;
    bool as_page;
    bool *feeds; /* For each operator, a row that says which operators are upstream of it. */
    struct task_lane *lanes;
    struct wire *wires;
    size_t *readers; /* The tasks of sources. */
    size_t reader_count;

    /* On the test driver, which has one thread. */
    int64_t step, step_line;
    char step_label[TEXT_SIZE];

    _Atomic uint64_t frame_stride;
    char apart[128]; /* Every batch reads what is above, so writes below must not disturb it. */

    pthread_mutex_t lock; /* Guards the rest. */
    struct bytes tracks;  /* Pointers, by id. */
    struct bytes gauges;  /* Pointers to those that a frame copies. */
    uint64_t order;
    struct moment began;

    weir_time minimum, next_minimum;
    struct history passes; /* The minimum's milestones. */
    struct track *holder;
    struct moment held_since;

    struct sample late, firings, frames;
    struct trace_frame *last_frame;
};

static inline weir_time later(weir_time a, weir_time b)
{
    return a > b ? a : b;
}

static inline weir_time earlier(weir_time a, weir_time b)
{
    return a < b ? a : b;
}

/* The count once record `index` is read, if it was `start` before the batch. */
static inline int64_t count_in_batch(const weir_recorder *recorder, int64_t start, size_t index)
{
    return recorder->step > 0 ? start : start + (int64_t)index + 1;
}

static inline size_t track_count(const weir_recorder *recorder)
{
    return recorder->tracks.length / sizeof(struct track *);
}

static inline struct track *track_at(const weir_recorder *recorder, size_t id)
{
    return ((struct track **)recorder->tracks.data)[id];
}

static inline void gauge_write(struct gauge *gauge, weir_mark mark, bool counts, size_t holder)
{
    int32_t state = mark.activity == WEIR_ACTIVE && !counts ? CELL_BEHIND : (int32_t)mark.activity;
    atomic_store_explicit(&gauge->watermark, mark.watermark, memory_order_relaxed);
    atomic_store_explicit(&gauge->state, state, memory_order_relaxed);
    atomic_store_explicit(&gauge->holder, holder == WEIR_NONE ? -1 : (int32_t)holder,
                          memory_order_relaxed);
}

static inline void gauge_init(struct gauge *gauge)
{
    gauge_write(gauge, (weir_mark){WEIR_TIME_MIN, WEIR_ACTIVE}, true, WEIR_NONE);
}

static inline bool task_is_shown(const weir_plan *plan, size_t task)
{
    return plan->tasks[task].index < SHOWN_TASKS;
}

static inline bool channel_is_shown(const weir_plan *plan, size_t channel)
{
    return task_is_shown(plan, plan->channels[channel].from) &&
           task_is_shown(plan, plan->channels[channel].to);
}

/* ---- recorder.c ---- */

struct moment moment_now(const weir_recorder *recorder);

/* Fails the job if `bytes` has run out of memory. Returns whether it is whole. */
bool recorder_check(const weir_recorder *recorder, const struct bytes *bytes);

/* ---- tracks.c ---- */

/* Adds an item. The caller holds the lock. */
void history_add(weir_recorder *recorder, struct history *history, const void *item, size_t size);

void track_read(weir_recorder *recorder, const weir_trace_event *event);
void track_line(weir_recorder *recorder, const weir_trace_event *event);
void track_mark(weir_recorder *recorder, const weir_trace_event *event);

/* For the split's own task, or under the lock. NULL if the split has not been seen. */
struct track *track_find(const weir_recorder *recorder, size_t source, size_t split);

/* Likewise. The line of a record, or 0. */
int64_t track_line_of(const struct track *track, uint64_t position);

/* What record `index` alone does for its split's watermark. */
weir_time watermark_from(const weir_trace_read *read, weir_duration bound, size_t index);

/* ---- minimum.c ---- */

/* The first time after `time` at which a watermark could fire a window or make a record late. */
weir_time next_boundary(const weir_plan *plan, weir_time time);

/* Takes a source task's mark and holder into the minimum, and blames the one who held that. */
void minimum_update(weir_recorder *recorder, size_t task, weir_mark mark, struct track *holder);
void minimum_settle_blame(weir_recorder *recorder, struct moment now);

/* ---- points.c ---- */

bool points_are_due(const struct task_lane *lane, const weir_trace_read *read);

/* `start` is the moment before the batch. */
void points_add(weir_recorder *recorder, const weir_trace_event *event, const struct track *track,
                struct moment start);

/* ---- causes.c ---- */

void note_late(weir_recorder *recorder, const weir_trace_event *event);
void note_firings(weir_recorder *recorder, const weir_trace_event *event);

/* ---- frames.c ---- */

bool frames_prepare(weir_recorder *recorder);

/* After each event of a task: now and then takes a frame. */
void frames_tick(weir_recorder *recorder, size_t task);

/* Offers the present state to the sample. */
void frames_offer(weir_recorder *recorder);

/* Takes the last frame, which no thinning may drop. */
void frames_finish(weir_recorder *recorder);

/* ---- lines.c ---- */

void recording_write(weir_recorder *recorder, struct bytes *out);

#endif
