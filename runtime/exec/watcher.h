/* The job's clock, and the one thread that waits on time and descriptors for all its tasks, so that
 * a worker has nothing to wait for but work. Under the test driver there is no thread, and the
 * clock moves only when it is told to. */
#ifndef RUNTIME_WATCHER_H
#define RUNTIME_WATCHER_H

#include <pthread.h>

#include "runtime/exec/task.h"

struct watcher {
    weir_job *job;
    struct waker waker;
    int poller, doorbell;
    pthread_t thread;
    bool has_thread;

    /* The real clock is the monotonic one plus `origin`. The virtual one is `origin` alone. */
    _Atomic weir_time origin;
    _Atomic weir_time alarm; /* When the thread will next look at the deadlines. */
};

/* The clock starts no earlier than `earliest`. Returns false, having failed the job, if the system
 * refuses. */
bool watcher_start(struct watcher *watcher, weir_job *job, weir_time earliest);

/* Once every task has finished. */
void watcher_stop(struct watcher *watcher);
void watcher_release(struct watcher *watcher);

weir_time watcher_now(const struct watcher *watcher);
void watcher_wake_at(struct watcher *watcher, struct task *task, weir_time deadline);

/* Calls the waker once, when `fd` can be read. Returns 0 or an errno. */
int watcher_wake_on_readable(struct watcher *watcher, int fd, struct waker *waker);

/* Wakes whoever is due or readable now, and returns the earliest deadline that is left. */
weir_time watcher_check(struct watcher *watcher);

#endif
