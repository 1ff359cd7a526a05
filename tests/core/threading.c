#include "threading.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>

static size_t running_threads(void)
{
    glob_t paths;
    ck_assert_int_eq(glob("/proc/self/task/*/stat", 0, NULL, &paths), 0);
    size_t running = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char state = 0;
        FILE *file = fopen(paths.gl_pathv[i], "r");
        if (file != NULL) {
            running += fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state != 'S';
            fclose(file);
        }
    }
    globfree(&paths);
    return running;
}

void wait_until_all_block(void)
{
    /* Threads are not looked at all at once, so one look can miss a hand-over. */
    for (int quiet = 0; quiet < 10; quiet = running_threads() == 1 ? quiet + 1 : 0) {
        sched_yield();
    }
}

void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
        ck_assert_int_eq(errno, EINTR);
    }
}

static void pass_gate(weir_context *context, const void *records, size_t count, void *user)
{
    gate *sink = user;
    if (!sink->passed) {
        sem_post(&sink->reached);
        wait_for(&sink->opened);
        sink->passed = true;
    }
    sum_values(context, records, count, &sink->total);
}

weir_stream *to_gate(weir_stream *stream, gate *sink)
{
    *sink = (gate){.passed = false};
    sem_init(&sink->reached, 0, 0);
    sem_init(&sink->opened, 0, 0);
    weir_stream *handle = weir_to_callback(stream, pass_gate, sink);
    weir_set_blocking(handle);
    return handle;
}

static void *push_ones(void *argument)
{
    pusher *feed = argument;
    poll(NULL, 0, 0); /* Before any signal: see tools/cmake/tsan_signals.c. */
    sem_post(&feed->started);

    reading ones[100];
    for (size_t i = 0; i < LENGTH(ones); i++) {
        ones[i] = (reading){0, {"a", 1}, 1};
    }
    while ((feed->status = weir_push(feed->input, ones, LENGTH(ones))) == WEIR_OK) {
        feed->accepted += (int64_t)LENGTH(ones);
        if (feed->accepted == feed->limit) {
            weir_push_end(feed->input);
        }
    }
    return NULL;
}

void start_pusher(pusher *feed)
{
    sem_init(&feed->started, 0, 0);
    ck_assert_int_eq(pthread_create(&feed->thread, NULL, push_ones, feed), 0);
    wait_for(&feed->started);
}

void join_pusher(pusher *feed)
{
    ck_assert_int_eq(pthread_join(feed->thread, NULL), 0);
    ck_assert_int_eq(feed->status, WEIR_CLOSED);
}
