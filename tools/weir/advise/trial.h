/* Tries a bound, by replaying the spooled rows through the window that weir run would build. */
#ifndef WEIR_TOOL_ADVISE_TRIAL_H
#define WEIR_TOOL_ADVISE_TRIAL_H

#include "survey.h"

struct outcome {
    int64_t bound;
    uint64_t late;
    uint64_t refirings;
};

/* Fills in the rest of `outcome` for its bound, which is a step. Complains on failure. */
bool try_bound(const struct survey *survey, struct outcome *outcome);

/* Fails `job`, the survey's, if a trial would refuse the window. */
void check_window(const struct options *options, weir_job *job);

#endif
