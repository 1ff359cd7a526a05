/* The interval join. A slice is as long as the interval, so a record's partners lie in at most two.
 * A pair goes out when its second record arrives. */
#include "operators/join/join.h"
#include "runtime/state/timers.h"

struct interval_joiner {
    struct joiner joiner;
    struct timers deadlines; /* Of the records that had no partner when they came. */
};

static void open_interval(struct stage *stage)
{
    joiner_open(stage);
    timers_init(&((struct interval_joiner *)stage)->deadlines, &stage->memory);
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

static void pair_in_slice(struct joiner *joiner, const struct slice *slice, const char *key,
                          struct held *held, weir_time from, weir_time to)
{
    const struct chains *chains =
        slice ? (const struct chains *)table_find(&slice->table, key) : NULL;
    for (struct held *other = chains ? chains->of[!held->side] : NULL; other; other = other->next) {
        if (other->time >= from && other->time <= to) {
            bool is_left = held->side == LEFT;
            joiner_pair(joiner, is_left ? held : other, is_left ? other : held,
                        max_time(held->time, other->time));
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
    const struct slice *first = NULL;
    const struct slice *second = NULL;
    for (size_t i = 0; i < batch.count; i++) {
        weir_time from = time_add(batch.times[i], least_lead(joiner->join, side));
        weir_time to = time_add(batch.times[i], most_lead(joiner->join, side));
        first =
            first && cell_holds(&first->cell, from) ? first : slices_find(&joiner->slices, from);
        second =
            second && cell_holds(&second->cell, to) ? second : slices_find(&joiner->slices, to);
        pair_in_slice(joiner, first, column_at(keys, i), copies[i], from, to);
        pair_in_slice(joiner, second != first ? second : NULL, column_at(keys, i), copies[i], from,
                      to);
        if (!copies[i]->matched) {
            timers_add(&interval->deadlines, time_add(to, 1), (uintptr_t)copies[i]);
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
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the handle was made from this pointer. */
        const struct held *held = (const struct held *)due->items[--due->count].handle;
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
        joiner_drop(joiner, slices_close_first(&joiner->slices));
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
