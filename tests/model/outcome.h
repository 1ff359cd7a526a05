/* What a job put out, in a form that is the same for Weir and the model. */
#ifndef MODEL_OUTCOME_H
#define MODEL_OUTCOME_H

#include "plan.h"

/* One record of any stream. What does not apply is zero. */
typedef struct {
    weir_time start;
    weir_time end;
    uint64_t key; /* A hash of the key or, for an event, of all its fields. */
    weir_time time;
    weir_firing firing;
    weir_number values[MAX_AGGREGATES];
} row;

typedef LIST(row) rows;

typedef enum {
    RESULTS,
    SECOND_RESULTS,
    LATE, /* For a join, on the left. */
    RIGHT_LATE,
    LEFT_UNMATCHED,
    RIGHT_UNMATCHED,
    OUTPUT_COUNT,
} output_kind;

typedef struct {
    rows outputs[OUTPUT_COUNT];
    uint64_t in;
    uint64_t between_windows;
} outcome;

static inline weir_number integer(int64_t value)
{
    return (weir_number){.integer = value, .form = WEIR_INTEGER};
}

row event_row(const event *record, weir_time time);
row pair_row(const event *left, const event *right, weir_time time);

/* How the actual rows must stand to those expected. */
typedef enum { EQUAL, AMONG } relation;

/* Sorts both, and says whether they match. If not, prints the first difference. */
bool rows_match(const branch_plan *branch, output_kind output, relation wanted, rows *expected,
                rows *actual);

void free_outcome(outcome *result);

#endif
