/* Reading back the results that a job wrote to a file, without Weir. */
#ifndef WEIR_BENCH_OUTPUT_H
#define WEIR_BENCH_OUTPUT_H

#include "workload.h"

/* The file is in the setup's output format, with times in milliseconds. */
struct tally tally_output(const struct setup *setup, const char *path);

#endif
