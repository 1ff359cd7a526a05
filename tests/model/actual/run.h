/* Runs a job that has been built. A mismatch fails the job, so that all are reported in one way. */
#ifndef MODEL_RUN_H
#define MODEL_RUN_H

#include "../reference/reference.h"
#include "actual.h"

/* Returns whether the job ended as the model did. */
bool run_to_end(built_job *built, const schedule *order, outcome *expected);

/* Each stops a job that has no checkpoints at a random point, and returns whether its output is
 * right for that. `expected` is the outcome of the whole job. */
bool run_and_drain(built_job *built, const schedule *order, outcome *expected);
bool run_and_cancel(built_job *built, const schedule *order, outcome *expected);

/* Runs some of a job with checkpoints, and drains it or leaves it to be killed by weir_job_free.
 * Returns whether all was well until then. */
bool run_and_suspend(built_job *built, const schedule *order, outcome *expected);

/* ---- The parts of a run ---- */

bool start_job(const built_job *built);

/* On the driver: gives at most this many turns. */
void drive(built_job *built, int64_t most_steps);

weir_status await_end(built_job *built);

void expect(const built_job *built, const char *what, int64_t actual, int64_t expected);

/* Takes the steps of a live job from `first` up to `end`. */
void follow_script(built_job *built, const schedule *order, size_t first, size_t end);

void check_branch_outputs(const built_job *built, size_t index, outcome *expected);
void check_branch_accounts(const built_job *built, size_t index, const outcome *expected);
void check_sources(const built_job *built, const schedule *order);
void check_last_watermarks(const built_job *built);

#endif
