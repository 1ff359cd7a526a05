#include "operators/window/overlap.h"

static size_t block_size(const struct overlap *overlap)
{
    return window_of(overlap->stage)->aggregation.block_size;
}

static size_t step_size(const struct overlap *overlap)
{
    return sizeof(uint64_t) + block_size(overlap);
}

void overlap_init(struct overlap *overlap, const struct timeline *closed)
{
    struct stage *stage = closed->stage;
    const struct window *window = window_of(stage);
    /* With little overlap the log costs more than it saves, and a block that owns memory cannot be
     * copied into it. */
    bool uses_fronts =
        window->grid.size / window->grid.slide > 3 && !window->aggregation.owns_memory;
    *overlap = (struct overlap){.stage = stage, .uses_fronts = uses_fronts};
    table_init(&overlap->table, &stage->memory, window_key(window),
               block_size(overlap) * (uses_fronts ? 2 : 1));
    cores_init(&overlap->cores, closed);
    overlap_forget(overlap);
}

void overlap_forget(struct overlap *overlap)
{
    overlap->spoilt = true;
    overlap->pivot = (wide_int)WEIR_TIME_MIN - 1;
    cores_forget(&overlap->cores);
}

static void log_fronts(struct overlap *overlap, struct column keys, size_t count)
{
    struct stage *stage = overlap->stage;
    size_t size = block_size(overlap);
    overlap->log.steps = memory_grow(&stage->memory, overlap->log.steps, step_size(overlap),
                                     &overlap->log.capacity, overlap->log.count + count);
    struct arena before = stage->scratch;
    char **values = stage_scratch(stage, count * sizeof *values);
    table_upsert(&overlap->table, keys, count, values);
    for (size_t i = 0; i < count; i++) {
        char *step = overlap->log.steps + overlap->log.count++ * step_size(overlap);
        store_u32(step, table_handle_of(&overlap->table, values[i]));
        memcpy(step + sizeof(uint64_t), values[i] + size, size);
    }
    arena_rewind(&stage->scratch, before);
}

static void merge_slice(struct overlap *overlap, const struct slice *slice)
{
    struct stage *stage = overlap->stage;
    bool in_front = slice->cell.last_end < overlap->pivot;
    if (in_front) {
        APPEND(&stage->memory, overlap->fronts) =
            (struct front_slice){slice->cell.last_end, overlap->log.count};
    }
    for (size_t first = 0; first < slice->table.count; first += stage->batch_size) {
        struct column entries = table_keys(&slice->table, first);
        size_t count = min_size(stage->batch_size, slice->table.count - first);
        if (in_front) {
            log_fronts(overlap, entries, count);
        }
        aggregation_merge_entries(&window_of(stage)->aggregation, stage, &overlap->table,
                                  in_front ? block_size(overlap) : 0, entries, count);
    }
}

static void drop_fronts_before(struct overlap *overlap, wide_int end)
{
    size_t size = block_size(overlap);
    while (overlap->fronts.count > 0 &&
           overlap->fronts.items[overlap->fronts.count - 1].last_end < end) {
        size_t first_step = overlap->fronts.items[--overlap->fronts.count].first_step;
        while (overlap->log.count > first_step) {
            const char *step = overlap->log.steps + --overlap->log.count * step_size(overlap);
            memcpy(table_value_of(&overlap->table, load_u32(step)) + size, step + sizeof(uint64_t),
                   size);
        }
    }
}

static void merge_newest_first(struct overlap *overlap, struct period period)
{
    struct arena before = overlap->stage->scratch;
    struct slice_run run = timeline_in(overlap->cores.closed, period);
    while (run.count > 0) {
        merge_slice(overlap, run.items[--run.count]);
    }
    arena_rewind(&overlap->stage->scratch, before);
}

void overlap_slide(struct overlap *overlap, wide_int end)
{
    const struct grid *grid = &window_of(overlap->stage)->grid;
    struct period window = common_period(grid, end, end);
    if (overlap->uses_fronts && end > overlap->pivot) {
        table_clear(&overlap->table);
        overlap->log.count = overlap->fronts.count = 0;
        overlap->pivot = end + grid->size / 2;
        overlap->spoilt = false;
        merge_newest_first(overlap, window);
    } else if (overlap->spoilt) {
        cores_total(&overlap->cores, &overlap->table, window);
    } else {
        drop_fronts_before(overlap, end);
        merge_newest_first(overlap, (struct period){overlap->end, end});
    }
    overlap->end = end;
}

void overlap_add_straggler(struct overlap *overlap, const struct slice *slice,
                           const struct feed *feed, size_t index)
{
    cores_add_straggler(&overlap->cores, slice, feed, index);
    if (slice->cell.last_end <= overlap->end || slice->cell.start >= overlap->end) {
        return; /* It has left the window, or has yet to enter it. */
    }
    overlap->spoilt |= slice->cell.last_end < overlap->pivot;
    if (!overlap->spoilt) {
        aggregation_add_one(&window_of(overlap->stage)->aggregation, overlap->stage,
                            table_upsert_one(&overlap->table, column_at(feed->keys, index)), feed,
                            index);
    }
}

size_t overlap_totals(struct overlap *overlap, size_t first, size_t count, const char **keys,
                      const char **blocks)
{
    struct stage *stage = overlap->stage;
    size_t size = block_size(overlap);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const char *back = table_value_at(&overlap->table, first + i);
        keys[found] = table_key_of(&overlap->table, back);
        blocks[found] = back;
        found += !overlap->uses_fronts || (block_count(back) | block_count(back + size)) != 0;
    }
    if (!overlap->uses_fronts) {
        return found;
    }
    char *room = stage_scratch(stage, found * size);
    char **totals = stage_scratch(stage, found * sizeof *totals);
    for (size_t i = 0; i < found; i++) {
        totals[i] = memcpy(room + i * size, blocks[i], size);
        blocks[i] += size;
    }
    aggregation_merge(&window_of(stage)->aggregation, stage, totals, blocks, found);
    memcpy(blocks, totals, found * sizeof *totals);
    return found;
}
