#include "runtime/exec/watcher.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "runtime/exec/system.h"
#include "runtime/job.h"

enum { EVENTS_AT_ONCE = 64 };

static weir_time read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * WEIR_SECONDS + now.tv_nsec;
}

/* The boot clock follows the wall clock's rate and runs through a suspend, but never steps back. */
weir_time watcher_now(const struct watcher *watcher)
{
    weir_time origin = atomic_load_explicit(&watcher->origin, memory_order_relaxed);
    return watcher->job->driven ? origin : origin + read_clock(CLOCK_BOOTTIME);
}

static void ring_doorbell(struct waker *waker)
{
    eventfd_write(CONTAINER_OF(waker, struct watcher, waker)->doorbell, 1);
}

/* The thread resets `alarm` before it reads the deadlines, and a task reads `alarm` after it writes
 * its deadline. So either the thread sees the deadline or the task sees that it must ring. */
void watcher_wake_at(struct watcher *watcher, struct task *task, weir_time deadline)
{
    atomic_store(&task->deadline, deadline);
    if (!watcher->job->driven && deadline < atomic_load(&watcher->alarm)) {
        ring_doorbell(&watcher->waker);
    }
}

int watcher_wake_on_readable(struct watcher *watcher, int fd, struct waker *waker)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = waker};
    if (epoll_ctl(watcher->poller, EPOLL_CTL_MOD, fd, &event) == 0 ||
        (errno == ENOENT && epoll_ctl(watcher->poller, EPOLL_CTL_ADD, fd, &event) == 0)) {
        return 0;
    }
    if (errno == EPERM) {
        waker->wake(waker); /* A regular file, which can always be read. */
        return 0;
    }
    return errno;
}

static void wake_readers(struct watcher *watcher)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count;
    do {
        count = epoll_wait(watcher->poller, events, EVENTS_AT_ONCE, 0);
        for (int i = 0; i < count; i++) {
            struct waker *waker = events[i].data.ptr;
            waker->wake(waker);
        }
    } while (count == EVENTS_AT_ONCE);
}

weir_time watcher_check(struct watcher *watcher)
{
    wake_readers(watcher);
    weir_time now = watcher_now(watcher);
    weir_time earliest = WEIR_TIME_MAX;
    for (struct task *task = watcher->job->first_task; task; task = task->next) {
        weir_time deadline = atomic_load(&task->deadline);
        if (deadline > now || deadline == WEIR_TIME_MAX) {
            earliest = min_time(earliest, deadline);
        } else {
            /* If the task has just set another deadline, it also rings for it. */
            atomic_compare_exchange_strong(&task->deadline, &deadline, WEIR_TIME_MAX);
            task_wake(task);
        }
    }
    return earliest;
}

static void sleep_until(struct watcher *watcher, weir_time alarm)
{
    int64_t delay = max_time(alarm - watcher_now(watcher), 0);
    struct timespec timeout = {delay / WEIR_SECONDS, delay % WEIR_SECONDS};
    struct pollfd waits[] = {{watcher->doorbell, POLLIN, 0}, {watcher->poller, POLLIN, 0}};
    ppoll(waits, 2, alarm == WEIR_TIME_MAX ? NULL : &timeout, NULL);

    eventfd_t rings;
    eventfd_read(watcher->doorbell, &rings);
}

static void *watch(void *argument)
{
    struct watcher *watcher = argument;
    while (atomic_load(&watcher->job->scheduler.unfinished) > 0) {
        atomic_store(&watcher->alarm, WEIR_TIME_MAX);
        weir_time alarm = watcher_check(watcher);
        atomic_store(&watcher->alarm, alarm);
        sleep_until(watcher, alarm);
    }
    return NULL;
}

bool watcher_start(struct watcher *watcher, weir_job *job, weir_time earliest)
{
    watcher->job = job;
    watcher->alarm = WEIR_TIME_MAX;
    watcher->poller = epoll_create1(EPOLL_CLOEXEC);
    watcher->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (watcher->poller < 0 || watcher->doorbell < 0) {
        weir_job_fail(job, WEIR_FAILED, "cannot start the job: %s", strerrordesc_np(errno));
        return false;
    }
    if (job->driven) {
        watcher->origin = max_time(watcher->origin, earliest);
        return true;
    }
    watcher->origin = max_time(read_clock(CLOCK_REALTIME), earliest) - read_clock(CLOCK_BOOTTIME);
    watcher->waker.wake = ring_doorbell;
    job_add_waker(job, &watcher->waker);
    watcher->has_thread = thread_start(job, &watcher->thread, watch, watcher);
    return watcher->has_thread;
}

void watcher_stop(struct watcher *watcher)
{
    if (watcher->has_thread) {
        pthread_join(watcher->thread, NULL);
        watcher->has_thread = false;
    }
}

/* Not before the job is freed: a signal handler may ring the doorbell until then. */
void watcher_release(struct watcher *watcher)
{
    if (watcher->job && watcher->poller >= 0) {
        close(watcher->poller);
    }
    if (watcher->job && watcher->doorbell >= 0) {
        close(watcher->doorbell);
    }
}
