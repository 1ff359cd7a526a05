/* Keeps the tasks of replayed sources near one another, so that state stays bounded on a backlog.
 *
 * A task pauses once it is far ahead of the slowest in event time, or many of its records are
 * waiting downstream. Far is measured in the strides of the densest task, so that tasks that run at
 * the same rate never pause, and a sparse one opens no more windows than a dense one does. The
 * slowest never pauses, and each report that it makes resumes those whom it has caught up with. The
 * lock is taken once a turn. */
#ifndef OPERATORS_PACER_H
#define OPERATORS_PACER_H

#include "runtime/exec/stage.h"

struct pace {
    /* The task's own. */
    size_t records, waiting_records; /* Since the last report. */

    /* Under the pacer's lock. */
    struct pace *next;
    struct stage *stage;
    struct stamp progress;
    struct stamp milestones[2]; /* Its progress one or more strides ago, and at the last stride. */
    size_t records_in_all, records_past_milestone, waiting_ahead;
    int64_t stride_time; /* What its last stride that moved time took. 0 until there is one. */

    /* Written under the lock. */
    _Atomic weir_time horizon;
    _Atomic bool paused;
};

/* Returns NULL when out of memory. The job owns it. */
struct pacer *pacer_new(weir_job *job);

/* Until this many more tasks have joined, they count as having made no progress. */
void pacer_expect(struct pacer *pacer, size_t tasks);
void pacer_join(struct pacer *pacer, struct pace *pace, struct stage *stage);

/* Call at the end of each turn, with the mark that was sent. */
void pacer_report(struct pacer *pacer, struct pace *pace, struct mark mark);

/* A task that is resumed is also woken. */
static inline bool pacer_is_paused(const struct pace *pace)
{
    return atomic_load(&pace->paused);
}

/* Whether a task whose watermark has come from `start` to `now` in this turn should report. */
bool pacer_ends_turn(const struct pace *pace, weir_time start, weir_time now);

#endif
