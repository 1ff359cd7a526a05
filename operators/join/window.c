/* The window join. A record is kept once, in its slice, however many windows cover it. To fire a
 * window, the right-hand chains of its slices are indexed by key, and each left record looks
 * there. */
#include "operators/join/join.h"

/* One of a key's right-hand chains. */
struct link {
    const struct link *next;
    struct held *chain;
};

struct window_joiner {
    struct joiner joiner;
    struct {
        struct slice **items;
        size_t count, capacity;
    } closed;          /* The slices of the latest window to fire, in no order. */
    wide_int next_end; /* Of the first window that has not fired. */

    /* While that window fires. */
    bool firing;
    struct table rights;
    struct arena links;
    struct link only_link;
    size_t next_slice, next_entry;
    struct held *next_left;
    const struct link *partners;
};

static void open_window(struct stage *stage)
{
    struct window_joiner *window = (struct window_joiner *)stage;
    joiner_open(stage);
    table_init(&window->rights, &stage->memory, stage->node->inputs[LEFT]->key,
               sizeof(struct link *));
    window->next_end = WEIR_TIME_MIN;
}

/* A record whose slice has closed starts a second one for the same cell, which closes in its
 * turn. */
static void consume(struct stage *stage, size_t input, const struct batch *arrived)
{
    struct joiner *joiner = (struct joiner *)stage;
    enum side side = input;
    const struct schema *schema = node_input_schema(stage->node, side);
    uint32_t *kept = stage_scratch(stage, 2 * arrived->count * sizeof *kept);
    uint32_t *late = kept + arrived->count;
    size_t kept_count = 0;
    size_t late_count = 0;
    struct cell cell = {0};
    for (size_t i = 0; i < arrived->count; i++) {
        weir_time time = arrived->times[i];
        cell = cell_holds(&cell, time) ? cell : grid_locate(&joiner->join->grid, time);
        wide_int reach = watermark_reach(stage_watermark_met(stage, arrived, i));
        if (cell_is_gap(&cell) ? time < reach : cell.last_end <= reach) {
            late[late_count++] = (uint32_t)i;
        } else if (cell_is_gap(&cell)) {
            joiner_report_unmatched(joiner, side, batch_record(arrived, schema, i), time);
        } else {
            kept[kept_count++] = (uint32_t)i;
        }
    }
    joiner_flush(joiner);
    stage_emit_late(stage, late_side(side), arrived, (struct selection){late, late_count});
    if (kept_count > 0) {
        struct batch batch =
            stage_select(stage, schema, arrived, (struct selection){kept, kept_count});
        struct held **copies = stage_scratch(stage, kept_count * sizeof(struct held *));
        joiner_keep(joiner, side, &batch, stage_keys(stage, side, &batch), copies);
        for (size_t i = 0; i < kept_count; i++) {
            copies[i]->watermark = stage_watermark_met(stage, &batch, i);
        }
    }
}

/* ---- Firing ---- */

static void index_rights(struct window_joiner *window, const struct slice *slice)
{
    for (size_t i = 0; i < slice->table.count; i++) {
        struct held *chain = ((const struct chains *)table_value_at(&slice->table, i))->of[RIGHT];
        if (chain) {
            struct link *link =
                arena_get(&window->links, &window->joiner.stage.memory, sizeof *link);
            const struct link **first = (const struct link **)table_upsert_one(
                &window->rights, table_keys(&slice->table, i).first);
            *link = (struct link){*first, chain};
            *first = link;
        }
    }
}

/* Starts the next window that holds records, if the watermark has reached it. */
static bool begin_window(struct window_joiner *window, wide_int reach)
{
    struct joiner *joiner = &window->joiner;
    const struct slice *first = slices_first(&joiner->slices);
    wide_int end = window->next_end;
    if (window->closed.count == 0 && first && first->cell.first_end > end) {
        end = first->cell.first_end;
    }
    if ((window->closed.count == 0 && !first) || end > reach) {
        return false;
    }
    for (; first && first->cell.first_end <= end; first = slices_first(&joiner->slices)) {
        APPEND(&joiner->stage.memory, window->closed) = slices_close_first(&joiner->slices);
    }
    for (size_t i = 0; window->closed.count > 1 && i < window->closed.count; i++) {
        index_rights(window, window->closed.items[i]);
    }
    window->next_end = end;
    window->next_slice = window->next_entry = 0;
    window->firing = true;
    return true;
}

/* A window of one slice needs no index: a key's two chains are side by side. */
static const struct link *find_partners(struct window_joiner *window, const struct table *table,
                                        const char *value)
{
    if (window->closed.count == 1) {
        window->only_link.chain = ((const struct chains *)value)->of[RIGHT];
        return window->only_link.chain ? &window->only_link : NULL;
    }
    const char *first = table_find(&window->rights, table_key_of(table, value));
    return first ? *(const struct link *const *)first : NULL;
}

/* The next left record that may have partners, or NULL. */
static struct held *take_left(struct window_joiner *window)
{
    while (!window->next_left && window->next_slice < window->closed.count) {
        const struct table *table = &window->closed.items[window->next_slice]->table;
        if (window->next_entry == table->count) {
            window->next_slice++;
            window->next_entry = 0;
            continue;
        }
        const struct chains *later = (const struct chains *)table_value_at(
            table, min_size(window->next_entry + LOOKAHEAD, table->count - 1));
        __builtin_prefetch(later->of[LEFT]);
        __builtin_prefetch(later->of[RIGHT]);

        const char *value = table_value_at(table, window->next_entry++);
        window->partners = find_partners(window, table, value);
        window->next_left = window->partners ? ((const struct chains *)value)->of[LEFT] : NULL;
    }
    struct held *left = window->next_left;
    window->next_left = left ? left->next : NULL;
    return left;
}

/* A record is only in those of its windows that had not fired at the watermark that it met. */
static void pair_left(struct window_joiner *window, struct held *left)
{
    wide_int end = window->next_end;
    weir_time last_instant = clamp_time(end) - 1;
    for (const struct link *link = window->partners; link && left->watermark < end;
         link = link->next) {
        for (struct held *right = link->chain; right; right = right->next) {
            if (right->watermark < end) {
                joiner_pair(&window->joiner, left, right, last_instant);
            }
        }
    }
}

static void drop_slice(struct joiner *joiner, struct slice *slice)
{
    /* A drain fires every window, but rules out no partner. */
    bool complete =
        slice->cell.last_end <= watermark_reach(joiner->stage.incoming.progress.watermark);
    for (const struct held *held = slice->kept; complete && held; held = held->older) {
        if (!held->matched) {
            joiner_report_unmatched(joiner, held->side, held + 1,
                                    clamp_time(slice->cell.last_end) - 1);
        }
    }
    joiner_flush(joiner);
    slices_recycle(&joiner->slices, slice);
}

static void end_window(struct window_joiner *window)
{
    struct joiner *joiner = &window->joiner;
    size_t kept = 0;
    for (size_t i = 0; i < window->closed.count; i++) {
        struct slice *slice = window->closed.items[i];
        if (slice->cell.last_end > window->next_end) {
            window->closed.items[kept++] = slice;
        } else {
            drop_slice(joiner, slice);
        }
    }
    window->closed.count = kept;
    table_clear(&window->rights);
    arena_reset(&window->links, &joiner->stage.memory);
    window->next_end += joiner->join->grid.slide;
    window->firing = false;
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct window_joiner *window = (struct window_joiner *)stage;
    weir_time watermark = mark_is_last(mark) ? WEIR_TIME_MAX : mark.progress.watermark;
    while (window->firing || begin_window(window, watermark_reach(watermark))) {
        if (stage_must_yield(stage)) {
            return false;
        }
        struct held *left = take_left(window);
        if (left) {
            pair_left(window, left);
        } else {
            end_window(window);
        }
    }
    if (window->next_end <= watermark) {
        window->next_end = grid_locate(&window->joiner.join->grid, watermark).first_end;
    }
    joiner_flush(&window->joiner);
    stage_emit_mark(stage, mark);
    return true;
}

static void save(struct stage *stage, struct archive *archive)
{
    struct window_joiner *window = (struct window_joiner *)stage;
    joiner_save(&window->joiner, archive, window->closed.items, window->closed.count);
}

static const struct stage_class window_stage = {.size = sizeof(struct window_joiner),
                                                .open = open_window,
                                                .consume = consume,
                                                .advance = advance,
                                                .save = save,
                                                .restore = joiner_restore};

static void plan_window_join(struct node *node)
{
    join_plan(node, ((const struct join *)node)->grid.slide);
}

static const struct node_class window_join_class = {
    .name = "window join",
    .size = sizeof(struct join),
    .stage = &window_stage,
    .keyed = true,
    .has_hooks = true,
    .regroups = true,
    .plan = plan_window_join,
};

weir_stream *weir_window_join(weir_stream *left, weir_stream *right, weir_duration size,
                              weir_duration slide, const weir_type *result_type, weir_join_fn *fn,
                              void *user)
{
    struct join *join = join_new(&window_join_class, left, right, result_type, fn, user);
    if (!join || !node_check_grid(&join->node, size, slide)) {
        return NULL;
    }
    join->grid = (struct grid){size.nanoseconds, slide.nanoseconds, 0};
    return node_stream(&join->node, PORT_MAIN);
}
