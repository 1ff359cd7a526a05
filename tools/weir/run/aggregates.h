/* The list that --agg takes, such as "count,sum:value,p99:delay". */
#ifndef WEIR_TOOL_AGGREGATES_H
#define WEIR_TOOL_AGGREGATES_H

#include <weir/window.h>

#include "record.h"

struct aggregate {
    const char *name; /* Of its result, such as "sum_value". NULL ends a list. */
    const struct function *function;
    double quantile;
    const char *column; /* Or NULL to count rows. */
    const char *weight;
    const char *field;
    const char *weight_field;
    bool gives_text;
};

/* Parses the list, and adds the fields that it reads to `record`. Never NULL. */
const struct aggregate *aggregates_parse(struct record *record, const char *text);

void aggregates_add(const struct aggregate *aggregates, weir_stream *window);

#endif
