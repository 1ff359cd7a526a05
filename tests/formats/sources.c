/* Reading into the user's own structs. The command's tests cover the oddities of files. */
#include <arpa/inet.h>
#include <math.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    int64_t time;
    weir_str name;
    const char *note;
    char code[4];
    uint8_t id[2];
    bool flag;
    int8_t tiny;
    uint32_t medium;
    uint64_t huge;
    float single;
    double real;
    weir_number number;
    int unlisted;
} everything;

WEIR_TYPE(everything_type, everything, WEIR_TIME(everything, time, WEIR_MILLISECONDS),
          WEIR_FIELD(everything, name), WEIR_FIELD(everything, note), WEIR_FIELD(everything, code),
          WEIR_FIELD(everything, id), WEIR_FIELD(everything, flag), WEIR_FIELD(everything, tiny),
          WEIR_FIELD(everything, medium), WEIR_FIELD(everything, huge),
          WEIR_FIELD(everything, single), WEIR_FIELD(everything, real),
          WEIR_FIELD(everything, number));

#define HEADER "time,name,note,code,id,flag,tiny,medium,huge,single,real,number\n"
#define ROWS                                                                  \
    "1970-01-01T00:00:01.500Z,\"a,\"\"b\",hi,abcd,0aff,true,-128,4294967295," \
    "18446744073709551615,0.1,-2.5,9007199254740993\n"                        \
    "1969-12-31T23:59:59.999Z,,,,0000,false,0,0,0,,,\n"

START_TEST(every_kind_of_field_is_read)
{
    write_file("in.csv", str_of(HEADER ROWS));
    weir_stream *sink = weir_collect(weir_from_csv(job, &everything_type, "in.csv"));
    run_job();

    size_t count = 0;
    const everything *rows = weir_collected(sink, &count);
    ck_assert_uint_eq(count, 2);
    ck_assert(rows[0].time == 1500 && rows[1].time == -1);
    ck_assert(str_equal(rows[0].name, str_of("a,\"b")) && !rows[1].name.data);
    ck_assert(strcmp(rows[0].note, "hi") == 0 && !rows[1].note);
    ck_assert(memcmp(rows[0].code, "abcd", 4) == 0 && rows[0].id[0] == 10 && rows[0].id[1] == 255);
    ck_assert(rows[0].flag && rows[0].tiny == INT8_MIN && rows[0].medium == UINT32_MAX);
    ck_assert(rows[0].huge == UINT64_MAX && rows[0].number.integer == 9007199254740993);
    ck_assert(rows[0].single == 0.1F && rows[0].real == -2.5 && rows[0].unlisted == 0);
    ck_assert(isnan(rows[1].single) && isnan(rows[1].real) && rows[1].number.form == WEIR_MISSING);
}
END_TEST

START_TEST(every_kind_of_field_survives_a_trip_through_json)
{
    write_file("in.csv", str_of(HEADER ROWS));
    weir_to_json_lines(weir_from_csv(job, &everything_type, "in.csv"), "between.gz");
    run_job();
    weir_job_free(job);

    job = weir_job_new();
    weir_to_csv(weir_from_json_lines(job, &everything_type, "between.gz"), "out.csv");
    run_job();
    assert_file("out.csv", HEADER ROWS);
}
END_TEST

static const char *const misfits[][2] = {
    {"1,a,b,abcde,0000,0,0,0,0,0,0,0", "in.csv:2: column \"code\": \"abcde\" is longer than"},
    {"1,a,b,c,00g0,0,0,0,0,0,0,0", "\"00g0\" is not 4 hexadecimal digits"},
    {"1,a,b,c,0000,maybe,0,0,0,0,0,0", "\"maybe\" is neither true nor false"},
    {"1,a,b,c,0000,0,128,0,0,0,0,0", "column \"tiny\": \"128\" does not fit"},
    {"1,a,b,c,0000,0,0,-1,0,0,0,0", "column \"medium\": \"-1\" does not fit"},
    {"1,a,b,c,0000,0,0,4294967296,0,0,0,0", "column \"medium\": \"4294967296\" does not fit"},
    {"1,a,b,c,0000,0,0,1.5,0,0,0,0", "\"1.5\" is not a whole number"},
    {"1,a,b,c,0000,0,NA,0,0,0,0,0", "\"NA\" is a missing value"},
    {"1,a,b,c,0000,0,0,0,0,1e60,0,0", "does not fit a float"},
    {"01/02/2024,a,b,c,0000,0,0,0,0,0,0,0", "day or the month first (weir_set_time_format"},
};

START_TEST(a_value_that_does_not_fit_its_field_stops_the_job)
{
    struct bytes text = {0};
    add_printf(&text, HEADER "%s\n", misfits[_i][0]);
    write_file("in.csv", bytes_str(&text));
    bytes_free(&text);
    weir_discard(weir_from_csv(job, &everything_type, "in.csv"));
    assert_job_fails(WEIR_FAILED, misfits[_i][1]);
}
END_TEST

typedef struct {
    int64_t time;
    int64_t value;
} reading;

WEIR_TYPE(reading_type, reading, WEIR_TIME(reading, time, WEIR_SECONDS),
          WEIR_FIELD(reading, value));

START_TEST(a_number_counts_the_unit_of_its_field_unless_told_otherwise)
{
    static const weir_unit units[] = {WEIR_MILLISECONDS, WEIR_NO_UNIT};
    static const int64_t expected[] = {1700000, 1700000000, 1700000000};
    write_file("in.csv", str_of("time,amount\n1700000000,5\n"));
    weir_stream *source = weir_from_csv(job, &reading_type, "in.csv");
    weir_set_column(source, "value", "amount");
    if (_i < 2) {
        weir_set_time_unit(source, units[_i]);
    }
    weir_stream *sink = weir_collect(source);
    run_job();

    size_t count = 0;
    const reading *readings = weir_collected(sink, &count);
    ck_assert(count == 1 && readings[0].time == expected[_i] && readings[0].value == 5);
    ck_assert(weir_fraction_read(source) == 1);
}
END_TEST

static void shorten_input(weir_job *starting, void *user)
{
    (void)starting, (void)user;
    ck_assert_int_eq(truncate("in.csv", 15), 0);
}

START_TEST(a_file_that_shrinks_while_it_is_read_is_an_error)
{
    write_file("in.csv", str_of("time,value\n1,1\n2,2\n3,3\n"));
    weir_discard(weir_from_csv(job, &reading_type, "in.csv"));
    weir_job_on(job, WEIR_JOB_STARTING, shorten_input, NULL);
    assert_job_fails(WEIR_FAILED, "cut short");
}
END_TEST

START_TEST(a_setter_on_the_wrong_stream_is_refused)
{
    static const reading one = {1, 1};
    weir_stream *source = weir_from_array(job, &reading_type, &one, 1);
    weir_set_encoding(source, "latin1");
    weir_discard(source);
    assert_job_fails(WEIR_INVALID, "weir_set_encoding needs a source");
}
END_TEST

START_TEST(builders_accept_what_a_failed_builder_returned)
{
    weir_stream *source = weir_from_csv(job, &reading_type, "absent-*.csv");
    ck_assert_ptr_null(source);
    weir_set_delimiter(source, ';');
    weir_set_rows_of(weir_to_csv(source, "out.csv"), source);
    assert_job_fails(WEIR_FAILED, "absent-*.csv: no file matches");
    ck_assert_ptr_null(weir_from_csv(NULL, &reading_type, "in.csv"));
    ck_assert_uint_eq(count_files(), 0);
}
END_TEST

/* Returns once the listener's kernel has the text, so that a drain must find it. */
static int send_to(unsigned port, const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
    for (int unsent = 0; ioctl(fd, TIOCOUTQ, &unsent) == 0 && unsent > 0;) {
        sched_yield();
    }
    return fd;
}

START_TEST(a_drained_listener_takes_all_that_had_been_sent)
{
    weir_stream *source = weir_from_listener(job, &reading_type, "0");
    weir_stream *good = weir_collect(source);
    weir_stream *bad = weir_collect(weir_side(source, WEIR_REJECTED));
    ck_assert_int_eq(weir_job_start(job), WEIR_OK);
    close(send_to(weir_listener_port(source), "value;time\n1;10\n2;20\n"));
    int open_one = send_to(weir_listener_port(source), "time,value\n30,4\n40,1");
    weir_job_drain(job);
    ck_assert_int_eq(weir_job_wait(job), WEIR_OK);
    close(open_one);

    size_t count = 0;
    const reading *readings = weir_collected(good, &count);
    ck_assert_uint_eq(count, 3);
    ck_assert_int_eq(readings[0].value + readings[1].value + readings[2].value, 7);
    const weir_rejection *unfinished = weir_collected(bad, &count);
    ck_assert(count == 1 && unfinished->line == 3 && str_equal(unfinished->text, str_of("40,1")));
}
END_TEST

START_TEST(a_listener_that_is_drained_before_its_first_turn_holds_no_window_back)
{
    weir_stream *source = weir_from_listener(job, &reading_type, "0");
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *windows = weir_tumbling(source, weir_seconds(10));
    weir_aggregate(windows, "count", WEIR_COUNT, NULL);
    weir_discard(weir_side(windows, WEIR_LATE));
    weir_set_time_unit(weir_to_csv(windows, "out.csv"), WEIR_SECONDS);
    int client = send_to(weir_listener_port(source), "time,value\n1,0\n12,0\n");
    weir_job_drain(job);
    run_job();
    close(client);
    assert_file("out.csv",
                "window_start,window_end,count,firing\n0,10,1,on-time\n10,20,1,cut-short\n");
}
END_TEST

static void note_source(const weir_trace_event *event, void *source)
{
    *(size_t *)source = event->verdict.source;
}

START_TEST(a_trace_does_not_take_a_connection_for_a_split_of_the_next_source)
{
    weir_stream *listener = weir_from_listener(job, &reading_type, "0");
    weir_stream *other = weir_from_listener(job, &reading_type, "0");
    weir_set_event_time(listener, "time", weir_seconds(0));
    weir_set_event_time(other, "time", weir_seconds(0));
    weir_stream *windows = weir_tumbling(weir_union(listener, other), weir_seconds(10));
    weir_aggregate(windows, "count", WEIR_COUNT, NULL);
    weir_discard(weir_side(windows, WEIR_LATE));
    weir_discard(windows);
    size_t source = WEIR_NONE;
    weir_trace(job, WEIR_TRACE_VERDICT | WEIR_TRACE_EVERY_VERDICT, note_source, &source);
    close(send_to(weir_listener_port(listener), "time,value\n1,0\n"));
    weir_job_drain(job);
    run_job();
    ck_assert_uint_eq(source, weir_operator_of(listener));
}
END_TEST

void add_source_tests(TCase *tests)
{
    tcase_add_test(tests, every_kind_of_field_is_read);
    tcase_add_test(tests, every_kind_of_field_survives_a_trip_through_json);
    tcase_add_loop_test(tests, a_value_that_does_not_fit_its_field_stops_the_job, 0,
                        COUNT_OF(misfits));
    tcase_add_loop_test(tests, a_number_counts_the_unit_of_its_field_unless_told_otherwise, 0, 3);
    tcase_add_test(tests, a_file_that_shrinks_while_it_is_read_is_an_error);
    tcase_add_test(tests, a_setter_on_the_wrong_stream_is_refused);
    tcase_add_test(tests, builders_accept_what_a_failed_builder_returned);
    tcase_add_test(tests, a_drained_listener_takes_all_that_had_been_sent);
    tcase_add_test(tests, a_listener_that_is_drained_before_its_first_turn_holds_no_window_back);
    tcase_add_test(tests, a_trace_does_not_take_a_connection_for_a_split_of_the_next_source);
}
