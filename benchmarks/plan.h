/* The rows of a report: each chosen workload, with each combination of the options' values. */
#ifndef WEIR_BENCH_PLAN_H
#define WEIR_BENCH_PLAN_H

#include "options.h"

struct row {
    const struct family *family;
    struct setup setup;
    size_t choices[PARAMETER_COUNT]; /* Which of each option's values it has. */
    bool was_shortened;              /* For a slow peer's sake. */

    /* The rows to compare it with, or NULL: tumble with the same options, and the first row of the
     * same workload. Each is this row or an earlier one. */
    const struct row *tumble;
    const struct row *first;

    /* What has been measured. */
    double *seconds; /* Of each timed run, in ascending order. */
    size_t runs;
    struct outcome worst; /* The most of each figure in any run, and the results of them all. */
    bool wrong;
};

struct plan {
    const struct options *options;
    struct row *rows;
    size_t count;
};

/* Leaves out combinations that cannot run. Exits if that leaves nothing of what was named. */
struct plan plan_make(const struct options *options);
void plan_free(struct plan *plan);

/* Whether the option was given more than one value. */
bool plan_sweeps(const struct plan *plan, enum parameter_id id);

/* The row's value of the option, as it was typed, or NULL. */
const char *row_label(const struct plan *plan, const struct row *row, enum parameter_id id);

size_t row_events(const struct row *row);
double row_seconds(const struct row *row); /* The median. */

/* A row's time for an event over that of `other`. NaN if that is NULL or wrong. */
double row_cost(const struct row *row, const struct row *other);

#endif
