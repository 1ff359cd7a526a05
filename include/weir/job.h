/* A job's life: build it, run it once, free it.
 *
 * The first error sticks to the job. Builders then return NULL and all of them accept NULL, so
 * building needs no checks: the error comes out of weir_job_run. One thread builds a job. */
#ifndef WEIR_JOB_H
#define WEIR_JOB_H

#include <weir/time.h>

WEIR_BEGIN_DECLS

#define WEIR_MAX_PARALLELISM 256
#define WEIR_MAX_BATCH 65536

/* NULL when out of memory, which every call that takes a job reports as WEIR_NO_MEMORY. */
WEIR_API weir_job *weir_job_new(void);

/* Cancels the job if it is still running. No other thread may be using it or its inputs. */
WEIR_API void weir_job_free(weir_job *job);

/* Threads in the pool. By default, one per core that the affinity mask and cgroup quota allow. */
WEIR_API void weir_job_set_workers(weir_job *job, size_t workers);
WEIR_API size_t weir_job_workers(const weir_job *job);

/* Tasks per source and keyed operator, unless weir_set_parallelism says otherwise. By default,
 * the number of workers. */
WEIR_API void weir_job_set_parallelism(weir_job *job, size_t tasks);

/* The most records that a callback is given at once. */
WEIR_API void weir_job_set_batch_size(weir_job *job, size_t records);

/* How many packets of batches a channel holds before its sender must wait, from 1. */
WEIR_API void weir_job_set_channel_capacity(weir_job *job, size_t packets);

/* Fails the job with WEIR_NO_MEMORY, naming the operator that holds most, rather than let its
 * state, channels, arenas and copies for checkpoints take more than this. The buffers of files and
 * sockets, and the memory of SQLite and Kafka, are not counted. Call it before building the
 * graph. */
WEIR_API void weir_job_set_memory_limit(weir_job *job, size_t bytes);

/* Checks the graph and starts it on the pool. */
WEIR_API weir_status weir_job_start(weir_job *job);

/* Returns once every task has stopped. One thread may wait at a time. */
WEIR_API weir_status weir_job_wait(weir_job *job);

/* Starts the job and waits for it. */
WEIR_API weir_status weir_job_run(weir_job *job);

/* Whether the job has started and some task has yet to stop. Any thread may call. */
WEIR_API bool weir_job_running(const weir_job *job);

/* The job's clock, as weir_now gives it. Any thread may call, once the first task has begun. */
WEIR_API weir_time weir_job_now(const weir_job *job);

/* Stops the sources and lets the job finish what it has taken in. Open windows fire as
 * WEIR_FIRED_CUT_SHORT, or stay open if the job has checkpoints, and the job ends with WEIR_OK.
 * Safe in any thread or signal handler. */
WEIR_API void weir_job_drain(weir_job *job);

/* Stops the job at once, with WEIR_CANCELLED. Safe in any thread or signal handler. */
WEIR_API void weir_job_cancel(weir_job *job);

/* Stops the job with this status and message, unless it already has an error. Any thread may
 * call. */
WEIR_API void weir_job_fail(weir_job *job, weir_status status, const char *format, ...)
    WEIR_PRINTF(3);

/* WEIR_OK and "" until there is an error. Any thread may call. */
WEIR_API weir_status weir_job_status(const weir_job *job);
WEIR_API const char *weir_job_error(const weir_job *job);

typedef enum {
    WEIR_JOB_STARTING,     /* The graph was accepted, and no task has run yet. */
    WEIR_JOB_CHECKPOINTED, /* On a thread of the job's, once a checkpoint is safely on disk. */
    WEIR_JOB_ENDED,        /* In weir_job_wait, after every task has closed: the time to commit. */
    WEIR_JOB_FREED,        /* In weir_job_free, whether or not the job ever started. */
} weir_job_event;

typedef void weir_job_fn(weir_job *job, void *user);

/* Has `fn` called at `event`, in the order of registration. It may read weir_job_status and call
 * weir_job_fail. Returns false, and never calls `fn`, if it cannot be registered. */
WEIR_API bool weir_job_on(weir_job *job, weir_job_event event, weir_job_fn *fn, void *user);

/* The `user` of the first registration of `fn`, or NULL: how a component finds its own state. */
WEIR_API void *weir_job_find(const weir_job *job, weir_job_fn *fn);

/* Zeroed memory, or a copy of a string, that lasts until the job is freed. For use while
 * building. On failure the job has the error and the result is NULL. */
WEIR_API void *weir_job_alloc(weir_job *job, size_t size);
WEIR_API char *weir_job_strdup(weir_job *job, const char *text);

WEIR_END_DECLS

#endif
