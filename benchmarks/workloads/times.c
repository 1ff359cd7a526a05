/* The tumble job in each kind of time, which shows the price of event time. */
#include "stages.h"

static weir_stream *clock_window(struct trial *trial, weir_stream *events)
{
    weir_duration size = weir_milliseconds(trial->setup->shape.size_ms);
    weir_stream *window = weir_tumbling(weir_key_by(events, "key"), size);
    weir_set_combining(window, trial->setup->combining);
    weir_set_result_type(window, share_type);
    to_tally(trial, count_and_sum(window), tally_shares);
    return window;
}

static void build_ingestion_time(struct trial *trial)
{
    weir_stream *events = from_untimed_events(trial);
    weir_set_ingestion_time(events);
    clock_window(trial, events);
}

static void build_processing_time(struct trial *trial)
{
    weir_set_processing_time(clock_window(trial, from_untimed_events(trial)));
}

#define RUN_BY_CLOCK(kind) RUN "--" kind "-time WINDOW --key=key --agg=count,sum:value"

/* clang-format off */
const struct workload time_workloads[] = {
    {"event-time", "tumble itself: 1,000 keys in tumbling windows of 1 s of event time",
     TUMBLE, SUM},
    {"ingestion-time", "1,000 keys in tumbling windows of 10 ms of ingestion time",
     .shape = TUMBLING(10), .build = build_ingestion_time,
     .command = RUN_BY_CLOCK("ingestion"), .tally_row = tally_row_as_share,
     .measure = measure_share, .timing_decides_results = true},
    {"processing-time", "1,000 keys in tumbling windows of 10 ms of processing time",
     .shape = TUMBLING(10), .build = build_processing_time,
     .command = RUN_BY_CLOCK("processing"), .tally_row = tally_row_as_share,
     .measure = measure_share, .timing_decides_results = true},
    {0},
};
/* clang-format on */
