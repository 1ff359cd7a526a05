/* The pieces of graph that most workloads share. */
#ifndef WEIR_BENCH_STAGES_H
#define WEIR_BENCH_STAGES_H

#include "workload.h"

/* A struct result whose figure is real. */
struct real_result {
    weir_time window_start;
    uint64_t key;
    int64_t count;
    double figure;
};

/* A result with no window. */
struct share {
    uint64_t key;
    int64_t count;
    int64_t figure;
};

/* The fields that the results of every window begin with. */
#define WINDOW_FIELDS(record)                                                   \
    WEIR_TIME(record, window_start, WEIR_NANOSECONDS), WEIR_FIELD(record, key), \
        WEIR_FIELD(record, count)

extern const weir_type *const event_type;
extern const weir_type *const result_type;
extern const weir_type *const real_result_type;
extern const weir_type *const share_type;

/* Gives a source event time, with the events' bound, and returns it. */
weir_stream *in_event_time(const struct trial *trial, weir_stream *source);

/* The events, with a split for each of the dataset's sources. */
weir_stream *from_untimed_events(struct trial *trial);
weir_stream *from_events(struct trial *trial);

/* The same, from an array that has a record of another type for each event. */
weir_stream *from_arrays(struct trial *trial, const weir_type *type, const void *records);

enum half { EVEN_SOURCES, ODD_SOURCES };
weir_stream *from_half(struct trial *trial, enum half half);

/* A window of the setup's shape over a keyed stream, with results of `type` and no aggregates. */
weir_stream *open_window(struct trial *trial, weir_stream *keyed, const weir_type *type);

/* Adds the count of the records and the sum of their values, and returns the window. */
weir_stream *count_and_sum(weir_stream *window);

/* The same for a window by key, which gives struct result. */
weir_stream *sum_by_key(struct trial *trial, weir_stream *events);

/* Ends a stream in a concurrent sink, whose callback passes each batch's tally to add_tally. If the
 * setup has an output format, ends it in a file instead. */
void to_tally(struct trial *trial, weir_stream *stream, weir_batch_fn *sink);
void add_tally(const weir_context *context, void *trial, struct tally tally);

/* Sinks for struct result, struct real_result and struct share. */
weir_batch_fn tally_results;
weir_batch_fn tally_real_results;
weir_batch_fn tally_shares;

/* Ends a join that gives struct result. */
void tally_pairs(struct trial *trial, weir_stream *join);

/* The whole of the usual job after its source: sum_by_key, then tally_results. */
void sum_and_tally(struct trial *trial, weir_stream *events);

/* The usual job: that, on the events. */
void build_sum(struct trial *trial);

/* ---- Parts of a workload's row ---- */

/* The windows of tumble, on which most workloads are variations. */
#define TUMBLE .shape = TUMBLING(1000)

/* The keys of session and keyed, with fewer events, for the slower workloads. */
#define MANY_KEYS .recipe = {.events = 4000000, .keys = 100000}

#define RUN "run FILES --output-time=ms "
#define RUN_WINDOW RUN "--time=ts --time-unit=ms BOUND WINDOW "
#define RUN_BY_KEY(aggregates) RUN_WINDOW "--key=key --agg=count," aggregates
#define RUN_SUM RUN_BY_KEY("sum:value")

/* The usual job in both its forms, and with its reference. */
#define SUM_JOB .build = build_sum, .command = RUN_SUM
#define SUM SUM_JOB, .measure = measure_sum

#endif
