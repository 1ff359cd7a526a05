/* Running a row's setup several times, and checking every result. */
#ifndef WEIR_BENCH_MEASURE_H
#define WEIR_BENCH_MEASURE_H

#include "plan.h"

/* What is kept from one row to the next, which often has the same events. Zeroed at first. */
struct bench {
    struct dataset dataset;
    struct files files;
    struct reference reference;
};

/* Adds a round of runs to the row or, saying why, marks it wrong. Exits if a run fails. */
void measure_row(struct bench *bench, const struct options *options, struct row *row);

void bench_free(struct bench *bench);

#endif
