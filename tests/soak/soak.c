/* Feeds ever-new keys to every operator that keeps state, on real threads and by the real clock,
 * and fails unless the process's memory stays flat.
 *
 *     build/tests/soak/soak [SECONDS]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <weir/weir.h>

enum {
    DEFAULT_SECONDS = 600,
    PUSHES_A_SECOND = 10,
    RECORDS_A_PUSH = 900,
    RECORDS_A_KEY = 3,
    PARTS = 10,
    NAME_SIZE = 48,
};

typedef struct {
    int64_t time;
    weir_str name;
    int64_t value;
} visit;

WEIR_TYPE(visit_type, visit, WEIR_TIME(visit, time, WEIR_MILLISECONDS), WEIR_FIELD(visit, name),
          WEIR_FIELD(visit, value));

/* ---- The job ---- */

static void finish_window(weir_stream *window, bool has_late_records)
{
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
    weir_aggregate_quantile(window, "median", "value", 0.5);
    weir_discard(window);
    if (has_late_records) {
        weir_discard(weir_side(window, WEIR_LATE));
    }
}

static void add_windows(weir_stream *keyed)
{
    weir_stream *session = weir_session(keyed, weir_seconds(1));
    weir_set_lateness(session, weir_seconds(1));
    weir_aggregate(session, "last", WEIR_LAST, "name");
    finish_window(session, true);

    weir_stream *sliding = weir_sliding(keyed, weir_seconds(3), weir_milliseconds(250));
    weir_set_lateness(sliding, weir_seconds(1));
    finish_window(sliding, true);
    weir_discard(weir_top(weir_side(sliding, WEIR_FINAL), 10, "median"));

    weir_stream *by_clock = weir_session(keyed, weir_seconds(1));
    weir_set_processing_time(by_clock);
    finish_window(by_clock, false);
    finish_window(weir_count_window(keyed, RECORDS_A_KEY, RECORDS_A_KEY), false);
}

static void watch_key(weir_context *context, const void *records, void *const *states, size_t count,
                      void *user)
{
    (void)records, (void)user;
    for (size_t i = 0; i < count; i++) {
        char **note = states[i];
        *note = *note ? *note : strdup("seen");
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_seconds(1)));
        weir_set_timer(context, i, 1, weir_after(weir_now(context), weir_days(365)));
    }
}

/* A timer that is cancelled long before it is due must not stay queued. */
static void report_silence(weir_context *context, const void *keys, void *const *states,
                           size_t count, void *user)
{
    (void)states, (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, (const visit *)keys + i);
        weir_cancel_timer(context, i, 1);
    }
}

static void free_note(void *state, void *user)
{
    (void)user;
    free(*(char **)state);
}

static weir_stream *add_process(weir_stream *keyed)
{
    weir_stream *process = weir_process(keyed, &visit_type, sizeof(char *), watch_key, NULL);
    weir_set_event_time_order(process);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, report_silence);
    weir_add_timer(process, 1, WEIR_PROCESSING_TIME, report_silence);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_seconds(2));
    weir_set_state_destructor(process, free_note);
    weir_discard(process);
    weir_discard(weir_side(process, WEIR_LATE));
    return process;
}

static void take_left(weir_context *context, const void *const *lefts, const void *const *rights,
                      void *results, size_t count, void *user)
{
    (void)context, (void)rights, (void)user;
    for (size_t i = 0; i < count; i++) {
        ((visit *)results)[i] = *(const visit *)lefts[i];
    }
}

static void finish_join(weir_stream *join)
{
    weir_discard(join);
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
}

static void add_joins(weir_stream *keyed)
{
    weir_duration second = weir_seconds(1);
    finish_join(
        weir_window_join(keyed, keyed, weir_seconds(2), second, &visit_type, take_left, NULL));
    finish_join(
        weir_interval_join(keyed, keyed, weir_seconds(0), second, &visit_type, take_left, NULL));
}

/* ---- The run ---- */

/* Names are short enough to be kept in place, or not. Some records are behind, and some late. */
static void push_visits(weir_input *input, int64_t push)
{
    static visit visits[RECORDS_A_PUSH];
    static char names[RECORDS_A_PUSH][NAME_SIZE];
    for (int64_t i = 0; i < RECORDS_A_PUSH; i++) {
        int64_t key = (push * RECORDS_A_PUSH + i) / RECORDS_A_KEY;
        int length = snprintf(names[i], NAME_SIZE, "%0*" PRId64, (int)(key % (NAME_SIZE - 1)), key);
        int64_t delay = i % 50 == 0 ? i * 5 : 0;
        visits[i] = (visit){push * 1000 / PUSHES_A_SECOND - delay, {names[i], (size_t)length}, i};
    }
    weir_push(input, visits, RECORDS_A_PUSH);
}

static long resident_kib(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (file == NULL || fgets(text, sizeof text, file) == NULL || fclose(file) != 0) {
        abort();
    }
    return strtol(strchr(text, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Returns the peak of the process's memory in that time. */
static long feed(weir_input *input, int64_t first_push, int64_t pushes)
{
    long peak = 0;
    for (int64_t push = first_push; push < first_push + pushes; push++) {
        push_visits(input, push);
        nanosleep(&(struct timespec){.tv_nsec = WEIR_SECONDS / PUSHES_A_SECOND}, NULL);
        long now = resident_kib();
        peak = now > peak ? now : peak;
    }
    return peak;
}

int main(int argc, char **argv)
{
    int64_t seconds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_SECONDS;
    int64_t pushes = seconds * PUSHES_A_SECOND / PARTS;

    weir_job *job = weir_job_new();
    weir_stream *source = weir_from_inputs(job, &visit_type);
    weir_input *input = weir_add_input(source);
    weir_set_event_time(source, "time", weir_milliseconds(500));
    weir_stream *keyed = weir_key_by(source, "name");
    add_windows(keyed);
    add_joins(keyed);
    weir_stream *process = add_process(keyed);
    weir_job_start(job);

    long peaks[PARTS] = {0};
    for (int part = 0; part < PARTS && weir_job_status(job) == WEIR_OK; part++) {
        peaks[part] = feed(input, part * pushes, pushes);
        printf("%5" PRId64 " s: %8" PRIu64 " timers have rung, peak %ld KiB\n",
               (part + 1) * seconds / PARTS, weir_stat(process, WEIR_STAT_OUT), peaks[part]);
        fflush(stdout);
    }
    weir_push_end(input);

    /* The first parts are for warming up. */
    long warm = peaks[PARTS / 3];
    if (peaks[PARTS - 1] > warm + warm / 10) {
        weir_job_fail(job, WEIR_FAILED, "memory grew from %ld to %ld KiB", warm, peaks[PARTS - 1]);
    }
    weir_status status = weir_job_wait(job);
    puts(status == WEIR_OK ? "Memory stayed flat." : weir_job_error(job));
    weir_job_free(job);
    return status == WEIR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
