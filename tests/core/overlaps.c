/* Sliding windows with many slices, large sketches and stragglers everywhere. */
#include <math.h>

#include "fixture.h"

/* Reading i has time i ms and value i, so each window's totals follow from its bounds. */
enum { READINGS = 1500, SPLITS = 3, SIZE = 1100, SLIDE = 5, WINDOWS = (READINGS + SIZE) / SLIDE };

enum { ROLLING_SIZE = 110, ROLLING_SLIDE = 4 };

typedef struct {
    int64_t window_end;
    int64_t count, sum, distinct;
    double median;
} totals;

#define PLAIN_FIELDS                                                             \
    WEIR_TIME(totals, window_end, WEIR_MILLISECONDS), WEIR_FIELD(totals, count), \
        WEIR_FIELD(totals, sum)

WEIR_TYPE(plain_type, totals, PLAIN_FIELDS);
WEIR_TYPE(sketched_type, totals, PLAIN_FIELDS, WEIR_FIELD(totals, distinct),
          WEIR_FIELD(totals, median));

enum order { BACKWARDS, SOME_FAR_BEHIND, ORDERS };

static void swap(reading *a, reading *b)
{
    reading held = *a;
    *a = *b;
    *b = held;
}

static weir_stream *readings_in(enum order order)
{
    enum { EACH = READINGS / SPLITS };
    reading *readings = numbered_readings(READINGS);
    if (order == SOME_FAR_BEHIND) {
        for (size_t i = READINGS - 1; i > 0; i--) {
            size_t delay = i % 9 == 0 ? i * 7919 % (READINGS - i) : 0;
            for (size_t at = i; at < i + delay; at++) {
                swap(&readings[at], &readings[at + 1]);
            }
        }
        return weir_from_array(job, &reading_type, readings, READINGS);
    }
    for (size_t i = 0; i < READINGS / 2; i++) {
        swap(&readings[i], &readings[READINGS - 1 - i]);
    }
    /* Each split starts with one of the latest, so all the rest are stragglers. */
    for (size_t split = 1; split < SPLITS; split++) {
        swap(&readings[split * EACH], &readings[split]);
    }
    weir_stream *source = weir_from_array(job, &reading_type, readings, EACH);
    for (size_t split = 1; split < SPLITS; split++) {
        weir_add_array(source, readings + split * EACH, EACH);
    }
    return source;
}

static void keep_latest(weir_context *context, const void *records, size_t count, void *latest)
{
    (void)context;
    for (const totals *next = records; count > 0; next++, count--) {
        ((totals *)latest)[next->window_end / SLIDE] = *next;
    }
}

TEST_EACH(a_windows_last_firing_has_all_its_records_in_any_order, 2 * ORDERS)
{
    bool sketched = variant >= ORDERS;
    weir_stream *source = readings_in(variant % ORDERS);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *window =
        weir_sliding(by_sensor(source), weir_milliseconds(SIZE), weir_milliseconds(SLIDE));
    weir_set_lateness(window, weir_seconds(10));
    weir_discard(weir_side(window, WEIR_LATE));
    weir_set_result_type(window, sketched ? &sketched_type : &plain_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    if (sketched) {
        weir_aggregate(window, "distinct", WEIR_DISTINCT, "value");
        weir_aggregate_quantile(window, "median", "value", 0.5);
    }
    totals *latest = weir_job_alloc(job, WINDOWS * sizeof *latest);
    weir_to_callback(window, keep_latest, latest);
    run();

    for (int64_t end = SLIDE; end < READINGS + SIZE; end += SLIDE) {
        const totals *got = &latest[end / SLIDE];
        int64_t first = end > SIZE ? end - SIZE : 0;
        int64_t count = (end < READINGS ? end : READINGS) - first;
        int64_t median = first + (count - 1) / 2;
        ck_assert_int_eq(got->count, count);
        ck_assert_int_eq(got->sum, count * first + count * (count - 1) / 2);
        if (sketched) {
            ck_assert_int_le(llabs(got->distinct - count), count <= 1000 ? 0 : count / 30);
            ck_assert_double_le(fabs(got->median - (double)median), 0.01 * (double)median);
        }
    }
}

/* Checks each result against the readings up to its own, whose number is the greatest value. */
static void check_rolling(weir_context *context, const void *records, size_t count, void *window)
{
    (void)context;
    const weir_type *type = weir_stream_type(window);
    for (const char *record = records; count > 0; record += type->size, count--) {
        int64_t last = weir_field_number(weir_type_field(type, "last"), record).integer;
        int64_t held = weir_field_number(weir_type_field(type, "count"), record).integer;
        int64_t end = (last / ROLLING_SLIDE + 1) * ROLLING_SLIDE;
        int64_t first = end > ROLLING_SIZE ? end - ROLLING_SIZE : 0;
        ck_assert_int_eq(held, last + 1 - first);
        ck_assert_int_eq(weir_field_number(weir_type_field(type, "first"), record).integer, first);
        ck_assert_int_eq(weir_field_number(weir_type_field(type, "kinds"), record).integer, held);
    }
}

TEST(a_long_rolling_count_window_has_just_its_own_records_in_a_sketch)
{
    enum { COUNT = 100 * ROLLING_SLIDE + 1 };
    weir_stream *source = weir_from_array(job, &reading_type, numbered_readings(COUNT), COUNT);
    weir_stream *window = weir_count_window(by_sensor(source), ROLLING_SIZE, ROLLING_SLIDE);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "first", WEIR_MIN, "value");
    weir_aggregate(window, "last", WEIR_MAX, "value");
    weir_aggregate(window, "kinds", WEIR_DISTINCT, "value");
    weir_to_callback(window, check_rolling, window);
    run();
    expect_stat(window, WEIR_STAT_OUT, 101);
}
