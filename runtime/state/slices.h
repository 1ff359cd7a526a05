/* A table of keys for each slice of time that holds records. Empty slices cost nothing. */
#ifndef RUNTIME_SLICES_H
#define RUNTIME_SLICES_H

#include "runtime/exec/stage.h"
#include "runtime/state/grid.h"
#include "runtime/state/heap.h"
#include "runtime/state/table.h"

struct slice {
    struct cell cell;
    struct table table;

    /* For whatever else its user wants to last as long as the slice does. */
    struct arena arena;
    void *kept;
};

struct slices {
    struct stage *stage;
    struct grid grid;
    size_t value_size;
    struct key_layout start_layout;
    struct table by_start; /* Of open slices. Its values are pointers. */
    struct heap open;
    struct slice *recent;

    /* Recycled with their tables at full size, so that a steady load allocates nothing. */
    struct {
        struct slice **items;
        size_t count, capacity;
    } spares;
    size_t spare_size;
};

/* The tables take the keys of the stage's node. */
void slices_init(struct slices *slices, struct stage *stage, struct grid grid, size_t value_size);

/* The open slice that holds `time`, or NULL. */
struct slice *slices_find(const struct slices *slices, weir_time time);

/* The open slice that holds `time`, which is made if there is none. */
struct slice *slices_at(struct slices *slices, weir_time time);

/* Sets `values[i]` to the value of key i in the open slice of record i, and returns how many of
 * those were new. A batch without times lies in the slice of its `earliest`. */
size_t slices_upsert(struct slices *slices, const struct batch *batch, struct column keys,
                     char **values);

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

#endif
