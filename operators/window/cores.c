#include "operators/window/cores.h"

enum { LEVEL_BITS = 2 };

static wide_int reach_of(const struct grid *grid, size_t level)
{
    return (wide_int)grid->slide << LEVEL_BITS * (level + 1);
}

void cores_init(struct cores *cores, const struct timeline *closed)
{
    struct stage *stage = closed->stage;
    const struct window *window = window_of(stage);
    *cores = (struct cores){.closed = closed};
    /* A total of whole records is no smaller than its slices, so a core would only copy them. */
    while (!window->aggregation.keeps_records &&
           3 * reach_of(&window->grid, cores->count) <= window->grid.size) {
        cores->count++;
    }
    cores->levels = memory_get(&stage->memory, cores->count * sizeof *cores->levels);
    for (size_t level = 0; level < cores->count; level++) {
        table_init(&cores->levels[level].table, &stage->memory, window_key(window),
                   window->aggregation.block_size);
    }
}

void cores_forget(struct cores *cores)
{
    for (size_t level = 0; level < cores->count; level++) {
        cores->levels[level].built = false;
    }
}

static bool lies_within(struct period inner, struct period outer)
{
    return inner.from >= outer.from && inner.until <= outer.until;
}

static struct period period_for(const struct window *window, size_t level, wide_int now)
{
    wide_int reach = reach_of(&window->grid, level);
    wide_int slide = window->grid.slide;
    wide_int lateness = (window->lateness + slide - 1) / slide * slide;
    return common_period(&window->grid, now - (lateness < reach ? lateness : reach), now + reach);
}

static void merge_table(struct stage *stage, struct table *into, const struct table *from)
{
    for (size_t first = 0; first < from->count; first += stage->batch_size) {
        aggregation_merge_entries(&window_of(stage)->aggregation, stage, into, 0,
                                  table_keys(from, first),
                                  min_size(stage->batch_size, from->count - first));
    }
}

static void merge_period(const struct timeline *closed, struct table *into, struct period period)
{
    struct arena before = closed->stage->scratch;
    struct slice_run run = timeline_in(closed, period);
    for (size_t i = 0; i < run.count; i++) {
        merge_table(closed->stage, into, &run.items[i]->table);
    }
    arena_rewind(&closed->stage->scratch, before);
}

static void total(const struct timeline *closed, struct table *table, struct division parts)
{
    aggregation_release_table(&window_of(closed->stage)->aggregation, closed->stage, table);
    table_clear(table);
    if (parts.core) {
        merge_table(closed->stage, table, &parts.core->table);
    }
    merge_period(closed, table, parts.before);
    merge_period(closed, table, parts.after);
}

static struct division divide_from(struct cores *cores, size_t level, struct period inner,
                                   struct period outer, wide_int now)
{
    for (; level < cores->count; level++) {
        struct core *core = &cores->levels[level];
        if (!core->built || !lies_within(core->period, inner)) {
            struct period period = period_for(window_of(cores->closed->stage), level, now);
            if (!lies_within(period, inner)) {
                continue;
            }
            total(cores->closed, &core->table, divide_from(cores, level + 1, period, period, now));
            core->period = period;
            core->built = true;
        }
        return (struct division){
            {outer.from, core->period.from}, core, {core->period.until, outer.until}};
    }
    return (struct division){.before = outer};
}

struct division cores_divide(struct cores *cores, struct period inner, struct period outer,
                             wide_int now)
{
    return divide_from(cores, 0, inner, outer, now);
}

void cores_total(struct cores *cores, struct table *table, struct period period)
{
    total(cores->closed, table, cores_divide(cores, period, period, period.until));
}

void cores_add_straggler(struct cores *cores, const struct slice *slice, const struct feed *feed,
                         size_t index)
{
    struct stage *stage = cores->closed->stage;
    for (struct core *core = cores->levels; core < cores->levels + cores->count; core++) {
        if (core->built && period_holds(core->period, slice)) {
            aggregation_add_one(&window_of(stage)->aggregation, stage,
                                table_upsert_one(&core->table, column_at(feed->keys, index)), feed,
                                index);
        }
    }
}
