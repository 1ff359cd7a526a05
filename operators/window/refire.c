/* The windows differ only at their ends, so one sweep forwards and one backwards total them all. */
#include "operators/window/refire.h"

/* Totals that own memory may be large, so few are held at once. */
enum { MOST_OWNING_TOTALS = 16 };

/* One key's blocks in order of time. A core counts as a slice that starts where it does. */
struct parts {
    weir_time *starts;
    const char **blocks;
    size_t count;
};

static struct parts find_parts(const struct timeline *closed, const char *key,
                               struct division division)
{
    struct stage *stage = closed->stage;
    const struct slice_run runs[] = {timeline_in(closed, division.before),
                                     timeline_in(closed, division.after)};
    size_t room = runs[0].count + 1 + runs[1].count;
    struct table **tables = stage_scratch(stage, room * sizeof(struct table *));
    weir_time *starts = stage_scratch(stage, room * sizeof *starts);
    size_t count = 0;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < runs[side].count; i++) {
            tables[count] = &runs[side].items[i]->table;
            starts[count++] = runs[side].items[i]->cell.start;
        }
        if (side == 0 && division.core) {
            tables[count] = &division.core->table;
            starts[count++] = clamp_time(division.core->period.from);
        }
    }

    char **found = stage_scratch(stage, count * sizeof *found);
    tables_find(tables, array_column(key, 0), count, found);
    struct parts parts = {starts, (const char **)found, 0};
    for (size_t i = 0; i < count; i++) {
        parts.starts[parts.count] = starts[i];
        parts.blocks[parts.count] = found[i];
        parts.count += found[i] != NULL;
    }
    return parts;
}

/* Merges into `totals[i]` the window that ends `i` slides after `first_end`. */
static void total_windows(struct stage *stage, struct parts parts, wide_int first_end,
                          char *const *totals, size_t count)
{
    const struct grid *grid = &window_of(stage)->grid;
    const struct aggregation *aggregation = &window_of(stage)->aggregation;
    char *running =
        memset(stage_scratch(stage, aggregation->block_size), 0, aggregation->block_size);
    wide_int end = first_end;
    wide_int start = first_end + (wide_int)(count - 1) * grid->slide - grid->size;
    size_t older = 0;
    while (older < parts.count && parts.starts[older] < start) {
        older++;
    }

    for (size_t i = 0, next = older; i < count; i++, end += grid->slide) {
        for (; next < parts.count && parts.starts[next] < end; next++) {
            aggregation_merge_one(aggregation, stage, running, parts.blocks[next]);
        }
        aggregation_merge_one(aggregation, stage, totals[i], running);
    }
    aggregation_clear(aggregation, stage, running);

    for (size_t i = count - 1; i-- > 0;) {
        for (start -= grid->slide; older > 0 && parts.starts[older - 1] >= start; older--) {
            aggregation_merge_one(aggregation, stage, running, parts.blocks[older - 1]);
        }
        if (block_count(running) > 0) {
            aggregation_merge_one(aggregation, stage, totals[i], running);
        }
    }
    aggregation_clear(aggregation, stage, running);
}

static void emit_windows(struct stage *stage, const char *key, struct parts parts,
                         wide_int first_end, size_t count)
{
    const struct window *window = window_of(stage);
    struct arena before = stage->scratch;
    size_t size = window->aggregation.block_size;
    char *room = memset(stage_scratch(stage, count * size), 0, count * size);
    char **totals = stage_scratch(stage, count * sizeof *totals);
    const char **keys = stage_scratch(stage, count * sizeof *keys);
    weir_time(*bounds)[2] = stage_scratch(stage, count * sizeof *bounds);
    for (size_t i = 0; i < count; i++) {
        wide_int end = first_end + (wide_int)i * window->grid.slide;
        totals[i] = room + i * size;
        keys[i] = key;
        bounds[i][0] = clamp_time(end - window->grid.size);
        bounds[i][1] = clamp_time(end);
    }
    total_windows(stage, parts, first_end, totals, count);
    results_emit(stage, &(struct results){keys, (const char *const *)totals,
                                          array_column(&bounds[0][0], sizeof *bounds),
                                          array_column(&bounds[0][1], sizeof *bounds), count,
                                          WEIR_FIRED_LATE});
    for (size_t i = 0; window->aggregation.owns_memory && i < count; i++) {
        aggregation_clear(&window->aggregation, stage, totals[i]);
    }
    arena_rewind(&stage->scratch, before);
}

void refire(struct cores *cores, const char *key, wide_int first_end, wide_int last_end,
            wide_int now)
{
    struct stage *stage = cores->closed->stage;
    const struct window *window = window_of(stage);
    const struct grid *grid = &window->grid;
    struct division division = cores_divide(cores, common_period(grid, first_end, last_end),
                                            (struct period){first_end - grid->size, last_end}, now);
    struct parts parts = find_parts(cores->closed, key, division);

    size_t most = min_size(stage->batch_size,
                           window->aggregation.owns_memory ? MOST_OWNING_TOTALS : SIZE_MAX);
    size_t count = (size_t)((int64_t)(last_end - first_end) / grid->slide) + 1;
    for (size_t done = 0; done < count; done += most) {
        emit_windows(stage, key, parts, first_end + (wide_int)done * grid->slide,
                     min_size(most, count - done));
    }
}
