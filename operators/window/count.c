/* The store of count windows. A key's last `size` records lie in a ring of panes, each of as many
 * records as divide both the size and the slide. The ring grows as the records come.
 *
 * Windows that overlap much are totalled by two stacks, in place. The panes of the current lap of
 * the ring are merged into `back` as they fill. Those left from the lap before are turned, once,
 * into the totals from each to the end of the ring. A window is then one of those, and `back`.
 *
 * Totals that own memory are too large to keep for each pane. Then `back` is a core: what the next
 * few windows have in common, so that each needs only the panes at its ends. */
#include <math.h>

#include "operators/window/store.h"

struct key_panes {
    uint64_t seen;
    weir_time end;   /* Just after the time that its next result would have. */
    uint64_t merged; /* The number of the first pane that is not in `back`. */
    char *ring;
    uint32_t capacity;
    bool firing; /* It is among the due. */
    alignas(8) char back[];
};

struct count_store {
    struct store store;
    struct table table;
    uint64_t size, slide, pane_size, pane_count;
    size_t block_size;
    bool stacked;
    uint64_t core_reach; /* How many further panes a core serves for, or 0 for no cores. */

    struct key_panes **due;
    size_t due_count;
    char *discarded; /* A block for records that fall between windows. */
    size_t next_entry;
};

static void open_counts(struct store *store)
{
    struct count_store *counts = (struct count_store *)store;
    const struct window *window = store->window;
    counts->size = (uint64_t)window->grid.size;
    counts->slide = (uint64_t)window->grid.slide;
    counts->pane_size = (uint64_t)gcd(window->grid.size, window->grid.slide);
    counts->pane_count = counts->size / counts->pane_size;
    counts->block_size = window->aggregation.block_size;
    uint64_t overlap = counts->size / counts->slide;
    counts->stacked = overlap > 4 && !window->aggregation.owns_memory;
    if (overlap > 16 && window->aggregation.owns_memory && !window->aggregation.keeps_records) {
        counts->core_reach = (uint64_t)sqrt((double)overlap) * (counts->slide / counts->pane_size);
    }
    bool has_back = counts->stacked || counts->core_reach > 0;
    table_init(&counts->table, &store->stage->memory, window_key(window),
               sizeof(struct key_panes) + (has_back ? counts->block_size : 0));
    counts->due = stage_batch_array(store->stage, sizeof(struct key_panes *));
    counts->discarded = memory_get(&store->stage->memory, counts->block_size);
}

/* ---- The ring. Panes are numbered from the key's first. ---- */

static size_t slot_of(const struct count_store *counts, uint64_t position)
{
    return counts->pane_count == 1 ? 0 : position / counts->pane_size % counts->pane_count;
}

static char *slot_at(const struct count_store *counts, const struct key_panes *entry, size_t slot)
{
    return entry->ring + slot * counts->block_size;
}

static void grow_ring(struct count_store *counts, struct key_panes *entry, size_t slots)
{
    size_t capacity = min_size(max_size(slots, 2 * (size_t)entry->capacity), counts->pane_count);
    entry->ring =
        memory_extend(&counts->store.stage->memory, entry->ring,
                      entry->capacity * counts->block_size, capacity * counts->block_size);
    entry->capacity = (uint32_t)capacity;
}

static void merge_into(const struct count_store *counts, char *into, const char *from)
{
    aggregation_merge_one(&counts->store.window->aggregation, counts->store.stage, into, from);
}

static void merge_panes(const struct count_store *counts, const struct key_panes *entry, char *into,
                        uint64_t first, uint64_t end)
{
    for (uint64_t pane = first; pane < end; pane++) {
        merge_into(counts, into, slot_at(counts, entry, pane % counts->pane_count));
    }
}

static void total_stacked(const struct count_store *counts, struct key_panes *entry, char *total,
                          uint64_t first, uint64_t end)
{
    uint64_t lap = (end - 1) / counts->pane_count * counts->pane_count;
    if (entry->merged <= lap) {
        for (size_t slot = counts->pane_count - 1; lap > 0 && slot > end - lap; slot--) {
            merge_into(counts, slot_at(counts, entry, slot - 1), slot_at(counts, entry, slot));
        }
        memset(entry->back, 0, counts->block_size);
        entry->merged = lap;
    }
    merge_panes(counts, entry, entry->back, entry->merged, end);
    entry->merged = end;
    if (first > lap) {
        merge_panes(counts, entry, total, first, end); /* Only a window that was cut short. */
        return;
    }
    memcpy(total, entry->back, counts->block_size);
    if (first < lap) {
        merge_into(counts, total, slot_at(counts, entry, first % counts->pane_count));
    }
}

static void total_around_core(const struct count_store *counts, struct key_panes *entry,
                              char *total, uint64_t first, uint64_t end)
{
    bool outworn = end - entry->merged > counts->core_reach;
    entry->merged = outworn ? end : entry->merged;
    uint64_t core_first =
        entry->merged - min_size(entry->merged, counts->pane_count - counts->core_reach);
    if (outworn) {
        aggregation_clear(&counts->store.window->aggregation, counts->store.stage, entry->back);
        merge_panes(counts, entry, entry->back, core_first, end);
    }
    if (first > core_first) {
        merge_panes(counts, entry, total, first, end); /* Only a window that was cut short. */
        return;
    }
    merge_into(counts, total, entry->back);
    merge_panes(counts, entry, total, first, core_first);
    merge_panes(counts, entry, total, entry->merged, end);
}

/* ---- Firing ---- */

/* The position at which the window of the key's latest record begins. It may lie ahead. */
static uint64_t window_start(const struct count_store *counts, const struct key_panes *entry)
{
    uint64_t end = (entry->seen + counts->slide - 1) / counts->slide * counts->slide;
    return end > counts->size ? end - counts->size : 0;
}

static void emit_due(struct count_store *counts, weir_firing firing)
{
    struct stage *stage = counts->store.stage;
    const struct aggregation *aggregation = &counts->store.window->aggregation;
    struct arena before = stage->scratch;
    size_t count = counts->due_count;
    size_t size = counts->block_size;
    const char **keys = stage_scratch(stage, count * sizeof *keys);
    const char **blocks = stage_scratch(stage, count * sizeof *blocks);
    weir_time *ends = stage_scratch(stage, count * sizeof *ends);
    char *totals = memset(stage_scratch(stage, count * size), 0, count * size);

    for (size_t i = 0; i < count; i++) {
        struct key_panes *entry = counts->due[i];
        uint64_t first = window_start(counts, entry) / counts->pane_size;
        uint64_t end = (entry->seen - 1) / counts->pane_size + 1;
        if (counts->stacked) {
            total_stacked(counts, entry, totals + i * size, first, end);
        } else if (counts->core_reach > 0) {
            total_around_core(counts, entry, totals + i * size, first, end);
        } else {
            merge_panes(counts, entry, totals + i * size, first, end);
        }
        keys[i] = table_key_of(&counts->table, (char *)entry);
        blocks[i] = totals + i * size;
        ends[i] = entry->end;
        entry->firing = false;
    }
    struct column end_column = array_column(ends, sizeof *ends);
    results_emit(stage, &(struct results){keys, blocks, end_column, end_column, count, firing});
    for (size_t i = 0; aggregation->owns_memory && i < count; i++) {
        aggregation_clear(aggregation, stage, totals + i * size);
    }
    counts->due_count = 0;
    arena_rewind(&stage->scratch, before);
}

/* Only the end of the input matters. It cuts short the windows that have taken new records. */
static bool fire(struct store *store, weir_time watermark)
{
    struct count_store *counts = (struct count_store *)store;
    struct stage *stage = store->stage;
    if (watermark < WEIR_TIME_MAX) {
        return true;
    }
    weir_time now = max_time(stage->incoming.reached, store->watermark);
    while (counts->next_entry < counts->table.count) {
        if (store_must_pause(store)) {
            return false;
        }
        while (counts->next_entry < counts->table.count && counts->due_count < stage->batch_size) {
            struct key_panes *entry =
                (struct key_panes *)table_value_at(&counts->table, counts->next_entry++);
            if (entry->seen % counts->slide != 0 && window_start(counts, entry) < entry->seen) {
                entry->end = max_time(entry->end, time_add(now, 1));
                counts->due[counts->due_count++] = entry;
            }
        }
        emit_due(counts, WEIR_FIRED_CUT_SHORT);
    }
    return true;
}

/* ---- Taking records ---- */

/* Counts a record, and returns the block that it belongs in. Returns NULL instead if records that
 * were placed before it must first be added: because the key is to fire, or its ring to move. */
static char *place_record(struct count_store *counts, struct key_panes *entry, bool starts_run)
{
    struct store *store = &counts->store;
    uint64_t position = entry->seen;
    size_t slot = slot_of(counts, position);
    if (entry->firing || (slot >= entry->capacity && entry->ring && !starts_run)) {
        return NULL;
    }
    entry->seen++;
    uint64_t to_go = counts->slide - position % counts->slide;
    if (to_go > counts->size) {
        gauge_add(&store->stage->stats[WEIR_STAT_AGGREGATED], -1);
        stage_count(store->stage, WEIR_STAT_BETWEEN_WINDOWS, 1);
        return counts->discarded;
    }
    if (to_go == 1) {
        entry->firing = true;
        counts->due[counts->due_count++] = entry;
    }
    if (slot >= entry->capacity) {
        grow_ring(counts, entry, slot + 1);
    }
    char *pane = slot_at(counts, entry, slot);
    if (counts->pane_size == counts->slide ? to_go == counts->slide
                                           : position % counts->pane_size == 0) {
        aggregation_clear(&store->window->aggregation, store->stage, pane);
    }
    return pane;
}

/* Where windows do not overlap, a key that has just fired has nothing more to remember. */
static void forget_if_finished(struct count_store *counts, struct key_panes *entry)
{
    struct stage *stage = counts->store.stage;
    if (entry->seen == 0 || entry->seen % counts->slide != 0) {
        return;
    }
    for (size_t slot = 0; slot < entry->capacity; slot++) {
        aggregation_clear(&counts->store.window->aggregation, stage, slot_at(counts, entry, slot));
    }
    memory_put(&stage->memory, entry->ring, entry->capacity * counts->block_size);
    table_remove(&counts->table, (char *)entry);
}

static void add_feed(struct store *store, const struct feed *feed)
{
    struct count_store *counts = (struct count_store *)store;
    struct stage *stage = store->stage;
    const struct aggregation *aggregation = &store->window->aggregation;
    const struct batch *batch = &feed->batch;
    char **blocks = store->blocks;
    struct key_panes **fired = stage_scratch(stage, batch->count * sizeof(struct key_panes *));
    size_t fired_count = 0;
    table_upsert(&counts->table, feed->keys, batch->count, blocks);

    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        for (; end < batch->count; end++) {
            struct key_panes *entry = (struct key_panes *)blocks[end];
            char *block = place_record(counts, entry, end == first);
            if (!block) {
                break;
            }
            blocks[end] = block;
            entry->end =
                time_add(max_time(batch->times[end], stage_watermark_met(stage, batch, end)), 1);
            fired[fired_count] = entry;
            fired_count += entry->firing;
        }
        aggregation_add(aggregation, stage, blocks + first, feed, first, end - first);
        emit_due(counts, counts->store.firing);
    }
    aggregation_clear(aggregation, stage, counts->discarded);
    for (size_t i = 0; counts->slide >= counts->size && i < fired_count; i++) {
        forget_if_finished(counts, fired[i]);
    }
}

/* ---- Checkpoints ---- */

static void save_key(struct stage *stage, struct archive *archive, char *value)
{
    const struct count_store *counts = (const struct count_store *)receiver_store(stage);
    const struct aggregation *aggregation = &window_of(stage)->aggregation;
    const struct key_panes *entry = (const struct key_panes *)value;
    archive_number(archive, entry->seen);
    archive_time(archive, entry->end);
    archive_number(archive, entry->capacity);
    for (size_t slot = 0; slot < entry->capacity; slot++) {
        aggregation_save(aggregation, stage, slot_at(counts, entry, slot), archive);
    }
    if (counts->stacked) {
        archive_number(archive, entry->merged);
        aggregation_save(aggregation, stage, entry->back, archive);
    }
}

static void load_key(struct stage *stage, struct cursor *saved, const char *key, weir_time unused)
{
    struct count_store *counts = (struct count_store *)receiver_store(stage);
    const struct aggregation *aggregation = &window_of(stage)->aggregation;
    struct key_panes *entry = (struct key_panes *)table_upsert_one(&counts->table, key);
    (void)unused;
    entry->seen = cursor_number(saved);
    entry->end = cursor_time(saved);
    size_t slots = cursor_count(saved);
    if (slots > 0) {
        grow_ring(counts, entry, slots);
    }
    for (size_t slot = 0; slot < entry->capacity; slot++) {
        aggregation_load(aggregation, stage, slot_at(counts, entry, slot), saved);
    }
    /* Firing counts on a slot for every pane that has been begun. */
    uint64_t begun = entry->seen > 0 ? (entry->seen - 1) / counts->pane_size + 1 : 0;
    if (entry->capacity < min_size(begun, counts->pane_count)) {
        grow_ring(counts, entry, begun);
    }
    if (counts->stacked) {
        entry->merged = cursor_number(saved);
        aggregation_load(aggregation, stage, entry->back, saved);
    }
}

static void save(struct store *store, struct archive *archive)
{
    save_table(store->stage, archive, &((struct count_store *)store)->table, save_key);
}

static void restore(struct store *store, struct cursor *cursor)
{
    load_table(store->stage, cursor, load_key, 0);
}

const struct store_class count_store_class = {.size = sizeof(struct count_store),
                                              .open = open_counts,
                                              .add = add_feed,
                                              .fire = fire,
                                              .save = save,
                                              .restore = restore};
