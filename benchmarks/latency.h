/* How long a window's results take to come, from when the event that closes it was due. */
#ifndef WEIR_BENCH_LATENCY_H
#define WEIR_BENCH_LATENCY_H

#include "options.h"

/* Measures and prints a bare wake-up, and then a job at each rate. Exits if a result is wrong. */
void report_latency(const struct options *options);

#endif
