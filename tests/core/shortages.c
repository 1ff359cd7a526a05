/* Makes each allocation and thread creation of a job fail in turn. The linker sends the library's
 * calls through the wrappers here. Leaks are for the sanitizers to find. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "fixture.h"

/* The call that takes this from 1 to 0 fails. */
static atomic_long calls_to_go;

#define WRAP(name, parameters, arguments, failure)                                       \
    __typeof__(name) __real_##name, __wrap_##name;                                       \
    __typeof__(failure) __wrap_##name parameters                                         \
    {                                                                                    \
        return calls_to_go-- == 1 ? (errno = ENOMEM, failure) : __real_##name arguments; \
    }

/* clang-format off */
WRAP(calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(posix_memalign, (void **into, size_t alignment, size_t size), (into, alignment, size), ENOMEM)
WRAP(mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), MAP_FAILED)
WRAP(pthread_create, (pthread_t *into, const pthread_attr_t *how, void *(*body)(void *), void *user),
     (into, how, body, user), EAGAIN)
/* clang-format on */

#define LONG_NAME "a-name-that-is-too-long-to-be-kept-in-place"

static weir_stream *stragglers(void)
{
    weir_stream *source = replayed("1 a, 12 " LONG_NAME ", 3 a, 40 b, 2 a", weir_seconds(1));
    add_split(source, "2 " LONG_NAME ", 13 a, 4 c");
    return weir_flat_map(source, &reading_type, emit_readings, NULL);
}

static weir_stream *with_sketches(weir_stream *window)
{
    weir_set_lateness(window, weir_seconds(5));
    weir_aggregate(window, "last", WEIR_LAST, "sensor");
    weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
    weir_aggregate_quantile(window, "median", "value", 0.5);
    return watched(window);
}

static weir_stream *ranked_windows(void)
{
    weir_stream *window = weir_sliding(by_sensor(stragglers()), weir_seconds(10), weir_seconds(5));
    return weir_top(weir_side(with_sketches(window), WEIR_FINAL), 2, "count");
}

static weir_stream *sessions(void)
{
    return with_sketches(weir_session(by_sensor(stragglers()), weir_seconds(5)));
}

static weir_stream *ordered_totals(void)
{
    weir_stream *keyed = by_sensor(stragglers());
    weir_stream *process = weir_process(keyed, &reading_type, 8, running_total, NULL);
    weir_set_event_time_order(process);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_seconds(5));
    weir_discard(weir_side(process, WEIR_LATE));
    return process;
}

static weir_stream *pairs(void)
{
    weir_stream *source = stragglers();
    weir_stream *join = weir_interval_join(by_sensor(source), by_sensor(source), weir_seconds(0),
                                           weir_seconds(20), &reading_type, add_values, NULL);
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
    return join;
}

static weir_stream *pushed_counts(void)
{
    return counted(weir_count_window(by_sensor(untimed_live(1)), 3, 2));
}

static weir_stream *(*const builders[])(void) = {ranked_windows, sessions, ordered_totals, pairs,
                                                 pushed_counts};

/* Returns the sink, or NULL if the job failed. */
static weir_stream *attempt(weir_stream *(*build)(void), bool on_threads)
{
    static const reading record = {0, {LONG_NAME, sizeof LONG_NAME - 1}, 1};
    new_job();
    weir_job_set_workers(job, 2);
    weir_job_set_batch_size(job, 4);
    weir_stream *sink = collect(build());
    weir_status status = on_threads ? weir_job_start(job) : weir_driver_start(job, 1);
    if (status == WEIR_OK && build == pushed_counts) {
        weir_push(inputs[0], &record, 1);
        weir_push_end(inputs[0]);
    }
    return status == WEIR_OK && weir_job_wait(job) == WEIR_OK ? sink : NULL;
}

TEST_EACH(a_shortage_fails_the_job_or_changes_nothing, 2 * LENGTH(builders))
{
    weir_stream *(*build)(void) = builders[variant / 2];
    bool on_threads = variant % 2 != 0;
    free_job();
    char *expected = strdup(output_of(attempt(build, on_threads), true));
    long failures = 0;
    for (long call = 1, unused = 0; unused <= 0; call++) {
        free_job();
        calls_to_go = call;
        weir_stream *sink = attempt(build, on_threads);
        unused = atomic_exchange(&calls_to_go, 0);
        if (sink != NULL) {
            expect_output(sink, expected);
        } else if (weir_job_status(job) != WEIR_NO_MEMORY) {
            expect_error(WEIR_FAILED, "thread");
        }
        failures += sink == NULL;
    }
    ck_assert_int_gt(failures, 0);
    free(expected);
}
