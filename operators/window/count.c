/* The store of count windows. A key's last `size` records lie in a ring of panes, each of as many
 * records as divide both the size and the slide. */
#include "operators/window/store.h"
#include "runtime/state/table.h"

struct key_panes {
    uint64_t seen;
    weir_time end;   /* Just after the time that its next result would have. */
    uint64_t firing; /* Whether it is among the due. */
    char panes[];
};

struct count_store {
    struct store store;
    struct table table;
    uint64_t size, slide, pane_size, pane_count;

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
    table_init(&counts->table, &store->stage->memory, window_key(window),
               sizeof(struct key_panes) + counts->pane_count * window->aggregation.block_size);
    counts->due = stage_batch_array(store->stage, sizeof(struct key_panes *));
    counts->discarded = memory_get(&store->stage->memory, window->aggregation.block_size);
}

/* The pane of the key's record number `position`. */
static char *pane_of(const struct count_store *counts, struct key_panes *entry, uint64_t position)
{
    uint64_t pane = counts->pane_count == 1 ? 0 : position / counts->pane_size % counts->pane_count;
    return entry->panes + pane * counts->store.window->aggregation.block_size;
}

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
    size_t size = aggregation->block_size;
    const char **keys = stage_scratch(stage, count * sizeof *keys);
    const char **blocks = stage_scratch(stage, count * sizeof *blocks);
    weir_time *ends = stage_scratch(stage, count * sizeof *ends);
    char *totals = memset(stage_scratch(stage, count * size), 0, count * size);

    for (size_t i = 0; i < count; i++) {
        struct key_panes *entry = counts->due[i];
        for (uint64_t at = window_start(counts, entry); at < entry->seen; at += counts->pane_size) {
            aggregation_merge_one(aggregation, stage, totals + i * size,
                                  pane_of(counts, entry, at));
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

/* Counts a record, and returns the block that it belongs in. */
static char *place_record(struct count_store *counts, struct key_panes *entry)
{
    struct store *store = &counts->store;
    uint64_t position = entry->seen++;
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
    char *pane = pane_of(counts, entry, position);
    if (counts->pane_size == counts->slide ? to_go == counts->slide
                                           : position % counts->pane_size == 0) {
        aggregation_clear(&store->window->aggregation, store->stage, pane);
    }
    return pane;
}

/* Where windows do not overlap, a key that has just fired has nothing more to remember. */
static void forget_finished(struct count_store *counts, char *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct key_panes *entry = (struct key_panes *)entries[i];
        if (entry->seen == 0 || entry->seen % counts->slide != 0) {
            continue;
        }
        for (uint64_t pane = 0; pane < counts->pane_count; pane++) {
            aggregation_clear(&counts->store.window->aggregation, counts->store.stage,
                              pane_of(counts, entry, pane * counts->pane_size));
        }
        table_remove(&counts->table, entries[i]);
    }
}

/* Records are added in runs, each of which ends before a key that has a firing due comes again. */
static void add_feed(struct store *store, const struct feed *feed)
{
    struct count_store *counts = (struct count_store *)store;
    struct stage *stage = store->stage;
    const struct aggregation *aggregation = &store->window->aggregation;
    const struct batch *batch = &feed->batch;
    char **blocks = store->blocks;
    char **finished = stage_scratch(stage, batch->count * sizeof *finished);
    size_t finished_count = 0;
    table_upsert(&counts->table, feed->keys, batch->count, blocks);

    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        for (; end < batch->count && !((struct key_panes *)blocks[end])->firing; end++) {
            struct key_panes *entry = (struct key_panes *)blocks[end];
            weir_time met =
                window_replays(store->window) ? batch->stamps[end].watermark : store->watermark;
            entry->end = time_add(max_time(batch->times[end], met), 1);
            blocks[end] = place_record(counts, entry);
            finished[finished_count] = (char *)entry;
            finished_count += entry->firing;
        }
        aggregation_add(aggregation, stage, blocks + first, feed, first, end - first);
        emit_due(counts, WEIR_FIRED_ON_TIME);
    }
    aggregation_clear(aggregation, stage, counts->discarded);
    if (counts->slide >= counts->size) {
        forget_finished(counts, finished, finished_count);
    }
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

const struct store_class count_store_class = {
    .size = sizeof(struct count_store), .open = open_counts, .add = add_feed, .fire = fire};
