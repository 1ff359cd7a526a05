#include "operators/window/timeline.h"

struct position {
    size_t page, slot;
};

/* Of the first slice that starts at or after `time`, or else just past the last. There must be a
 * page. */
static struct position seek(const struct timeline *timeline, wide_int time)
{
    struct page *const *pages = timeline->pages.items;
    struct position at = {0, 0};
    size_t high = timeline->pages.count - 1;
    if (timeline_last(timeline)->cell.start < time) {
        return (struct position){high, pages[high]->end};
    }
    while (at.page < high) {
        size_t middle = (at.page + high) / 2;
        if (pages[middle]->slices[pages[middle]->end - 1]->cell.start < time) {
            at.page = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct page *page = pages[at.page];
    for (at.slot = page->first, high = page->end - 1; at.slot < high;) {
        size_t middle = (at.slot + high) / 2;
        if (page->slices[middle]->cell.start < time) {
            at.slot = middle + 1;
        } else {
            high = middle;
        }
    }
    return at;
}

struct slice *timeline_from(const struct timeline *timeline, wide_int time)
{
    if (timeline->pages.count == 0) {
        return NULL;
    }
    struct position at = seek(timeline, time);
    const struct page *page = timeline->pages.items[at.page];
    return at.slot < page->end ? page->slices[at.slot] : NULL;
}

struct slice_run timeline_in(const struct timeline *timeline, struct period period)
{
    if (timeline->pages.count == 0 || period.from >= period.until) {
        return (struct slice_run){0};
    }
    struct position from = seek(timeline, period.from);
    struct position until = seek(timeline, period.until);
    size_t room = (until.page - from.page + 1) * PAGE_SLICES;
    struct slice_run run = {stage_scratch(timeline->stage, room * sizeof(struct slice *)), 0};
    for (size_t i = from.page; i <= until.page; i++) {
        const struct page *page = timeline->pages.items[i];
        size_t end = i == until.page ? until.slot : page->end;
        for (size_t slot = i == from.page ? from.slot : page->first; slot < end; slot++) {
            run.items[run.count++] = page->slices[slot];
        }
    }
    return run;
}

/* ---- Changes ---- */

static struct page *insert_page(struct timeline *timeline, size_t at)
{
    struct memory *memory = &timeline->stage->memory;
    struct page *page = timeline->spare ? timeline->spare : memory_get(memory, sizeof *page);
    timeline->spare = NULL;
    page->first = page->end = 0;
    APPEND(memory, timeline->pages) = page;
    struct page **pages = timeline->pages.items;
    memmove(pages + at + 1, pages + at, (timeline->pages.count - 1 - at) * sizeof(struct page *));
    return pages[at] = page;
}

static void remove_page_if_empty(struct timeline *timeline, size_t at)
{
    struct page **pages = timeline->pages.items;
    if (pages[at]->first == pages[at]->end) {
        memory_put(&timeline->stage->memory, timeline->spare, sizeof *timeline->spare);
        timeline->spare = pages[at];
        memmove(pages + at, pages + at + 1, (--timeline->pages.count - at) * sizeof(struct page *));
    }
}

/* Moves the later half of a page's slices to a new one after it. */
static void split_page(struct timeline *timeline, size_t at)
{
    struct page *page = timeline->pages.items[at];
    struct page *next = insert_page(timeline, at + 1);
    next->end = (page->end - page->first) / 2;
    page->end -= next->end;
    memcpy(next->slices, page->slices + page->end, next->end * sizeof(struct slice *));
}

void timeline_insert(struct timeline *timeline, struct slice *slice)
{
    struct position at = {0, PAGE_SLICES};
    if (timeline->pages.count > 0) {
        at = seek(timeline, slice->cell.start);
    }
    if (at.slot == PAGE_SLICES) {
        struct page *last = insert_page(timeline, timeline->pages.count);
        last->slices[last->end++] = slice;
        return;
    }
    struct page *page = timeline->pages.items[at.page];
    if (page->end < PAGE_SLICES) {
        memmove(page->slices + at.slot + 1, page->slices + at.slot,
                (page->end++ - at.slot) * sizeof(struct slice *));
        page->slices[at.slot] = slice;
    } else if (page->first > 0) {
        page->first--;
        memmove(page->slices + page->first, page->slices + page->first + 1,
                (at.slot - 1 - page->first) * sizeof(struct slice *));
        page->slices[at.slot - 1] = slice;
    } else {
        split_page(timeline, at.page);
        timeline_insert(timeline, slice);
    }
}

void timeline_remove_first(struct timeline *timeline)
{
    timeline->pages.items[0]->first++;
    remove_page_if_empty(timeline, 0);
}

void timeline_remove_last(struct timeline *timeline)
{
    timeline->pages.items[timeline->pages.count - 1]->end--;
    remove_page_if_empty(timeline, timeline->pages.count - 1);
}
