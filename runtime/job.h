#ifndef RUNTIME_JOB_H
#define RUNTIME_JOB_H

#include <stdarg.h>

#include <weir/job.h>
#include <weir/plan.h>

#include "runtime/exec/scheduler.h"
#include "runtime/exec/watcher.h"

enum { JOB_ERROR_SIZE = 2048 };

struct weir_job {
    /* The first to set `stopped` writes `error`, and then releases it by storing `status`. */
    _Atomic bool stopped;
    _Atomic weir_status status;
    char error[JOB_ERROR_SIZE];

    _Atomic bool draining;
    _Atomic bool started;
    _Atomic bool ended;
    _Atomic(struct waker *) wakers;

    size_t cores, workers, parallelism, batch_size, channel_capacity;
    size_t memory_limit; /* 0 for none. */
    _Atomic size_t memory_charged;
    uint64_t hash_seed;
    pthread_t builder;

    bool driven;
    uint64_t driver_state;
    _Atomic size_t open_inputs; /* Push inputs that have not ended. */

    struct memory memory; /* The graph, and all else that the building thread makes. */
    struct listener *listeners;
    struct node *first_node, *last_node;
    size_t split_count;
    struct task *first_task, *last_task;
    weir_plan plan;
    struct tracer *tracers;
    unsigned traced; /* The kinds of event that any of them wants. */

    pthread_mutex_t names_lock; /* Guards the names of splits, and their memory. */
    struct memory names;

    struct scheduler scheduler;
    struct watcher watcher;
    struct checkpoints *checkpoints; /* NULL if it takes none. */
};

/* Whether the job has failed or been cancelled. */
static inline bool job_has_stopped(const weir_job *job)
{
    return atomic_load_explicit(&job->stopped, memory_order_relaxed);
}

/* `label`, unless NULL, goes before the message. */
void job_fail(weir_job *job, weir_status status, const char *label, const char *format,
              va_list arguments) __attribute__((format(printf, 4, 0)));

/* Refuses the job unless `value` is from 1 to `limit`. */
bool job_check_setting(weir_job *job, const char *call, size_t value, size_t limit);

static inline size_t job_parallelism(const weir_job *job)
{
    return job->parallelism ? job->parallelism : job->workers;
}

/* The size of the packets of a sender that has `receivers` channels. */
size_t job_packet_size(const weir_job *job, size_t receivers);

/* Has the waker called whenever the job drains, stops or ends. */
void job_add_waker(weir_job *job, struct waker *waker);
void job_wake_all(weir_job *job);

void job_announce(weir_job *job, weir_job_event event);

/* Checks the graph and starts its tasks, on the pool unless the job is driven. */
weir_status job_launch(weir_job *job, const char *call);

/* Refuses a job that weir_driver_start has not started. */
bool job_is_driven(weir_job *job, const char *call);

/* Runs a driven job until something changes for whoever waits on it. Fails it if nothing can,
 * or if the waiter needs its end while an input that only the waiter could end is open. */
void driver_make_progress(weir_job *job, bool needs_end);

#endif
