/* What the tests of the core share.
 *
 * Records are written as text, with times in seconds: "1 a 5, 2.5 b" is two readings, the second
 * with the default value of 1. Output is compared in the same form, a missing value being "-". */
#ifndef CORE_FIXTURE_H
#define CORE_FIXTURE_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include <weir/weir.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a test that runs with `variant` from 0 to `variants` - 1, and adds it to its file's
 * suite. CK_RUN_SUITE picks a file by its name, and CK_RUN_CASE a test. */
#define TEST_EACH(name, variants)                                    \
    static void name(int variant);                                   \
    __attribute__((constructor)) static void name##_register(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        register_test(&test, variants);                              \
    }                                                                \
    static void name(__attribute__((unused)) int variant)

#define TEST(name) TEST_EACH(name, 1)

void register_test(const TTest *test, int variants);

typedef struct {
    int64_t time; /* Milliseconds. */
    weir_str sensor;
    int64_t value;
} reading;

extern const weir_type reading_type;

/* Each test gets a new job with three workers. */
extern weir_job *job;
void new_job(void);
void free_job(void);

/* Set by the builders below. */
extern weir_input *inputs[4];
extern weir_stream *results;
extern weir_stream *late;

static inline weir_time at_second(int64_t second)
{
    return weir_seconds(second).nanoseconds;
}

/* ---- Building ---- */

/* The readings last as long as the job. */
const reading *parse_readings(const char *text, size_t *count);

/* `count` readings of sensor "a", where reading i has time i ms and value i. */
reading *numbered_readings(size_t count);

/* Sources with no time, and with event time. A live one adds its inputs to `inputs`. */
weir_stream *untimed(const char *text);
weir_stream *untimed_live(size_t input_count);
weir_stream *replayed(const char *text, weir_duration bound);
weir_stream *live(size_t input_count, weir_duration bound);
void add_split(weir_stream *source, const char *text);

/* A replayed source whose windows all fire at the end. */
weir_stream *unordered(const char *text);

weir_stream *by_sensor(weir_stream *stream);

/* weir_collect, with the type noted for output_of. */
weir_stream *collect(weir_stream *stream);
const weir_type *collected_type(const weir_stream *sink);

/* Adds a count, and collects the window's `results`. */
weir_stream *counted(weir_stream *window);

/* The same, and collects its `late` records. */
weir_stream *watched(weir_stream *window);

/* A watched tumbling window of ten seconds per sensor. */
weir_stream *count_by_tens(weir_stream *stream);

/* Callbacks for tests that need one but care about something else. */
weir_map_fn copy_readings;
weir_batch_fn emit_readings;
weir_process_fn running_total;
weir_join_fn add_values;

/* Adds up the values in the int64_t at `user`. */
weir_batch_fn sum_values;

/* ---- Running, on the test driver ---- */

#define expect_ok(call) ck_assert_msg((call) == WEIR_OK, "%s: %s", #call, weir_job_error(job))

#define start() expect_ok(weir_driver_start(job, 1))
#define settle() expect_ok(weir_driver_settle(job))
#define advance(seconds) expect_ok(weir_driver_advance(job, weir_seconds(seconds)))

/* Pushes, and runs nothing. */
void queue(size_t input, const char *text);

/* Each of these settles afterwards. */
void push(size_t input, const char *text);
void push_watermark(size_t input, int64_t second);
void go_idle(size_t input);
void end_input(size_t input);

/* Ends every input and waits. */
void finish(void);

/* Starts and finishes. */
void run(void);

/* ---- Checking ---- */

enum { MOST_RECORDS = 64, LINE_SIZE = 256 };

/* Writes a record's fields with spaces between. */
void spell_record(char line[LINE_SIZE], const weir_type *type, const void *record);

/* Puts commas between the lines, which it may sort. The text lasts until the next call. */
const char *join_lines(char (*lines)[LINE_SIZE], size_t count, bool sorted);

/* What the sink has collected since the last call. It lasts until the next. */
const char *output_of(weir_stream *sink, bool sorted);

#define expect_output(sink, text) ck_assert_str_eq(output_of(sink, true), text)
#define expect_sequence(sink, text) ck_assert_str_eq(output_of(sink, false), text)

#define expect_stat(stream, kind, value) ck_assert_uint_eq(weir_stat(stream, kind), value)

/* Every task of the operator must have this watermark. */
#define expect_watermark(stream, time)                              \
    for (size_t task = 0; task < weir_task_count(stream); task++) { \
        ck_assert_int_eq(weir_task_watermark(stream, task), time);  \
    }

/* Whether the job has this status, and a message with each of the words, which end in NULL. */
bool error_is(weir_status status, const char *const *words);

#define expect_error(status, ...)                                                              \
    ck_assert_msg(error_is(status, (const char *const[]){__VA_ARGS__, NULL}), "status %d: %s", \
                  weir_job_status(job), weir_job_error(job))

/* The job must not start. */
#define expect_refusal(...)                                    \
    ck_assert_int_eq(weir_driver_start(job, 1), WEIR_INVALID); \
    expect_error(WEIR_INVALID, __VA_ARGS__)

/* The job must start, and then fail. */
#define expect_failure(...)                            \
    start();                                           \
    ck_assert_int_eq(weir_job_wait(job), WEIR_FAILED); \
    expect_error(WEIR_FAILED, __VA_ARGS__)

#endif
