/* A table of keys for each slice of time that holds records. Empty slices cost nothing. */
#ifndef OPERATORS_SLICES_H
#define OPERATORS_SLICES_H

#include "operators/window/window.h"
#include "runtime/state/heap.h"
#include "runtime/state/table.h"

struct slice {
    struct cell cell;
    struct table table;
};

enum { SPARE_SLICES = 4 };

struct slices {
    struct stage *stage;
    size_t value_size;
    struct key_layout start_layout;
    struct table by_start; /* Of open slices. Its values are pointers. */
    struct heap open;
    struct slice *recent;

    /* Recycled with their tables at full size, so that a steady load allocates nothing. */
    struct slice *spares[SPARE_SLICES];
    size_t spare_count;
};

/* Each value starts with a block of the window's aggregation. */
void slices_init(struct slices *slices, struct stage *stage, size_t value_size);

/* The open slice that holds `time`, which is made if there is none. */
struct slice *slices_at(struct slices *slices, weir_time time);

/* Adds a feed to the open slices. Leaves each record's value in `values`, and returns how many of
 * those were new. */
size_t slices_add(struct slices *slices, const struct feed *feed, char **values);

/* The earliest open slice, or NULL. */
static inline struct slice *slices_first(const struct slices *slices)
{
    return slices->open.count > 0 ? slices->open.items[0].value : NULL;
}

/* Takes the earliest open slice out. It is then the caller's, until slices_recycle. */
struct slice *slices_close_first(struct slices *slices);

/* A slice that is the caller's from the start. */
struct slice *slices_new(struct slices *slices, const struct cell *cell);
void slices_recycle(struct slices *slices, struct slice *slice);

/* Empties a table whose values hold a block at `offset`. */
void clear_blocks(struct stage *stage, struct table *table, size_t offset);

/* Merges entries of a key and a block into the block at `offset` in the table's values. There are
 * at most a batch of them. */
void merge_entries(struct stage *stage, struct table *table, size_t offset, struct column entries,
                   size_t count);

#endif
