/* A job with joins and timers, for test_kills.py to kill.
 *
 *     checkpoint_victim JOB WORKERS [CHECKPOINT-DIRECTORY]
 *
 * It reads left-*.csv and right-*.csv, and writes out.csv, late.csv and unmatched.jsonl. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weir/formats.h>
#include <weir/weir.h>

typedef struct {
    int64_t time;
    weir_str key;
    int64_t value;
} event;

WEIR_TYPE(event_type, event, WEIR_TIME(event, time, WEIR_MILLISECONDS), WEIR_FIELD(event, key),
          WEIR_FIELD(event, value));

static weir_stream *keyed_events(weir_job *job, const char *pattern)
{
    weir_stream *source = weir_from_csv(job, &event_type, pattern);
    weir_set_event_time(source, "time", weir_milliseconds(50));
    weir_discard(weir_side(source, WEIR_REJECTED));
    return weir_key_by(source, "key");
}

static void make_pairs(weir_context *context, const void *const *lefts, const void *const *rights,
                       void *results, size_t count, void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        event *pair = (event *)results + i;
        *pair = *(const event *)lefts[i];
        pair->value = pair->value * 1000 + ((const event *)rights[i])->value;
    }
}

static void build_join(weir_job *job, bool by_interval)
{
    weir_stream *left = keyed_events(job, "left-*.csv");
    weir_stream *right = keyed_events(job, "right-*.csv");
    weir_duration span = weir_milliseconds(20);
    weir_stream *join = by_interval ? weir_interval_join(left, right, weir_milliseconds(-5), span,
                                                         &event_type, make_pairs, NULL)
                                    : weir_window_join(left, right, span, weir_milliseconds(10),
                                                       &event_type, make_pairs, NULL);
    weir_to_csv(join, "out.csv");
    weir_to_csv(weir_union(weir_side(join, WEIR_LEFT_LATE), weir_side(join, WEIR_RIGHT_LATE)),
                "late.csv");
    weir_to_json_lines(weir_side(join, WEIR_RIGHT_UNMATCHED), "unmatched.jsonl");
}

static void add_and_wait(weir_context *context, const void *records, void *const *states,
                         size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)states[i] += ((const event *)records)[i].value;
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_milliseconds(150)));
    }
}

static void report_silence(weir_context *context, const void *keys, void *const *states,
                           size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        event result = {weir_time_of(context, i) / WEIR_MILLISECONDS, ((const event *)keys)[i].key,
                        *(int64_t *)states[i]};
        weir_emit(context, i, &result);
    }
}

static void build_timers(weir_job *job)
{
    weir_stream *process = weir_process(keyed_events(job, "*-?.csv"), &event_type, sizeof(int64_t),
                                        add_and_wait, NULL);
    weir_set_event_time_order(process);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, report_silence);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_milliseconds(300));
    weir_to_csv(process, "out.csv");
    weir_to_csv(weir_side(process, WEIR_LATE), "late.csv");
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        return EXIT_FAILURE;
    }
    weir_job *job = weir_job_new();
    weir_job_set_workers(job, strtoul(argv[2], NULL, 10));
    if (argc > 3) {
        weir_job_set_checkpoints(job, argv[3], weir_milliseconds(1));
    }
    if (strcmp(argv[1], "timers") == 0) {
        build_timers(job);
    } else {
        build_join(job, strcmp(argv[1], "interval-join") == 0);
    }
    weir_status status = weir_job_run(job);
    fputs(weir_job_error(job), stderr);
    weir_job_free(job);
    return status == WEIR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
