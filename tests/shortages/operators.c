/* Jobs with every kind of operator, in which each allocation and thread start fails in turn. */
#include "inject.h"
#include "tests/core/fixture.h"

#define LONG_NAME "a-name-that-is-too-long-to-be-kept-in-place"

static weir_stream *stragglers(void)
{
    weir_stream *source = replayed("1 a, 12 " LONG_NAME ", 3 a, 40 b, 2 a", weir_seconds(1));
    add_split(source, "2 " LONG_NAME ", 13 a, 4 c");
    return weir_flat_map(source, &reading_type, emit_readings, NULL);
}

static weir_stream *with_sketches(weir_stream *window)
{
    weir_set_lateness(window, weir_seconds(5));
    weir_aggregate(window, "last", WEIR_LAST, "sensor");
    weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
    weir_aggregate_quantile(window, "median", "value", 0.5);
    return watched(window);
}

static weir_stream *ranked_windows(void)
{
    weir_stream *window = weir_sliding(by_sensor(stragglers()), weir_seconds(12), weir_seconds(1));
    return weir_top(weir_side(with_sketches(window), WEIR_FINAL), 2, "count");
}

static weir_stream *sessions(void)
{
    return with_sketches(weir_session(by_sensor(stragglers()), weir_seconds(5)));
}

static weir_stream *ordered_totals(void)
{
    weir_stream *keyed = by_sensor(stragglers());
    weir_stream *process = weir_process(keyed, &reading_type, 8, running_total, NULL);
    weir_set_event_time_order(process);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_seconds(5));
    weir_discard(weir_side(process, WEIR_LATE));
    return process;
}

static void keep_text(weir_context *context, const void *records, void *const *states, size_t count,
                      void *user)
{
    (void)records, (void)user;
    for (size_t i = 0; i < count; i++) {
        char **text = states[i];
        *text = *text ? *text : strdup("kept");
        if (*text == NULL) {
            weir_job_fail(job, WEIR_NO_MEMORY, "out of memory");
        }
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_seconds(3)));
    }
}

static void report_key(weir_context *context, const void *keys, void *const *states, size_t count,
                       void *user)
{
    (void)states;
    emit_readings(context, keys, count, user);
}

static void free_text(void *state, void *user)
{
    (void)user;
    free(*(char **)state);
}

static weir_stream *timeouts(void)
{
    weir_stream *keyed = by_sensor(stragglers());
    weir_stream *process = weir_process(keyed, &reading_type, sizeof(char *), keep_text, NULL);
    weir_set_event_time_order(process);
    weir_set_state_destructor(process, free_text);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, report_key);
    weir_discard(weir_side(process, WEIR_LATE));
    return process;
}

static weir_stream *without_sides(weir_stream *join)
{
    for (weir_side_kind side = WEIR_LEFT_LATE; side <= WEIR_RIGHT_UNMATCHED; side++) {
        weir_discard(weir_side(join, side));
    }
    return join;
}

static weir_stream *pairs_by_interval(void)
{
    weir_stream *keyed = by_sensor(stragglers());
    return without_sides(weir_interval_join(keyed, keyed, weir_seconds(0), weir_seconds(20),
                                            &reading_type, add_values, NULL));
}

static weir_stream *pairs_by_window(void)
{
    weir_stream *keyed = by_sensor(stragglers());
    return without_sides(weir_window_join(keyed, keyed, weir_seconds(10), weir_seconds(5),
                                          &reading_type, add_values, NULL));
}

static void total_of_all(const void *records, size_t count, void *value, void *user)
{
    (void)user;
    *(int64_t *)value = 0;
    sum_values(NULL, records, count, value);
}

static weir_stream *whole_windows(void)
{
    weir_stream *window = weir_tumbling(by_sensor(stragglers()), weir_seconds(10));
    weir_type *type = weir_type_new(job, "total");
    weir_type_add(type, "sensor", WEIR_KIND_CSTRING, 0);
    weir_type_add(type, "total", WEIR_KIND_INT, 0);
    weir_set_result_type(window, type);
    weir_aggregate_all(window, "total", total_of_all, NULL);
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

static void keep_all(weir_context *context, const void *records, bool *keep, size_t count,
                     void *user)
{
    (void)context, (void)records, (void)user;
    memset(keep, true, count);
}

static weir_stream *guarded_transforms(void)
{
    weir_stream *source = replayed("1 a, 9000 " LONG_NAME ", 2 a, 1e15 a, 3 b", weir_seconds(1));
    weir_set_max_jump(source, weir_minutes(1));
    weir_set_split_name(source, 0, LONG_NAME);
    weir_discard(weir_side(source, WEIR_FUTURE));
    weir_discard(weir_side(source, WEIR_REJECTED));
    weir_stream *copies = weir_map(weir_rebalance(source), &reading_type, copy_readings, NULL);
    weir_set_blocking(copies);
    return weir_union(copies, weir_filter(stragglers(), keep_all, NULL));
}

/* Its table outgrows the C library's blocks. */
static weir_stream *many_keys(void)
{
    enum { KEYS = 40000 };
    static reading readings[KEYS];
    for (int64_t i = 0; i < KEYS; i++) {
        readings[i].value = i;
    }
    weir_job_set_batch_size(job, KEYS / 4);
    weir_job_set_parallelism(job, 1);
    weir_stream *source = weir_from_array(job, &reading_type, readings, KEYS);
    weir_set_event_time(source, "time", weir_no_bound());
    weir_stream *window = weir_tumbling(weir_key_by(source, "value"), weir_seconds(1));
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_stream *total = weir_tumbling(window, weir_seconds(1));
    weir_aggregate(total, "keys", WEIR_COUNT, NULL);
    return total;
}

static weir_stream *pushed_counts(void)
{
    return counted(weir_count_window(by_sensor(untimed_live(1)), 3, 2));
}

static weir_stream *pushed_by_the_clock(void)
{
    weir_stream *window = weir_session(by_sensor(untimed_live(1)), weir_days(1));
    weir_type *type = weir_type_new(job, "count");
    weir_type_add(type, "count", WEIR_KIND_INT, 0);
    weir_set_result_type(window, type);
    weir_set_processing_time(window);
    return counted(window);
}

typedef weir_stream *builder(void);

static builder *const builders[] = {ranked_windows, sessions,           ordered_totals,
                                    timeouts,       pairs_by_interval,  pairs_by_window,
                                    whole_windows,  guarded_transforms, many_keys,
                                    pushed_counts,  pushed_by_the_clock};

/* Returns the sink, or NULL if the job failed. Nothing in it may call Check, which needs memory. */
static weir_stream *attempt(builder *build, bool on_threads, size_t limit)
{
    static const reading record = {0, {LONG_NAME, sizeof LONG_NAME - 1}, 1};
    new_job();
    inputs[0] = NULL;
    weir_job_set_memory_limit(job, limit);
    weir_job_set_workers(job, 2);
    weir_job_set_batch_size(job, 4);
    weir_stream *sink = collect(build());
    if (on_threads) {
        weir_job_start(job);
    } else {
        weir_driver_start(job, 1);
    }
    weir_push(inputs[0], &record, 1);
    weir_push_end(inputs[0]);
    return weir_job_wait(job) == WEIR_OK ? sink : NULL;
}

static char *usual_output(builder *build)
{
    free_job();
    weir_stream *sink = attempt(build, false, SIZE_MAX);
    expect_ok(weir_job_status(job));
    char *output = strdup(output_of(sink, true));
    ck_assert_str_ne(output, "");
    free_job();
    return output;
}

static void fail_each_call(builder *build, resource lacking, bool on_threads, bool lasts)
{
    char *expected = usual_output(build);
    int descriptors = count_open_descriptors();
    long failures = 0;
    bool struck = true;
    for (long call = 1; struck; call++) {
        begin_shortage(lacking, call, lasts);
        weir_stream *sink = attempt(build, on_threads, SIZE_MAX);
        struck = end_shortage();
        if (sink != NULL) {
            expect_output(sink, expected);
        } else if (lacking == MEMORY) {
            expect_error(WEIR_NO_MEMORY, "out of memory");
        } else {
            expect_error(WEIR_FAILED, "cannot start");
        }
        failures += sink == NULL;
        free_job();
    }
    ck_assert_int_gt(failures, 2);
    ck_assert_int_eq(count_open_descriptors(), descriptors);
    free(expected);
}

TEST_EACH(a_failed_allocation_fails_the_job_or_changes_nothing, LENGTH(builders))
{
    fail_each_call(builders[variant], MEMORY, false, false);
}

TEST_EACH(a_job_on_threads_winds_up_with_no_memory_left, LENGTH(builders))
{
    fail_each_call(builders[variant], MEMORY, true, true);
}

TEST_EACH(a_thread_that_cannot_start_fails_the_job, 2 * LENGTH(builders))
{
    fail_each_call(builders[variant / 2], SYSTEM, true, variant % 2 != 0);
}

TEST_EACH(any_memory_limit_fails_the_job_or_changes_nothing, LENGTH(builders))
{
    char *expected = usual_output(builders[variant]);
    weir_stream *sink = NULL;
    for (size_t limit = 1000; (sink = attempt(builders[variant], false, limit)) == NULL;
         limit += limit / 16) {
        expect_error(WEIR_NO_MEMORY, "memory limit");
        free_job();
    }
    expect_output(sink, expected);
    free(expected);
}
