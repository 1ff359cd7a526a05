#include "operators/source/pacer.h"

#include "runtime/job.h"

/* At least two turns long, so that tasks that run at the same rate never pause. */
enum { STRIDE_BATCHES = 2 * TURN_BATCHES };

struct pacer {
    pthread_mutex_t lock;
    struct pace *members;
    size_t absent;
};

static void release_pacer(weir_job *job, void *user)
{
    (void)job;
    pthread_mutex_destroy(&((struct pacer *)user)->lock);
}

struct pacer *pacer_new(weir_job *job)
{
    struct pacer *pacer = weir_job_alloc(job, sizeof *pacer);
    if (!pacer || !weir_job_on(job, WEIR_JOB_FREED, release_pacer, pacer)) {
        return NULL;
    }
    pthread_mutex_init(&pacer->lock, NULL);
    return pacer;
}

void pacer_expect(struct pacer *pacer, size_t tasks)
{
    pacer->absent += tasks;
}

void pacer_join(struct pacer *pacer, struct pace *pace, struct stage *stage)
{
    pace->stage = stage;
    pace->progress = pace->milestones[0] = pace->milestones[1] = STAMP_FIRST;
    pthread_mutex_lock(&pacer->lock);
    pace->next = pacer->members;
    pacer->members = pace;
    pacer->absent--;
    pthread_mutex_unlock(&pacer->lock);
}

static size_t stride(const struct pace *pace)
{
    return STRIDE_BATCHES * pace->stage->batch_size;
}

static void note_progress(struct pace *pace, struct mark mark)
{
    pace->progress = mark_is_last(mark) ? STAMP_LAST : mark.progress;
    pace->records_past_milestone += pace->records;
    pace->waiting_ahead += pace->waiting_records;
    size_t two_turns = 2 * pace->records;
    pace->records = pace->waiting_records = 0;
    if (pace->records_past_milestone >= max_size(stride(pace), two_turns)) {
        pace->milestones[0] = pace->milestones[1];
        pace->milestones[1] = pace->progress;
        pace->records_past_milestone = 0;
    }
}

static bool must_pause(struct pace *pace, struct stamp slowest)
{
    if (!stamp_before(slowest, pace->milestones[0])) {
        pace->waiting_ahead = 0;
        return false;
    }
    return pace->waiting_ahead >= stride(pace) ||
           pace->progress.watermark > time_add(slowest.watermark, pace->stage->node->demand.lead);
}

void pacer_report(struct pacer *pacer, struct pace *pace, struct mark mark)
{
    pthread_mutex_lock(&pacer->lock);
    note_progress(pace, mark);
    struct stamp slowest = pacer->absent > 0 ? STAMP_FIRST : STAMP_LAST;
    for (const struct pace *member = pacer->members; member; member = member->next) {
        slowest = stamp_before(member->progress, slowest) ? member->progress : slowest;
    }
    for (struct pace *member = pacer->members; member; member = member->next) {
        bool paused = must_pause(member, slowest);
        if (atomic_exchange(&member->paused, paused) && !paused) {
            task_wake(member->stage->task);
        }
    }
    pthread_mutex_unlock(&pacer->lock);
}
