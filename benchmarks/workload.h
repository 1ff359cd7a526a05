/* A workload is a job, and a plain way to work out what the job should give. */
#ifndef WEIR_BENCH_WORKLOAD_H
#define WEIR_BENCH_WORKLOAD_H

#include <weir/weir.h>

#include "reference.h"

/* Zero workers or a zero batch size leaves the library's default, and a zero interval takes no
 * checkpoints. */
struct settings {
    size_t workers;
    size_t batch;
    weir_combining combining;
    weir_duration checkpoint_interval;
    const char *trace; /* Where to record the run, or NULL. */
};

/* One run of a workload. */
struct trial {
    const struct workload *workload;
    const struct settings *settings;
    const struct dataset *dataset;
    void *prepared; /* What the workload's `prepare` returned. */
    weir_job *job;
    weir_input *inputs[SOURCES];
    bool reads_laps;                            /* Its source can read the events more than once. */
    struct tally tallies[WEIR_MAX_PARALLELISM]; /* One for each task of the sink. */
};

struct outcome {
    double seconds;
    struct tally tally;
    uint64_t checkpoints;
    double longest_pause; /* The most seconds that a task spent on saving at once. */
};

struct workload {
    const char *name;
    const char *summary;
    uint64_t keys;
    struct shape shape;
    weir_aggregate_kind aggregate; /* For workloads that differ only in this. */

    /* Optional: turns the events into another form before the clock starts, and frees that. */
    void *(*prepare)(const struct dataset *dataset);
    void (*release)(void *prepared);

    /* Builds the job. If there is a `feed`, a thread calls it for each of the trial's inputs. */
    void (*build)(struct trial *trial);
    void (*feed)(weir_input *input, const struct event *events, size_t count);

    /* In place of `build`, for a workload that is not a job in this process. */
    struct outcome (*run)(const struct trial *trial);

    /* The reference. `measure` is given each window of `shape`, unless `expect` does it all. */
    measure_fn *measure;
    struct tally (*expect)(const struct dataset *dataset, struct shape shape);
    double tolerance;            /* Of the tally's reals, relative. */
    bool timing_decides_results; /* Then their number is not compared. */
};

/* The keys and the windows of tumble, on which most workloads are variations. */
#define TUMBLE .keys = 1000, .shape = TUMBLING(1000)

/* Each ends with a workload that has no name. */
extern const struct workload window_workloads[];
extern const struct workload process_workloads[];
extern const struct workload file_workloads[];
extern const struct workload source_workloads[];
extern const struct workload transform_workloads[];
extern const struct workload key_workloads[];
extern const struct workload aggregate_workloads[];
extern const struct workload join_workloads[];
extern const struct workload kafka_workloads[];

/* Workload `index` of them all, or NULL past the last. */
const struct workload *workload_at(size_t index);
const struct workload *workload_named(const char *name);

struct tally workload_expect(const struct workload *workload, const struct dataset *dataset);
bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b);

#endif
