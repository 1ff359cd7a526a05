/* A job's settings, its one error, and its life from start to free. */
#include "runtime/job.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/exec/system.h"
#include "runtime/graph/plan.h"

enum {
    DEFAULT_BATCH_SIZE = 1024,
    DEFAULT_CHANNEL_CAPACITY = 16,
    MAX_CHANNEL_CAPACITY = 4096,
    SMALLEST_PACKET = 256,
    LARGEST_PACKET = 64 << 10,
};

struct listener {
    struct listener *next;
    weir_job_event event;
    weir_job_fn *fn;
    void *user;
};

weir_job *weir_job_new(void)
{
    weir_job *job = calloc(1, sizeof *job);
    if (job) {
        job->memory.job = job->names.job = job;
        pthread_mutex_init(&job->names_lock, NULL);
        job->workers = job->cores = usable_cores();
        job->batch_size = DEFAULT_BATCH_SIZE;
        job->channel_capacity = DEFAULT_CHANNEL_CAPACITY;
        job->builder = pthread_self();
    }
    return job;
}

void *weir_job_alloc(weir_job *job, size_t size)
{
    return job ? memory_try(&job->memory, size) : NULL;
}

char *weir_job_strdup(weir_job *job, const char *text)
{
    if (!text) {
        weir_job_fail(job, WEIR_INVALID, "a name or path is NULL");
        return NULL;
    }
    size_t size = strlen(text) + 1;
    char *copy = weir_job_alloc(job, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* ---- Settings ---- */

bool job_check_setting(weir_job *job, const char *call, size_t value, size_t limit)
{
    if (value < 1 || value > limit) {
        weir_job_fail(job, WEIR_INVALID, "%s: %zu is not from 1 to %zu", call, value, limit);
    }
    return graph_is_open(job, call);
}

void weir_job_set_workers(weir_job *job, size_t workers)
{
    if (job_check_setting(job, __func__, workers, WEIR_MAX_PARALLELISM)) {
        job->workers = workers;
    }
}

size_t weir_job_workers(const weir_job *job)
{
    return job ? job->workers : 1;
}

void weir_job_set_parallelism(weir_job *job, size_t tasks)
{
    if (job_check_setting(job, __func__, tasks, WEIR_MAX_PARALLELISM)) {
        job->parallelism = tasks;
    }
}

void weir_job_set_batch_size(weir_job *job, size_t records)
{
    if (job_check_setting(job, __func__, records, WEIR_MAX_BATCH)) {
        job->batch_size = records;
    }
}

void weir_job_set_channel_capacity(weir_job *job, size_t packets)
{
    if (job_check_setting(job, __func__, packets, MAX_CHANNEL_CAPACITY)) {
        job->channel_capacity = packets;
    }
}

/* A sender's packets together hold about eight batches of small records. */
size_t job_packet_size(const weir_job *job, size_t receivers)
{
    return min_size(max_size(256 * job->batch_size / receivers, SMALLEST_PACKET), LARGEST_PACKET);
}

/* ---- Listeners and wakers ---- */

bool weir_job_on(weir_job *job, weir_job_event event, weir_job_fn *fn, void *user)
{
    struct listener *listener = fn ? weir_job_alloc(job, sizeof *listener) : NULL;
    if (!listener) {
        return false;
    }
    *listener = (struct listener){NULL, event, fn, user};
    struct listener **link = &job->listeners;
    while (*link) {
        link = &(*link)->next;
    }
    *link = listener;
    return true;
}

void *weir_job_find(const weir_job *job, weir_job_fn *fn)
{
    for (struct listener *at = job ? job->listeners : NULL; at; at = at->next) {
        if (at->fn == fn) {
            return at->user;
        }
    }
    return NULL;
}

void job_announce(weir_job *job, weir_job_event event)
{
    for (struct listener *listener = job->listeners; listener; listener = listener->next) {
        if (listener->event == event) {
            listener->fn(job, listener->user);
        }
    }
}

/* Only the building thread adds, but a signal handler may be walking the list. */
void job_add_waker(weir_job *job, struct waker *waker)
{
    waker->next = atomic_load(&job->wakers);
    atomic_store(&job->wakers, waker);
}

void job_wake_all(weir_job *job)
{
    int interrupted = errno;
    for (struct waker *waker = atomic_load(&job->wakers); waker; waker = waker->next) {
        waker->wake(waker);
    }
    errno = interrupted;
}

/* ---- Stopping ---- */

static void publish_error(weir_job *job, weir_status status)
{
    atomic_store(&job->status, status == WEIR_OK ? WEIR_FAILED : status);
    job_wake_all(job);
}

void job_fail(weir_job *job, weir_status status, const char *label, const char *format,
              va_list arguments)
{
    if (!job || atomic_exchange(&job->stopped, true)) {
        return;
    }
    size_t length = label ? (size_t)snprintf(job->error, sizeof job->error, "%.200s: ", label) : 0;
    (void)vsnprintf(job->error + length, sizeof job->error - length, format, arguments);
    publish_error(job, status);
}

void weir_job_fail(weir_job *job, weir_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    job_fail(job, status, NULL, format, arguments);
    va_end(arguments);
}

void weir_job_cancel(weir_job *job)
{
    static const char message[] = "the job was cancelled";
    if (job && !atomic_load(&job->ended) && !atomic_exchange(&job->stopped, true)) {
        memcpy(job->error, message, sizeof message);
        publish_error(job, WEIR_CANCELLED);
    }
}

void weir_job_drain(weir_job *job)
{
    if (job) {
        atomic_store(&job->draining, true);
        job_wake_all(job);
    }
}

weir_status weir_job_status(const weir_job *job)
{
    if (!job) {
        return WEIR_NO_MEMORY;
    }
    /* A job that has stopped is never reported as well, even while its message is being written. */
    while (atomic_load(&job->stopped) && atomic_load(&job->status) == WEIR_OK) {
        sched_yield();
    }
    return atomic_load(&job->status);
}

const char *weir_job_error(const weir_job *job)
{
    if (!job) {
        return "out of memory";
    }
    return weir_job_status(job) == WEIR_OK ? "" : job->error;
}

/* ---- Running ---- */

weir_status job_launch(weir_job *job, const char *call)
{
    if (!graph_is_open(job, call) || !plan_graph(job) || !plan_layout(job) || !plan_show(job) ||
        !scheduler_prepare(job) || (job->checkpoints && !checkpoints_open(job->checkpoints))) {
        return weir_job_status(job);
    }
    /* From here on every task gets its turns, if only to see that the job has failed. */
    atomic_store(&job->started, true);
    job_announce(job, WEIR_JOB_STARTING);
    watcher_start(&job->watcher, job,
                  job->checkpoints ? job->checkpoints->saved_clock : WEIR_TIME_MIN);
    weir_status status = weir_job_status(job);
    if (!job->driven) {
        scheduler_start(job);
    }
    return status;
}

weir_status weir_job_start(weir_job *job)
{
    /* With a secret seed, nobody can choose keys that collide. */
    if (graph_is_open(job, __func__) && getentropy(&job->hash_seed, sizeof job->hash_seed) != 0) {
        weir_job_fail(job, WEIR_FAILED, "cannot seed the job: %s", strerrordesc_np(errno));
    }
    return job_launch(job, __func__);
}

bool weir_job_running(const weir_job *job)
{
    return job && atomic_load(&job->started) && atomic_load(&job->scheduler.unfinished) > 0;
}

weir_time weir_job_now(const weir_job *job)
{
    return job && job->watcher.job ? watcher_now(&job->watcher) : 0;
}

weir_status weir_job_wait(weir_job *job)
{
    if (job && !job->started) {
        weir_job_fail(job, WEIR_INVALID, "weir_job_wait: the job has not been started");
    } else if (job && !job->ended) {
        while (job->driven && weir_job_running(job)) {
            driver_make_progress(job, true);
        }
        scheduler_join(job);
        watcher_stop(&job->watcher);
        atomic_store(&job->ended, true);
        job_announce(job, WEIR_JOB_ENDED);
        if (job->checkpoints) {
            shelf_close(&job->checkpoints->shelf);
        }
    }
    return weir_job_status(job);
}

weir_status weir_job_run(weir_job *job)
{
    weir_job_start(job);
    return weir_job_wait(job);
}

void weir_job_free(weir_job *job)
{
    if (!job) {
        return;
    }
    if (weir_job_running(job)) {
        weir_job_cancel(job);
    }
    if (job->started) {
        weir_job_wait(job);
    }
    job_announce(job, WEIR_JOB_FREED);

    for (struct task *task = job->first_task; task; task = task->next) {
        task_release(task);
    }
    if (job->checkpoints) {
        shelf_release(&job->checkpoints->shelf);
    }
    watcher_release(&job->watcher);
    scheduler_release(&job->scheduler);
    pthread_mutex_destroy(&job->names_lock);
    memory_release(&job->names);
    memory_release(&job->memory);
    free(job);
}
