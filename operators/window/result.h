/* Writing a window's results as records, one field at a time. */
#ifndef OPERATORS_RESULT_H
#define OPERATORS_RESULT_H

#include "operators/aggregate/aggregation.h"

enum result_source { FROM_START, FROM_END, FROM_KEY, FROM_AGGREGATE, FROM_FIRING };

/* Something that a result can hold. */
struct result_column {
    enum result_source source;
    size_t key_field;
    const struct aggregate *aggregate;
    weir_field declared, written; /* As in struct aggregate. */
    const weir_field *target;     /* In the result type, or NULL if it is left out. */
};

struct result_plan {
    struct result_column *columns;
    size_t count;
};

/* At most a batch of results. A column's stride is 0 if they share one window. */
struct results {
    const char *const *keys;
    const char *const *blocks;
    struct column starts, ends;
    size_t count;
    weir_firing firing;
};

struct window;

/* Lists the window's columns, and makes a type of them if the user gave none. */
void results_seal(struct window *window);

/* Matches the result type's fields to the columns. Window bounds are multiples of `resolution`. */
void results_bind(struct window *window, int64_t resolution);

void results_emit(struct stage *stage, const struct results *results);

#endif
