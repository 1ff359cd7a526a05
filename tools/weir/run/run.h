/* weir run: a job that is described by options. */
#ifndef WEIR_TOOL_RUN_H
#define WEIR_TOOL_RUN_H

#include "report.h"

int run_main(int argc, char **argv);

/* Runs the job with its progress line, and with signals that drain and then cancel it. They are
 * ignored afterwards. */
weir_status run_job(weir_job *job, struct report *report);

/* Says how the job went, and returns the exit status. */
int run_conclude(weir_job *job, weir_status status, const struct report *report);

#endif
