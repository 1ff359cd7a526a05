/* The store of tumbling and sliding windows.
 *
 * A slice is open until its first window fires. It is then closed: kept in order with the others
 * until its last window expires, and changed only by stragglers. */
#include "operators/window/overlap.h"
#include "operators/window/refire.h"
#include "operators/window/store.h"
#include "runtime/trace.h"

struct fixed_store {
    struct store store;
    struct slices slices;
    struct timeline closed;
    struct overlap overlap;

    wide_int next_end; /* Of the first window that has not fired. */
    bool firing;       /* That window is partly out, up to entry `next_entry`. */
    size_t next_entry;
};

static void open_fixed(struct store *store)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    slices_init(&fixed->slices, store->stage, store->window->grid,
                store->window->aggregation.block_size);
    fixed->closed.stage = store->stage;
    overlap_init(&fixed->overlap, &fixed->closed);
    fixed->next_end = WEIR_TIME_MIN;
}

static void add_feed(struct store *store, const struct feed *feed)
{
    slices_upsert(&((struct fixed_store *)store)->slices, &feed->batch, feed->keys, store->blocks);
    aggregation_add(&store->window->aggregation, store->stage, store->blocks, feed, 0,
                    feed->batch.count);
}

static void merge_partials(struct store *store, const struct partials *partials)
{
    struct slice *slice = slices_at(&((struct fixed_store *)store)->slices, partials->time);
    aggregation_merge_entries(&store->window->aggregation, store->stage, &slice->table, 0,
                              partials->entries, partials->count);
}

/* ---- Closed slices ---- */

static struct slice *closed_slice_at(struct fixed_store *fixed, const struct cell *cell)
{
    struct slice *slice = timeline_from(&fixed->closed, cell->start);
    if (!slice || slice->cell.start != cell->start) {
        slice = slices_new(&fixed->slices, cell);
        timeline_insert(&fixed->closed, slice);
    }
    return slice;
}

static void expire(struct fixed_store *fixed, wide_int watermark)
{
    const struct window *window = fixed->store.window;
    for (struct slice *slice = timeline_first(&fixed->closed);
         slice && slice->cell.last_end + window->lateness <= watermark;
         slice = timeline_first(&fixed->closed)) {
        timeline_remove_first(&fixed->closed);
        aggregation_release_table(&window->aggregation, fixed->store.stage, &slice->table);
        slices_recycle(&fixed->slices, slice);
    }
}

/* ---- Firing ---- */

static void emit_window(struct fixed_store *fixed, wide_int end, weir_firing firing,
                        const char *const *keys, const char *const *blocks, size_t count)
{
    weir_time bounds[] = {clamp_time(end - fixed->store.window->grid.size), clamp_time(end)};
    struct results results = {
        keys, blocks, array_column(&bounds[0], 0), array_column(&bounds[1], 0), count, firing};
    results_emit(fixed->store.stage, &results);
}

/* The entries of the window that `slice` is in, once the overlap has slid there. */
static const struct table *window_table(const struct fixed_store *fixed, const struct slice *slice)
{
    return grid_overlaps(&fixed->store.window->grid) ? &fixed->overlap.table : &slice->table;
}

/* Emits a batch of entries from `first` on, and returns the position of the next. */
static size_t emit_entries(struct fixed_store *fixed, const struct table *table, size_t first,
                           wide_int end, weir_firing firing)
{
    struct stage *stage = fixed->store.stage;
    struct arena before = stage->scratch;
    size_t count = min_size(stage->batch_size, table->count - first);
    const char **keys = stage_scratch(stage, count * sizeof *keys);
    const char **blocks = stage_scratch(stage, count * sizeof *blocks);
    size_t found = count;
    if (table == &fixed->overlap.table) {
        found = overlap_totals(&fixed->overlap, first, count, keys, blocks);
    } else {
        struct column entries = table_keys(table, first);
        size_t key_bytes = key_size(table->key);
        for (size_t i = 0; i < count; i++) {
            keys[i] = column_at(entries, i);
            blocks[i] = column_at(entries, i) + key_bytes;
        }
    }
    emit_window(fixed, end, firing, keys, blocks, found);
    arena_rewind(&stage->scratch, before);
    return first + count;
}

/* The end of the next window that holds records, so that empty ones are never visited. */
static wide_int next_due_end(const struct fixed_store *fixed)
{
    const struct slice *last = timeline_last(&fixed->closed);
    if (last && last->cell.last_end >= fixed->next_end) {
        return fixed->next_end;
    }
    const struct slice *first = slices_first(&fixed->slices);
    return first ? first->cell.first_end : watermark_reach(WEIR_TIME_MAX) + 1;
}

static void begin_window(struct fixed_store *fixed, wide_int end)
{
    for (const struct slice *slice = slices_first(&fixed->slices);
         slice && slice->cell.first_end <= end; slice = slices_first(&fixed->slices)) {
        timeline_insert(&fixed->closed, slices_close_first(&fixed->slices));
    }
    if (grid_overlaps(&fixed->store.window->grid)) {
        overlap_slide(&fixed->overlap, end);
    }
    fixed->next_end = end;
    fixed->next_entry = 0;
    fixed->firing = true;
}

/* Where windows do not overlap, fires as many of the next ones as fit in a batch together. Returns
 * false if none does. A tracer is told of each window apart. */
static bool fire_several(struct fixed_store *fixed, wide_int reach)
{
    struct stage *stage = fixed->store.stage;
    const struct grid *grid = &fixed->store.window->grid;
    if (grid_overlaps(grid) || task_traces(stage->task, WEIR_TRACE_FIRE) ||
        slices_first(&fixed->slices)->table.count > stage->batch_size / 8) {
        return false;
    }
    struct arena before = stage->scratch;
    const char **keys = stage_scratch(stage, stage->batch_size * sizeof *keys);
    const char **blocks = stage_scratch(stage, stage->batch_size * sizeof *blocks);
    weir_time *starts = stage_scratch(stage, stage->batch_size * sizeof *starts);
    weir_time *ends = stage_scratch(stage, stage->batch_size * sizeof *ends);
    size_t count = 0;
    for (const struct slice *slice = slices_first(&fixed->slices);
         slice && slice->cell.first_end <= reach && count + slice->table.count <= stage->batch_size;
         slice = slices_first(&fixed->slices)) {
        timeline_insert(&fixed->closed, slices_close_first(&fixed->slices));
        for (size_t i = 0; i < slice->table.count; i++, count++) {
            blocks[count] = table_value_at(&slice->table, i);
            keys[count] = table_key_of(&slice->table, blocks[count]);
            starts[count] = slice->cell.start;
            ends[count] = slice->cell.end;
        }
        fixed->next_end = slice->cell.first_end;
    }
    results_emit(stage,
                 &(struct results){keys, blocks, array_column(starts, sizeof *starts),
                                   array_column(ends, sizeof *ends), count, fixed->store.firing});
    arena_rewind(&stage->scratch, before);
    return true;
}

/* Returns false if it had to pause. */
static bool finish_window(struct fixed_store *fixed)
{
    const struct table *table = window_table(fixed, timeline_last(&fixed->closed));
    while (fixed->next_entry < table->count) {
        if (store_must_pause(&fixed->store)) {
            return false;
        }
        fixed->next_entry =
            emit_entries(fixed, table, fixed->next_entry, fixed->next_end, fixed->store.firing);
    }
    fixed->firing = false;
    return true;
}

static bool fire(struct store *store, weir_time watermark)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    const struct grid *grid = &store->window->grid;
    wide_int reach = watermark_reach(watermark);
    while (fixed->firing || next_due_end(fixed) <= reach) {
        if (store_must_pause(store)) {
            return false;
        }
        if (!fixed->firing && !fire_several(fixed, reach)) {
            begin_window(fixed, next_due_end(fixed));
        }
        if (fixed->firing && !finish_window(fixed)) {
            return false;
        }
        expire(fixed, fixed->next_end);
        fixed->next_end += grid->slide;
    }
    if (fixed->next_end <= reach) {
        fixed->next_end = grid_locate(grid, watermark).first_end;
    }
    expire(fixed, reach);
    return true;
}

static weir_time next_due(const struct store *store)
{
    return clamp_time(next_due_end((const struct fixed_store *)store));
}

/* Slides through the windows that have not fired, with the open slices lent to the timeline. */
static void fire_early(struct store *store)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    const struct grid *grid = &store->window->grid;
    struct heap *open = &fixed->slices.open;
    heap_sort(open);
    for (size_t i = 0; i < open->count; i++) {
        timeline_insert(&fixed->closed, open->items[i].value);
    }
    wide_int end = fixed->next_end;
    for (const struct slice *first; (first = timeline_from(&fixed->closed, end - grid->size));
         end += grid->slide) {
        end = end > first->cell.first_end ? end : first->cell.first_end;
        if (grid_overlaps(grid)) {
            overlap_slide(&fixed->overlap, end);
        }
        const struct table *table = window_table(fixed, first);
        for (size_t entry = 0; entry < table->count;) {
            entry = emit_entries(fixed, table, entry, end, WEIR_FIRED_EARLY);
        }
    }
    for (size_t i = 0; i < open->count; i++) {
        timeline_remove_last(&fixed->closed);
    }
    overlap_forget(&fixed->overlap);
}

/* ---- Stragglers ---- */

/* Triage has found that some window of the record has fired, and that not all have expired. */
static bool add_straggler(struct store *store, const struct feed *feed, size_t index)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    const struct window *window = store->window;
    struct cell cell = grid_locate(&window->grid, feed->batch.times[index]);
    struct slice *slice = closed_slice_at(fixed, &cell);
    const char *key = column_at(feed->keys, index);
    char *block = table_upsert_one(&slice->table, key);
    aggregation_add_one(&window->aggregation, store->stage, block, feed, index);
    if (!grid_overlaps(&window->grid)) {
        emit_window(fixed, cell.last_end, WEIR_FIRED_LATE, &key, &(const char *){block}, 1);
        return true;
    }

    overlap_add_straggler(&fixed->overlap, slice, feed, index);
    wide_int fired = fixed->next_end - window->grid.slide;
    wide_int unexpired =
        grid_locate(&window->grid, time_add(store->watermark, -window->lateness)).first_end;
    wide_int first_end = cell.first_end > unexpired ? cell.first_end : unexpired;
    wide_int last_end = cell.last_end < fired ? cell.last_end : fired;
    if (first_end <= last_end) {
        refire(&fixed->overlap.cores, key, first_end, last_end, fired);
    }
    return true;
}

static bool list_slice(const struct store *store, const struct slice *slice, holding_fn *take,
                       void *user)
{
    bool going = true;
    for (size_t entry = 0; going && entry < slice->table.count; entry++) {
        const char *block = table_value_at(&slice->table, entry);
        going = take(&(struct holding){slice->cell.first_end, slice->cell.last_end,
                                       store->window->grid.size, table_key_of(&slice->table, block),
                                       block_count(block)},
                     user);
    }
    return going;
}

static void list(struct store *store, holding_fn *take, void *user)
{
    const struct fixed_store *fixed = (struct fixed_store *)store;
    bool going = true;
    for (const struct slice *slice = timeline_first(&fixed->closed); going && slice;
         slice = timeline_from(&fixed->closed, (wide_int)slice->cell.start + 1)) {
        going = list_slice(store, slice, take, user);
    }
    for (size_t i = 0; going && i < fixed->slices.open.count; i++) {
        going = list_slice(store, fixed->slices.open.items[i].value, take, user);
    }
}

/* ---- Checkpoints ---- */

static void save_block(struct stage *stage, struct archive *archive, char *block)
{
    aggregation_save(&window_of(stage)->aggregation, stage, block, archive);
}

static void save(struct store *store, struct archive *archive)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    struct slice_run closed = timeline_in(&fixed->closed, ALL_TIME);
    save_slices(archive, &fixed->slices, closed.items, closed.count, save_block);
}

static void load_block(struct stage *stage, struct cursor *saved, const char *key, weir_time start)
{
    struct fixed_store *fixed = (struct fixed_store *)receiver_store(stage);
    const struct window *window = fixed->store.window;
    struct cell cell = grid_locate(&window->grid, start);
    struct slice *slice = cell.first_end <= watermark_reach(fixed->store.watermark)
                              ? closed_slice_at(fixed, &cell)
                              : slices_at(&fixed->slices, start);
    aggregation_load(&window->aggregation, stage, table_upsert_one(&slice->table, key), saved);
}

static void restore(struct store *store, struct cursor *cursor)
{
    overlap_forget(&((struct fixed_store *)store)->overlap);
    load_slices(store->stage, cursor, load_block);
}

const struct store_class fixed_store_class = {
    .size = sizeof(struct fixed_store),
    .open = open_fixed,
    .add = add_feed,
    .merge = merge_partials,
    .add_straggler = add_straggler,
    .fire = fire,
    .fire_early = fire_early,
    .next_due = next_due,
    .save = save,
    .restore = restore,
    .list = list,
};
