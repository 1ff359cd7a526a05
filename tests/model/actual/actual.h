/* Runs a plan on Weir, through the public API. */
#ifndef MODEL_ACTUAL_H
#define MODEL_ACTUAL_H

#include "../outcome.h"

enum { MAX_TASKS = 8 };

/* What must make no difference to the results. */
typedef struct {
    bool on_threads;
    size_t workers;
    size_t batch_size;       /* 0 for the default. */
    size_t channel_capacity; /* Likewise. */
    bool has_slow_parts;     /* Sinks that block on threads, or held channels on the driver. */
    weir_combining combining;
    uint64_t seed; /* For the driver, and for each operator's parallelism and other such choices. */
} conditions;

/* What the runs of a job that is stopped and resumed have in common. */
typedef struct {
    uint64_t shape_seed;   /* For the choices that would make it a different job. */
    const char *directory; /* Of checkpoints, or NULL for none. */
    outcome results[MAX_BRANCHES];
    size_t next_step; /* Of a live job's script, as of the latest checkpoint. */
} history;

/* Checks that an operator's tasks send only rising watermarks. */
typedef struct {
    weir_stream *stream;
    weir_time latest[MAX_TASKS];
} observer;

typedef struct {
    weir_stream *stream;
    weir_stream *sinks[OUTPUT_COUNT]; /* NULL where the job did not take the output. */
    outcome *result;
} built_branch;

typedef struct {
    const job_plan *plan;
    conditions how;
    history *past;
    dice shape;
    dice rng;
    weir_job *job;
    weir_stream *sources[MAX_SOURCES];
    weir_input *inputs[MAX_SPLITS];
    built_branch branches[MAX_BRANCHES];
    size_t observer_count;
    observer observers[MAX_SOURCES + 2 * MAX_BRANCHES];
} built_job;

void build_job(built_job *built);

/* A source with its transforms. */
weir_stream *build_source(built_job *built, size_t index);

weir_stream *build_window(built_job *built, weir_stream *input, const operator_plan *window);
weir_stream *build_process(const built_job *built, weir_stream *input, const operator_plan *op);
weir_stream *build_join(weir_stream *left, weir_stream *right, const operator_plan *op);

/* Now and then gives the operator a parallelism of its own. */
void vary_parallelism(built_job *built, weir_stream *stream);

/* Has a sink turn the stream's records into rows. `maker` is NULL for a stream of events. */
weir_stream *collect_rows(const built_job *built, weir_stream *stream, const operator_plan *maker,
                          rows *into);

/* The result of a join. */
typedef struct {
    event left;
    event right;
} pair;

#endif
