#include "support.h"

#include <dirent.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

weir_job *job;
static char *scratch;

void write_file(const char *path, weir_str text)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(text.data, 1, text.length, file), text.length);
    ck_assert_int_eq(fclose(file), 0);
}

void assert_file(const char *path, const char *expected)
{
    char text[2048] = "";
    FILE *file = fopen(path, "r");
    ck_assert_msg(file, "%s was not written", path);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    ck_assert_str_eq(text, expected);
}

size_t count_files(void)
{
    size_t count = 0;
    DIR *directory = opendir(".");
    ck_assert_ptr_nonnull(directory);
    while (readdir(directory)) {
        count++;
    }
    closedir(directory);
    return count - 2;
}

void run_job(void)
{
    weir_status status = weir_job_run(job);
    ck_assert_msg(status == WEIR_OK, "%s", weir_job_error(job));
}

void assert_job_fails(weir_status status, const char *part)
{
    ck_assert_int_eq(weir_job_run(job), status);
    assert_contains(weir_job_error(job), part);
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (bits ^ bits >> 31) % limit;
}

void add_printf(struct bytes *bytes, const char *format, ...)
{
    const size_t most = 256;
    va_list arguments;
    va_start(arguments, format);
    bytes->length += (size_t)vsnprintf(bytes_room(bytes, most), most, format, arguments);
    va_end(arguments);
}

static void enter_empty_directory(void)
{
    char name[] = "test-XXXXXX";
    ck_assert(chdir(scratch) == 0 && mkdtemp(name) && chdir(name) == 0);
    job = weir_job_new();
}

static void free_job(void)
{
    weir_job_free(job);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } topics[] = {
        {"numbers", add_number_tests},    {"timestamps", add_timestamp_tests},
        {"text", add_text_tests},         {"csv", add_csv_tests},
        {"json", add_json_tests},         {"sources", add_source_tests},
        {"sinks", add_sink_tests},        {"messages", add_message_tests},
        {"recorder", add_recorder_tests},
    };
    const char *temporary = getenv("TMPDIR");
    if (asprintf(&scratch, "%s/weir-XXXXXX", temporary ? temporary : "/tmp") < 0 ||
        !mkdtemp(scratch)) {
        perror("cannot make a scratch directory");
        return EXIT_FAILURE;
    }
    Suite *suite = suite_create("formats");
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        TCase *tests = tcase_create(topics[i].name);
        tcase_set_timeout(tests, 30);
        tcase_add_checked_fixture(tests, enter_empty_directory, free_job);
        topics[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(scratch);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
