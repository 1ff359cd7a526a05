/* Statistics, and what they show of the memory that operators hold. */
#include "threading.h"

TEST(statistics_are_up_to_date_while_the_job_runs)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_stream *window = count_by_tens(source);
    start();
    expect_stat(window, WEIR_STAT_IN, 0);
    push(0, "1 a, 2 b, 10 a, 3 a");
    expect_stat(source, WEIR_STAT_OUT, 4);
    expect_stat(window, WEIR_STAT_IN, 4);
    expect_stat(window, WEIR_STAT_OUT, 2);
    expect_stat(window, WEIR_STAT_LATE, 1);
    expect_stat(results, WEIR_STAT_IN, 2);
}

TEST(a_task_shows_the_watermark_and_activity_of_each_input)
{
    static const weir_activity activities[] = {WEIR_ACTIVE, WEIR_IDLE, WEIR_ENDED};
    weir_stream *source = live(3, weir_seconds(0));
    weir_allow_idle(source);
    weir_set_parallelism(source, 3);
    weir_stream *window = count_by_tens(source);
    start();
    push_watermark(0, 5);
    push_watermark(1, 6);
    go_idle(1);
    end_input(2);
    ck_assert_uint_eq(weir_task_input_count(window, 0), 3);
    for (size_t input = 0; input < 3; input++) {
        ck_assert_uint_eq(weir_task_input_count(source, input), 1);
        ck_assert_int_eq(weir_task_input_activity(source, input, 0), activities[input]);
        ck_assert_int_eq(weir_task_input_activity(window, 0, input), activities[input]);
    }
    ck_assert_int_eq(weir_task_input_watermark(window, 0, 0), at_second(5));
    ck_assert_int_eq(weir_task_input_watermark(window, 0, 1), at_second(6));
}

TEST(any_thread_may_watch_a_running_job)
{
    weir_stream *window = count_by_tens(live(1, weir_seconds(0)));
    pusher feed = {.input = inputs[0], .limit = 100000};
    expect_ok(weir_job_start(job));
    start_pusher(&feed);
    bool steady = true;
    uint64_t count = 0;
    weir_time watermark = WEIR_TIME_MIN;
    while (weir_job_running(job)) {
        uint64_t new_count = weir_stat(window, WEIR_STAT_IN);
        weir_time new_watermark = weir_task_watermark(window, 0);
        steady &= new_count >= count && new_watermark >= watermark;
        count = new_count;
        watermark = new_watermark;
        sched_yield();
    }
    join_pusher(&feed);
    expect_ok(weir_job_wait(job));
    ck_assert(steady);
    expect_stat(window, WEIR_STAT_IN, 100000);
}

typedef struct {
    int64_t fired;
    int64_t fired_by[3];
    weir_time watermarks[3];
    size_t count;
} history;

static void count_results(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)records;
    ((history *)user)->fired += (int64_t)count;
}

static void note_watermark(size_t task, weir_time watermark, void *user)
{
    (void)task;
    history *seen = user;
    ck_assert_uint_lt(seen->count, LENGTH(seen->watermarks));
    seen->fired_by[seen->count] = seen->fired;
    seen->watermarks[seen->count++] = watermark;
}

TEST(an_observer_sees_each_rise_after_the_results_that_it_fired)
{
    history seen = {0};
    weir_stream *window = watched(weir_tumbling(live(1, weir_seconds(0)), weir_seconds(10)));
    weir_set_concurrent(weir_to_callback(window, count_results, &seen));
    weir_on_watermark(window, note_watermark, &seen);
    start();
    push(0, "1 a");
    push(0, "1 a");
    push(0, "10 a");
    finish();
    const weir_time expected[] = {at_second(1), at_second(10), WEIR_TIME_MAX};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_int_eq(seen.watermarks[i], expected[i]);
        ck_assert_int_eq(seen.fired_by[i], (int64_t)i);
    }
}

/* ---- State ---- */

static void forget(weir_context *context, const void *records, void *const *states, size_t count,
                   void *user)
{
    (void)records, (void)states, (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_clear_state(context, i);
    }
}

enum { TUMBLING, SLIDING, SESSION, EXPIRING, CLEARING, INTERVAL_JOIN, WINDOW_JOIN, OPERATOR_COUNT };

/* An operator, keyed by value, that needs a record for no more than a few seconds. */
static weir_stream *short_lived(int kind, weir_stream *source)
{
    const weir_duration second = weir_seconds(1);
    weir_stream *keyed = weir_key_by(source, "value");
    weir_stream *stream = NULL;
    if (kind <= SESSION) {
        stream = kind == SESSION
                     ? weir_session(keyed, second)
                     : weir_sliding(keyed, weir_seconds(kind == SLIDING ? 2 : 1), second);
        weir_aggregate(stream, "count", WEIR_COUNT, NULL);
        weir_aggregate_quantile(stream, "median", "value", 0.5);
        weir_set_lateness(stream, second);
        weir_discard(weir_side(stream, WEIR_LATE));
    } else if (kind == EXPIRING) {
        stream = weir_process(keyed, &reading_type, 8, running_total, NULL);
        weir_set_state_expiry(stream, WEIR_EVENT_TIME, second);
    } else if (kind == CLEARING) {
        stream = weir_process(keyed, &reading_type, 8, forget, NULL);
    } else {
        stream = (kind == INTERVAL_JOIN ? weir_interval_join : weir_window_join)(
            keyed, weir_key_by(source, "value"), second, second, &reading_type, add_values, NULL);
        weir_discard(weir_side(stream, WEIR_LEFT_LATE));
        weir_discard(weir_side(stream, WEIR_RIGHT_LATE));
    }
    weir_discard(stream);
    return stream;
}

TEST_EACH(state_is_freed_as_the_watermark_passes, OPERATOR_COUNT)
{
    enum { ROUND = 1000, WARM_UP = 10, ROUNDS = 150 };
    const reading *fresh_keys = numbered_readings(ROUND * ROUNDS);
    weir_stream *stream = short_lived(variant, live(1, weir_seconds(0)));
    start();
    uint64_t warm = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        expect_ok(weir_push(inputs[0], fresh_keys + round * ROUND, ROUND));
        settle();
        uint64_t bytes = weir_stat(stream, WEIR_STAT_STATE_BYTES);
        warm = round < WARM_UP && bytes > warm ? bytes : warm;
        ck_assert_uint_le(bytes, 2 * warm);
    }
    ck_assert(warm > 0 || variant == CLEARING);
}
