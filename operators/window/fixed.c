/* The store of tumbling and sliding windows.
 *
 * A slice is open until its first window fires. It is then closed: kept in order with the others
 * until its last window expires, and changed only by stragglers. */
#include "operators/window/overlap.h"
#include "operators/window/store.h"

/* Slices in order of time. */
struct slice_list {
    struct slice **items;
    size_t count, capacity;
};

struct fixed_store {
    struct store store;
    struct slices slices;
    struct slice_list closed;
    size_t expired; /* Of the first closed slices, which are gone. */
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
    overlap_init(&fixed->overlap, store->stage);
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

/* The position of the first closed slice that is in the window ending at `end`, or in a later
 * one. */
static size_t first_closed_from(const struct fixed_store *fixed, wide_int end)
{
    size_t low = fixed->expired;
    size_t high = fixed->closed.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (fixed->closed.items[middle]->cell.last_end < end) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Leaves as many places before the closed slices as there are of them. */
static void make_room_in_front(struct fixed_store *fixed)
{
    struct slice_list *closed = &fixed->closed;
    size_t count = closed->count;
    closed->items = memory_grow(&fixed->store.stage->memory, closed->items, sizeof(struct slice *),
                                &closed->capacity, 2 * count);
    memcpy(closed->items + count, closed->items, count * sizeof(struct slice *));
    fixed->expired = count;
    closed->count = 2 * count;
}

/* Moves whichever side is shorter, so that input which runs backwards is no slower than the
 * usual. */
static void insert_closed(struct fixed_store *fixed, size_t at, struct slice *slice)
{
    struct slice_list *closed = &fixed->closed;
    size_t before = at - fixed->expired;
    size_t after = closed->count - at;
    if (before < after) {
        if (fixed->expired == 0) {
            make_room_in_front(fixed);
        }
        struct slice **first = closed->items + --fixed->expired;
        memmove(first, first + 1, before * sizeof(struct slice *));
        first[before] = slice;
    } else {
        APPEND(&fixed->store.stage->memory, *closed) = slice;
        memmove(closed->items + at + 1, closed->items + at, after * sizeof(struct slice *));
        closed->items[at] = slice;
    }
}

static struct slice *closed_slice_at(struct fixed_store *fixed, const struct cell *cell)
{
    const struct slice_list *closed = &fixed->closed;
    size_t at = first_closed_from(fixed, cell->last_end);
    /* Two slices can share their last window. */
    at += at < closed->count && closed->items[at]->cell.start < cell->start;
    if (at < closed->count && closed->items[at]->cell.start == cell->start) {
        return closed->items[at];
    }
    struct slice *slice = slices_new(&fixed->slices, cell);
    insert_closed(fixed, at, slice);
    return slice;
}

static void expire(struct fixed_store *fixed, wide_int watermark)
{
    struct slice_list *closed = &fixed->closed;
    while (fixed->expired < closed->count &&
           closed->items[fixed->expired]->cell.last_end + fixed->store.window->lateness <=
               watermark) {
        struct slice *slice = closed->items[fixed->expired++];
        aggregation_release_table(&fixed->store.window->aggregation, fixed->store.stage,
                                  &slice->table);
        slices_recycle(&fixed->slices, slice);
    }
    if (fixed->expired > closed->count / 4 * 3) {
        closed->count -= fixed->expired;
        memmove(closed->items, closed->items + fixed->expired,
                closed->count * sizeof(struct slice *));
        fixed->expired = 0;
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

/* The entries of the window that `slice` is the last one of, once the overlap has slid there. */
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
    const struct slice_list *closed = &fixed->closed;
    if (closed->count > fixed->expired &&
        closed->items[closed->count - 1]->cell.last_end >= fixed->next_end) {
        return fixed->next_end;
    }
    const struct slice *first = slices_first(&fixed->slices);
    return first ? first->cell.first_end : watermark_reach(WEIR_TIME_MAX) + 1;
}

static void begin_window(struct fixed_store *fixed, wide_int end)
{
    size_t fresh = 0;
    for (const struct slice *slice = slices_first(&fixed->slices);
         slice && slice->cell.first_end <= end; slice = slices_first(&fixed->slices)) {
        APPEND(&fixed->store.stage->memory, fixed->closed) = slices_close_first(&fixed->slices);
        fresh++;
    }
    if (grid_overlaps(&fixed->store.window->grid)) {
        size_t first = first_closed_from(fixed, end);
        overlap_slide(&fixed->overlap, end, fixed->closed.items + first,
                      fixed->closed.count - first, fresh);
    }
    fixed->next_end = end;
    fixed->next_entry = 0;
    fixed->firing = true;
}

static bool fire(struct store *store, weir_time watermark)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    const struct grid *grid = &store->window->grid;
    wide_int reach = watermark_reach(watermark);
    while (fixed->firing || next_due_end(fixed) <= reach) {
        if (!fixed->firing) {
            begin_window(fixed, next_due_end(fixed));
        }
        const struct table *table =
            window_table(fixed, fixed->closed.items[fixed->closed.count - 1]);
        while (fixed->next_entry < table->count) {
            if (store_must_pause(store)) {
                return false;
            }
            fixed->next_entry =
                emit_entries(fixed, table, fixed->next_entry, fixed->next_end, store->firing);
        }
        fixed->firing = false;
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

/* Slides through the windows that have not fired, and leaves the overlap to be built again. */
static void fire_early(struct store *store)
{
    struct fixed_store *fixed = (struct fixed_store *)store;
    const struct grid *grid = &store->window->grid;
    struct heap *open = &fixed->slices.open;
    size_t from = first_closed_from(fixed, fixed->next_end);
    struct slice **slices = stage_scratch(store->stage, (fixed->closed.count - from + open->count) *
                                                            sizeof(struct slice *));
    size_t count = 0;
    for (size_t i = from; i < fixed->closed.count; i++) {
        slices[count++] = fixed->closed.items[i];
    }
    heap_sort(open);
    for (size_t i = 0; i < open->count; i++) {
        slices[count++] = open->items[i].value;
    }

    fixed->overlap.stale = true;
    wide_int end = fixed->next_end;
    for (size_t first = 0, last = 0; first < count;) {
        end = end > slices[first]->cell.first_end ? end : slices[first]->cell.first_end;
        size_t fresh = 0;
        for (; last < count && slices[last]->cell.first_end <= end; last++) {
            fresh++;
        }
        if (grid_overlaps(grid)) {
            overlap_slide(&fixed->overlap, end, slices + first, last - first, fresh);
        }
        const struct table *table = window_table(fixed, slices[first]);
        for (size_t entry = 0; entry < table->count;) {
            entry = emit_entries(fixed, table, entry, end, WEIR_FIRED_EARLY);
        }
        end += grid->slide;
        while (first < count && slices[first]->cell.last_end < end) {
            first++;
        }
    }
    fixed->overlap.stale = true;
}

/* ---- Stragglers ---- */

/* One key's blocks in a run of closed slices. */
struct key_parts {
    const struct cell **cells;
    const char **blocks;
    size_t count;
};

static struct key_parts find_parts(struct fixed_store *fixed, const char *key, wide_int first_end,
                                   wide_int last_end)
{
    struct stage *stage = fixed->store.stage;
    size_t from = first_closed_from(fixed, first_end);
    size_t room = first_closed_from(fixed, last_end + fixed->store.window->grid.size) - from;
    struct key_parts parts = {stage_scratch(stage, room * sizeof(struct cell *)),
                              stage_scratch(stage, room * sizeof(char *)), 0};
    for (size_t i = from; i < from + room && fixed->closed.items[i]->cell.first_end <= last_end;
         i++) {
        parts.cells[parts.count] = &fixed->closed.items[i]->cell;
        parts.blocks[parts.count] = table_find(&fixed->closed.items[i]->table, key);
        parts.count += parts.blocks[parts.count] != NULL;
    }
    return parts;
}

static void merge_parts(struct store *store, char *total, const struct key_parts *parts,
                        size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        aggregation_merge_one(&store->window->aggregation, store->stage, total, parts->blocks[i]);
    }
}

/* Fires the key's sliding windows that end from `first_end` to `last_end`. The parts that are in
 * all of them, of which the straggler's is one, are merged just once. */
static void refire_overlapping(struct fixed_store *fixed, const char *key, wide_int first_end,
                               wide_int last_end)
{
    struct store *store = &fixed->store;
    const struct aggregation *aggregation = &store->window->aggregation;
    struct key_parts parts = find_parts(fixed, key, first_end, last_end);
    size_t shared_first = 0;
    size_t shared_end = 0;
    for (size_t i = 0; i < parts.count; i++) {
        shared_first += parts.cells[i]->last_end < last_end;
        shared_end += parts.cells[i]->first_end <= first_end;
    }
    size_t size = aggregation->block_size;
    char *shared = memset(stage_scratch(store->stage, 2 * size), 0, 2 * size);
    char *total = shared + size;
    merge_parts(store, shared, &parts, shared_first, shared_end);

    size_t first = 0;
    size_t last = shared_end;
    for (wide_int end = first_end; end <= last_end; end += store->window->grid.slide) {
        while (first < shared_first && parts.cells[first]->last_end < end) {
            first++;
        }
        while (last < parts.count && parts.cells[last]->first_end <= end) {
            last++;
        }
        aggregation_merge_one(aggregation, store->stage, total, shared);
        merge_parts(store, total, &parts, first, shared_first);
        merge_parts(store, total, &parts, shared_end, last);
        emit_window(fixed, end, WEIR_FIRED_LATE, &key, &(const char *){total}, 1);
        aggregation_clear(aggregation, store->stage, total);
    }
    aggregation_clear(aggregation, store->stage, shared);
}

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

    if (cell.last_end >= fixed->next_end) {
        overlap_add_straggler(&fixed->overlap, slice, feed, index);
    }
    wide_int unexpired =
        grid_locate(&window->grid, time_add(store->watermark, -window->lateness)).first_end;
    wide_int first_end = cell.first_end > unexpired ? cell.first_end : unexpired;
    wide_int last_end =
        cell.last_end < fixed->next_end ? cell.last_end : fixed->next_end - window->grid.slide;
    if (first_end <= last_end) {
        refire_overlapping(fixed, key, first_end, last_end);
    }
    return true;
}

static void list(struct store *store, holding_fn *take, void *user)
{
    const struct fixed_store *fixed = (struct fixed_store *)store;
    size_t closed = fixed->closed.count;
    for (size_t i = fixed->expired; i < closed + fixed->slices.open.count; i++) {
        const struct slice *slice =
            i < closed ? fixed->closed.items[i] : fixed->slices.open.items[i - closed].value;
        for (size_t entry = 0; entry < slice->table.count; entry++) {
            const char *block = table_value_at(&slice->table, entry);
            take(&(struct holding){slice->cell.first_end, slice->cell.last_end,
                                   store->window->grid.size, table_key_of(&slice->table, block),
                                   block_count(block)},
                 user);
        }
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
    size_t closed = fixed->closed.count - fixed->expired;
    save_slices(archive, &fixed->slices, closed > 0 ? fixed->closed.items + fixed->expired : NULL,
                closed, save_block);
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
    ((struct fixed_store *)store)->overlap.stale = true;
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
