/* Faults that users of other engines have reported. None of these tests looks at a real clock: cost
 * is counted in the driver's steps, in bytes of state and in calls. */
#include "threading.h"

static weir_stream *count_and_discard(weir_stream *window)
{
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_discard(window);
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

/* Steps until no task is ready, which must take no more than `most`. */
static long settle_within(long most)
{
    long steps = 0;
    while (steps <= most && weir_driver_step(job)) {
        steps++;
    }
    expect_ok(weir_job_status(job));
    ck_assert_int_le(steps, most);
    return steps;
}

/* ---- An input that is held back is taken for idle ---- */

/* Input 0 fills its channel to the window. With one task, that also holds input 1 back. */
TEST_EACH(an_input_blocked_by_back_pressure_does_not_idle, 2)
{
    weir_job_set_batch_size(job, 1);
    weir_job_set_channel_capacity(job, 1);
    weir_stream *source = live(2, weir_seconds(0));
    weir_set_idle_timeout(source, weir_seconds(10));
    weir_set_parallelism(source, 1 + (size_t)variant);
    weir_stream *window = count_by_tens(source);
    weir_set_combining(window, WEIR_COMBINE_NEVER);
    start();
    push(1, "1 b");
    weir_driver_hold(source, 0, window, WEIR_ALL_TASKS);
    const reading record = {1000, {"a", 1}, 1};
    uint64_t accepted = 0;
    while (weir_try_push(inputs[0], &record, 1, NULL) == WEIR_OK) {
        accepted++;
        settle();
    }
    advance(3600);
    ck_assert_int_eq(weir_task_input_activity(source, 0, 0), WEIR_ACTIVE);
    weir_driver_release(source, 0, window, WEIR_ALL_TASKS);
    settle();
    ck_assert_int_eq(weir_task_input_activity(source, (size_t)variant, 1 - (size_t)variant),
                     variant == 0 ? WEIR_ACTIVE : WEIR_IDLE);
    push(1, "50 b");
    expect_watermark(window, at_second(1));
    finish();
    expect_stat(window, WEIR_STAT_AGGREGATED, accepted + 2);
}

static weir_read_result await_backlog(weir_context *context, size_t split, void *user)
{
    (void)split, (void)user;
    weir_note_backlog(context);
    weir_wake_after(context, weir_seconds(1));
    return WEIR_READ_WAIT;
}

/* As a Kafka partition is, while the client fetches the others. */
TEST(a_split_that_waits_its_turn_neither_idles_nor_follows_the_clock)
{
    weir_stream *source = weir_from_callback(job, &reading_type, WEIR_LIVE, 1, await_backlog, NULL);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_set_idle_timeout(source, weir_seconds(10));
    weir_set_max_lag(source, weir_seconds(10));
    weir_stream *window = count_by_tens(source);
    start();
    for (int minute = 0; minute < 3; minute++) {
        advance(60);
    }
    ck_assert_int_eq(weir_task_input_activity(source, 0, 0), WEIR_ACTIVE);
    expect_watermark(window, WEIR_TIME_MIN);
}

/* ---- A silent input stalls every window ---- */

/* Inputs 0 and 1 share a task, have one each, or are in two sources. */
enum { SHARED_TASK, OWN_TASKS, OWN_SOURCES, LAYOUT_COUNT };

static weir_stream *impatient(size_t input_count)
{
    weir_stream *source = live(input_count, weir_seconds(0));
    weir_set_idle_timeout(source, weir_minutes(1));
    return source;
}

/* The results are those of a second window, so that idleness has two shuffles to cross. */
static void start_two_inputs(int layout)
{
    weir_stream *stream = impatient(layout == OWN_SOURCES ? 1 : 2);
    weir_set_parallelism(stream, layout == OWN_TASKS ? 2 : 1);
    stream = layout == OWN_SOURCES ? weir_union(stream, impatient(1)) : stream;
    count_by_tens(count_and_discard(weir_tumbling(by_sensor(stream), weir_seconds(5))));
    start();
}

TEST_EACH(an_input_that_never_sent_anything_stalls_no_window_past_its_timeout, LAYOUT_COUNT)
{
    start_two_inputs(variant);
    advance(59);
    push(0, "1 a, 6 a, 10 a");
    expect_output(results, "");
    advance(1);
    expect_output(results, "0 10 a 2 on-time");
}

TEST_EACH(an_input_that_was_idle_when_it_ended_releases_the_windows, LAYOUT_COUNT)
{
    start_two_inputs(variant);
    push(0, "1 a");
    push(1, "2 b");
    advance(60);
    end_input(0);
    expect_output(results, "");
    end_input(1);
    expect_output(results, "0 10 a 1 on-time, 0 10 b 1 on-time");
    ck_assert(!weir_job_running(job));
}

/* ---- Odd times land in the wrong window ---- */

TEST(times_before_1970_round_down)
{
    watched(weir_tumbling(unordered("-10.001 a, -10 a, -0.001 a, 0 a"), weir_seconds(10)));
    run();
    expect_sequence(results, "-20 -10 1 on-time, -10 0 2 on-time, 0 10 1 on-time");
}

TEST_EACH(sliding_windows_before_1970_keep_an_offset_of_either_sign, 2)
{
    weir_stream *window = weir_sliding(unordered("-8 a, -7 a"), weir_seconds(10), weir_seconds(5));
    weir_set_offset(watched(window), weir_seconds(variant == 0 ? -2 : 3));
    run();
    expect_sequence(results, "-17 -7 1 on-time, -12 -2 2 on-time, -7 3 1 on-time");
}

typedef struct {
    int64_t time;
} instant;

WEIR_TYPE(instant_type, instant, WEIR_TIME(instant, time, WEIR_NANOSECONDS));

typedef struct {
    int64_t window_start, window_end, count;
} span;

WEIR_TYPE(span_type, span, WEIR_TIME(span, window_start, WEIR_NANOSECONDS),
          WEIR_TIME(span, window_end, WEIR_NANOSECONDS), WEIR_FIELD(span, count));

/* Each duration is as long as it can be, so that every sum overflows. */
TEST_EACH(times_at_either_end_of_the_range_are_inside_their_windows, 3)
{
    const instant ends[] = {{WEIR_TIME_MIN + 1}, {WEIR_TIME_MAX - 1}};
    const weir_duration ages = weir_days(290 * 365);
    weir_stream *source = weir_from_array(job, &instant_type, ends, LENGTH(ends));
    weir_set_event_time(source, "time", ages);
    weir_stream *window = variant == 0   ? weir_tumbling(source, ages)
                          : variant == 1 ? weir_sliding(source, ages, weir_days(145 * 365))
                                         : weir_session(source, ages);
    weir_set_result_type(window, &span_type);
    weir_set_lateness(watched(window), ages);
    run();
    size_t count = 0;
    const span *spans = weir_collected(results, &count);
    ck_assert_uint_eq(count, variant == 1 ? 4 : 2);
    for (size_t i = 0; i < count; i++) {
        weir_time time = ends[2 * i / count].time;
        ck_assert(spans[i].window_start <= time && time < spans[i].window_end);
        ck_assert_int_eq(spans[i].count, 1);
    }
}

/* ---- Every empty window is walked ---- */

enum { TUMBLING, SLIDING, WITH_LATENESS, WITH_SKETCH, RANKED, JOINED, SPARSE_COUNT };

/* There are 4e11 windows between the two, so a walk would outlast the test's time limit. */
TEST_EACH(events_decades_apart_cost_only_the_windows_that_hold_them, SPARSE_COUNT)
{
    const weir_duration slide = weir_milliseconds(10);
    const weir_duration size = variant == TUMBLING ? slide : weir_seconds(1);
    weir_stream *keyed = by_sensor(replayed("-2000000000 a, 2000000000 a", weir_seconds(0)));
    weir_stream *last = NULL;
    if (variant == JOINED) {
        last = weir_window_join(keyed, keyed, size, slide, &reading_type, add_values, NULL);
        weir_discard(weir_side(last, WEIR_LEFT_LATE));
        weir_discard(weir_side(last, WEIR_RIGHT_LATE));
    } else {
        last = weir_sliding(keyed, size, slide);
        weir_set_lateness(last, weir_days(variant == WITH_LATENESS ? 50 * 365 : 0));
        if (variant == WITH_SKETCH) {
            weir_aggregate_quantile(last, "median", "value", 0.5);
        }
        count_and_discard(last);
        last = variant == RANKED ? weir_top(last, 1, "count") : last;
    }
    weir_discard(last);
    start();
    settle_within(100);
    expect_stat(last, WEIR_STAT_OUT, variant == TUMBLING ? 2 : 200);
}

TEST(a_clock_that_leaps_by_decades_walks_no_empty_window)
{
    weir_stream *window = weir_sliding(untimed_live(1), weir_seconds(1), weir_milliseconds(10));
    weir_set_processing_time(count_and_discard(window));
    start();
    push(0, "0 a");
    weir_driver_stall(job, weir_days(100 * 365));
    settle_within(100);
    expect_stat(window, WEIR_STAT_OUT, 100);
}

/* ---- A record that is late for some of its windows corrupts a running total ---- */

/* The record at 7 has missed the windows that end at 10 and 15. It is in that of 20 alone. */
TEST_EACH(a_record_too_late_for_some_sliding_windows_is_in_just_the_others, 2)
{
    const char *records = "2 a 1, 6 a 10, 11 a 100, 16 a 1000, 7 a 10000, 21 a 0, 31 a 0";
    weir_stream *source =
        variant == 0 ? live(1, weir_seconds(0)) : replayed(records, weir_seconds(0));
    weir_stream *window = weir_sliding(source, weir_seconds(15), weir_seconds(5));
    weir_aggregate(window, "total", WEIR_SUM, "value");
    weir_aggregate(window, "most", WEIR_MAX, "value");
    watched(window);
    start();
    if (variant == 0) {
        push(0, records);
    }
    finish();
    expect_sequence(results, "-10 5 1 1 1 on-time, -5 10 11 10 2 on-time, 0 15 111 100 3 on-time, "
                             "5 20 11110 10000 4 on-time, 10 25 1100 1000 3 on-time, "
                             "15 30 1000 1000 2 on-time, 20 35 0 0 2 on-time, 25 40 0 0 1 on-time, "
                             "30 45 0 0 1 on-time");
    expect_output(late, "");
}

/* ---- On a backlog one source races ahead, or the pause goes wrong ---- */

enum { BACKLOG = 400000, CHUNK = 100 };

/* Each record has a key of its own, and is a millisecond and a `pause` after the last. */
typedef struct {
    int64_t first_time, pause, length, read;
    bool withheld;
} backlog;

static int64_t next_time(const backlog *log)
{
    return log->first_time + log->read * (1 + log->pause);
}

static weir_read_result read_backlog(weir_context *context, size_t split, void *user)
{
    backlog *log = (backlog *)user + split;
    if (log->withheld) {
        return WEIR_READ_WAIT;
    }
    reading chunk[CHUNK];
    size_t count = 0;
    for (; count < CHUNK && log->read < log->length; count++, log->read++) {
        chunk[count] = (reading){.time = next_time(log), .value = log->read};
    }
    weir_produce(context, chunk, count);
    return log->read == log->length ? WEIR_READ_END : WEIR_READ_MORE;
}

static weir_stream *backlog_sources[2];

static weir_stream *start_backlogs(backlog logs[2], int layout)
{
    weir_job_set_batch_size(job, CHUNK);
    weir_job_set_parallelism(job, layout == OWN_TASKS ? 2 : 1);
    size_t count = layout == OWN_SOURCES ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        backlog_sources[i] = weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2 / count,
                                                read_backlog, logs + i);
        weir_set_event_time(backlog_sources[i], "time", weir_seconds(0));
    }
    weir_stream *all = backlog_sources[0];
    all = count == 2 ? weir_union(all, backlog_sources[1]) : all;
    weir_stream *window =
        count_and_discard(weir_tumbling(weir_key_by(all, "value"), weir_seconds(1)));
    start();
    return window;
}

TEST_EACH(a_split_that_is_far_ahead_pauses_so_that_state_stays_bounded, LAYOUT_COUNT)
{
    backlog logs[2] = {{.length = BACKLOG}, {.first_time = BACKLOG, .length = BACKLOG}};
    weir_stream *window = start_backlogs(logs, variant);
    uint64_t peak = 0;
    while (weir_driver_step(job)) {
        uint64_t bytes = weir_stat(window, WEIR_STAT_STATE_BYTES);
        peak = bytes > peak ? bytes : peak;
    }
    finish();
    expect_stat(window, WEIR_STAT_OUT, 2 * BACKLOG);
    /* Holding all of split 1 would take a key and a count for each of its records. */
    ck_assert_uint_lt(peak, BACKLOG * 2 * sizeof(int64_t) / 2);
}

/* A turn of the dense split covers under 2 s, and one of the sparse split would cover 16. */
TEST_EACH(a_sparse_split_stays_as_near_in_time_as_a_dense_one, LAYOUT_COUNT)
{
    backlog logs[2] = {{.length = BACKLOG}, {.pause = 9, .length = BACKLOG / 10}};
    start_backlogs(logs, variant);
    int64_t lead = 0;
    while (weir_driver_step(job)) {
        int64_t ahead = next_time(&logs[1]) - next_time(&logs[0]);
        lead = logs[0].read > BACKLOG / 2 && ahead > lead ? ahead : lead;
    }
    finish();
    ck_assert_int_lt(lead, 8000);
}

/* The slow split ends having read nothing, or far short of the other. The clock never moves. */
TEST_EACH(a_pause_ends_when_the_split_that_it_waits_for_does, 2 * LAYOUT_COUNT)
{
    backlog logs[2] = {{.length = variant % 2 * 1000, .withheld = true},
                       {.first_time = BACKLOG, .length = BACKLOG}};
    start_backlogs(logs, variant / 2);
    settle_within(100);
    ck_assert_int_lt(logs[1].read, BACKLOG / 10);
    logs[0].withheld = false;
    weir_wake(backlog_sources[0]);
    settle();
    ck_assert_int_eq(logs[1].read, BACKLOG);
    ck_assert(!weir_job_running(job));
}

TEST_EACH(a_pause_ends_at_a_drain, LAYOUT_COUNT)
{
    backlog logs[2] = {{.withheld = true}, {.length = BACKLOG}};
    weir_stream *window = start_backlogs(logs, variant);
    settle();
    weir_job_drain(job);
    settle_within(100);
    ck_assert(!weir_job_running(job));
    expect_stat(window, WEIR_STAT_OUT, (uint64_t)logs[1].read);
}

static long steps_to_replay(int64_t second_start)
{
    free_job();
    new_job();
    backlog logs[2] = {{.length = BACKLOG}, {.first_time = second_start, .length = BACKLOG}};
    start_backlogs(logs, OWN_TASKS);
    long steps = settle_within(BACKLOG);
    ck_assert(!weir_job_running(job));
    return steps;
}

/* A full turn reads 16 batches, and its records and mark then take one of each window task. A pause
 * that waited on the clock would never end here, and one that polled would add steps. */
TEST(a_pause_does_not_slow_catching_up)
{
    const long full_turns = 2 * BACKLOG / (16 * CHUNK);
    for (int64_t lead = 0; lead <= BACKLOG; lead += BACKLOG / 2) {
        ck_assert_int_le(steps_to_replay(lead), 4 * full_turns);
    }
}

/* ---- A worker spins on an event-time deadline ---- */

static void set_alarm(weir_context *context, const void *records, void *const *states, size_t count,
                      void *user)
{
    (void)records, (void)user;
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)states[i] = 1;
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_seconds(5)));
    }
}

/* Every operator that has a deadline in event time, beside those of the clock where it can. */
static void await_event_time_everywhere(weir_stream *source)
{
    weir_stream *keyed = by_sensor(source);
    weir_stream *sliding = weir_sliding(keyed, weir_seconds(10), weir_seconds(5));
    weir_set_lateness(sliding, weir_seconds(5));
    weir_set_early_firing(count_and_discard(sliding), weir_seconds(1));
    weir_discard(weir_top(weir_side(sliding, WEIR_FINAL), 1, "count"));
    weir_stream *session = weir_session(keyed, weir_seconds(5));
    weir_set_early_firing(count_and_discard(session), weir_seconds(1));

    weir_stream *process = weir_process(keyed, &reading_type, 8, set_alarm, NULL);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, running_total);
    weir_set_state_expiry(process, WEIR_PROCESSING_TIME, weir_seconds(1));
    weir_discard(process);

    weir_stream *join = weir_interval_join(keyed, keyed, weir_seconds(0), weir_seconds(5),
                                           &reading_type, add_values, NULL);
    weir_discard(join);
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
}

/* The deadlines are long past by the clock, or it passes them as the test goes on. */
TEST_EACH(no_task_wakes_by_the_clock_for_a_deadline_in_event_time, 2)
{
    await_event_time_everywhere(live(1, weir_seconds(0)));
    start();
    queue(0, variant == 0 ? "-1000000 a" : "1000 a");
    for (int second = 0; second < 3; second++) {
        settle_within(1000);
        weir_driver_stall(job, weir_seconds(1));
    }
    settle_within(1000);
    for (int minute = 0; minute < 30; minute++) {
        weir_driver_stall(job, weir_minutes(1));
        settle_within(0);
    }
}

/* A spinning worker would keep this from returning. */
TEST(on_threads_a_deadline_in_event_time_lets_every_worker_park)
{
    weir_stream *source = live(1, weir_seconds(0));
    await_event_time_everywhere(source);
    expect_ok(weir_job_start(job));
    queue(0, "1 a");
    while (weir_stat(source, WEIR_STAT_OUT) == 0) {
        wait_until_all_block();
    }
    wait_until_all_block();
    finish();
}
