/* The interval join. A slice is as long as the interval, so a record's partners lie in at most two.
 * A pair goes out when its second record arrives. */
#include "operators/join/join.h"
#include "runtime/state/timers.h"

struct interval_joiner {
    struct joiner joiner;
    struct timers deadlines; /* Of the records that had no partner when they came. */

    /* The latest batch, and how far each of its records has got along the chains of its
     * partners. */
    struct held **arrivals;
    size_t arrival_count;
    struct search {
        struct held *seeker, *next;
    } * searches;
    size_t search_count;
};

/* How far after a record's own time its partners can be, at the least and at the most. */
static int64_t least_lead(const struct join *join, enum side side)
{
    return side == LEFT ? join->lower : -join->upper;
}

static int64_t most_lead(const struct join *join, enum side side)
{
    return side == LEFT ? join->upper : -join->lower;
}

static int64_t kept_for(const struct join *join)
{
    return max_time(max_time(most_lead(join, LEFT), most_lead(join, RIGHT)), 0);
}

/* The watermark that rules out a partner. */
static weir_time deadline_of(const struct joiner *joiner, const struct held *held)
{
    return time_add(time_add(held->time, most_lead(joiner->join, held->side)), 1);
}

static void await_partner(struct joiner *joiner, struct held *held)
{
    if (!held->matched) {
        timers_add(&((struct interval_joiner *)joiner)->deadlines, deadline_of(joiner, held),
                   (union timer_handle){.pointer = held});
    }
}

static void open_interval(struct stage *stage)
{
    joiner_open(stage);
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    interval->joiner.loaded = await_partner;
    interval->arrivals = stage_batch_array(stage, sizeof(struct held *));
    interval->searches = stage_batch_array(stage, 2 * sizeof *interval->searches);
    timers_init(&interval->deadlines, &stage->memory);
}

static void add_search(struct interval_joiner *interval, struct held *seeker, const char *chains)
{
    struct held *chain = chains ? ((const struct chains *)chains)->of[!seeker->side] : NULL;
    __builtin_prefetch(chain);
    interval->searches[interval->search_count] = (struct search){seeker, chain};
    interval->search_count += chain != NULL;
}

/* Starts each of the selected arrivals on its key's chain in the next of `tables`. */
static void search_tables(struct interval_joiner *interval, struct column keys,
                          struct selection selection, struct table *const *tables)
{
    struct stage *stage = &interval->joiner.stage;
    size_t size = key_size(stage->node->inputs[LEFT]->key);
    char *sought = stage_scratch(stage, selection.count * size);
    char **found = stage_scratch(stage, selection.count * sizeof *found);
    column_gather(sought, keys, size, selection);
    tables_find(tables, array_column(sought, size), selection.count, found);
    for (size_t i = 0; i < selection.count; i++) {
        add_search(interval, interval->arrivals[selection_at(selection, i)], found[i]);
    }
}

/* Starts each arrival on the slice that holds the near end of its interval, or else on the one that
 * holds only the far end. If that is its own slice, its key has been looked up already. */
static void start_searches(struct interval_joiner *interval, const struct batch *batch,
                           struct column keys, char *const *own_chains, enum side side,
                           bool far_end)
{
    struct joiner *joiner = &interval->joiner;
    struct stage *stage = &joiner->stage;
    struct table **tables = stage_scratch(stage, batch->count * sizeof(struct table *));
    uint32_t *positions = stage_scratch(stage, batch->count * sizeof *positions);
    size_t count = 0;
    int64_t least = least_lead(joiner->join, side);
    int64_t lead = far_end ? most_lead(joiner->join, side) : least;
    struct cell cell = {0};
    struct slice *slice = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        weir_time time = batch->times[i];
        weir_time end = time_add(time, lead);
        if (!cell_holds(&cell, end)) {
            cell = grid_locate(&joiner->join->grid, end);
            slice = slices_find(&joiner->slices, end);
        }
        if (!slice || (far_end && cell_holds(&cell, time_add(time, least)))) {
            continue;
        }
        if (cell_holds(&cell, time)) {
            add_search(interval, interval->arrivals[i], own_chains[i]);
        } else {
            tables[count] = &slice->table;
            positions[count++] = (uint32_t)i;
        }
    }
    search_tables(interval, keys, (struct selection){positions, count}, tables);
}

/* One step along every chain, so that the cache misses overlap. */
static void step_searches(struct interval_joiner *interval)
{
    struct joiner *joiner = &interval->joiner;
    enum side side = interval->searches[0].seeker->side;
    int64_t least = least_lead(joiner->join, side);
    int64_t most = most_lead(joiner->join, side);
    size_t going_on = 0;
    for (size_t s = 0; s < interval->search_count; s++) {
        struct held *seeker = interval->searches[s].seeker;
        struct held *other = interval->searches[s].next;
        if (other->time >= time_add(seeker->time, least) &&
            other->time <= time_add(seeker->time, most)) {
            joiner_pair(joiner, side == LEFT ? seeker : other, side == LEFT ? other : seeker,
                        max_time(seeker->time, other->time));
        }
        __builtin_prefetch(other->next);
        interval->searches[going_on] = (struct search){seeker, other->next};
        going_on += other->next != NULL;
    }
    interval->search_count = going_on;
}

/* Returns false if it had to yield. One busy key can give a batch any number of pairs. */
static bool finish_searches(struct interval_joiner *interval)
{
    while (interval->search_count > 0) {
        if (stage_must_yield(&interval->joiner.stage)) {
            return false;
        }
        step_searches(interval);
    }
    for (size_t i = 0; i < interval->arrival_count; i++) {
        await_partner(&interval->joiner, interval->arrivals[i]);
    }
    interval->arrival_count = 0;
    joiner_flush(&interval->joiner);
    return true;
}

static void consume(struct stage *stage, size_t input, const struct batch *arrived)
{
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    enum side side = input;
    struct batch batch = stage_select(stage, node_input_schema(stage->node, side), arrived,
                                      stage_divert_late(stage, late_side(side), arrived));
    if (batch.count == 0) {
        return;
    }
    struct column keys = stage_keys(stage, side, &batch);
    char *const *chains = joiner_keep(&interval->joiner, side, &batch, keys, interval->arrivals);
    interval->arrival_count = batch.count;
    start_searches(interval, &batch, keys, chains, side, false);
    start_searches(interval, &batch, keys, chains, side, true);
    if (!finish_searches(interval)) {
        stage_continue_in_advance(stage);
    }
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct interval_joiner *interval = (struct interval_joiner *)stage;
    struct joiner *joiner = &interval->joiner;
    const struct join *join = joiner->join;
    weir_time watermark = mark.progress.watermark;

    if (!finish_searches(interval)) {
        return false;
    }
    timers_advance(&interval->deadlines, watermark);
    for (struct timer_list *due = &interval->deadlines.due; due->count > 0;) {
        if (stage_must_yield(stage)) {
            return false;
        }
        struct held *held = due->items[--due->count].handle.pointer;
        __builtin_prefetch(
            due->items[due->count > LOOKAHEAD ? due->count - LOOKAHEAD : 0].handle.pointer);
        if (!held->matched) {
            held->matched = true; /* So that it is not reported again after a restart. */
            joiner_report_unmatched(joiner, held->side, held + 1,
                                    time_add(held->time, max_time(most_lead(join, held->side), 0)));
        }
    }
    joiner_flush(joiner);

    for (const struct slice *slice = slices_first(&joiner->slices);
         slice && time_add(slice->cell.end, kept_for(join)) <= watermark;
         slice = slices_first(&joiner->slices)) {
        slices_recycle(&joiner->slices, slices_close_first(&joiner->slices));
    }
    stage_emit_mark(stage, mark);
    return true;
}

static void save(struct stage *stage, struct archive *archive)
{
    joiner_save((struct joiner *)stage, archive, NULL, 0);
}

static const struct stage_class interval_stage = {.size = sizeof(struct interval_joiner),
                                                  .open = open_interval,
                                                  .consume = consume,
                                                  .advance = advance,
                                                  .save = save,
                                                  .restore = joiner_restore};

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
