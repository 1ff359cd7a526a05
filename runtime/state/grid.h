/* The geometry of tumbling and sliding windows.
 *
 * The starts and ends of the windows cut time into slices, and all of a slice lies in the same
 * windows. So a record updates one accumulator, however many windows cover it. With a size of 5 and
 * a slide of 2:
 *
 *     windows   [---------)
 *                   [---------)
 *                       [---------)
 *     slices    | | | | | | | | | |      a slide has one slice if it divides the size, else two
 *
 * A window is known by its end. Ends are wide integers, so they are exact even beyond the range of
 * time, and are clamped only in results. */
#ifndef RUNTIME_GRID_H
#define RUNTIME_GRID_H

#include "runtime/base/base.h"

struct grid {
    int64_t size, slide;
    int64_t offset; /* From 0 to slide - 1. */
};

struct cell {
    weir_time start, end;         /* Of the slice, clamped. */
    wide_int first_end, last_end; /* Of the windows that cover it. */
};

/* How far `time` is past the last start of a window. */
static inline int64_t grid_phase(const struct grid *grid, weir_time time)
{
    int64_t phase = floor_mod(time, grid->slide) - grid->offset;
    return phase < 0 ? phase + grid->slide : phase;
}

/* The phase at which windows end. */
static inline int64_t grid_cut(const struct grid *grid)
{
    return grid->size == grid->slide ? 0 : grid->size % grid->slide;
}

static inline struct cell grid_locate(const struct grid *grid, weir_time time)
{
    int64_t phase = grid_phase(grid, time);
    wide_int start = (wide_int)time - phase;
    wide_int cut = start + grid_cut(grid);
    if (time < cut) {
        return (struct cell){clamp_time(start), clamp_time(cut), cut, start + grid->size};
    }
    return (struct cell){clamp_time(cut), clamp_time(start + grid->slide), cut + grid->slide,
                         start + grid->size};
}

static inline bool grid_has_gaps(const struct grid *grid)
{
    return grid->size < grid->slide;
}

static inline bool grid_overlaps(const struct grid *grid)
{
    return grid->size > grid->slide;
}

static inline bool cell_is_gap(const struct cell *cell)
{
    return cell->first_end > cell->last_end;
}

static inline bool cell_holds(const struct cell *cell, weir_time time)
{
    return time >= cell->start && time < cell->end;
}

/* The end of time is past every window, even one that ends beyond the range. */
static inline wide_int watermark_reach(weir_time watermark)
{
    return watermark == WEIR_TIME_MAX ? (wide_int)1 << 100 : watermark;
}

#endif
