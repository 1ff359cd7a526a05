/* Keyed process functions: state, timers and order. */
#include "fixture.h"

static weir_stream *totals(weir_stream *source)
{
    weir_stream *process = weir_process(by_sensor(source), &reading_type, 8, running_total, NULL);
    results = collect(process);
    return process;
}

static void in_order(weir_stream *process)
{
    weir_set_event_time_order(process);
    late = collect(weir_side(process, WEIR_LATE));
}

TEST(each_key_has_its_own_state_which_starts_at_zero)
{
    totals(untimed("1 a 1, 2 b 10, 3 a 2, 4 b 20"));
    run();
    expect_output(results, "1 a 1, 2 b 10, 3 a 3, 4 b 30");
}

TEST(records_come_in_order_of_arrival_however_late)
{
    totals(replayed("100 a 1, 1 a 2", weir_seconds(0)));
    run();
    expect_sequence(results, "100 a 1, 1 a 3");
}

TEST(event_time_order_holds_records_until_the_watermark_has_passed_them)
{
    in_order(totals(live(1, weir_seconds(5))));
    start();
    push(0, "7 a 100, 3 a 10, 2 a 1");
    expect_output(results, "");
    push_watermark(0, 7);
    expect_sequence(results, "2 a 1, 3 a 11");
    push(0, "6 a 5");
    expect_output(late, "6 a 5");
    finish();
    expect_output(results, "7 a 111");
}

TEST(state_expires_by_event_time)
{
    weir_set_state_expiry(totals(live(1, weir_seconds(0))), WEIR_EVENT_TIME, weir_seconds(10));
    start();
    push(0, "0 a, 0 b");
    push_watermark(0, 9);
    push(0, "9 a");
    push_watermark(0, 10);
    push(0, "10 a, 10 b");
    expect_output(results, "0 a 1, 0 b 1, 9 a 2, 10 a 3, 10 b 1");
}

TEST(state_expires_by_the_clock)
{
    weir_set_state_expiry(totals(untimed_live(1)), WEIR_PROCESSING_TIME, weir_seconds(10));
    start();
    push(0, "1 a, 1 b");
    advance(9);
    push(0, "2 a");
    advance(1);
    push(0, "3 a, 3 b");
    expect_output(results, "1 a 1, 1 b 1, 2 a 2, 3 a 3, 3 b 1");
}

/* ---- Timers ---- */

enum { CANCEL = -1, CLEAR = -2 };

/* Counts records. A reading's value says in how many seconds the timer is to go off, from its time
 * or from the clock, or else is one of the commands above. */
static void obey(weir_context *context, const void *records, void *const *states, size_t count,
                 void *user)
{
    bool by_clock = *(const weir_time_domain *)user == WEIR_PROCESSING_TIME;
    for (size_t i = 0; i < count; i++) {
        int64_t value = ((const reading *)records)[i].value;
        ++*(int64_t *)states[i];
        if (value == CANCEL) {
            weir_cancel_timer(context, i, 0);
        } else if (value == CLEAR) {
            weir_clear_state(context, i);
        } else {
            weir_time from = by_clock ? weir_now(context) : weir_time_of(context, i);
            weir_set_timer(context, i, 0, from + at_second(value));
        }
    }
}

/* Reports the timer's time, its key and the count. */
static void ring(weir_context *context, const void *keys, void *const *states, size_t count,
                 void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        reading alert = ((const reading *)keys)[i];
        alert.time = weir_time_of(context, i) / WEIR_MILLISECONDS;
        alert.value = *(int64_t *)states[i];
        weir_emit(context, i, &alert);
    }
}

static weir_stream *alarms_with(weir_stream *source, weir_time_domain domain, weir_process_fn *fn)
{
    static weir_time_domain timer_domain;
    timer_domain = domain;
    weir_stream *process = weir_process(by_sensor(source), &reading_type, 8, obey, &timer_domain);
    weir_add_timer(process, 0, domain, fn);
    results = collect(process);
    return process;
}

static weir_stream *alarms(weir_stream *source)
{
    return alarms_with(source, WEIR_EVENT_TIME, ring);
}

TEST(a_timer_goes_off_once_when_the_watermark_reaches_it)
{
    alarms(live(1, weir_seconds(0)));
    start();
    push(0, "1 a 9");
    expect_ok(weir_push_watermark(inputs[0], at_second(10) - 1));
    settle();
    expect_output(results, "");
    push_watermark(0, 10);
    expect_output(results, "10 a 1");
    push_watermark(0, 99);
    expect_output(results, "");
}

TEST(a_timer_can_be_moved_either_way_cancelled_or_cleared)
{
    alarms(live(1, weir_seconds(0)));
    start();
    push(0, "0 a 10, 0 b 10, 0 c 10, 0 d 10, 0 e 10");
    push(0, "0 a 20, 0 b 5, 0 c -1, 0 d -2, 0 e -2, 0 e 7");
    push_watermark(0, 99);
    expect_output(results, "5 b 2, 7 e 1, 20 a 2");
}

TEST(a_timer_that_is_set_in_the_past_goes_off_at_once)
{
    alarms(live(1, weir_seconds(0)));
    start();
    push_watermark(0, 50);
    push(0, "1 a 2");
    expect_output(results, "3 a 1");
}

TEST(a_processing_time_timer_goes_by_the_clock)
{
    alarms_with(untimed_live(1), WEIR_PROCESSING_TIME, ring);
    start();
    advance(5);
    push(0, "1000 a 10");
    advance(9);
    expect_output(results, "");
    advance(1);
    expect_output(results, "15 a 1");
}

TEST(in_event_time_order_a_silence_rings_before_the_reading_that_ends_it)
{
    in_order(alarms(replayed("0 a 10, 60 a 10, 70 a 10, 75 a 10", weir_seconds(0))));
    run();
    expect_sequence(results, "10 a 1, 70 a 2");
}

TEST(a_set_timer_keeps_state_from_expiring)
{
    weir_set_state_expiry(alarms(live(1, weir_seconds(0))), WEIR_EVENT_TIME, weir_seconds(1));
    start();
    push(0, "0 a 30");
    push_watermark(0, 20);
    push_watermark(0, 30);
    push(0, "30 a 5");
    push_watermark(0, 40);
    expect_sequence(results, "30 a 1, 35 a 1");
}

TEST_EACH(at_the_end_only_timers_that_the_input_reached_go_off_unless_asked, 2)
{
    weir_stream *process = alarms(unordered("0 a 10, 0 b 20, 0 c 21, 20 d 5"));
    if (variant == 1) {
        weir_set_ring_at_end(process);
    }
    run();
    expect_output(results, variant == 1 ? "10 a 1, 20 b 1, 21 c 1, 25 d 1" : "10 a 1, 20 b 1");
}

TEST_EACH(at_the_end_clock_timers_are_dropped_unless_asked, 2)
{
    weir_stream *process = alarms_with(untimed("0 a 10"), WEIR_PROCESSING_TIME, ring);
    if (variant == 1) {
        weir_set_ring_at_end(process);
    }
    run();
    expect_output(results, variant == 1 ? "10 a 1" : "");
}

TEST(a_drain_is_no_timeout)
{
    alarms(live(1, weir_seconds(0)));
    start();
    push(0, "0 a 10");
    weir_job_drain(job);
    finish();
    expect_output(results, "");
}

static void ring_every_ten(weir_context *context, const void *keys, void *const *states,
                           size_t count, void *user)
{
    ring(context, keys, states, count, user);
    for (size_t i = 0; i < count; i++) {
        weir_set_timer(context, i, 0, weir_time_of(context, i) + at_second(10));
    }
}

TEST_EACH(a_timer_that_sets_itself_again_catches_up_and_lets_the_job_end, 2)
{
    weir_stream *process = alarms_with(live(1, weir_seconds(0)), WEIR_EVENT_TIME, ring_every_ten);
    if (variant == 1) {
        weir_set_ring_at_end(process);
    }
    start();
    push(0, "0 a 10");
    push_watermark(0, 35);
    expect_sequence(results, "10 a 1, 20 a 1, 30 a 1");
    finish();
    expect_sequence(results, variant == 1 ? "40 a 1" : "");
}

static void set_every_timer(weir_context *context, const void *records, void *const *states,
                            size_t count, void *user)
{
    (void)records, (void)states, (void)count, (void)user;
    weir_set_timer(context, 0, 0, at_second(9));
    weir_set_timer(context, 0, WEIR_MAX_TIMERS - 1, at_second(8));
}

static weir_stream *with_two_timers(void)
{
    weir_stream *keyed = by_sensor(unordered("10 a"));
    weir_stream *process = weir_process(keyed, &reading_type, 8, set_every_timer, NULL);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, ring);
    results = collect(process);
    return process;
}

TEST(the_timers_of_a_key_are_separate_and_go_off_in_order_of_time)
{
    weir_add_timer(with_two_timers(), WEIR_MAX_TIMERS - 1, WEIR_EVENT_TIME, ring);
    run();
    expect_sequence(results, "8 a 0, 9 a 0");
}

TEST(setting_a_timer_that_was_not_added_is_an_error)
{
    with_two_timers();
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
    expect_error(WEIR_INVALID, "timer");
}

static void note_watermark(weir_context *context, const void *records, void *const *states,
                           size_t count, void *user)
{
    (void)records, (void)states, (void)count;
    *(weir_time *)user = weir_watermark(context);
}

TEST(a_function_sees_the_watermark_from_before_its_record)
{
    weir_time seen = 0;
    weir_stream *keyed = by_sensor(live(1, weir_seconds(1)));
    weir_discard(weir_process(keyed, &reading_type, 0, note_watermark, &seen));
    start();
    push(0, "5 a");
    ck_assert_int_eq(seen, WEIR_TIME_MIN);
    push(0, "9 a");
    ck_assert_int_eq(seen, at_second(4));
}

TEST(a_drain_rings_no_timer_for_a_silence_that_a_slow_input_might_have_broken)
{
    in_order(alarms(live(2, weir_seconds(0))));
    start();
    push(0, "0 slow 5");
    push_watermark(0, 1);
    push(1, "9 slow 5");
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
    expect_output(results, "");
}

/* ---- Memory ---- */

static void set_and_clear(weir_context *context, const void *records, void *const *states,
                          size_t count, void *uses_timer)
{
    (void)records, (void)states;
    for (size_t i = 0; *(bool *)uses_timer && i < count; i++) {
        if (weir_time_of(context, i) / WEIR_SECONDS % 2 == 0) {
            weir_set_timer(context, i, 0, WEIR_TIME_MAX - 1);
        } else {
            weir_clear_state(context, i);
        }
    }
}

TEST_EACH(empty_states_and_cancelled_timers_take_no_memory, 2)
{
    enum { KEYS = 100, ROUNDS = 2000 };
    bool uses_timer = variant == 1;
    weir_stream *source = live(1, weir_seconds(0));
    weir_stream *process =
        weir_process(weir_key_by(source, "value"), &reading_type, 8, set_and_clear, &uses_timer);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, ring);
    weir_discard(process);
    start();
    uint64_t halfway = 0;
    for (int64_t round = 0; round < ROUNDS; round++) {
        reading batch[KEYS];
        for (int64_t i = 0; i < KEYS; i++) {
            batch[i] = (reading){round * 1000, {"a", 1}, round / 2 * KEYS + i};
        }
        expect_ok(weir_push(inputs[0], batch, KEYS));
        settle();
        halfway = round == ROUNDS / 2 ? weir_stat(process, WEIR_STAT_STATE_BYTES) : halfway;
    }
    ck_assert_uint_le(weir_stat(process, WEIR_STAT_STATE_BYTES), halfway + halfway / 4);
}
