/* The running totals of sliding windows, at a cost per result that does not grow with the overlap.
 *
 * Minimums cannot be subtracted, so this is the two-stack method, for all keys at once. The slices
 * in the window are divided at a pivot, and each key has a block for either part:
 *
 *     slices    | f | f | f | b | b | b |  <- new slices are merged into the back
 *                 ^ leaves by undoing: the front was merged newest first, and each step was logged
 *
 * When a back slice has to leave, everything is built again. That happens every half window, so
 * each slice is merged about three times in all. The pivot is in the middle, not at the end,
 * because a straggler can be added to the back but spoils the front's log, and stragglers are
 * mostly recent. Where the log cannot be kept, each window is built from cores. */
#ifndef OPERATORS_OVERLAP_H
#define OPERATORS_OVERLAP_H

#include "operators/window/cores.h"

struct overlap {
    struct stage *stage;
    struct cores cores;
    struct table table; /* A value is a back block and, if fronts are used, a front block. */
    bool uses_fronts;
    bool spoilt;    /* The table is of no use for the next window. */
    wide_int end;   /* Of the window that is in the table. */
    wide_int pivot; /* Slices whose last window ends before this are in the front. */

    struct {
        char *steps; /* Each is a handle, and then the front block as it was. */
        size_t count, capacity;
    } log;
    struct {
        struct front_slice {
            wide_int last_end;
            size_t first_step;
        } * items;
        size_t count, capacity;
    } fronts;
};

void overlap_init(struct overlap *overlap, const struct timeline *closed);

/* For when the slices have changed, other than at their ends or by overlap_add_straggler. */
void overlap_forget(struct overlap *overlap);

/* Moves on to the window that ends at `end`, whose slices are closed. */
void overlap_slide(struct overlap *overlap, wide_int end);

/* Accounts for a record that has been added to a closed slice. */
void overlap_add_straggler(struct overlap *overlap, const struct slice *slice,
                           const struct feed *feed, size_t index);

/* Fills in the keys and blocks of those of `count` entries from `first` on that have records in the
 * window, and returns their number. The blocks may be in the stage's scratch. */
size_t overlap_totals(struct overlap *overlap, size_t first, size_t count, const char **keys,
                      const char **blocks);

#endif
