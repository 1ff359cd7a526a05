#include "operators/source/pacer.h"

#include "runtime/job.h"

enum {
    STRIDE_BATCHES = 2 * TURN_BATCHES,
    CROWD_OF_LEADS = 256, /* The windows of more than this would crowd the receivers' caches. */
};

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
    pace->horizon = WEIR_TIME_MAX;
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

static int64_t lead(const struct pace *pace)
{
    return pace->stage->node->demand.lead;
}

static bool spans_a_crowd(const struct pace *pace, weir_time from, weir_time until)
{
    return (wide_int)until - from > (wide_int)CROWD_OF_LEADS * lead(pace);
}

bool pacer_ends_turn(const struct pace *pace, weir_time start, weir_time now)
{
    return now > atomic_load_explicit(&pace->horizon, memory_order_relaxed) ||
           spans_a_crowd(pace, start, now);
}

static void pass_milestone(struct pace *pace)
{
    weir_time from = pace->milestones[1].watermark;
    if (from > WEIR_TIME_MIN && pace->progress.watermark > from) {
        pace->stride_time = clamp_time((wide_int)pace->progress.watermark - from);
    }
    pace->milestones[0] = pace->milestones[1];
    pace->milestones[1] = pace->progress;
    pace->records_past_milestone = 0;
}

/* A stride is at least two turns long. */
static void note_progress(struct pace *pace, struct mark mark)
{
    pace->progress = mark_is_last(mark) ? STAMP_LAST : mark.progress;
    pace->records_in_all += pace->records;
    pace->records_past_milestone += pace->records;
    pace->waiting_ahead += pace->waiting_records;
    if (pace->records_past_milestone >= 2 * pace->records &&
        (pace->records_past_milestone >= stride(pace) ||
         spans_a_crowd(pace, pace->milestones[1].watermark, pace->progress.watermark))) {
        pass_milestone(pace);
    }
    pace->records = pace->waiting_records = 0;
}

static void steer(struct pace *pace, struct stamp slowest, int64_t stride_time)
{
    if (!stamp_before(slowest, pace->milestones[0])) {
        pace->waiting_ahead = 0;
    }
    /* Before its first stride there is nothing to measure by, and little has been read. */
    int64_t slack = max_time(lead(pace), stride_time);
    weir_time horizon =
        pace->records_in_all < stride(pace) ? WEIR_TIME_MAX : time_add(slowest.watermark, slack);
    bool paused = pace->progress.watermark > horizon || pace->waiting_ahead >= stride(pace);
    atomic_store_explicit(&pace->horizon, horizon, memory_order_relaxed);
    if (atomic_exchange(&pace->paused, paused) && !paused) {
        task_wake(pace->stage->task);
    }
}

void pacer_report(struct pacer *pacer, struct pace *pace, struct mark mark)
{
    pthread_mutex_lock(&pacer->lock);
    note_progress(pace, mark);
    struct stamp slowest = pacer->absent > 0 ? STAMP_FIRST : STAMP_LAST;
    int64_t stride_time = 0;
    for (const struct pace *member = pacer->members; member; member = member->next) {
        if (stamp_before(member->progress, STAMP_LAST)) {
            slowest = stamp_before(member->progress, slowest) ? member->progress : slowest;
            stride_time = least_positive(stride_time, member->stride_time);
        }
    }
    for (struct pace *member = pacer->members; member; member = member->next) {
        steer(member, slowest, stride_time);
    }
    pthread_mutex_unlock(&pacer->lock);
}
