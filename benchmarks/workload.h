/* A workload is a job, and a plain way to work out what the job should give. */
#ifndef WEIR_BENCH_WORKLOAD_H
#define WEIR_BENCH_WORKLOAD_H

#include <weir/weir.h>

#include "check/reference.h"
#include "input/files.h"

enum runner { WEIR, READ_ONLY, HAND_WRITTEN, DUCKDB, FLINK };

/* By default the library's results go to a callback, and the command's to a CSV file. */
enum output { TO_DEFAULT, TO_CSV, TO_TSV, TO_JSON_LINES, TO_TABLE, TO_GZIP, TO_SQLITE };

/* A workload, and all that the command line can change about it. Zero workers or a zero batch size
 * leaves the library's default, and a zero interval takes no checkpoints. */
struct setup {
    const struct workload *workload;
    struct recipe recipe;
    struct shape shape;
    enum runner runner;
    enum input input;
    enum output output;
    size_t workers;
    size_t batch;
    weir_combining combining;
    int64_t checkpoint_ms;
    const char *trace; /* Where to record the run, or NULL. */
    const char *peers; /* The program that runs a peer, or NULL. */
};

/* One run of a setup. */
struct trial {
    const struct setup *setup;
    const struct dataset *dataset; /* If the input is in memory. */
    void *prepared;                /* What the workload's `prepare` made of that. */
    const struct files *files;     /* If it is not. */
    char *directory;               /* For what this run writes, if anything. */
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

/* Works out a workload's tally. The trial has its dataset. */
typedef struct tally expect_fn(const struct trial *trial, const struct reference *reference);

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

    /* The same job as arguments of the weir command, which runs it when the input is files. FILES,
     * BOUND and WINDOW stand for what the setup has. */
    const char *command;
    bool reads_files; /* In place of that, `build` reads them. */
    spell_fn *spell;  /* The files' rows, if they are not the usual ones. */

    /* How results count when they are read back from a file, if not by tally_row. */
    void (*tally_row)(struct tally *tally, const struct result *result);
    struct tally (*tally_report)(FILE *output); /* For output that is not rows. */

    /* The reference. `measure` is given each window of the shape, unless `expect` does it all. */
    measure_fn *measure;
    expect_fn *expect;
    double tolerance;            /* Of the tally's reals, relative. */
    bool timing_decides_results; /* Then their number is not compared. */

    bool is_tiny; /* Only its time means something, not its rate. */
};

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

bool is_headline(const struct workload *workload);

/* Reversed events have none, unless there is lateness, because it would make them all late. */
bool has_bound(const struct setup *setup);

expect_fn workload_expect;
expect_fn expect_fields; /* What tally_fields gives for all the events. */

bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b);

#endif
