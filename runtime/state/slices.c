#include "runtime/state/slices.h"

/* A few spares are kept whatever their size. Short windows open and close by the hundred, so more
 * are kept while they are small. */
enum { LARGE_SPARES = 4, MOST_SPARE_SIZE = 4 << 20 };

static size_t size_of(const struct slice *slice)
{
    return sizeof *slice + table_size(&slice->table);
}

void slices_init(struct slices *slices, struct stage *stage, struct grid grid, size_t value_size)
{
    *slices = (struct slices){
        .stage = stage,
        .grid = grid,
        .value_size = value_size,
        .start_layout = {.words = 1, .seed = stage->node->inputs[0]->key->seed},
    };
    table_init(&slices->by_start, &stage->memory, &slices->start_layout, sizeof(struct slice *));
}

struct slice *slices_new(struct slices *slices, const struct cell *cell)
{
    struct memory *memory = &slices->stage->memory;
    struct slice *slice;
    if (slices->spares.count > 0) {
        slice = slices->spares.items[--slices->spares.count];
        slices->spare_size -= size_of(slice);
    } else {
        slice = memory_get(memory, sizeof *slice);
        table_init(&slice->table, memory, slices->stage->node->inputs[0]->key, slices->value_size);
    }
    slice->cell = *cell;
    return slice;
}

void slices_recycle(struct slices *slices, struct slice *slice)
{
    struct memory *memory = &slices->stage->memory;
    bool among_few = slices->spares.count < LARGE_SPARES;
    (among_few ? arena_reset : arena_free)(&slice->arena, memory);
    if (among_few || slices->spare_size + size_of(slice) <= MOST_SPARE_SIZE) {
        table_clear(&slice->table);
        slice->kept = NULL;
        slices->spare_size += size_of(slice);
        APPEND(memory, slices->spares) = slice;
    } else {
        table_free(&slice->table);
        memory_put(memory, slice, sizeof *slice);
    }
}

struct slice *slices_find(const struct slices *slices, weir_time time)
{
    if (slices->recent && cell_holds(&slices->recent->cell, time)) {
        return slices->recent;
    }
    weir_time start = grid_locate(&slices->grid, time).start;
    struct slice *const *found = (struct slice *const *)table_find(&slices->by_start, &start);
    return found ? *found : NULL;
}

struct slice *slices_at(struct slices *slices, weir_time time)
{
    if (slices->recent && cell_holds(&slices->recent->cell, time)) {
        return slices->recent;
    }
    struct cell cell = grid_locate(&slices->grid, time);
    struct slice **found = (struct slice **)table_upsert_one(&slices->by_start, &cell.start);
    if (!*found) {
        *found = slices_new(slices, &cell);
        heap_push(&slices->open, &slices->stage->memory, (struct stamp){cell.start, 0}, *found);
    }
    slices->recent = *found;
    return *found;
}

struct slice *slices_close_first(struct slices *slices)
{
    struct slice *slice = heap_pop(&slices->open).value;
    table_remove(&slices->by_start, table_find(&slices->by_start, &slice->cell.start));
    slices->recent = slices->recent == slice ? NULL : slices->recent;
    return slice;
}

/* Around a boundary, records fall on either side at random. Returns false if they do not all lie in
 * `slice` and one neighbour. */
static bool find_two_tables(struct slices *slices, struct slice *slice, const struct batch *batch,
                            struct table **tables)
{
    size_t outsider = 0;
    while (outsider + 1 < batch->count && cell_holds(&slice->cell, batch->times[outsider])) {
        outsider++;
    }
    struct slice *other = slices_at(slices, batch->times[outsider]);
    struct slice *earlier = other->cell.start < slice->cell.start ? other : slice;
    struct slice *later = earlier == other ? slice : other;
    weir_time boundary = later->cell.start;
    if (earlier->cell.end < boundary || batch->earliest < earlier->cell.start ||
        batch->latest >= later->cell.end) {
        return false;
    }
    struct table *const sides[] = {&earlier->table, &later->table};
    for (size_t i = 0; i < batch->count; i++) {
        tables[i] = sides[batch->times[i] >= boundary];
    }
    return true;
}

/* Otherwise a batch mostly spans a few slides, so its slices are numbered from its earliest, and
 * each is looked up once. Returns false if it spans too many for that. */
static bool find_nearby_tables(struct slices *slices, const struct batch *batch,
                               struct table **tables)
{
    const struct grid *grid = &slices->grid;
    uint64_t slide = (uint64_t)grid->slide;
    uint64_t cut = (uint64_t)grid_cut(grid);
    uint64_t phase = (uint64_t)grid_phase(grid, batch->earliest);
    uint64_t span = (uint64_t)batch->latest - (uint64_t)batch->earliest;
    if (span > INT64_MAX || (span + phase) / slide >= batch->count) {
        return false;
    }
    size_t size = 2 * ((span + phase) / slide + 1) * sizeof(struct table *);
    struct table **nearby = memset(stage_scratch(slices->stage, size), 0, size);
    uint64_t origin = (uint64_t)batch->earliest - phase;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t since = (uint64_t)batch->times[i] - origin;
        struct table **table = &nearby[2 * (since / slide) + (since % slide >= cut)];
        if (UNLIKELY(!*table)) {
            *table = &slices_at(slices, batch->times[i])->table;
        }
        tables[i] = *table;
    }
    return true;
}

size_t slices_upsert(struct slices *slices, const struct batch *batch, struct column keys,
                     char **values)
{
    struct slice *slice = slices_at(slices, batch->times ? batch->times[0] : batch->earliest);
    if (!batch->times ||
        (cell_holds(&slice->cell, batch->earliest) && cell_holds(&slice->cell, batch->latest))) {
        return table_upsert(&slice->table, keys, batch->count, values);
    }
    struct table **tables = stage_scratch(slices->stage, batch->count * sizeof(struct table *));
    if (!find_two_tables(slices, slice, batch, tables) &&
        !find_nearby_tables(slices, batch, tables)) {
        for (size_t i = 0; i < batch->count; i++) {
            tables[i] = &slices_at(slices, batch->times[i])->table;
        }
    }
    return tables_upsert(tables, keys, batch->count, values);
}
