/* Four parallel sources generate a minute of out-of-order page views, which are counted by region
 * in windows of ten seconds. The optional argument is the number of views in each source. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <weir/weir.h>

#define SOURCES 4
#define BATCH 1024
#define SPAN_MS 60000
#define DISORDER_MS 2000
#define STRAGGLERS_PER_SOURCE 2
#define STRAGGLER_DELAY_MS 15000

typedef struct {
    int64_t time;
    char region[8];
    int64_t load_ms;
} view;
WEIR_TYPE(view_type, view, WEIR_TIME(view, time, WEIR_MILLISECONDS), WEIR_FIELD(view, region),
          WEIR_FIELD(view, load_ms));

typedef struct {
    weir_time window_start, window_end;
    char region[8];
    int64_t views;
    double mean_load_ms;
} summary;
WEIR_TYPE(summary_type, summary, WEIR_TIME(summary, window_start, WEIR_NANOSECONDS),
          WEIR_TIME(summary, window_end, WEIR_NANOSECONDS), WEIR_FIELD(summary, region),
          WEIR_FIELD(summary, views), WEIR_FIELD(summary, mean_load_ms));

typedef struct {
    uint64_t random;
    int64_t made, total;
} generator;

static weir_read_result generate(weir_context *context, size_t split, void *generators)
{
    static const view regions[] = {{0, "america", 80}, {0, "asia", 140}, {0, "europe", 60}};
    generator g = ((generator *)generators)[split];
    double ms_per_view = (double)(SPAN_MS - DISORDER_MS) / (double)g.total;
    int64_t straggle_every = g.total / STRAGGLERS_PER_SOURCE;
    int64_t straggler = g.made / straggle_every * straggle_every + straggle_every - 1;

    view views[BATCH];
    size_t count = 0;
    for (; count < BATCH && g.made < g.total; count++, g.made++) {
        g.random = g.random * UINT64_C(6364136223846793005) + 1;
        uint32_t bits = g.random >> 32;
        views[count] = regions[bits % 3];
        views[count].load_ms += bits >> 26;
        views[count].time = (int64_t)((double)g.made * ms_per_view) + (bits >> 8) % DISORDER_MS;
        views[count].time -= g.made == straggler ? STRAGGLER_DELAY_MS : 0;
    }
    weir_produce(context, views, count);
    ((generator *)generators)[split] = g;
    return g.made < g.total ? WEIR_READ_MORE : WEIR_READ_END;
}

static void print_summaries(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    for (const summary *s = records; count > 0; s++, count--) {
        printf("[%2" PRId64 " s, %2" PRId64 " s)  %-8s %9" PRId64 " views, loading in %5.1f ms\n",
               s->window_start / WEIR_SECONDS, s->window_end / WEIR_SECONDS, s->region, s->views,
               s->mean_load_ms);
    }
}

static void print_late(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    for (const view *v = records; count > 0; v++, count--) {
        printf("late: a view from %s at %.3f s came after its window had closed\n", v->region,
               (double)v->time / 1000);
    }
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    int64_t total = argc > 1 ? strtoll(argv[1], NULL, 10) : 50000000;
    if (total < 10000) {
        fputs("usage: demo [VIEWS], with at least 10000 views for each source\n", stderr);
        return 2;
    }
    generator generators[SOURCES];
    for (size_t i = 0; i < SOURCES; i++) {
        generators[i] = (generator){.random = i, .total = total};
    }

    weir_job *job = weir_job_new();
    weir_stream *views =
        weir_from_callback(job, &view_type, WEIR_REPLAYED, SOURCES, generate, generators);
    weir_set_event_time(views, "time", weir_milliseconds(DISORDER_MS));

    weir_stream *summaries = weir_tumbling(weir_key_by(views, "region"), weir_seconds(10));
    weir_aggregate(summaries, "views", WEIR_COUNT, NULL);
    weir_aggregate(summaries, "mean_load_ms", WEIR_MEAN, "load_ms");
    weir_set_result_type(summaries, &summary_type);
    weir_to_callback(summaries, print_summaries, NULL);
    weir_to_callback(weir_side(summaries, WEIR_LATE), print_late, NULL);

    double started = seconds_now();
    weir_status status = weir_job_run(job);
    double seconds = seconds_now() - started;
    if (status == WEIR_OK) {
        uint64_t events = weir_stat(summaries, WEIR_STAT_IN);
        printf("\n%" PRIu64 " events, %" PRIu64 " late, from %d sources on %zu workers in %.2f s: "
               "%.0f million a second\n",
               events, weir_stat(summaries, WEIR_STAT_LATE), SOURCES, weir_job_workers(job),
               seconds, (double)events / seconds / 1e6);
    } else {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
