/* The interval join. A slice is as long as the interval, so a record's partners lie in at most two.
 * A pair goes out when its second record arrives. */
#include "operators/join/join.h"
#include "runtime/state/timers.h"

struct interval_joiner {
    struct joiner joiner;
    struct table no_keys;    /* Stands for a slice that is not there. */
    struct timers deadlines; /* Of the records that had no partner when they came. */
};

static void open_interval(struct stage *stage)
{
    joiner_open(stage);
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    table_init(&interval->no_keys, &stage->memory, stage->node->inputs[LEFT]->key,
               sizeof(struct chains));
    timers_init(&interval->deadlines, &stage->memory);
}

/* How far after a record's own time its partners can be, at the least and at the most. */
static int64_t least_lead(const struct join *join, enum side side)
{
    return side == LEFT ? join->lower : -join->upper;
}

static int64_t most_lead(const struct join *join, enum side side)
{
    return side == LEFT ? join->upper : -join->lower;
}

/* Pairs each record with those in the slice that holds the near end of its interval, or else in the
 * one that holds only the far end. */
static void pair_in_slices(struct interval_joiner *interval, struct column keys,
                           struct held *const *records, size_t count, bool far_end)
{
    struct joiner *joiner = &interval->joiner;
    enum side side = records[0]->side;
    int64_t least = least_lead(joiner->join, side);
    int64_t most = most_lead(joiner->join, side);
    struct table **tables = stage_scratch(&joiner->stage, count * sizeof(struct table *));
    struct slice *slice = NULL;
    for (size_t i = 0; i < count; i++) {
        weir_time from = time_add(records[i]->time, least);
        weir_time end = far_end ? time_add(records[i]->time, most) : from;
        slice = slice && cell_holds(&slice->cell, end) ? slice : slices_find(&joiner->slices, end);
        bool wanted = slice && !(far_end && cell_holds(&slice->cell, from));
        tables[i] = wanted ? &slice->table : &interval->no_keys;
    }

    char **found = stage_scratch(&joiner->stage, count * sizeof *found);
    struct held **chains = stage_scratch(&joiner->stage, count * sizeof(struct held *));
    uint32_t *positions = stage_scratch(&joiner->stage, count * sizeof *positions);
    tables_find(tables, keys, count, found);
    size_t open = 0;
    for (size_t i = 0; i < count; i++) {
        chains[open] = found[i] ? ((const struct chains *)found[i])->of[!side] : NULL;
        positions[open] = (uint32_t)i;
        __builtin_prefetch(chains[open]);
        open += chains[open] != NULL;
    }
    /* One step along every chain at a time, so that the cache misses overlap. */
    while (open > 0) {
        size_t steps = open;
        open = 0;
        for (size_t c = 0; c < steps; c++) {
            struct held *held = records[positions[c]];
            struct held *other = chains[c];
            if (other->time >= time_add(held->time, least) &&
                other->time <= time_add(held->time, most)) {
                joiner_pair(joiner, side == LEFT ? held : other, side == LEFT ? other : held,
                            max_time(held->time, other->time));
            }
            __builtin_prefetch(other->next);
            chains[open] = other->next;
            positions[open] = positions[c];
            open += other->next != NULL;
        }
    }
}

static void consume(struct stage *stage, size_t input, const struct batch *arrived)
{
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    struct joiner *joiner = &interval->joiner;
    enum side side = input;
    struct batch batch = stage_select(stage, node_input_schema(stage->node, side), arrived,
                                      stage_divert_late(stage, late_side(side), arrived));
    if (batch.count == 0) {
        return;
    }
    struct column keys = stage_keys(stage, side, &batch);
    struct held **copies = joiner_keep(joiner, side, &batch, keys);
    pair_in_slices(interval, keys, copies, batch.count, false);
    pair_in_slices(interval, keys, copies, batch.count, true);
    for (size_t i = 0; i < batch.count; i++) {
        if (!copies[i]->matched) {
            weir_time last_chance = time_add(batch.times[i], most_lead(joiner->join, side));
            timers_add(&interval->deadlines, time_add(last_chance, 1),
                       (union timer_handle){.pointer = copies[i]});
        }
    }
    joiner_flush(joiner);
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    struct joiner *joiner = &interval->joiner;
    const struct join *join = joiner->join;
    weir_time watermark = mark_is_last(mark) ? WEIR_TIME_MAX : mark.progress.watermark;

    timers_advance(&interval->deadlines, watermark);
    for (struct timer_list *due = &interval->deadlines.due; due->count > 0;) {
        if (stage_must_yield(stage)) {
            return false;
        }
        const struct held *held = due->items[--due->count].handle.pointer;
        __builtin_prefetch(
            due->items[due->count > LOOKAHEAD ? due->count - LOOKAHEAD : 0].handle.pointer);
        if (!held->matched) {
            joiner_report_unmatched(joiner, held->side, held + 1,
                                    time_add(held->time, max_time(most_lead(join, held->side), 0)));
        }
    }
    joiner_flush(joiner);

    int64_t kept_for = max_time(max_time(most_lead(join, LEFT), most_lead(join, RIGHT)), 0);
    for (const struct slice *slice = slices_first(&joiner->slices);
         slice && time_add(slice->cell.end, kept_for) <= watermark;
         slice = slices_first(&joiner->slices)) {
        slices_recycle(&joiner->slices, slices_close_first(&joiner->slices));
    }
    stage_emit_mark(stage, mark);
    return true;
}

static const struct stage_class interval_stage = {.size = sizeof(struct interval_joiner),
                                                  .open = open_interval,
                                                  .consume = consume,
                                                  .advance = advance};

static void plan_interval(struct node *node)
{
    join_plan(node, ((const struct join *)node)->grid.size);
}

static const struct node_class interval_class = {
    .name = "interval join",
    .size = sizeof(struct join),
    .stage = &interval_stage,
    .keyed = true,
    .has_hooks = true,
    .regroups = true,
    .plan = plan_interval,
};

weir_stream *weir_interval_join(weir_stream *left, weir_stream *right, weir_duration lower,
                                weir_duration upper, const weir_type *result_type, weir_join_fn *fn,
                                void *user)
{
    struct join *join = join_new(&interval_class, left, right, result_type, fn, user);
    if (!join || !node_check_duration(&join->node, "lower bound", lower, INT64_MIN) ||
        !node_check_duration(&join->node, "upper bound", upper, INT64_MIN)) {
        return NULL;
    }
    if (lower.nanoseconds > upper.nanoseconds) {
        node_refuse(&join->node, "its lower bound is above its upper bound");
    }
    join->lower = lower.nanoseconds;
    join->upper = upper.nanoseconds;
    weir_duration length = {time_add(join->upper, 1 - join->lower)};
    node_check_duration(&join->node, "interval", length, 1);
    join->grid = (struct grid){length.nanoseconds, length.nanoseconds, 0};
    return node_stream(&join->node, PORT_MAIN);
}
