/* Compares Weir with the reference model on random jobs. Each seed draws a job, which then runs
 * under changing conditions: to its end, until a drain, until a cancel, and with checkpoints, being
 * stopped and resumed along the way. Check reports the seed as the number of the test's
 * iteration.
 *
 *     WEIR_FIRST_SEED=1234 WEIR_SEEDS=1 CK_RUN_CASE=live build/tests/model/model_test
 */
#include <check.h>

#include "actual/run.h"
#include "tests/checkpoint/directory.h"

enum { DEFAULT_SEEDS = 1000, SEEDS_PER_LARGE_JOB = 400, MOST_STOPS = 5 };

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

/* A crash or a hang would leave no chance to describe the job afterwards, so a seed that runs alone
 * does that first. */
static bool is_alone(void)
{
    return setting("WEIR_SEEDS", DEFAULT_SEEDS) == 1;
}

static conditions draw_conditions(dice *rng, const job_plan *plan)
{
    conditions how;
    /* Threads would race to deliver the records of several live inputs. */
    how.on_threads =
        (!is_live(plan) || plan->split_count == 1) && plan->kind != CLOCKED_JOB && one_in(rng, 2);
    how.has_slow_parts = one_in(rng, 3);
    how.workers = (size_t)ONE_OF(rng, 1, 1, 2, 2, 3, 4, 5, 6, 7, MAX_TASKS);
    how.batch_size = (size_t)(plan->kind == LARGE_JOB ? ONE_OF(rng, 0, 0, 50, WEIR_MAX_BATCH)
                                                      : ONE_OF(rng, 0, 1, 1, 2, 3, 7, 64));
    how.channel_capacity = (size_t)ONE_OF(rng, 0, 1, 1, 2, 3, 16);
    how.combining = (weir_combining)between(rng, WEIR_COMBINE_ADAPTIVE, WEIR_COMBINE_NEVER);
    how.seed = roll(rng);
    return how;
}

static void print_conditions(const conditions *how)
{
    static const char *const combining[] = {"adaptive", "always", "never"};
    fprintf(stderr, "%s, %zu workers, batch size %zu, channel capacity %zu, combining %s%s\n",
            how->on_threads ? "threads" : "driver", how->workers, how->batch_size,
            how->channel_capacity, combining[how->combining],
            how->has_slow_parts ? ", slow parts" : "");
}

typedef bool run_fn(built_job *built, const schedule *order, outcome *expected);

/* Returns whether Weir agrees with the model. If not, it has printed why. The job is suspended
 * `stops` times before its `last` run. */
static bool job_agrees(dice *rng, const job_plan *plan, const schedule *order, outcome *expected,
                       int stops, run_fn *last)
{
    history past = {.shape_seed = roll(rng)};
    past.directory = stops > 0 ? make_directory() : NULL;
    conditions hows[MOST_STOPS + 1];
    int runs = 0;
    bool agrees = true;
    while (agrees && runs <= stops) {
        built_job built = {.plan = plan, .how = draw_conditions(rng, plan), .past = &past};
        hows[runs++] = built.how;
        if (is_alone()) {
            print_conditions(&built.how);
        }
        build_job(&built);
        agrees = (runs <= stops ? run_and_suspend : last)(&built, order, expected);
        if (!agrees) {
            fprintf(stderr, "%s\n", weir_job_error(built.job));
        }
        weir_job_free(built.job);
    }
    for (int i = 0; !agrees && !is_alone() && i < runs; i++) {
        print_conditions(&hows[i]);
    }
    for (size_t i = 0; i < MAX_BRANCHES; i++) {
        free_outcome(&past.results[i]);
    }
    if (past.directory != NULL) {
        remove_directory(past.directory);
    }
    return agrees;
}

/* A drain lets go of what the guards of all live inputs hold, and those records race. */
static bool has_one_way_to_drain(const job_plan *plan)
{
    bool guarded = plan->sources[0].max_jump != 0 || plan->sources[1].max_jump != 0;
    return !is_live(plan) || !guarded || plan->split_count == 1;
}

static void compare(job_kind kind, int seed)
{
    dice rng = {scramble((uint64_t)seed) + kind};
    job_plan plan = draw_plan(&rng, kind);
    if (is_alone()) {
        print_plan(stderr, &plan);
    }
    schedule order = make_schedule(&plan);
    outcome expected[MAX_BRANCHES] = {0};
    for (size_t i = 0; i < plan.branch_count; i++) {
        expected[i] = expected_outcome(&plan.branches[i], &order);
    }

    /* A resumed job starts its timeouts afresh, so the model would no longer hold. */
    int stops = kind == CLOCKED_JOB ? 0 : (int)between(&rng, 1, MOST_STOPS);
    bool agrees = job_agrees(&rng, &plan, &order, expected, 0, run_to_end) &&
                  job_agrees(&rng, &plan, &order, expected, stops, run_to_end) &&
                  job_agrees(&rng, &plan, &order, expected, 0, run_and_cancel) &&
                  job_agrees(&rng, &plan, &order, expected, 0,
                             has_one_way_to_drain(&plan) ? run_and_drain : run_to_end);
    if (!agrees && !is_alone()) {
        print_plan(stderr, &plan);
    }

    for (size_t i = 0; i < plan.branch_count; i++) {
        free_outcome(&expected[i]);
    }
    free_schedule(&order);
    free_plan(&plan);
    ck_assert_msg(agrees, "run again with WEIR_FIRST_SEED=%d WEIR_SEEDS=1", seed);
}

START_TEST(replayed_job_agrees_with_the_model)
{
    compare(REPLAYED_JOB, _i);
}
END_TEST

START_TEST(live_job_agrees_with_the_model)
{
    compare(LIVE_JOB, _i);
}
END_TEST

START_TEST(clocked_job_agrees_with_the_model)
{
    compare(CLOCKED_JOB, _i);
}
END_TEST

START_TEST(large_job_agrees_with_the_model)
{
    compare(LARGE_JOB, _i);
}
END_TEST

static void add_case(Suite *suite, const char *name, const TTest *test, int seeds)
{
    int first = setting("WEIR_FIRST_SEED", 1);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, test, first, first + seeds);
    suite_add_tcase(suite, tests);
}

int main(void)
{
    int seeds = setting("WEIR_SEEDS", DEFAULT_SEEDS);
    Suite *suite = suite_create("model");
    add_case(suite, "replayed", replayed_job_agrees_with_the_model, seeds);
    add_case(suite, "live", live_job_agrees_with_the_model, seeds);
    add_case(suite, "clocked", clocked_job_agrees_with_the_model, seeds);
    add_case(suite, "large", large_job_agrees_with_the_model,
             (seeds + SEEDS_PER_LARGE_JOB - 1) / SEEDS_PER_LARGE_JOB);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
