/* Each test runs in a process of its own, in an empty directory, with a new `job`. */
#ifndef WEIR_TESTS_FORMATS_SUPPORT_H
#define WEIR_TESTS_FORMATS_SUPPORT_H

#include <check.h>

#include <weir/weir.h>

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/str.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" does not contain \"%s\"", text, part)

extern weir_job *job;

void write_file(const char *path, weir_str text);
void assert_file(const char *path, const char *expected);
size_t count_files(void);

void run_job(void);
void assert_job_fails(weir_status status, const char *part);

/* SplitMix64, so that a test's index is its seed. */
uint64_t random_below(uint64_t *state, uint64_t limit);

void add_printf(struct bytes *bytes, const char *format, ...) WEIR_PRINTF(2);

void add_number_tests(TCase *tests);
void add_timestamp_tests(TCase *tests);
void add_text_tests(TCase *tests);
void add_csv_tests(TCase *tests);
void add_json_tests(TCase *tests);
void add_source_tests(TCase *tests);
void add_sink_tests(TCase *tests);
void add_recorder_tests(TCase *tests);
void add_message_tests(TCase *tests);

#endif
