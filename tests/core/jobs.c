/* A job's life, and its errors. */
#include <sched.h>

#include "threading.h"

TEST(a_new_job_has_no_error)
{
    ck_assert_int_eq(weir_job_status(job), WEIR_OK);
    ck_assert_str_eq(weir_job_error(job), "");
    ck_assert(!weir_job_running(job));
}

TEST(the_first_error_sticks)
{
    weir_job_fail(job, WEIR_FAILED, "disk %d is full", 2);
    weir_job_fail(job, WEIR_INVALID, "second");
    ck_assert_ptr_null(weir_from_array(job, &reading_type, NULL, 0));
    ck_assert_int_eq(weir_job_run(job), WEIR_FAILED);
    ck_assert_str_eq(weir_job_error(job), "disk 2 is full");
}

TEST(a_null_job_is_out_of_memory)
{
    weir_job_set_workers(NULL, 2);
    weir_job_drain(NULL);
    weir_job_cancel(NULL);
    ck_assert_ptr_null(weir_from_inputs(NULL, &reading_type));
    ck_assert_ptr_null(weir_type_new(NULL, "none"));
    ck_assert_ptr_null(weir_job_alloc(NULL, 1));
    ck_assert_int_eq(weir_job_run(NULL), WEIR_NO_MEMORY);
    ck_assert_int_eq(weir_job_wait(NULL), WEIR_NO_MEMORY);
    ck_assert_int_eq(weir_driver_start(NULL, 1), WEIR_NO_MEMORY);
    ck_assert_int_eq(weir_driver_settle(NULL), WEIR_NO_MEMORY);
    ck_assert_int_eq(weir_job_status(NULL), WEIR_NO_MEMORY);
    ck_assert_ptr_nonnull(strstr(weir_job_error(NULL), "memory"));
    weir_job_free(NULL);
}

TEST(every_builder_accepts_a_null_stream)
{
    const weir_duration second = weir_seconds(1);
    const void *handles[] = {
        weir_key_by(NULL, "sensor"),
        weir_union(NULL, NULL),
        weir_rebalance(NULL),
        weir_side(NULL, WEIR_LATE),
        weir_add_side(NULL, 0, &reading_type),
        weir_add_input(NULL),
        weir_map(NULL, &reading_type, copy_readings, NULL),
        weir_flat_map(NULL, &reading_type, emit_readings, NULL),
        weir_tumbling(NULL, second),
        weir_sliding(NULL, second, second),
        weir_session(NULL, second),
        weir_count_window(NULL, 1, 1),
        weir_top(NULL, 1, "count"),
        weir_process(NULL, &reading_type, 8, running_total, NULL),
        weir_interval_join(NULL, NULL, second, second, &reading_type, add_values, NULL),
        weir_window_join(NULL, NULL, second, second, &reading_type, add_values, NULL),
        weir_to_callback(NULL, sum_values, NULL),
        weir_discard(NULL),
        weir_collect(NULL),
        weir_stream_job(NULL),
        weir_stream_type(NULL),
    };
    for (size_t i = 0; i < LENGTH(handles); i++) {
        ck_assert_msg(handles[i] == NULL, "builder %zu made something of nothing", i);
    }
}

TEST(the_error_comes_out_at_the_end_of_unchecked_building)
{
    void (*const with_duration[])(weir_stream *, weir_duration) = {
        weir_set_offset,       weir_set_lateness, weir_set_early_firing,
        weir_set_idle_timeout, weir_set_max_lag,  weir_set_max_jump};
    void (*const plain[])(weir_stream *) = {weir_set_processing_time,
                                            weir_set_blocking,
                                            weir_set_concurrent,
                                            weir_set_ingestion_time,
                                            weir_allow_idle,
                                            weir_set_explicit_watermarks,
                                            weir_set_arrival_order,
                                            weir_set_self_draining,
                                            weir_set_event_time_order,
                                            weir_set_ring_at_end,
                                            weir_wake};
    weir_stream *source = unordered("1 a");
    weir_stream *broken = weir_union(source, weir_key_by(source, "room"));
    for (size_t i = 0; i < LENGTH(with_duration); i++) {
        with_duration[i](broken, weir_seconds(1));
    }
    for (size_t i = 0; i < LENGTH(plain); i++) {
        plain[i](broken);
    }
    weir_set_name(broken, "broken");
    weir_set_parallelism(broken, 2);
    weir_set_result_type(broken, weir_stream_type(broken));
    weir_add_timer(broken, 0, WEIR_EVENT_TIME, running_total);
    watched(broken);

    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    expect_error(WEIR_INVALID, "room");
    ck_assert_int_ne(weir_push(weir_add_input(broken), &(reading){0}, 1), WEIR_OK);
    expect_stat(broken, WEIR_STAT_IN, 0);
    size_t count = 1;
    weir_collected(results, &count);
    ck_assert_uint_eq(count, 0);
}

TEST(a_job_runs_only_once)
{
    results = collect(untimed("1 a"));
    expect_ok(weir_job_run(job));
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    expect_output(results, "1 a 1");
}

TEST(a_job_that_never_started_cannot_be_waited_for)
{
    weir_discard(untimed(""));
    ck_assert_int_eq(weir_job_wait(job), WEIR_INVALID);
}

TEST(a_running_job_cannot_be_added_to)
{
    weir_stream *source = untimed_live(1);
    weir_discard(source);
    start();
    ck_assert_ptr_null(weir_add_input(source));
    expect_error(WEIR_INVALID, "start");
}

TEST(a_job_is_running_from_its_start_until_its_tasks_stop)
{
    weir_discard(untimed_live(1));
    expect_ok(weir_job_start(job));
    ck_assert(weir_job_running(job));
    finish();
    ck_assert(!weir_job_running(job));
}

TEST(the_default_pool_follows_the_affinity_mask)
{
    cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_getaffinity(0, sizeof all, &all), 0);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    weir_job *pinned = weir_job_new();
    ck_assert_uint_eq(weir_job_workers(pinned), 1);
    weir_job_free(pinned);
    sched_setaffinity(0, sizeof all, &all);
}

TEST(parallelism_comes_from_the_operator_or_else_the_job)
{
    weir_job_set_parallelism(job, 5);
    weir_stream *source = unordered("1 a");
    add_split(source, "2 b");
    weir_stream *by_default = count_by_tens(source);
    weir_stream *by_choice = count_by_tens(source);
    weir_set_parallelism(by_choice, 2);
    weir_stream *unkeyed = counted(weir_tumbling(source, weir_seconds(1)));
    run();
    ck_assert_uint_eq(weir_task_count(source), 2);
    ck_assert_uint_eq(weir_task_count(by_default), 5);
    ck_assert_uint_eq(weir_task_count(by_choice), 2);
    ck_assert_uint_eq(weir_task_count(unkeyed), 1);
}

TEST(an_idle_job_parks_its_workers_and_wakes_for_a_record)
{
    count_by_tens(live(1, weir_seconds(0)));
    expect_ok(weir_job_start(job));
    wait_until_all_block();
    queue(0, "0 a");
    finish();
    expect_output(results, "0 10 a 1 on-time");
}

TEST(two_jobs_in_one_process_do_not_meet)
{
    weir_job *other = weir_job_new();
    weir_stream *source = weir_from_inputs(other, &reading_type);
    pusher feed = {.input = weir_add_input(source)};
    weir_discard(weir_rebalance(source));
    count_by_tens(live(1, weir_seconds(0)));
    ck_assert_int_eq(weir_job_start(other), WEIR_OK);
    expect_ok(weir_job_start(job));
    start_pusher(&feed);

    queue(0, "0 b");
    weir_job_cancel(other);
    join_pusher(&feed);
    weir_job_free(other);
    finish();
    expect_output(results, "0 10 b 1 on-time");
}

/* ---- Job events ---- */

static char events[8];

static void note_event(weir_job *owner, void *user)
{
    (void)owner;
    events[strlen(events)] = *(const char *)user;
}

static void note_events(void)
{
    static char letters[] = "SEeF";
    memset(events, 0, sizeof events);
    weir_job_on(job, WEIR_JOB_FREED, note_event, &letters[3]);
    weir_job_on(job, WEIR_JOB_ENDED, note_event, &letters[1]);
    weir_job_on(job, WEIR_JOB_ENDED, note_event, &letters[2]);
    ck_assert(weir_job_on(job, WEIR_JOB_STARTING, note_event, &letters[0]));
    ck_assert_ptr_eq(weir_job_find(job, note_event), &letters[3]);
}

enum { TWIN_RECORDS = 20000, TWIN_KEYS = 50 };

/* A job that a thread builds, runs and frees. All such jobs read one array of one type. */
typedef struct {
    const reading *readings;
    int64_t seconds; /* The size of its windows. */
    size_t memory_limit;
    weir_status status;
    uint64_t windows;
    pthread_t thread;
} twin;

static void *run_twin(void *argument)
{
    twin *self = argument;
    weir_job *own = weir_job_new();
    weir_job_set_memory_limit(own, self->memory_limit);
    weir_job_set_workers(own, 2);
    weir_stream *source = weir_from_array(own, &reading_type, self->readings, TWIN_RECORDS);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *window = weir_tumbling(weir_key_by(source, "value"), weir_seconds(self->seconds));
    weir_aggregate(window, "last", WEIR_LAST, "sensor");
    weir_discard(window);
    weir_discard(weir_side(window, WEIR_LATE));
    self->status = weir_job_run(own);
    self->windows = weir_stat(window, WEIR_STAT_OUT);
    weir_job_free(own);
    return NULL;
}

TEST_EACH(jobs_that_run_side_by_side_share_no_state_limit_or_error, 5)
{
    reading *readings = numbered_readings(TWIN_RECORDS);
    for (size_t i = 0; i < TWIN_RECORDS; i++) {
        readings[i].value %= TWIN_KEYS;
    }
    twin twins[] = {{.readings = readings, .seconds = 1, .memory_limit = SIZE_MAX},
                    {.readings = readings, .seconds = 5, .memory_limit = SIZE_MAX},
                    {.readings = readings, .seconds = 1, .memory_limit = 10000}};
    for (size_t i = 0; i < LENGTH(twins); i++) {
        ck_assert_int_eq(pthread_create(&twins[i].thread, NULL, run_twin, &twins[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(twins); i++) {
        ck_assert_int_eq(pthread_join(twins[i].thread, NULL), 0);
        ck_assert_int_eq(twins[i].status, i < 2 ? WEIR_OK : WEIR_NO_MEMORY);
    }
    ck_assert_uint_eq(twins[0].windows, 20 * TWIN_KEYS);
    ck_assert_uint_eq(twins[1].windows, 4 * TWIN_KEYS);
}

TEST(job_events_come_once_each_in_order_of_registration)
{
    note_events();
    weir_discard(untimed("1 a"));
    start();
    ck_assert_str_eq(events, "S");
    finish();
    expect_ok(weir_job_wait(job));
    free_job();
    ck_assert_str_eq(events, "SEeF");
}

TEST(a_refused_job_is_only_freed)
{
    note_events();
    counted(weir_tumbling(untimed(""), weir_seconds(1)));
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    free_job();
    ck_assert_str_eq(events, "F");
}

static void fail_job(weir_job *owner, void *user)
{
    (void)user;
    weir_job_fail(owner, WEIR_FAILED, "cannot commit");
}

TEST_EACH(a_job_event_can_fail_the_job, 2)
{
    ck_assert_ptr_null(weir_job_find(job, fail_job));
    weir_job_on(job, variant == 0 ? WEIR_JOB_STARTING : WEIR_JOB_ENDED, fail_job, NULL);
    weir_stream *sink = weir_discard(untimed("1 a"));
    ck_assert_int_eq(weir_job_run(job), WEIR_FAILED);
    expect_error(WEIR_FAILED, "cannot commit");
    expect_stat(sink, WEIR_STAT_IN, (uint64_t)variant);
}

TEST(an_allocation_that_cannot_be_met_fails_the_job)
{
    ck_assert_str_eq(weir_job_strdup(job, "kept"), "kept");
    ck_assert_ptr_null(weir_job_alloc(job, SIZE_MAX - 1));
    expect_error(WEIR_NO_MEMORY, "memory");
}
