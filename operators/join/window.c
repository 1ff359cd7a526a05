/* The window join. A record is kept once, in its slice, however many windows cover it. */
#include "operators/join/matches.h"

/* How far the pairs of one key have got. */
struct pairing {
    struct held *left, *right;
    const struct link *left_link, *right_link, *first_right_link;
};

struct window_joiner {
    struct joiner joiner;
    struct heap members;    /* The slices of the latest window to fire. */
    struct matches matches; /* Unused if windows do not overlap: then there is one slice. */
    wide_int next_end;      /* Of the first window that has not fired. */

    /* While that window fires. */
    bool firing;
    size_t next_key;
    struct pairing *pairings;
    size_t pairing_count;
    struct link (*lone_links)[SIDES];
};

static void open_window(struct stage *stage)
{
    struct window_joiner *window = (struct window_joiner *)stage;
    joiner_open(stage);
    matches_init(&window->matches, stage);
    window->pairings = stage_batch_array(stage, sizeof *window->pairings);
    window->lone_links = stage_batch_array(stage, sizeof *window->lone_links);
    window->next_end = WEIR_TIME_MIN;
}

/* Sends away the records that no window can take, and returns the rest. */
static struct batch take_timely(struct joiner *joiner, enum side side, const struct batch *arrived)
{
    struct stage *stage = &joiner->stage;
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
    return stage_select(stage, schema, arrived, (struct selection){kept, kept_count});
}

static bool is_all_timely(const struct joiner *joiner, const struct batch *batch)
{
    return !grid_has_gaps(&joiner->join->grid) && !batch->stamps &&
           batch->earliest >= joiner->stage.incoming.progress.watermark &&
           batch->earliest < WEIR_TIME_MAX;
}

/* A record whose slice has closed starts a second one for the same cell, which closes in its
 * turn. */
static void consume(struct stage *stage, size_t input, const struct batch *arrived)
{
    struct joiner *joiner = (struct joiner *)stage;
    struct batch batch =
        is_all_timely(joiner, arrived) ? *arrived : take_timely(joiner, input, arrived);
    if (batch.count > 0) {
        struct held **copies = stage_scratch(stage, batch.count * sizeof(struct held *));
        joiner_keep(joiner, input, &batch, stage_keys(stage, input, &batch), copies);
        for (size_t i = 0; i < batch.count; i++) {
            copies[i]->watermark = stage_watermark_met(stage, &batch, i);
        }
    }
}

/* ---- Firing ---- */

static bool overlaps(const struct window_joiner *window)
{
    return grid_overlaps(&window->joiner.join->grid);
}

/* NULL if there is none. */
static const struct slice *oldest_member(const struct window_joiner *window)
{
    return window->members.count > 0 ? ((struct member *)window->members.items[0].value)->slice
                                     : NULL;
}

static void admit_first_slice(struct window_joiner *window)
{
    struct memory *memory = &window->joiner.stage.memory;
    struct slice *slice = slices_close_first(&window->joiner.slices);
    struct member *member = arena_get(&slice->arena, memory, sizeof *member);
    member->slice = slice;
    heap_push(&window->members, memory, (struct stamp){slice->cell.start, 0}, member);
    if (overlaps(window)) {
        matches_add(&window->matches, member);
    }
}

/* The end of the next window that has pairs, or that a slice enters or leaves. */
static wide_int next_due_end(const struct window_joiner *window)
{
    const struct slice *entering = slices_first(&window->joiner.slices);
    const struct slice *leaving = oldest_member(window);
    wide_int end = entering ? entering->cell.first_end : watermark_reach(WEIR_TIME_MAX) + 1;
    end = leaving && leaving->cell.last_end < end ? leaving->cell.last_end : end;
    return window->matches.listed.count > 0 || end < window->next_end ? window->next_end : end;
}

static void begin_window(struct window_joiner *window, wide_int end)
{
    const struct slices *slices = &window->joiner.slices;
    while (slices_first(slices) && slices_first(slices)->cell.first_end <= end) {
        admit_first_slice(window);
    }
    assert(window->members.count == 1 || overlaps(window));
    window->next_end = end;
    window->next_key = 0;
    window->firing = true;
}

static struct pairing start_pairing(const struct link *left, const struct link *right)
{
    __builtin_prefetch(left->chain);
    __builtin_prefetch(right->chain);
    return (struct pairing){left->chain, right->chain, left, right, right};
}

/* Takes some more of the keys that have pairs. Returns false if there are no more. */
static bool start_pairings(struct window_joiner *window)
{
    const struct table *table = &oldest_member(window)->table;
    size_t keys = overlaps(window) ? window->matches.listed.count : table->count;
    size_t end = min_size(keys, window->next_key + window->joiner.stage.batch_size / 4 + 1);
    size_t count = 0;
    for (size_t i = window->next_key; i < end; i++) {
        if (overlaps(window)) {
            const struct links *links = matches_at(&window->matches, i);
            window->pairings[count++] = start_pairing(links->of[LEFT], links->of[RIGHT]);
            continue;
        }
        const struct chains *chains = (const struct chains *)table_value_at(table, i);
        struct link *links = window->lone_links[count];
        links[LEFT].chain = chains->of[LEFT];
        links[RIGHT].chain = chains->of[RIGHT];
        window->pairings[count] = start_pairing(&links[LEFT], &links[RIGHT]);
        count += (chains->of[LEFT] != NULL) & (chains->of[RIGHT] != NULL);
    }
    bool any_left = window->next_key < keys;
    window->next_key = end;
    window->pairing_count = count;
    return any_left;
}

/* The record after `held` among those of `*link` and the links after it, or NULL. */
static inline struct held *next_held(const struct held *held, const struct link **link)
{
    if (held->next) {
        return held->next;
    }
    *link = (*link)->next;
    return *link ? (*link)->chain : NULL;
}

/* Takes one pair of every key, so that the cache misses overlap. A record is only in those
 * of its windows that had not fired at the watermark that it met. */
static void step_pairings(struct window_joiner *window)
{
    wide_int end = window->next_end;
    weir_time last_instant = clamp_time(end) - 1;
    size_t going_on = 0;
    for (size_t i = 0; i < window->pairing_count; i++) {
        struct pairing at = window->pairings[i];
        if (at.left->watermark < end && at.right->watermark < end) {
            joiner_pair(&window->joiner, at.left, at.right, last_instant);
        }
        at.right = next_held(at.right, &at.right_link);
        if (!at.right) {
            at.right_link = at.first_right_link;
            at.right = at.right_link->chain;
            at.left = next_held(at.left, &at.left_link);
        }
        __builtin_prefetch(at.left);
        __builtin_prefetch(at.right);
        window->pairings[going_on] = at;
        going_on += at.left != NULL;
    }
    window->pairing_count = going_on;
}

static void report_unmatched(struct joiner *joiner, const struct slice *slice)
{
    const struct port *ports = joiner->stage.node->ports;
    bool wanted =
        ports[SIDE_PORT(WEIR_LEFT_UNMATCHED)].taken || ports[SIDE_PORT(WEIR_RIGHT_UNMATCHED)].taken;
    size_t ignored = 0;
    for (const struct held *held = slice->kept; held; held = held->older) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): older records mostly lie just below. */
        __builtin_prefetch((const void *)((uintptr_t)held - (size_t)2 * LOOKAHEAD * CACHE_LINE));
        if (!wanted) {
            ignored += !held->matched;
        } else if (!held->matched) {
            joiner_report_unmatched(joiner, held->side, held + 1,
                                    clamp_time(slice->cell.last_end) - 1);
        }
    }
    stage_count(&joiner->stage, WEIR_STAT_UNMATCHED, ignored);
}

static void drop_oldest_member(struct window_joiner *window)
{
    struct joiner *joiner = &window->joiner;
    const struct member *member = heap_pop(&window->members).value;
    struct slice *slice = member->slice;
    if (overlaps(window)) {
        matches_remove(&window->matches, member);
    }
    /* A drain fires every window, but rules out no partner. */
    if (slice->cell.last_end <= watermark_reach(joiner->stage.incoming.progress.watermark)) {
        report_unmatched(joiner, slice);
    }
    joiner_flush(joiner);
    slices_recycle(&joiner->slices, slice);
}

static void end_window(struct window_joiner *window)
{
    while (oldest_member(window) && oldest_member(window)->cell.last_end <= window->next_end) {
        drop_oldest_member(window);
    }
    matches_prune(&window->matches);
    window->next_end += window->joiner.join->grid.slide;
    window->firing = false;
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct window_joiner *window = (struct window_joiner *)stage;
    weir_time watermark = mark_is_last(mark) ? WEIR_TIME_MAX : mark.progress.watermark;
    while (window->firing || next_due_end(window) <= watermark_reach(watermark)) {
        if (stage_must_yield(stage)) {
            return false;
        }
        if (!window->firing) {
            begin_window(window, next_due_end(window));
        } else if (window->pairing_count > 0) {
            step_pairings(window);
        } else if (!start_pairings(window)) {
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
    size_t count = window->members.count;
    struct slice **closed = stage_scratch(stage, count * sizeof(struct slice *));
    for (size_t i = 0; i < count; i++) {
        closed[i] = ((struct member *)window->members.items[i].value)->slice;
    }
    joiner_save(&window->joiner, archive, closed, count);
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
