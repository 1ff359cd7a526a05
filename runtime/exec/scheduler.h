/* Decides which task takes a turn next, and on which thread.
 *
 * A lane is a set of tasks and the threads that serve them: one lane for the pool, and one with a
 * single thread for each task that may block. Under the test driver all tasks are in one lane,
 * which has no threads. */
#ifndef RUNTIME_SCHEDULER_H
#define RUNTIME_SCHEDULER_H

#include <pthread.h>
#include <semaphore.h>

#include "runtime/exec/task.h"

struct lane {
    struct lane *next;
    struct task **tasks;
    size_t task_count;
    size_t thread_count;
    bool spins; /* Whether a thread looks for work a little longer before it parks. */

    _Atomic size_t unfinished;
    _Atomic size_t parked; /* Threads that are waiting on `bell`, or are about to. */
    _Atomic bool calling;  /* One has been rung for, and has yet to wake. */
    sem_t bell;
};

struct worker {
    struct worker *next;
    struct lane *lane;
    size_t number;
    size_t cursor;
    pthread_t thread;
};

struct scheduler {
    struct lane *lanes;
    struct worker *workers;
    _Atomic size_t unfinished;
};

/* Puts the job's tasks in lanes, all of them ready. Returns false when out of memory. */
bool scheduler_prepare(weir_job *job);

/* If a thread cannot be started, the job fails and those that were started wind it up. */
void scheduler_start(weir_job *job);
void scheduler_join(weir_job *job);
void scheduler_release(struct scheduler *scheduler);

/* Gives a turn to the `choice`th ready task, modulo their number, on the calling thread. Returns
 * false if none is ready. */
bool scheduler_step(weir_job *job, uint64_t choice);

#endif
