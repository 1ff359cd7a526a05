/* Timing a workload. */
#ifndef WEIR_BENCH_TRIAL_H
#define WEIR_BENCH_TRIAL_H

#include "workload.h"

/* Runs a workload for one lap to warm up and then `repeats` times. Returns the median time, and the
 * checkpoints of the run with the longest pause. Exits if a run fails, or if two disagree. */
struct outcome time_workload(const struct workload *workload, const struct dataset *dataset,
                             const struct settings *settings, size_t repeats);

double seconds_now(void);

#endif
