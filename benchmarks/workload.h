/* A workload is a job, and a plain way to work out what the job should give. */
#ifndef WEIR_BENCH_WORKLOAD_H
#define WEIR_BENCH_WORKLOAD_H

#include <weir/weir.h>

#include "reference.h"

enum engine { WEIR, READ_ONLY, HAND_WRITTEN, DUCKDB, FLINK };

/* Events that come from files go through the weir command. */
enum input { FROM_MEMORY, FROM_CSV, FROM_JSON_LINES };
enum output { TO_CALLBACK, TO_CSV, TO_TSV, TO_JSON_LINES, TO_TABLE, TO_GZIP, TO_SQLITE };

/* A workload, and all that the command line can change about it. Zero workers or a zero batch size
 * leaves the library's default, and a zero interval takes no checkpoints. */
struct setup {
    const struct workload *workload;
    struct recipe recipe;
    struct shape shape;
    enum engine engine;
    enum input input;
    enum output output;
    size_t workers;
    size_t batch;
    weir_combining combining;
    int64_t checkpoint_ms;
    const char *trace; /* Where to record the run, or NULL. */
};

/* One run of a setup. */
struct trial {
    const struct setup *setup;
    const struct dataset *dataset;
    void *prepared; /* What the workload's `prepare` returned. */
    weir_job *job;
    weir_input *inputs[MAX_SOURCES];
    struct tally tallies[WEIR_MAX_PARALLELISM]; /* One for each task of the sink. */
};

struct outcome {
    double seconds;
    double peak_bytes; /* Apart from the input. */
    struct tally tally;
    uint64_t checkpoints;
    double longest_pause; /* The most seconds that a task spent on saving at once. */
};

struct workload {
    const char *name;
    const char *summary;
    struct recipe recipe;
    struct shape shape;
    enum input input;
    enum output output;
    weir_aggregate_kind aggregate; /* For workloads that differ only in this. */

    /* Optional: turns the events into another form before the clock starts, and frees that. */
    void *(*prepare)(const struct dataset *dataset);
    void (*release)(void *prepared);

    /* Builds the job. If there is a `feed`, a thread calls it for each of the trial's inputs. */
    void (*build)(struct trial *trial);
    void (*feed)(weir_input *input, const struct event *events, size_t count);
    bool one_lap; /* Its source cannot take more. Nor can any that is prepared or fed. */

    /* In place of `build`, for a workload that is not a job in this process. */
    struct outcome (*run)(const struct trial *trial);

    /* The reference. `measure` is given each window of the shape, unless `expect` does it all. */
    measure_fn *measure;
    struct tally (*expect)(const struct reference *reference, const struct shape *shape);
    double tolerance;            /* Of the tally's reals, relative. */
    bool timing_decides_results; /* Then their number is not compared. */
};

/* The windows of tumble, on which most workloads are variations. */
#define TUMBLE .shape = TUMBLING(1000)

/* A tolerance for sums of doubles, which depend on the order of adding. */
#define ROUNDING_ERROR 1e-9

struct family {
    const char *name;
    const struct workload *workloads; /* The last has no name. */
    bool on_request;                  /* Too slow for a run without arguments. */
};

/* The last has no name. */
extern const struct family families[];

/* The workload as it is when no option changes it. */
struct setup workload_setup(const struct workload *workload);

struct tally workload_expect(const struct setup *setup, const struct reference *reference);
bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b);

#endif
