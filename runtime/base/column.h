/* Kernels work on a column at a time: one field of an array of records, or a plain array. */
#ifndef RUNTIME_COLUMN_H
#define RUNTIME_COLUMN_H

#include "runtime/base/base.h"

struct column {
    const char *first;
    size_t stride;
};

static inline struct column array_column(const void *array, size_t element_size)
{
    return (struct column){array, element_size};
}

static inline const char *column_at(struct column column, size_t index)
{
    return column.first + index * column.stride;
}

/* The next batch usually lies straight after this one, and its first pass does too little work to
 * hide the wait for memory. So a busier pass over this batch calls this with each value. */
static inline void prefetch_next_batch(const char *value, struct column column, size_t count)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the end of the array. */
    __builtin_prefetch((const void *)((uintptr_t)value + count * column.stride));
}

/* Some positions in a batch, each at most once. */
struct selection {
    const uint32_t *positions; /* NULL selects the first `count`. */
    size_t count;
};

static inline struct selection select_all(size_t count)
{
    return (struct selection){NULL, count};
}

static inline size_t selection_at(struct selection selection, size_t index)
{
    return selection.positions ? selection.positions[index] : index;
}

/* Copies the selected values, of `size` bytes each, to an array. Returns the end of that array. */
char *column_gather(void *to, struct column from, size_t size, struct selection selection);

#endif
