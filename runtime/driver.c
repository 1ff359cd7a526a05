/* The test driver stands in for the workers and the watcher. The tasks cannot tell. */
#include <weir/driver.h>

#include "runtime/exec/task.h"
#include "runtime/job.h"

/* SplitMix64. */
static uint64_t draw(weir_job *job)
{
    uint64_t z = job->driver_state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

bool job_is_driven(weir_job *job, const char *call)
{
    if (job && !(job->driven && job->started)) {
        weir_job_fail(job, WEIR_INVALID, "%s: the job was not started by weir_driver_start", call);
        return false;
    }
    return job != NULL;
}

weir_status weir_driver_start(weir_job *job, uint64_t seed)
{
    if (graph_is_open(job, __func__)) {
        job->driven = true;
        job->driver_state = seed;
        job->hash_seed = draw(job);
    }
    return job_launch(job, __func__);
}

bool weir_driver_step(weir_job *job)
{
    if (!job_is_driven(job, __func__)) {
        return false;
    }
    if (scheduler_step(job, draw(job))) {
        return true;
    }
    watcher_check(&job->watcher);
    return scheduler_step(job, draw(job));
}

weir_status weir_driver_settle(weir_job *job)
{
    while (weir_driver_step(job)) {
    }
    return weir_job_status(job);
}

void weir_driver_stall(weir_job *job, weir_duration duration)
{
    if (duration.nanoseconds < 0) {
        weir_job_fail(job, WEIR_INVALID, "the test driver's clock cannot go back");
    } else if (job_is_driven(job, __func__)) {
        job->watcher.origin =
            min_time(weir_after(job->watcher.origin, duration), WEIR_TIME_MAX - 1);
    }
}

weir_status weir_driver_advance(weir_job *job, weir_duration duration)
{
    weir_driver_settle(job);
    weir_driver_stall(job, duration);
    return weir_driver_settle(job);
}

static bool is_among(const struct task *task, const weir_stream *stream, size_t chosen)
{
    for (size_t i = 0; i < weir_task_count(stream); i++) {
        if ((chosen == WEIR_ALL_TASKS || chosen == i) && stream_stage(stream, i)->task == task) {
            return true;
        }
    }
    return false;
}

static void set_held(const char *call, weir_stream *from, size_t from_task, weir_stream *to,
                     size_t to_task, bool held)
{
    weir_job *job = weir_stream_job(from ? from : to);
    if (!job_is_driven(job, call)) {
        return;
    }
    bool found = false;
    for (struct task *task = job->first_task; task; task = task->next) {
        for (size_t i = 0; i < task->inlet_count && is_among(task, to, to_task); i++) {
            if (is_among(task->inlets[i].sender, from, from_task)) {
                task->inlets[i].held = held;
                found = true;
                task_wake(task);
            }
        }
    }
    if (!found) {
        weir_job_fail(job, WEIR_INVALID, "%s: no channel joins those tasks", call);
    }
}

void weir_driver_hold(weir_stream *from, size_t from_task, weir_stream *to, size_t to_task)
{
    set_held(__func__, from, from_task, to, to_task, true);
}

void weir_driver_release(weir_stream *from, size_t from_task, weir_stream *to, size_t to_task)
{
    set_held(__func__, from, from_task, to, to_task, false);
}

void driver_make_progress(weir_job *job, bool needs_end)
{
    if (weir_driver_step(job)) {
        return;
    }
    weir_time deadline = watcher_check(&job->watcher);
    bool hopeless = needs_end && job->open_inputs > 0 && !job->draining;
    if (deadline < WEIR_TIME_MAX && !hopeless) {
        job->watcher.origin = deadline;
    } else if (!weir_driver_step(job)) {
        weir_job_fail(job, WEIR_INVALID,
                      "the test driver would wait for ever: a source is open and has nothing to "
                      "read (end its inputs, or drain the job), or a channel is held");
    }
}
