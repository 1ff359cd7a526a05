/* One out-of-order stream, counted in windows of ten seconds by each of the three kinds of time.
 *
 * Event time counts a click when it happened. Ingestion time counts it when it arrived, so delay in
 * the network moves it. Processing time counts it when it reached the window, so delay inside the
 * job moves it too. The test driver's clock makes the run the same every time. */
#include <inttypes.h>
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    int64_t happened, arrives, lookup_takes; /* Seconds. */
} click;
WEIR_TYPE(click_type, click, WEIR_TIME(click, happened, WEIR_SECONDS));

typedef struct {
    weir_time window_start;
    int64_t clicks;
} total;
WEIR_TYPE(total_type, total, WEIR_TIME(total, window_start, WEIR_NANOSECONDS),
          WEIR_FIELD(total, clicks));

static const click clicks[] = {
    {1, 1, 0},   {4, 5, 0}, {11, 11, 0}, {8, 12, 0}, /* Held up by the network. */
    {9, 13, 0},                                      /* So is this one. */
    {17, 18, 4},                                     /* Held up by a slow lookup. */
    {24, 25, 0},
};

typedef enum { EVENT, INGESTION, PROCESSING } time_kind;

static void look_up(weir_context *context, const void *records, void *results, size_t count,
                    void *clock)
{
    for (size_t i = 0; i < count; i++) {
        click c = ((click *)results)[i] = ((const click *)records)[i];
        weir_driver_stall(weir_context_job(context), weir_seconds(c.lookup_takes));
        *(int64_t *)clock += c.lookup_takes;
    }
}

static bool count_clicks(time_kind kind, const char *label)
{
    int64_t clock = 0;
    weir_job *job = weir_job_new();
    weir_stream *source = weir_from_inputs(job, &click_type);
    weir_input *input = weir_add_input(source);
    weir_stream *window =
        weir_tumbling(weir_map(source, &click_type, look_up, &clock), weir_seconds(10));
    if (kind == EVENT) {
        weir_set_event_time(source, "happened", weir_seconds(5));
        weir_discard(weir_side(window, WEIR_LATE));
    } else if (kind == INGESTION) {
        weir_set_ingestion_time(source);
    } else {
        weir_set_processing_time(window);
    }
    weir_aggregate(window, "clicks", WEIR_COUNT, NULL);
    weir_set_result_type(window, &total_type);
    weir_stream *sink = weir_collect(window);

    weir_driver_start(job, 1);
    for (size_t i = 0; i < sizeof clicks / sizeof clicks[0]; i++) {
        weir_driver_advance(job, weir_seconds(clicks[i].arrives - clock));
        clock = clicks[i].arrives;
        weir_push(input, &clicks[i], 1);
        weir_driver_settle(job);
    }
    weir_push_end(input);
    bool ran = weir_job_wait(job) == WEIR_OK;

    size_t count = 0;
    printf("%-16s%s", label, weir_job_error(job));
    for (const total *t = weir_collected(sink, &count); count > 0; t++, count--) {
        printf("  from %2" PRId64 " s: %" PRId64, t->window_start / WEIR_SECONDS, t->clicks);
    }
    putchar('\n');
    weir_job_free(job);
    return ran;
}

int main(void)
{
    return !(count_clicks(EVENT, "event time") && count_clicks(INGESTION, "ingestion time") &&
             count_clicks(PROCESSING, "processing time"));
}
