#include <time.h>

#include "operators/formats/text/timestamp.h"
#include "support.h"

static void assert_time(enum timestamp_outcome outcome, weir_time time, const char *expected)
{
    static const char *const outcomes[] = {"", "invalid", "impossible", "out of range", "unclear"};
    char text[WEIR_TIME_TEXT_SIZE];
    weir_format_time(text, time, WEIR_NO_UNIT);
    ck_assert_str_eq(outcome == TIMESTAMP_READ ? text : outcomes[outcome], expected);
}

static const char *const iso[][2] = {
    {"2024-03-15T10:00:01Z", "2024-03-15T10:00:01Z"},
    {"2024-03-15 10:00:01", "2024-03-15T10:00:01Z"},
    {"2024-03-15T10:00:01.5+01:00", "2024-03-15T09:00:01.500Z"},
    {"2024-03-15T10:00:01,25-0530", "2024-03-15T15:30:01.250Z"},
    {"2024-03-15 10:00:01.1234567891234+01", "2024-03-15T09:00:01.123456789Z"},
    {"2024-03-15 10:00:01 UTC", "2024-03-15T10:00:01Z"},
    {"2024-03-15 10:00:01 GMT", "2024-03-15T10:00:01Z"},
    {"2024-03-15 10:00:01 +0100 CET", "2024-03-15T09:00:01Z"},
    {"2024-03-15T10:00:01+01:00[Europe/Paris]", "2024-03-15T09:00:01Z"},
    {"2024-03-15 10:00:01 +0100 PM", "invalid"},
    {"2024/3/5 9:07", "2024-03-05T09:07:00Z"},
    {"20240315T100001Z", "2024-03-15T10:00:01Z"},
    {"2024-02-29", "2024-02-29T00:00:00Z"},
    {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
    {"1969-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999Z"},
    {"2023-02-29", "impossible"},
    {"2024-13-01", "impossible"},
    {"2024-03-15T25:00:00", "impossible"},
    {"9999-12-31", "out of range"},
    {"0000-01-01", "out of range"},
    {"2024-03-15T10:00:01 CET", "invalid"},
    {"2024-03-15T10:00:01 PM", "invalid"},
    {"2024-03-15T", "invalid"},
    {"20240315", "invalid"},
    {"01/02/2024", "invalid"},
};

START_TEST(iso_8601_is_read_as_it_is_found)
{
    weir_time time = 0;
    enum timestamp_outcome outcome = timestamp_from_iso(str_of(iso[_i][0]), &time);
    assert_time(outcome, time, iso[_i][1]);
}
END_TEST

static const struct {
    const char *text;
    weir_unit unit;
    const char *expected;
} counts[] = {
    {"1700000000", WEIR_NO_UNIT, "2023-11-14T22:13:20Z"},
    {"1700000000123", WEIR_NO_UNIT, "2023-11-14T22:13:20.123Z"},
    {"1700000000123456", WEIR_NO_UNIT, "2023-11-14T22:13:20.123456Z"},
    {"1700000000123456789", WEIR_NO_UNIT, "2023-11-14T22:13:20.123456789Z"},
    {"1700000000.123456789", WEIR_NO_UNIT, "2023-11-14T22:13:20.123456789Z"},
    {"1.7e+12", WEIR_NO_UNIT, "2023-11-14T22:13:20Z"},
    {"10", WEIR_NO_UNIT, "unclear"},
    {"20240315", WEIR_NO_UNIT, "unclear"},
    {"20240315100001", WEIR_NO_UNIT, "unclear"},
    {"-1.5", WEIR_SECONDS, "1969-12-31T23:59:58.500Z"},
    {"-0.5", WEIR_NANOSECONDS, "1969-12-31T23:59:59.999999999Z"},
    {"1700000000123", WEIR_SECONDS, "out of range"},
    {"9223372036854775807", WEIR_NANOSECONDS, "out of range"},
    {"1e99", WEIR_SECONDS, "out of range"},
    {"12s", WEIR_SECONDS, "invalid"},
    {".", WEIR_SECONDS, "invalid"},
};

START_TEST(a_unit_is_inferred_only_when_one_alone_is_plausible)
{
    weir_time time = 0;
    enum timestamp_outcome outcome =
        timestamp_from_number(str_of(counts[_i].text), counts[_i].unit, &time);
    assert_time(outcome, time, counts[_i].expected);
}
END_TEST

static const char *const formatted[][3] = {
    {"01/02/2024 03:04", "%d/%m/%Y %H:%M", "2024-02-01T03:04:00Z"},
    {"01/02/2024 03:04:05.06 PM", "%m/%d/%Y %I:%M:%S.%f %p", "2024-01-02T15:04:05.060Z"},
    {"10/Oct/2000:13:55:36 -0700", "%d/%b/%Y:%H:%M:%S %z", "2000-10-10T20:55:36Z"},
    {"30.02.2024", "%d.%m.%Y", "impossible"},
    {"01.02.2024 and more", "%d.%m.%Y", "invalid"},
    {"03:04:05.", "%T.%f", "invalid"},
};

START_TEST(a_format_reads_the_rest)
{
    weir_time time = 0;
    enum timestamp_outcome outcome =
        timestamp_from_format(str_of(formatted[_i][0]), formatted[_i][1], &time);
    assert_time(outcome, time, formatted[_i][2]);
}
END_TEST

START_TEST(every_day_is_written_as_libc_writes_it_and_reads_back)
{
    for (int64_t day = -106750; day < 106750; day++) {
        time_t seconds = day * 86400 + (day * 7919 % 86400 + 86400) % 86400;
        struct tm civil;
        char expected[WEIR_TIME_TEXT_SIZE];
        char text[WEIR_TIME_TEXT_SIZE];
        weir_time back = 0;
        strftime(expected, sizeof expected, "%FT%TZ", gmtime_r(&seconds, &civil));
        weir_format_time(text, seconds * WEIR_SECONDS, WEIR_NO_UNIT);
        if (strcmp(text, expected) != 0 ||
            timestamp_from_iso(str_of(text), &back) != TIMESTAMP_READ ||
            back != seconds * WEIR_SECONDS) {
            ck_abort_msg("%s came out as %s", expected, text);
        }
    }
}
END_TEST

START_TEST(a_time_written_as_a_number_keeps_its_fraction)
{
    char text[WEIR_TIME_TEXT_SIZE];
    weir_format_time(text, -50000000, WEIR_SECONDS);
    ck_assert_str_eq(text, "-0.05");
    weir_format_time(text, WEIR_TIME_MIN, WEIR_MILLISECONDS);
    ck_assert_str_eq(text, "-9223372036854.775808");
    weir_format_time(text, WEIR_TIME_MIN, WEIR_NO_UNIT);
    ck_assert_str_eq(text, "1677-09-21T00:12:43.145224192Z");
}
END_TEST

void add_timestamp_tests(TCase *tests)
{
    tcase_add_loop_test(tests, iso_8601_is_read_as_it_is_found, 0, COUNT_OF(iso));
    tcase_add_loop_test(tests, a_unit_is_inferred_only_when_one_alone_is_plausible, 0,
                        COUNT_OF(counts));
    tcase_add_loop_test(tests, a_format_reads_the_rest, 0, COUNT_OF(formatted));
    tcase_add_test(tests, every_day_is_written_as_libc_writes_it_and_reads_back);
    tcase_add_test(tests, a_time_written_as_a_number_keeps_its_fraction);
}
