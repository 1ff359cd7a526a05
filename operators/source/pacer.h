/* Keeps the tasks of replayed sources near one another, so that state stays bounded on a backlog.
 *
 * A task pauses once it is many records ahead of the slowest, if it is also far ahead in event time
 * or many of those records are waiting downstream. The slowest never pauses, and each report that
 * it makes resumes those whom it has caught up with. The lock is taken once a turn. */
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
    size_t records_past_milestone, waiting_ahead;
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

#endif
