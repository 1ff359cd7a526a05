/* Jobs that read and write files, in which each allocation, thread start and write fails in turn.
 * A job then reports why, or gives what it always does. It never spoils an earlier output. */
#include <dirent.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "inject.h"
#include "tests/checkpoint/directory.h"
#include "tests/core/fixture.h"

#define LONG_NAME "a-name-that-is-too-long-to-be-kept-in-place"
#define EARLIER "an earlier run's\n"

enum { TEXT_SIZE = 4096 };

static void write_file(const char *path, const char *text)
{
    gzFile file = gzopen(path, strstr(path, ".gz") ? "w" : "wT");
    ck_assert_int_gt(gzputs(file, text), 0);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

static void write_inputs(void)
{
    write_file("1.csv", "time,sensor,value\n1000,\"a \"\"b\"\"\",1\n12000," LONG_NAME ",2\n"
                        "2000,late,3\nsoon,bad,4\n");
    char rows[TEXT_SIZE] = "Value;Time;Sensor\r\n";
    for (int second = 20; second < 50; second++) {
        sprintf(rows + strlen(rows), "5;%d000;b\r\n", second);
    }
    write_file("2.csv.gz", rows);
    write_file("latin.csv", "time,sensor,value\n4000,caf\xe9,7\n");
    write_file("1.jsonl", "{\"time\":1000,\"sensor\":\"a\\n\",\"value\":1}\n{\"time\":\n"
                          "{\"time\":\"1970-01-01T00:00:12Z\",\"sensor\":\"b\",\"value\":2}\n");
}

/* ---- The jobs. Each has one output that is compared. ---- */

typedef struct {
    weir_stream *(*build)(void);
    const char *output;
    bool follows_a_drain; /* Of a run that left windows open. */
} recipe;

static weir_stream *summed(weir_stream *source)
{
    weir_set_event_time(source, "time", weir_seconds(1));
    weir_discard(weir_side(source, WEIR_REJECTED));
    weir_stream *window = weir_tumbling(by_sensor(source), weir_seconds(10));
    weir_aggregate(window, "total", WEIR_SUM, "value");
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

static weir_stream *from_csv(void)
{
    return summed(weir_from_csv(job, &reading_type, "[12].csv*"));
}

static weir_stream *from_json(void)
{
    return summed(weir_from_json_lines(job, &reading_type, "1.jsonl"));
}

static weir_stream *from_latin(void)
{
    weir_stream *source = weir_from_csv(job, &reading_type, "latin.csv");
    weir_set_encoding(source, "windows-1252");
    return summed(source);
}

static weir_stream *from_memory(void)
{
    return summed(untimed("1 a, 12 " LONG_NAME ", 2 late"));
}

static weir_stream *recorded(void)
{
    weir_record_trace(job, "trace.html");
    weir_record_metrics(job, "metrics.prom", weir_hours(1));
    weir_record_dot(job, "plan.dot");
    return from_memory();
}

static weir_stream *traced_as_json(void)
{
    weir_record_trace(job, "trace.jsonl");
    return from_json();
}

static weir_stream *checkpointed(void)
{
    weir_job_set_checkpoints(job, "state", weir_hours(1));
    weir_stream *window = from_csv();
    weir_job_request_checkpoint(job);
    return window;
}

/* Another sink shares the database, and so its connection and its transaction. */
static weir_stream *sharing(void)
{
    weir_stream *window = from_memory();
    weir_set_sqlite_table(weir_to_file(window, "out.sqlite", WEIR_SQLITE), "copy");
    return window;
}

static void drain_job(const weir_trace_event *event, void *user)
{
    (void)event, (void)user;
    weir_job_drain(job);
}

static const recipe recipes[] = {
    {from_csv, "out.csv", false},     {from_json, "out.jsonl.gz", false},
    {from_latin, "out.txt", false},   {from_memory, "out.sqlite", false},
    {recorded, "out.tsv", false},     {traced_as_json, "out.jsonl", false},
    {checkpointed, "out.csv", false}, {checkpointed, "out.sqlite", false},
    {checkpointed, "out.csv", true},  {checkpointed, "out.sqlite", true},
    {sharing, "out.sqlite", false},
};

static bool is_database(const char *path)
{
    return strstr(path, ".sqlite") != NULL;
}

static bool resumes(const recipe *how)
{
    return how->build == checkpointed;
}

static char error[TEXT_SIZE];

typedef enum { ON_THE_DRIVER, ON_THREADS, UNTIL_THE_FIRST_READ } manner;

/* Frees the job too, since that must also do without. */
static weir_status attempt(const recipe *how, manner way)
{
    new_job();
    if (way == UNTIL_THE_FIRST_READ) {
        weir_job_set_batch_size(job, 1);
        weir_trace(job, WEIR_TRACE_READ, drain_job, NULL);
    }
    weir_job_set_workers(job, 2);
    weir_job_set_parallelism(job, 1);
    bool is_table = strstr(how->output, ".txt") != NULL;
    weir_to_file(how->build(), how->output, is_table ? WEIR_TABLE : WEIR_AUTO_FORMAT);
    if (way == ON_THREADS) {
        weir_job_start(job);
    } else {
        weir_driver_start(job, 1);
    }
    weir_status status = weir_job_wait(job);
    snprintf(error, sizeof error, "%s", weir_job_error(job));
    free_job();
    return status;
}

/* ---- What they leave behind ---- */

static int append_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++) {
        size_t length = strlen(text);
        snprintf((char *)text + length, TEXT_SIZE - length, "%s\n", values[i]);
    }
    return 0;
}

static void query(const char *path, const char *statement, char *text)
{
    sqlite3 *database = NULL;
    sqlite3_open(path, &database);
    sqlite3_exec(database, statement, append_row, text, NULL);
    sqlite3_close(database);
}

/* It lasts until the next call. */
static const char *contents(const char *path)
{
    static char text[TEXT_SIZE];
    memset(text, 0, sizeof text);
    if (is_database(path)) {
        query(path, "SELECT * FROM results", text);
        query(path, "SELECT * FROM copy", text);
    } else {
        gzFile file = gzopen(path, "r");
        gzread(file, text, sizeof text - 1);
        gzclose(file);
    }
    return text;
}

static void start_afresh(const recipe *how)
{
    if (access("state", F_OK) == 0) {
        remove_directory("state");
    }
    remove(how->output);
    if (how->follows_a_drain) {
        ck_assert_msg(attempt(how, UNTIL_THE_FIRST_READ) == WEIR_OK, "%s", error);
    }
    if (resumes(how)) {
        return;
    }
    if (is_database(how->output)) {
        query(how->output, "CREATE TABLE results AS SELECT 'an earlier run''s'", NULL);
    } else {
        write_file(how->output, EARLIER);
    }
}

static int is_draft(const struct dirent *entry)
{
    return strstr(entry->d_name, ".partial") || strstr(entry->d_name, ".unfinished");
}

static void expect_no_drafts(void)
{
    struct dirent **drafts = NULL;
    int count = scandir(".", &drafts, is_draft, NULL);
    ck_assert_msg(count == 0, "%s is left after: %s", drafts[0]->d_name, error);
    free((void *)drafts);
}

static bool names_shortage(resource lacking, weir_status status)
{
    switch (lacking) {
    case MEMORY:
        return strstr(error, "out of memory") || strstr(error, "Cannot allocate memory");
    case SYSTEM:
        return status == WEIR_FAILED && strstr(error, "cannot start");
    default:
        return status == WEIR_FAILED &&
               (strstr(error, "No space") || strstr(error, "too large") || strstr(error, "disk"));
    }
}

/* A job can fail after its results are in place, as when it cannot write its trace. */
static void expect_outcome(const recipe *how, resource lacking, weir_status status,
                           const char *expected)
{
    ck_assert_msg(status == WEIR_OK || names_shortage(lacking, status), "status %d: %s", status,
                  error);
    if (status != WEIR_OK && resumes(how)) {
        status = attempt(how, ON_THE_DRIVER);
        ck_assert_msg(status == WEIR_OK, "on resuming: %s", error);
    }
    if (status == WEIR_OK || strcmp(contents(how->output), EARLIER) != 0) {
        ck_assert_str_eq(contents(how->output), expected);
    }
    expect_no_drafts();
}

/* ---- The tests ---- */

static const char *directory;
static char usual_output[TEXT_SIZE];
static int descriptors;

static void set_up(const recipe *how)
{
    free_job();
    directory = make_directory();
    ck_assert_int_eq(chdir(directory), 0);
    write_inputs();
    ck_assert_msg(attempt(how, ON_THE_DRIVER) == WEIR_OK, "%s", error);
    snprintf(usual_output, sizeof usual_output, "%s", contents(how->output));
    ck_assert_str_ne(usual_output, "");
    descriptors = count_open_descriptors();
}

static void tear_down(long failures)
{
    ck_assert_int_gt(failures, 0);
    ck_assert_int_eq(count_open_descriptors(), descriptors);
    remove_directory(directory);
}

static void fail_each_call(const recipe *how, resource lacking, manner way, bool lasts)
{
    set_up(how);
    long failures = 0;
    bool struck = true;
    for (long call = 1; struck; call++) {
        start_afresh(how);
        begin_shortage(lacking, call, lasts);
        weir_status status = attempt(how, way);
        struck = end_shortage();
        expect_outcome(how, lacking, status, usual_output);
        failures += status != WEIR_OK;
    }
    tear_down(failures);
}

TEST_EACH(a_failed_allocation_spoils_no_file, LENGTH(recipes))
{
    fail_each_call(&recipes[variant], MEMORY, ON_THE_DRIVER, false);
}

TEST_EACH(a_job_with_no_memory_left_spoils_no_file, LENGTH(recipes))
{
    fail_each_call(&recipes[variant], MEMORY, ON_THREADS, true);
}

TEST_EACH(a_thread_that_cannot_start_spoils_no_file, LENGTH(recipes))
{
    fail_each_call(&recipes[variant], SYSTEM, ON_THREADS, false);
}

TEST_EACH(a_failed_write_spoils_no_file, 2 * LENGTH(recipes))
{
    fail_each_call(&recipes[variant / 2], DISK, ON_THE_DRIVER, variant % 2 != 0);
}

/* This reaches the writes within stdio too, and cuts a write short before it fails one. */
TEST_EACH(a_limit_on_the_size_of_files_spoils_none, LENGTH(recipes))
{
    const recipe *how = &recipes[variant];
    set_up(how);
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    long failures = 0;
    for (rlim_t size = 0;; size += 1 + size / 4, failures++) {
        start_afresh(how);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, usual.rlim_max});
        weir_status status = attempt(how, ON_THE_DRIVER);
        setrlimit(RLIMIT_FSIZE, &usual);
        expect_outcome(how, DISK, status, usual_output);
        if (status == WEIR_OK) {
            break;
        }
    }
    tear_down(failures);
}
