/* Compares Weir with the reference model on random jobs. Each seed draws a job, which then runs
 * under several conditions. Check reports the seed as the number of the test's iteration.
 *
 *     WEIR_FIRST_SEED=1234 WEIR_SEEDS=1 CK_RUN_CASE=live build/tests/model/model_test
 */
#include <check.h>
#include <inttypes.h>

#include "actual/actual.h"
#include "reference/reference.h"

enum { DEFAULT_SEEDS = 1200, SEEDS_PER_LARGE_JOB = 400, RUNS_PER_JOB = 3 };

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static conditions draw_conditions(dice *rng, const job_plan *plan)
{
    conditions how;
    /* Threads would race to deliver the records of several live inputs. */
    how.on_threads = (plan->kind != LIVE_JOB || plan->split_count == 1) && one_in(rng, 2);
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
    fprintf(stderr, "%s, %zu workers, batch size %zu, channel capacity %zu, combining %s\n",
            how->on_threads ? "threads" : "driver", how->workers, how->batch_size,
            how->channel_capacity, combining[how->combining]);
}

/* Fails the job, so that every kind of mismatch is reported in one way. */
static void expect(const built_job *built, const char *what, int64_t actual, int64_t expected)
{
    if (actual != expected) {
        weir_job_fail(built->job, WEIR_FAILED, "%s is %" PRId64 ", not %" PRId64, what, actual,
                      expected);
    }
}

/* ---- Live jobs ---- */

static weir_status take_step(const built_job *built, const step *next)
{
    weir_input *input = built->inputs[next->split];
    switch (next->kind) {
    case PUSH:
        return weir_push(input, &built->plan->splits[next->split].events.items[next->first],
                         next->count);
    case WATERMARK:
        return weir_input_watermark(input, next->watermark);
    case IDLE:
        return weir_input_idle(input);
    default:
        return weir_input_end(input);
    }
}

static void expect_watermark(const built_job *built, const weir_stream *stream, size_t step_index,
                             weir_time expected)
{
    char what[64];
    snprintf(what, sizeof what, "after step %zu, a task's watermark", step_index);
    for (size_t task = 0; task < weir_task_count(stream); task++) {
        expect(built, what, weir_task_watermark(stream, task), expected);
    }
}

/* No result may follow its watermark, so a window whose sink has the watermark has fired. */
static void expect_watermarks(const built_job *built, size_t step_index, weir_time expected)
{
    for (size_t i = 0; i < built->plan->branch_count; i++) {
        const built_branch *branch = &built->branches[i];
        operator_kind kind = built->plan->branches[i].first.kind;
        if (kind != PASS) {
            expect_watermark(built, branch->stream, step_index, expected);
        }
        if (kind <= SESSION) {
            expect_watermark(built, branch->sinks[RESULTS], step_index, expected);
        }
    }
}

/* One input keeps its own order, so the job need only settle before another input's turn. */
static void follow_script(built_job *built, const schedule *order)
{
    const step *steps = built->plan->script.items;
    size_t count = built->plan->script.count;
    for (size_t i = 0; i < count && weir_job_status(built->job) == WEIR_OK; i++) {
        expect(built, "the status of a step", take_step(built, &steps[i]), WEIR_OK);
        bool same_input = i + 1 < count && steps[i + 1].split == steps[i].split;
        if (!built->how.on_threads && !(same_input && !one_in(&built->rng, 3))) {
            weir_driver_advance(built->job, weir_microseconds(300));
            expect_watermarks(built, i, order->watermarks.items[i]);
        }
    }
}

/* ---- After the end ---- */

static void expect_stat(const built_job *built, const weir_stream *stream, weir_stat_kind kind,
                        uint64_t expected)
{
    static const char *const names[] = {
        "IN", "OUT", "LATE", "REJECTED", "FUTURE", "AGGREGATED", "BETWEEN_WINDOWS", "UNMATCHED"};
    expect(built, names[kind], (int64_t)weir_stat(stream, kind), (int64_t)expected);
}

static void check_branch(built_job *built, size_t index, outcome *expected)
{
    const branch_plan *plan = &built->plan->branches[index];
    built_branch *branch = &built->branches[index];
    rows *outputs = expected->outputs;
    for (output_kind output = RESULTS; output < OUTPUT_COUNT; output++) {
        if (branch->sinks[output] != NULL &&
            !rows_match(plan, output, &outputs[output], &branch->result.outputs[output])) {
            weir_job_fail(built->job, WEIR_FAILED, "branch %zu differs from the model", index);
        }
    }
    if (plan->first.kind == PASS) {
        return;
    }
    uint64_t late = outputs[LATE].count + outputs[RIGHT_LATE].count;
    expect_stat(built, branch->stream, WEIR_STAT_IN, expected->in);
    if (!plan->first.fires_early) {
        expect_stat(built, branch->stream, WEIR_STAT_OUT, outputs[RESULTS].count);
    }
    expect_stat(built, branch->stream, WEIR_STAT_LATE, late);
    expect_stat(built, branch->stream, WEIR_STAT_UNMATCHED,
                outputs[LEFT_UNMATCHED].count + outputs[RIGHT_UNMATCHED].count);
    if (is_window(&plan->first)) {
        expect_stat(built, branch->stream, WEIR_STAT_BETWEEN_WINDOWS, expected->between_windows);
        expect_stat(built, branch->stream, WEIR_STAT_AGGREGATED,
                    expected->in - late - expected->between_windows);
    }
}

static void check_ending(built_job *built, outcome *expected)
{
    const job_plan *plan = built->plan;
    for (size_t i = 0; i < plan->branch_count; i++) {
        check_branch(built, i, &expected[i]);
    }
    uint64_t read[MAX_SOURCES] = {0};
    for (size_t i = 0; i < plan->split_count; i++) {
        read[plan->splits[i].source] += plan->splits[i].events.count;
    }
    for (size_t i = 0; i < plan->source_count; i++) {
        expect_stat(built, built->sources[i], WEIR_STAT_IN, read[i]);
        expect_stat(built, built->sources[i], WEIR_STAT_OUT, read[i]);
    }
    for (size_t i = 0; i < built->observer_count; i++) {
        const observer *seen = &built->observers[i];
        for (size_t task = 0; task < weir_task_count(seen->stream); task++) {
            expect(built, "a task's last watermark", seen->latest[task], WEIR_TIME_MAX);
        }
    }
}

/* ---- The comparison ---- */

/* Returns whether Weir agrees with the model. If not, it has printed why. */
static bool run_agrees(built_job *built, const schedule *order, outcome *expected)
{
    build_job(built);
    weir_status status = built->how.on_threads ? weir_job_start(built->job)
                                               : weir_driver_start(built->job, built->how.seed);
    if (status == WEIR_OK) {
        follow_script(built, order);
        while (!built->how.on_threads && weir_driver_step(built->job)) {
            weir_driver_stall(built->job, weir_microseconds(100));
        }
        status = weir_job_wait(built->job);
    }
    if (status == WEIR_OK) {
        check_ending(built, expected);
        status = weir_job_status(built->job);
    }
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(built->job));
    }
    weir_job_free(built->job);
    for (size_t i = 0; i < MAX_BRANCHES; i++) {
        free_outcome(&built->branches[i].result);
    }
    return status == WEIR_OK;
}

static void compare(job_kind kind, int seed)
{
    /* A crash or a hang would leave no chance to describe the job afterwards. */
    bool announce = setting("WEIR_SEEDS", DEFAULT_SEEDS) == 1;
    dice rng = {scramble((uint64_t)seed) + kind};
    job_plan plan = draw_plan(&rng, kind);
    if (announce) {
        print_plan(stderr, &plan);
    }
    schedule order = make_schedule(&plan);
    outcome expected[MAX_BRANCHES] = {0};
    for (size_t i = 0; i < plan.branch_count; i++) {
        expected[i] = expected_outcome(&plan.branches[i], &order);
    }

    bool agrees = true;
    for (int run = 0; agrees && run < RUNS_PER_JOB; run++) {
        built_job built = {.plan = &plan, .how = draw_conditions(&rng, &plan)};
        if (announce) {
            print_conditions(&built.how);
        }
        agrees = run_agrees(&built, &order, expected);
        if (!agrees && !announce) {
            print_conditions(&built.how);
            print_plan(stderr, &plan);
        }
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
    add_case(suite, "large", large_job_agrees_with_the_model,
             (seeds + SEEDS_PER_LARGE_JOB - 1) / SEEDS_PER_LARGE_JOB);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
