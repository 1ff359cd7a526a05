/* Runs a job that has been built. A mismatch fails the job, so that all are reported in one way. */
#ifndef MODEL_RUN_H
#define MODEL_RUN_H

#include "../reference/reference.h"
#include "actual.h"

/* Returns whether the job ended as the model did. */
bool run_to_end(built_job *built, const schedule *order, outcome *expected);

/* Runs some of a job with checkpoints, and drains it or leaves it to be killed by weir_job_free.
 * Returns whether all was well until then. */
bool run_and_stop(built_job *built, const schedule *order);

void expect(const built_job *built, const char *what, int64_t actual, int64_t expected);

/* Takes the steps of a live job from `first` up to `end`. */
void follow_script(built_job *built, const schedule *order, size_t first, size_t end);

void check_ending(built_job *built, outcome *expected);

#endif
