#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    weir_str name;
    double amount;
} entry;

WEIR_TYPE(entry_type, entry, WEIR_FIELD(entry, name), WEIR_FIELD(entry, amount));

static const entry entries[] = {{{" a\tb\n", 5}, 100000}, {{"\u9867", 3}, 0.25}};

#define ENTRIES_CSV "name,amount\n\" a\tb\n\",100000\n\u9867,0.25\n"

static weir_stream *from_entries(void)
{
    return weir_from_array(job, &entry_type, entries, COUNT_OF(entries));
}

static const struct {
    const char *path;
    weir_format format;
    const char *expected;
} outputs[] = {
    {"out", WEIR_AUTO_FORMAT, ENTRIES_CSV},
    {"out.TSV", WEIR_AUTO_FORMAT, "name\tamount\n\" a\tb\n\"\t100000\n\u9867\t0.25\n"},
    {"out.jsonl", WEIR_AUTO_FORMAT,
     "{\"name\":\" a\\u0009b\\n\",\"amount\":100000}\n{\"name\":\"\u9867\",\"amount\":0.25}\n"},
    {"out.csv", WEIR_TABLE, "name      amount\n a b\\n    100000\n\u9867          0.25\n"},
};

START_TEST(the_format_is_the_one_asked_for_or_else_the_extensions)
{
    weir_to_file(from_entries(), outputs[_i].path, outputs[_i].format);
    run_job();
    assert_file(outputs[_i].path, outputs[_i].expected);
    ck_assert_uint_eq(count_files(), 1);
}
END_TEST

START_TEST(replacing_a_file_keeps_its_mode_and_the_links_to_it)
{
    write_file("real.csv", str_of("earlier"));
    ck_assert(chmod("real.csv", 0600) == 0 && symlink("real.csv", "link.csv") == 0);
    weir_to_csv(from_entries(), "link.csv");
    run_job();

    struct stat status;
    assert_file("real.csv", ENTRIES_CSV);
    ck_assert(lstat("link.csv", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat("real.csv", &status) == 0 && (status.st_mode & 0777) == 0600);
}
END_TEST

static void fail_at_the_end(weir_job *ended, void *user)
{
    (void)user;
    weir_job_fail(ended, WEIR_FAILED, "on purpose");
}

START_TEST(a_failed_job_leaves_the_earlier_file)
{
    bool incremental = _i == 1;
    write_file("out.csv", str_of("earlier"));
    weir_job_on(job, WEIR_JOB_ENDED, fail_at_the_end, NULL);
    weir_stream *sink = weir_to_csv(from_entries(), "out.csv");
    if (incremental) {
        weir_set_incremental(sink);
    }
    assert_job_fails(WEIR_FAILED, "on purpose");
    weir_job_free(job);
    job = NULL;

    assert_file("out.csv", "earlier");
    ck_assert_uint_eq(count_files(), 1 + incremental);
    if (incremental) {
        assert_file("out.csv.partial", ENTRIES_CSV);
    }
}
END_TEST

START_TEST(a_file_that_cannot_grow_is_an_error_and_no_signal)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    weir_to_csv(from_entries(), _i ? "out.csv.gz" : "out.csv");
    /* Check writes to a file of its own, so nothing is asserted under the limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    weir_status status = weir_job_run(job);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(status, WEIR_FAILED);
    assert_contains(weir_job_error(job), "cannot write out.csv");
}
END_TEST

START_TEST(a_closed_pipe_stops_the_job_and_sends_no_signal)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    ck_assert_int_eq(dup2(ends[1], STDOUT_FILENO), STDOUT_FILENO);
    weir_to_csv(from_entries(), "-");
    assert_job_fails(WEIR_CLOSED, "standard output");
}
END_TEST

START_TEST(an_input_that_is_named_after_the_output_is_refused_too)
{
    write_file("both.csv", str_of(ENTRIES_CSV));
    weir_to_csv(from_entries(), "./both.csv");
    weir_discard(weir_from_csv(job, &entry_type, "both.csv"));
    assert_job_fails(WEIR_INVALID, "an output cannot also be an input");
}
END_TEST

typedef struct {
    double amount;
    weir_row row;
} priced_row;

WEIR_TYPE(priced_row_type, priced_row, WEIR_FIELD(priced_row, amount), WEIR_ROW(priced_row, row));

static void keep_large(weir_context *context, const void *records, bool *keep, size_t count,
                       void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        keep[i] = ((const priced_row *)records)[i].amount > 2;
    }
}

START_TEST(rows_are_written_as_they_came)
{
    write_file("in.csv", str_of("\"Name\";Amount\r\na;1,5\r\n\"b\"; 2,50\r\n"));
    weir_stream *source = weir_from_csv(job, &priced_row_type, "in.csv");
    weir_set_rows_of(weir_to_csv(weir_filter(source, keep_large, NULL), "out.csv"), source);
    run_job();
    assert_file("out.csv", "\"Name\";Amount\n\"b\"; 2,50\n");
}
END_TEST

void add_sink_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_format_is_the_one_asked_for_or_else_the_extensions, 0,
                        COUNT_OF(outputs));
    tcase_add_test(tests, replacing_a_file_keeps_its_mode_and_the_links_to_it);
    tcase_add_loop_test(tests, a_failed_job_leaves_the_earlier_file, 0, 2);
    tcase_add_loop_test(tests, a_file_that_cannot_grow_is_an_error_and_no_signal, 0, 2);
    tcase_add_test(tests, a_closed_pipe_stops_the_job_and_sends_no_signal);
    tcase_add_test(tests, an_input_that_is_named_after_the_output_is_refused_too);
    tcase_add_test(tests, rows_are_written_as_they_came);
}
