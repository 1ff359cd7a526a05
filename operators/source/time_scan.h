/* The first pass over every batch: turns a time field into nanoseconds, and measures its
 * disorder. */
#ifndef OPERATORS_TIME_SCAN_H
#define OPERATORS_TIME_SCAN_H

#include "runtime/base/column.h"
#include "runtime/base/vector.h"

/* In the field's own unit. */
struct time_span {
    int64_t earliest, latest;
    uint64_t disorder; /* The most that a time trails one before it. */
};

/* A time that is too large for nanoseconds wraps. The span shows whether any did. */
struct time_span scan_times(enum vectors vectors, struct column field, uint64_t unit, size_t count,
                            weir_time *times);

#endif
