/* What the command cannot reach of the recorder and the exports. tests/trace has the rest. */
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

typedef struct {
    int64_t time;
    weir_str key;
} event;

WEIR_TYPE(event_type, event, WEIR_TIME(event, time, WEIR_SECONDS), WEIR_FIELD(event, key));

static weir_input *inputs[2];

static void build(void)
{
    weir_job_set_parallelism(job, 2); /* Which task a seed picks depends on how many there are. */
    weir_stream *source = weir_from_inputs(job, &event_type);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        inputs[i] = weir_add_input(source);
    }
    weir_set_split_name(source, 1, "say \"slow\"");
    weir_set_event_time(source, "time", weir_seconds(2));
    weir_stream *window = weir_tumbling(weir_key_by(source, "key"), weir_seconds(10));
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_discard(window);
    weir_discard(weir_side(window, WEIR_LATE));
}

static void push_at(int64_t clock, size_t input, int64_t time)
{
    weir_driver_stall(job, weir_nanoseconds(clock - weir_job_now(job)));
    ck_assert_int_eq(weir_push(inputs[input], &(event){time, {"a", 1}}, 1), WEIR_OK);
}

/* Closes the file. The text lasts until the next call. */
static const char *contents_of(FILE *file)
{
    static char text[1 << 16];
    ck_assert_ptr_nonnull(file);
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

START_TEST(a_delay_is_divided_by_the_clock)
{
    static const int64_t steps[][3] = {{0, 1, 1}, {0, 0, 1}, {100, 0, 10}, {130, 0, 12}};
    build();
    weir_record_trace(job, "trace.jsonl");
    weir_driver_start(job, 1);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        push_at(steps[i][0], (size_t)steps[i][1], steps[i][2]);
        weir_driver_settle(job);
    }
    push_at(500, 1, 13);
    weir_driver_step(job); /* The split is read, and its watermark is on its way. */
    weir_driver_stall(job, weir_nanoseconds(7));
    weir_driver_settle(job);
    weir_job_drain(job);
    ck_assert_int_eq(weir_job_wait(job), WEIR_OK);

    const char *trace = contents_of(fopen("trace.jsonl", "r"));
    assert_contains(trace, "\"reached\":{\"count\":3,\"clock\":100,");
    assert_contains(trace, "\"bounded\":{\"count\":4,\"clock\":130,");
    assert_contains(trace, "\"at\":{\"count\":5,\"clock\":500,\"front\":13000000000}},\"at\":{"
                           "\"count\":5,\"clock\":507,");
    assert_contains(trace, "\"records\":2,\"held\":{\"count\":2,\"clock\":400}");
}
END_TEST

START_TEST(metrics_can_be_written_while_the_job_runs)
{
    build();
    FILE *file = tmpfile();
    ck_assert(!weir_write_metrics(job, file) && !weir_write_dot(job, file));
    weir_driver_start(job, 1);
    push_at(0, 0, 9);
    push_at(0, 1, 1);
    weir_driver_settle(job);
    ck_assert(weir_write_metrics(job, file) && weir_write_dot(job, file));
    const char *text = contents_of(file);
    assert_contains(text, "weir_records_in_total{operator=\"1\",kind=\"window\",name=\"\"} 2\n");
    assert_contains(text, "split=\"say \\\"slow\\\"\"} -1.000000000\n");
    assert_contains(text, "n0 -> n1 [label=\"by key\"");
}
END_TEST

START_TEST(a_running_job_cannot_be_given_a_recorder)
{
    build();
    weir_driver_start(job, 1);
    ck_assert_ptr_null(weir_record_trace(job, "trace.html"));
    ck_assert_int_eq(weir_job_wait(job), WEIR_INVALID);
    ck_assert_uint_eq(count_files(), 0);
}
END_TEST

void add_recorder_tests(TCase *tests)
{
    tcase_add_test(tests, a_delay_is_divided_by_the_clock);
    tcase_add_test(tests, metrics_can_be_written_while_the_job_runs);
    tcase_add_test(tests, a_running_job_cannot_be_given_a_recorder);
}
