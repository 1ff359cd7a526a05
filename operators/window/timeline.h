/* Slices in order of time. They mostly join at the end and leave from the front, but files that run
 * backwards insert millions in the middle, so they are kept in pages. */
#ifndef OPERATORS_TIMELINE_H
#define OPERATORS_TIMELINE_H

#include "runtime/state/slices.h"

/* The slices that start at or after `from`, and before `until`. */
struct period {
    wide_int from, until;
};

#define ALL_TIME ((struct period){WEIR_TIME_MIN, (wide_int)WEIR_TIME_MAX + 1})

/* What the windows that end from `first_end` to `last_end` have in common. */
static inline struct period common_period(const struct grid *grid, wide_int first_end,
                                          wide_int last_end)
{
    return (struct period){last_end - grid->size, first_end};
}

static inline bool period_holds(struct period period, const struct slice *slice)
{
    return slice->cell.start >= period.from && slice->cell.start < period.until;
}

enum { PAGE_SLICES = 126 };

/* Never empty. */
struct page {
    size_t first, end;
    struct slice *slices[PAGE_SLICES];
};

struct timeline {
    struct stage *stage;
    struct {
        struct page **items;
        size_t count, capacity;
    } pages;
    struct page *spare;
};

/* NULL if there are none. */
static inline struct slice *timeline_first(const struct timeline *timeline)
{
    const struct page *page = timeline->pages.count > 0 ? timeline->pages.items[0] : NULL;
    return page ? page->slices[page->first] : NULL;
}

static inline struct slice *timeline_last(const struct timeline *timeline)
{
    size_t count = timeline->pages.count;
    const struct page *page = count > 0 ? timeline->pages.items[count - 1] : NULL;
    return page ? page->slices[page->end - 1] : NULL;
}

/* The first slice that starts at or after `time`, or NULL. */
struct slice *timeline_from(const struct timeline *timeline, wide_int time);

struct slice_run {
    struct slice **items;
    size_t count;
};

/* The slices of a period in order, in the stage's scratch. */
struct slice_run timeline_in(const struct timeline *timeline, struct period period);

void timeline_insert(struct timeline *timeline, struct slice *slice);
void timeline_remove_first(struct timeline *timeline);
void timeline_remove_last(struct timeline *timeline);

#endif
