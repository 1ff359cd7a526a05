/* version-1.checkpoint was written by the first release, and every later one must resume from it.
 * It holds every kind of state. Neither it nor the job here may change.
 *
 * For a new version of the format, copy this file, and run its test once with WEIR_WRITE_FIXTURE
 * set. */
#include <stdio.h>

#include "support.h"

#define LONG_NAME "a-name-that-is-too-long-to-be-kept-in-place"

/* ---- A replay whose second split stalls, so that the first one's stragglers wait ---- */

struct stalling {
    weir_stream *source;
    bool released;
    bool has_given[2];
};

static weir_read_result read_stalling(weir_context *context, size_t split, void *user)
{
    static const char *const halves[2][2] = {{"1 a, 21 a, 2 a, 15 " LONG_NAME, "22 a, 3 a"},
                                             {"4 b", "16 a, 5 b"}};
    struct stalling *state = user;
    bool second_half =
        state->has_given[split] || (split == 0 && weir_saved_position(state->source, 0).data);
    if (second_half && !state->released) {
        return WEIR_READ_WAIT;
    }
    size_t count = 0;
    const reading *readings = parse_readings(halves[split][second_half], &count);
    weir_lend(context, readings, count);
    if (split == 0) {
        weir_note_position(context, "half", 4);
    }
    state->has_given[split] = true;
    return second_half ? WEIR_READ_END : WEIR_READ_MORE;
}

/* ---- The operators ---- */

typedef struct {
    weir_time window_start;
    weir_str sensor;
    int64_t squares;
    int64_t digits;
} custom_result;

WEIR_TYPE(custom_type, custom_result, WEIR_TIME(custom_result, window_start, WEIR_NANOSECONDS),
          WEIR_FIELD(custom_result, sensor), WEIR_FIELD(custom_result, squares),
          WEIR_FIELD(custom_result, digits));

static void add_squares(void *const *sums, const void *records, size_t count, void *user)
{
    (void)user;
    for (const reading *record = records; count > 0; record++, sums++, count--) {
        *(int64_t *)*sums += record->value * record->value;
    }
}

static void merge_sums(void *into, const void *from, void *user)
{
    (void)user;
    *(int64_t *)into += *(const int64_t *)from;
}

static void finish_sum(const void *sum, void *value, void *user)
{
    (void)user;
    memcpy(value, sum, sizeof(int64_t));
}

static void chain_digits(const void *records, size_t count, void *value, void *user)
{
    int64_t digits = 0;
    for (const reading *record = records; count > 0; record++, count--) {
        digits = (digits * 10 + record->value) % 1000003;
    }
    finish_sum(&digits, value, user);
}

static void keep(weir_stream *window)
{
    to_ledger(window);
    weir_discard(weir_side(window, WEIR_LATE));
}

static weir_stream *with_every_aggregate(weir_stream *window)
{
    static const char *const names[] = {"count", "sum",  "min",    "max",     "mean",
                                        "first", "last", "stddev", "distinct"};
    for (weir_aggregate_kind kind = WEIR_COUNT; kind <= WEIR_DISTINCT; kind++) {
        weir_aggregate(window, names[kind], kind, "value");
    }
    weir_aggregate(window, "last_sensor", WEIR_LAST, "sensor");
    weir_aggregate_weighted_mean(window, "weighted", "value", "value");
    weir_aggregate_quantile(window, "median", "value", 0.5);
    return window;
}

static void build_windows(weir_stream *source)
{
    weir_stream *sliding = weir_sliding(by_sensor(source), weir_seconds(20), weir_seconds(10));
    weir_set_lateness(sliding, weir_seconds(10));
    keep(with_every_aggregate(sliding));
    keep(with_every_aggregate(weir_session(by_sensor(source), weir_seconds(8))));
    to_ledger(with_every_aggregate(weir_count_window(by_sensor(source), 3, 2)));

    weir_stream *custom = weir_tumbling(by_sensor(source), weir_seconds(30));
    weir_set_result_type(custom, &custom_type);
    weir_aggregate_with(custom, "squares", sizeof(int64_t), add_squares, merge_sums, finish_sum,
                        NULL);
    weir_aggregate_all(custom, "digits", chain_digits, NULL);
    keep(custom);
}

/* The ranking has the results of one window, and waits for those of the other. */
static void build_ranking(weir_stream *ahead, weir_stream *behind)
{
    weir_stream *windows[] = {ahead, behind};
    for (size_t i = 0; i < LENGTH(windows); i++) {
        windows[i] = weir_tumbling(by_sensor(windows[i]), weir_seconds(10));
        weir_aggregate(windows[i], "sum", WEIR_SUM, "value");
        weir_discard(weir_side(windows[i], WEIR_LATE));
    }
    to_ledger(weir_top(weir_union(windows[0], windows[1]), 2, "sum"));
}

static void total_and_set_timer(weir_context *context, const void *records, void *const *states,
                                size_t count, void *user)
{
    running_total(context, records, states, count, user);
    for (size_t i = 0; i < count; i++) {
        weir_set_timer(context, i, 0, weir_after(weir_time_of(context, i), weir_seconds(9)));
    }
}

static void build_process(weir_stream *source)
{
    weir_stream *process =
        weir_process(by_sensor(source), &reading_type, 8, total_and_set_timer, NULL);
    weir_set_event_time_order(process);
    weir_add_timer(process, 0, WEIR_EVENT_TIME, running_total);
    weir_set_state_expiry(process, WEIR_EVENT_TIME, weir_seconds(15));
    keep(process);
}

static void keep_join(weir_stream *join)
{
    to_ledger(join);
    to_ledger(weir_side(join, WEIR_LEFT_UNMATCHED));
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
}

/* Over a thousand values, which turn an exact count of them into a sketch. */
static void build_sketch(void)
{
    weir_stream *source = live(1, weir_seconds(0));
    weir_stream *window = weir_tumbling(source, weir_seconds(100));
    weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
    keep(window);
}

static struct stalling *build(size_t workers)
{
    begin_run(workers);
    weir_stream *left = live(1, weir_seconds(2));
    weir_stream *right = live(1, weir_seconds(2));
    weir_set_max_jump(right, weir_seconds(100));
    to_ledger(weir_side(right, WEIR_FUTURE));
    build_windows(left);
    build_ranking(left, right);
    build_process(left);
    keep_join(weir_interval_join(by_sensor(left), by_sensor(right), weir_seconds(-5),
                                 weir_seconds(5), &reading_type, add_values, NULL));
    keep_join(weir_window_join(by_sensor(left), by_sensor(right), weir_seconds(20),
                               weir_seconds(20), &reading_type, add_values, NULL));
    build_sketch();

    struct stalling *stalling = weir_job_alloc(job, sizeof *stalling);
    stalling->source =
        weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2, read_stalling, stalling);
    weir_set_event_time(stalling->source, "time", weir_seconds(0));
    record_tens(stalling->source);
    start();
    settle();
    return stalling;
}

/* ---- The two halves of the input ---- */

static void feed_first_half(void)
{
    push(1, "1 c, 1 c, 1 c, 1 c, 1 c, 1 c, 2 a 2, 8 b 3, 9 " LONG_NAME " 4, 9000 wrong");
    push(0, "3 a 5, 6 b 7, 11 a 2, 12 " LONG_NAME " 9, 18 a 4, 22 a 8, 24 " LONG_NAME " 6, 23 b 1");
    expect_ok(weir_push(inputs[2], numbered_readings(1500), 1500));
    settle();
}

static void feed_second_half(struct stalling *stalling)
{
    push(0, "14 a 3, 25 a 7, 27 " LONG_NAME " 2, 26 b 5, 45 a 1");
    push(1, "10 a, 13 a 6, 14 " LONG_NAME ", 20 a 9, 21 b, 28 b 2, 29 c");
    push(2, "2 a 7, 2 a 5000");
    stalling->released = true;
    weir_wake(stalling->source);
    finish();
}

TEST(a_version_1_checkpoint_is_resumed_as_if_the_job_had_never_stopped)
{
    struct stalling *stalling = build(2);
    feed_first_half();
    take_checkpoint();
    size_t size = 0;
    if (getenv("WEIR_WRITE_FIXTURE")) {
        char *written = read_file(checkpoint_path(1), &size);
        write_file(VERSION_1_FIXTURE, written, size);
        free(written);
    }
    size_t before[MOST_LEDGERS] = {0};
    for (size_t i = 0; i < ledger_count(); i++) {
        before[i] = ledger_length(i);
    }
    feed_second_half(stalling);
    static char expected[MOST_LEDGERS][MOST_RECORDS * LINE_SIZE];
    for (size_t i = 0; i < ledger_count(); i++) {
        ck_assert_msg(ledger_length(i) > before[i], "ledger %zu shows nothing of the checkpoint",
                      i);
        snprintf(expected[i], sizeof expected[i], "%s", ledger_from(i, before[i]));
    }

    start_over();
    char *fixture = read_file(VERSION_1_FIXTURE, &size);
    write_file(checkpoint_path(1), fixture, size);
    free(fixture);
    feed_second_half(build(3));
    expect_figure(WEIR_CHECKPOINT_RESUMED, 1);
    for (size_t i = 0; i < ledger_count(); i++) {
        ck_assert_str_eq(ledger_from(i, before[i]), expected[i]);
    }
}
