#include <stdlib.h>

#include <weir/job.h>

#include "support.h"

weir_job *job;
struct memory memory;

static void set_up(void)
{
    job = weir_job_new();
    memory = (struct memory){.job = job};
}

static void tear_down(void)
{
    memory_release(&memory);
    weir_job_free(job);
}

int main(void)
{
    TCase *tests = tcase_create("internals");
    tcase_set_timeout(tests, 30);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add_channel_tests(tests);
    add_collision_tests(tests);
    add_key_tests(tests);
    add_order_tests(tests);
    add_table_tests(tests);
    add_vector_tests(tests);

    Suite *suite = suite_create("internals");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
