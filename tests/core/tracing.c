/* The plan, the events that tracers get, and the other ways of asking why time stands still. */
#include <stdarg.h>
#include <stdio.h>

#include "fixture.h"

static char diary[4096];

static void note(const char *format, ...) WEIR_PRINTF(1);

static void note(const char *format, ...)
{
    size_t length = strlen(diary);
    length += (size_t)snprintf(diary + length, sizeof diary - length, "%s", length ? ", " : "");
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(diary + length, sizeof diary - length, format, arguments);
    va_end(arguments);
}

#define expect_notes(text)         \
    ck_assert_str_eq(diary, text); \
    diary[0] = '\0'

static int seconds(weir_time time)
{
    return time == WEIR_TIME_MIN ? -1 : (int)(time / WEIR_SECONDS);
}

static void note_event(const weir_trace_event *event, void *user)
{
    static const char *const verdicts[] = {"on time", "behind", "refires", "late", "between"};
    const weir_trace_verdict *verdict = &event->verdict;
    const weir_trace_input *input = &event->input;
    char key[WEIR_NAME_SIZE];
    weir_trace_key(event, 0, key);
    if (event->kind == WEIR_TRACE_VERDICT && user) {
        note("%d is record %d of split %zu of %zu", seconds(verdict->time), (int)verdict->position,
             verdict->split, verdict->source);
    } else if (event->kind == WEIR_TRACE_VERDICT) {
        note("%s %d %s [%d %d) until %d", key, seconds(verdict->time), verdicts[verdict->verdict],
             seconds(verdict->first_start), seconds(verdict->last_end), seconds(verdict->deadline));
    } else if (event->kind == WEIR_TRACE_FIRE) {
        note("%s fires [%d %d)", key, seconds(weir_trace_window(event, 0).start),
             seconds(weir_trace_window(event, 0).end));
    } else if (event->kind == WEIR_TRACE_READ) {
        note("%zu from %d, %d to %d", event->read.count, (int)event->read.position,
             seconds(event->read.before), seconds(event->read.after));
    } else if (event->op == weir_operator_of(user)) {
        note("%zu at %d%s: %d by %d", input->number, seconds(input->mark.watermark),
             input->counts ? "" : " aside", seconds(input->minimum.watermark), (int)input->holder);
    }
}

static bool note_window(const weir_open_window *window, void *user)
{
    note("%s [%d %d) %d%s", window->key, seconds(window->span.start), seconds(window->span.end),
         (int)window->records, window->fired ? " fired" : "");
    return user == NULL;
}

/* A task for each input, and one for the window. */
static weir_stream *fan_in(size_t input_count, weir_stream **source)
{
    *source = live(input_count, weir_seconds(0));
    weir_allow_idle(*source);
    weir_set_parallelism(*source, input_count);
    weir_stream *window = count_by_tens(*source);
    weir_set_parallelism(window, 1);
    return window;
}

TEST(the_plan_lists_operators_tasks_and_channels)
{
    weir_stream *source;
    weir_stream *window = fan_in(2, &source);
    weir_set_name(source, "gauges");
    ck_assert_ptr_null(weir_job_plan(job));
    ck_assert_uint_eq(weir_operator_of(window), WEIR_NONE);
    start();
    const weir_plan *plan = weir_job_plan(job);
    const weir_plan_operator *first = &plan->operators[weir_operator_of(source)];
    const weir_plan_operator *second = &plan->operators[weir_operator_of(window)];
    ck_assert_str_eq(first->name, "gauges");
    ck_assert_str_eq(second->kind, "window");
    ck_assert_int_eq(second->size.nanoseconds, at_second(10));
    const weir_plan_task *task = &plan->tasks[second->first_task];
    ck_assert_uint_eq(task->channel_count, 2);
    for (size_t i = 0; i < 2; i++) {
        const weir_plan_channel *channel = &plan->channels[task->first_channel + i];
        ck_assert_uint_eq(channel->from, first->first_task + i);
        ck_assert_uint_eq(plan->edges[channel->edge].to, weir_operator_of(window));
    }
    ck_assert_str_eq(plan->edges[plan->edge_count - 1].side, "late");
}

TEST(a_read_says_how_far_it_takes_the_watermark)
{
    count_by_tens(live(1, weir_seconds(2)));
    weir_trace(job, WEIR_TRACE_READ, note_event, NULL);
    start();
    push(0, "5 a, 9 a, 8 a");
    push(0, "12 a");
    expect_notes("3 from 0, -1 to 7, 1 from 3, 7 to 10");
}

TEST(a_received_mark_names_the_input_that_holds_the_minimum)
{
    weir_stream *source;
    weir_trace(job, WEIR_TRACE_RECEIVE, note_event, fan_in(2, &source));
    start();
    push_watermark(0, 5);
    push_watermark(1, 9);
    expect_notes("0 at 5: -1 by 1, 1 at 9: 5 by 0");
    go_idle(0);
    push_watermark(0, 6);
    expect_notes("0 at 5 aside: 9 by 1, 0 at 6 aside: 9 by 1");
}

TEST_EACH(each_verdict_comes_with_its_arithmetic, 2)
{
    weir_stream *window = count_by_tens(live(1, weir_seconds(0)));
    weir_set_lateness(window, weir_seconds(5));
    weir_trace(job, WEIR_TRACE_VERDICT | WEIR_TRACE_FIRE | (variant ? WEIR_TRACE_EVERY_VERDICT : 0),
               note_event, NULL);
    start();
    push(0, "8 a");
    push(0, "7 a");
    expect_notes(variant ? "a 8 on time [0 10) until 15, a 7 behind [0 10) until 15" : "");
    push_watermark(0, 14);
    push(0, "9 a");
    expect_notes("a fires [0 10), a fires [0 10), a 9 refires [0 10) until 15");
    push_watermark(0, 15);
    push(0, "9 b");
    expect_notes("b 9 late [0 10) until 15");
}

TEST(a_verdict_on_a_session_gives_the_merged_window)
{
    watched(weir_session(by_sensor(live(1, weir_seconds(20))), weir_seconds(5)));
    weir_trace(job, WEIR_TRACE_VERDICT | WEIR_TRACE_EVERY_VERDICT, note_event, NULL);
    start();
    push(0, "10 a, 20 a");
    diary[0] = '\0';
    push(0, "15 a");
    expect_notes("a 15 on time [10 25) until 25");
}

TEST_EACH(a_late_record_is_traced_to_where_it_was_read, 2)
{
    weir_stream *other = replayed("", weir_seconds(0));
    weir_stream *source = variant ? live(2, weir_seconds(0)) : replayed("", weir_seconds(0));
    if (!variant) {
        add_split(source, "1 a, 25 a, 3 a");
    }
    count_by_tens(weir_union(other, source));
    weir_trace(job, WEIR_TRACE_VERDICT, note_event, source);
    start();
    if (variant) {
        end_input(0);
        push(1, "1 a, 25 a, 3 a");
    }
    finish();
    expect_notes("3 is record 2 of split 1 of 1");
}

TEST(a_key_of_several_fields_reads_the_same_in_verdicts_and_firings)
{
    weir_stream *source = live(1, weir_seconds(0));
    watched(weir_tumbling(weir_key_by(source, "sensor,value"), weir_seconds(10)));
    weir_trace(job, WEIR_TRACE_VERDICT | WEIR_TRACE_FIRE, note_event, NULL);
    start();
    push(0, "1 far-too-long-to-be-packed-into-its-words -7");
    push_watermark(0, 10);
    push(0, "2 b 8");
    expect_notes(
        "far-too-long-to-be-packed-into-its-words,-7 fires [0 10), b,8 2 late [0 10) until 10");
}

TEST(open_sliding_windows_are_visited_by_end_and_then_key)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_stream *window =
        watched(weir_sliding(by_sensor(source), weir_seconds(10), weir_seconds(5)));
    weir_set_parallelism(window, 1);
    weir_set_combining(window, WEIR_COMBINE_NEVER);
    weir_set_lateness(window, weir_seconds(3));
    start();
    push(0, "2 b, 6 b, 7 a, 11 b");
    weir_visit_windows(window, 0, SIZE_MAX, note_window, NULL);
    expect_notes("a [0 10) 1 fired, b [0 10) 2 fired, a [5 15) 1, b [5 15) 2, b [10 20) 1");
    weir_visit_windows(window, 0, SIZE_MAX, note_window, window);
    expect_notes("a [0 10) 1 fired");
    ck_assert(!weir_visit_windows(window, 0, 3, note_window, NULL));
    expect_notes("");
}

TEST(open_sessions_are_visited)
{
    weir_stream *window =
        watched(weir_session(by_sensor(live(1, weir_seconds(60))), weir_seconds(5)));
    weir_set_parallelism(window, 1);
    weir_set_combining(window, WEIR_COMBINE_NEVER);
    start();
    push(0, "20 a, 1 a, 3 a, 9 c, 9 b");
    ck_assert(!weir_visit_windows(window, 0, 3, note_window, NULL));
    ck_assert(weir_visit_windows(window, 0, 4, note_window, NULL));
    expect_notes("a [1 8) 2, b [9 14) 1, c [9 14) 1, a [20 25) 1");
}

TEST(a_held_channel_delivers_in_order_once_released)
{
    weir_stream *source;
    weir_stream *window = fan_in(2, &source);
    start();
    weir_driver_hold(source, 1, window, WEIR_ALL_TASKS);
    push(0, "1 a, 12 a");
    push(1, "2 a, 13 a");
    expect_watermark(window, WEIR_TIME_MIN);
    weir_driver_release(source, 1, window, WEIR_ALL_TASKS);
    settle();
    expect_watermark(window, at_second(12));
    expect_stat(window, WEIR_STAT_OUT, 1);
    expect_stat(window, WEIR_STAT_LATE, 0);
}

TEST(holding_a_channel_that_does_not_exist_is_an_error)
{
    weir_stream *source;
    weir_stream *window = fan_in(2, &source);
    start();
    weir_driver_hold(source, 2, window, 0);
    expect_error(WEIR_INVALID, "weir_driver_hold", "no channel");
}

TEST_EACH(the_holdup_is_the_slowest_split_that_counts, 3)
{
    weir_stream *source;
    fan_in(3, &source);
    weir_set_parallelism(source, (size_t)variant + 1);
    weir_set_split_name(source, 2, "cellar");
    start();
    push_watermark(0, 7);
    push_watermark(1, 9);
    weir_holdup holdup;
    ck_assert(weir_find_holdup(results, &holdup));
    ck_assert_str_eq(holdup.name, "cellar");
    ck_assert_int_eq(holdup.watermark, WEIR_TIME_MIN);

    go_idle(2);
    push_watermark(2, 1);
    ck_assert(weir_find_holdup(results, &holdup));
    ck_assert_str_eq(holdup.name, "source, split 0");
    ck_assert_int_eq(holdup.watermark, at_second(7));

    finish();
    ck_assert(!weir_find_holdup(results, &holdup));
}
