/* The hooks by which users' tasks and sinks take part. */
#include "support.h"

/* ---- A sink that commits in two steps, as the manual describes ---- */

/* What outlasts a run, like a database with prepared transactions. */
static struct {
    int64_t prepared[256]; /* By checkpoint. */
    int64_t committed;
} store;

struct committer {
    int64_t open; /* First, for sum_values. */
    weir_stream *sink;
};

static void prepare(weir_context *context, uint64_t number, void *user)
{
    struct committer *committer = user;
    ck_assert_uint_lt(number, LENGTH(store.prepared));
    store.prepared[number] += committer->open;
    committer->open = 0;
    weir_save_state(context, &number, sizeof number);
}

static void commit_up_to(uint64_t number)
{
    for (uint64_t i = 0; i <= number; i++) {
        store.committed += store.prepared[i];
        store.prepared[i] = 0;
    }
}

static void commit(weir_job *running, void *user)
{
    (void)user;
    commit_up_to(weir_checkpoint_stat(running, WEIR_CHECKPOINT_LATEST));
    weir_job_request_checkpoint(running);
}

static void recover(weir_job *starting, void *user)
{
    const struct committer *committer = user;
    uint64_t number = 0;
    if (weir_saved_tasks(committer->sink) > 0) {
        memcpy(&number, weir_saved_state(committer->sink, 0).data, sizeof number);
    }
    commit_up_to(number);
    memset(store.prepared, 0, sizeof store.prepared);
    weir_job_request_checkpoint(starting);
}

enum { READINGS = 1000 };

/* Without the hook, every run is as if killed just before it. */
static void start_committing(size_t workers, uint64_t seed, bool has_commit_hook)
{
    begin_run(workers);
    weir_job_set_batch_size(job, 2);
    struct committer *committer = weir_job_alloc(job, sizeof *committer);
    weir_stream *source =
        weir_from_array(job, &reading_type, numbered_readings(READINGS), READINGS);
    committer->sink =
        weir_to_callback(weir_map(weir_rebalance(source), &reading_type, copy_readings, NULL),
                         sum_values, committer);
    weir_on_save(committer->sink, prepare);
    weir_job_on(job, WEIR_JOB_STARTING, recover, committer);
    if (has_commit_hook) {
        weir_job_on(job, WEIR_JOB_CHECKPOINTED, commit, NULL);
    }
    expect_ok(weir_driver_start(job, seed));
}

TEST_EACH(a_sink_that_commits_gets_each_record_once_whenever_it_is_killed, 2)
{
    bool finished = false;
    for (uint64_t steps = 0; !finished; steps++) {
        start_over();
        memset(&store, 0, sizeof store);
        start_committing(2, steps, variant == 0);
        for (uint64_t i = 0; i < steps; i++) {
            weir_driver_step(job);
        }
        finished = !weir_job_running(job);
        start_committing(3, steps, true);
        finish();
        ck_assert_int_eq(store.committed, READINGS * (READINGS - 1) / 2);
    }
}

/* ---- State in tasks ---- */

static void add_in_task(weir_context *context, const void *records, size_t count, void *user)
{
    sum_values(context, records, count, (int64_t *)user + weir_task_index(context));
}

static void save_task_sum(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    weir_save_state(context, "!", 1);
    weir_save_state(context, (int64_t *)user + weir_task_index(context), sizeof(int64_t));
}

static weir_stream *start_summing(size_t workers)
{
    begin_run(workers);
    weir_stream *sink = weir_to_callback(live(3, weir_seconds(0)), add_in_task,
                                         weir_job_alloc(job, 3 * sizeof(int64_t)));
    weir_set_concurrent(sink);
    weir_on_save(sink, save_task_sum);
    start();
    return sink;
}

TEST(a_run_is_given_what_each_old_task_saved_even_one_that_had_ended)
{
    ck_assert_uint_eq(weir_saved_tasks(start_summing(3)), 0);
    push(0, "9 a 10");
    push(1, "5 a 11");
    push(2, "1 a 12");
    end_input(1);
    take_checkpoint();
    take_checkpoint();

    weir_stream *sink = start_summing(1);
    ck_assert_uint_eq(weir_saved_tasks(sink), 3);
    for (size_t task = 0; task < 3; task++) {
        int64_t sum = 0;
        ck_assert_uint_eq(weir_saved_state(sink, task).length, 1 + sizeof sum);
        memcpy(&sum, weir_saved_state(sink, task).data + 1, sizeof sum);
        ck_assert_int_eq(sum, 10 + (int64_t)task);
    }
    ck_assert_ptr_null(weir_saved_state(sink, 3).data);
}

static void fail_to_save(weir_context *context, uint64_t number, void *user)
{
    (void)user;
    if (number == 2) {
        weir_fail(context, "cannot prepare");
    }
}

TEST(a_save_hook_that_fails_abandons_the_checkpoint)
{
    begin_run(2);
    weir_on_save(weir_to_callback(live(1, weir_seconds(0)), sum_values, NULL), fail_to_save);
    start();
    take_checkpoint();
    weir_job_request_checkpoint(job);
    ck_assert_int_eq(weir_driver_settle(job), WEIR_FAILED);
    expect_error(WEIR_FAILED, "cannot prepare");
    ck_assert_str_eq(directory_names(), "checkpoint-0000000001");
}

static void save_slowly(weir_context *context, uint64_t number, void *user)
{
    (void)user;
    weir_driver_stall(weir_context_job(context), weir_seconds(number == 2 ? 7 : 1));
}

TEST(the_longest_pause_is_reported)
{
    begin_run(2);
    weir_on_save(weir_to_callback(live(1, weir_seconds(0)), sum_values, NULL), save_slowly);
    start();
    for (int i = 0; i < 3; i++) {
        take_checkpoint();
    }
    expect_figure(WEIR_CHECKPOINT_LONGEST_PAUSE, at_second(7));
}

static void save_out_of_turn(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    weir_save_state(context, records, count);
}

TEST(saving_outside_the_hook_is_an_error)
{
    begin_run(2);
    weir_to_callback(untimed("1 a"), save_out_of_turn, NULL);
    start();
    ck_assert_int_ne(weir_job_wait(job), WEIR_OK);
    expect_error(weir_job_status(job), "weir_save_state", "weir_on_save");
}
