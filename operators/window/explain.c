/* What a window tells those who trace it: the arithmetic of a verdict, and what it still holds. */
#include <stdlib.h>

#include "operators/window/store.h"
#include "runtime/job.h"
#include "runtime/trace.h"

void window_show(const struct node *node, weir_plan_operator *shown)
{
    const struct window *window = (const struct window *)node;
    if (window->kind != COUNT_WINDOWS && !window->processing_time) {
        shown->windows = window->kind == FIXED_WINDOWS ? WEIR_FIXED_WINDOWS : WEIR_SESSION_WINDOWS;
        shown->size.nanoseconds = window->grid.size;
        shown->slide.nanoseconds = window->grid.slide;
        shown->offset.nanoseconds = window->grid.offset;
        shown->lateness.nanoseconds = window->lateness;
    }
}

/* ---- Verdicts ---- */

static void explain_fixed(const struct window *window, weir_trace_verdict *verdict)
{
    struct cell cell = grid_locate(&window->grid, verdict->time);
    if (cell_is_gap(&cell)) {
        verdict->deadline = time_add(verdict->deadline, window->lateness);
        return;
    }
    verdict->first_start = clamp_time(cell.first_end - window->grid.size);
    verdict->first_end = clamp_time(cell.first_end);
    verdict->last_start = clamp_time(cell.last_end - window->grid.size);
    verdict->last_end = clamp_time(cell.last_end);
    verdict->deadline = clamp_time(cell.last_end + window->lateness);
}

static void explain_session(struct store *store, weir_trace_verdict *verdict)
{
    struct stage *stage = store->stage;
    weir_span span = {verdict->time, time_add(verdict->time, store->window->grid.size)};
    if (verdict->verdict != WEIR_VERDICT_LATE) {
        struct column key = keys_pack(window_key(store->window), verdict->record, 1,
                                      &stage->scratch, &stage->memory);
        span = session_around(store, key.first, verdict->time);
    }
    verdict->first_start = verdict->last_start = span.start;
    verdict->first_end = verdict->last_end = span.end;
    verdict->deadline = time_add(span.end, store->window->lateness);
}

void window_explain(struct stage *receiver, weir_trace_verdict *verdict)
{
    if (window_of(receiver)->kind == SESSION_WINDOWS) {
        explain_session(receiver_store(receiver), verdict);
    } else {
        explain_fixed(window_of(receiver), verdict);
    }
}

/* ---- Open windows ---- */

struct named_holding {
    struct holding holding;
    char key[WEIR_NAME_SIZE];
};

struct holdings {
    const struct store *store;
    struct named_holding *items; /* NULL while they are only counted. */
    size_t count, most;
};

static bool keep_holding(const struct holding *holding, void *user)
{
    struct holdings *list = user;
    if (list->items) {
        list->items[list->count].holding = *holding;
    }
    return ++list->count <= list->most;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct named_holding *)a)->key, ((const struct named_holding *)b)->key);
}

static int compare_first_ends(const void *a, const void *b)
{
    wide_int first = ((const struct named_holding *)a)->holding.first_end;
    wide_int second = ((const struct named_holding *)b)->holding.first_end;
    return (first > second) - (first < second);
}

/* Slides `current` along the rest of `list`, which is by first end, until it has just the holdings
 * of the window that ends at `end`, by key. */
static void slide_to(struct holdings *current, const struct holdings *list, wide_int end)
{
    struct named_holding *from = current->items;
    struct named_holding *to = from + current->count;
    for (; to < list->items + list->count && to->holding.first_end <= end; to++) {
        key_describe(window_key(list->store->window), to->holding.key, to->key);
    }
    for (struct named_holding *item = from; item < to; item++) {
        if (item->holding.last_end < end) {
            *item = *from++;
        }
    }
    current->items = from;
    current->count = (size_t)(to - from);
    qsort(current->items, current->count, sizeof *current->items, compare_keys);
}

/* Adds up each key's holdings, which are all in the window that ends at `end`. */
static bool visit_end(const struct holdings *list, wide_int end, weir_visit_fn *visit, void *user)
{
    const struct window *window = list->store->window;
    weir_open_window open = {.span.end = clamp_time(end),
                             .fired = end <= watermark_reach(list->store->watermark)};
    for (size_t i = 0; i < list->count; i++) {
        const struct holding *holding = &list->items[i].holding;
        open.span.start = clamp_time(end - holding->size);
        open.records += holding->records;
        bool key_goes_on =
            i + 1 < list->count &&
            key_equal(key_shape(window_key(window)), holding->key, list->items[i + 1].holding.key);
        if (!key_goes_on && open.records > 0) {
            open.key = list->items[i].key;
            if (!visit(&open, user)) {
                return false;
            }
            open.records = 0;
        }
    }
    return true;
}

static void visit_holdings(struct holdings *list, weir_visit_fn *visit, void *user)
{
    const struct store *store = list->store;
    const struct window *window = store->window;
    bool fixed = window->kind == FIXED_WINDOWS;
    qsort(list->items, list->count, sizeof *list->items, compare_first_ends);

    /* A slice outlives the first of the sliding windows that it is in. */
    weir_time expired = time_add(store->watermark, -window->lateness);
    wide_int end = fixed ? grid_locate(&window->grid, expired).first_end : WEIR_TIME_MIN;
    for (struct holdings current = {.store = store, .items = list->items};
         current.items < list->items + list->count; end += fixed ? window->grid.slide : 1) {
        if (current.count == 0 && current.items->holding.first_end > end) {
            end = current.items->holding.first_end;
        }
        slide_to(&current, list, end);
        if (!visit_end(&current, end, visit, user)) {
            return;
        }
    }
}

bool weir_visit_windows(weir_stream *stream, size_t index, size_t most, weir_visit_fn *visit,
                        void *user)
{
    weir_job *job = weir_stream_job(stream);
    if (!job_is_driven(job, __func__)) {
        return false;
    }
    struct node *node = stream->taps[0].node;
    if (node->class != &window_class || index >= node->parallelism || !visit) {
        return node_refuse(node, "%s needs a window, one of its tasks and a callback", __func__);
    }
    struct store *store = receiver_store(node->stages[index]);
    if (!node->stages[index]->opened || !store->class->list || job_has_stopped(job)) {
        return true;
    }
    struct holdings list = {.store = store, .most = most};
    store->class->list(store, keep_holding, &list);
    if (list.count > most) {
        return false;
    }
    size_t size = list.count * sizeof *list.items;
    list = (struct holdings){store, memory_try(&job->memory, size), 0, most};
    if (list.items) {
        store->class->list(store, keep_holding, &list);
        visit_holdings(&list, visit, user);
        memory_put(&job->memory, list.items, size);
    }
    return list.items != NULL;
}
