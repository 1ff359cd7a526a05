/* A plan's rates, drawn as bars. */
#ifndef WEIR_BENCH_CHART_H
#define WEIR_BENCH_CHART_H

#include "plan.h"

/* Exits if the chart could not be written, which is better found out before the runs. */
void chart_check_path(const char *path);

/* Writes SVG. Every row must have been measured and found right. */
void chart_write(const struct plan *plan, const char *path);

#endif
