#include "fixture.h"

static SRunner *runner;

void register_test(const TTest *test, int variants)
{
    static const char *file;
    static Suite *suite;
    if (runner == NULL) {
        runner = srunner_create(NULL);
    }
    if (file == NULL || strcmp(file, test->file) != 0) {
        file = test->file;
        suite = suite_create(basename(file));
        srunner_add_suite(runner, suite);
    }
    TCase *tests = tcase_create(test->name);
    tcase_set_timeout(tests, 30);
    tcase_add_checked_fixture(tests, new_job, free_job);
    tcase_add_loop_test(tests, test, 0, variants);
    suite_add_tcase(suite, tests);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
