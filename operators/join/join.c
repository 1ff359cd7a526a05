#include "operators/join/join.h"

#include <inttypes.h>

/* ---- Building ---- */

static bool may_be_behind(const weir_stream *stream)
{
    bool behind = false;
    for (size_t i = 0; i < stream->tap_count; i++) {
        const struct traits *traits = &stream->taps[i].node->ports[stream->taps[i].port].traits;
        behind |= traits->may_be_behind || traits->may_idle;
    }
    return behind;
}

void join_plan(struct node *node, int64_t span)
{
    const struct join *join = (const struct join *)node;
    node_describe(
        node, "size %" PRId64 " ns, slide %" PRId64 " ns, bounds %" PRId64 " and %" PRId64 " ns",
        join->grid.size, join->grid.slide, join->lower, join->upper);
    node_check_no_repeats(node);
    node_use_event_time(node, span);
    struct traits results = {.timed = true,
                             .replayed = node->input.replayed,
                             .may_idle = node->input.may_idle,
                             .windowed = true,
                             .resolution = 1};
    node->ports[PORT_MAIN].traits = results;
    for (enum side side = LEFT; side < SIDES; side++) {
        node_check_late(node, late_side(side), may_be_behind(node->inputs[side]));
        node->ports[SIDE_PORT(unmatched_side(side))].traits = results;
    }
}

struct join *join_new(const struct node_class *class, weir_stream *left, weir_stream *right,
                      const weir_type *result_type, weir_join_fn *fn, void *user)
{
    struct join *join = node_new(weir_stream_job(left ? left : right), class);
    if (!join) {
        return NULL;
    }
    struct node *node = &join->node;
    if (!node_add_input(node, left) || !node_add_input(node, right) || !NODE_NEEDS(node, fn) ||
        !node_set_type(node, PORT_MAIN, result_type)) {
        return NULL;
    }
    if (node->serial) {
        node_refuse(node, "both inputs must be keyed (call weir_key_by on each)");
    } else if (!key_layouts_match(node->inputs[LEFT]->key, node->inputs[RIGHT]->key)) {
        node_refuse(node, "the keys of its inputs differ in kind or size");
    }
    for (enum side side = LEFT; side < SIDES; side++) {
        node->ports[SIDE_PORT(late_side(side))].schema = node_input_schema(node, side);
        node->ports[SIDE_PORT(unmatched_side(side))].schema = node_input_schema(node, side);
    }
    node->user = user;
    join->join = fn;
    return join;
}

/* ---- Keeping records ---- */

static void open_gathering(struct stage *stage, struct gathering *gathering)
{
    gathering->records[LEFT] = stage_batch_array(stage, sizeof(void *));
    gathering->records[RIGHT] = stage_batch_array(stage, sizeof(void *));
    gathering->times = stage_batch_array(stage, sizeof(weir_time));
}

void joiner_open(struct stage *stage)
{
    struct joiner *joiner = (struct joiner *)stage;
    joiner->join = (const struct join *)stage->node;
    slices_init(&joiner->slices, stage, joiner->join->grid, sizeof(struct chains));
    open_gathering(stage, &joiner->pairs);
    open_gathering(stage, &joiner->unmatched[LEFT]);
    open_gathering(stage, &joiner->unmatched[RIGHT]);
}

static inline struct held *keep_record(struct joiner *joiner, struct slice *slice, char *chains,
                                       enum side side, const struct schema *schema,
                                       const char *record, weir_time time)
{
    size_t size = schema->type.size;
    size_t text_size =
        schema->pointer_count > 0 ? records_text_size(schema, record, select_all(1)) : 0;
    struct held **chain = &((struct chains *)chains)->of[side];
    struct held *held =
        arena_get(&slice->arena, &joiner->stage.memory, sizeof *held + size + text_size);
    *held = (struct held){*chain, slice->kept, {time}, side, false};
    char *copy = copy_small(held + 1, record, size);
    if (text_size > 0) {
        records_move_text(schema, copy, 1, copy + size);
    }
    slice->kept = *chain = held;
    return held;
}

char *const *joiner_keep(struct joiner *joiner, enum side side, const struct batch *batch,
                         struct column keys, struct held **copies)
{
    struct stage *stage = &joiner->stage;
    const struct schema *schema = node_input_schema(stage->node, side);
    char **values = stage_scratch(stage, batch->count * sizeof *values);

    slices_upsert(&joiner->slices, batch, keys, values);
    struct slice *slice = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        const char *later = values[min_size(i + LOOKAHEAD, batch->count - 1)];
        __builtin_prefetch(&((const struct chains *)later)->of[side]);
        weir_time time = batch->times[i];
        slice = slice && cell_holds(&slice->cell, time) ? slice : slices_at(&joiner->slices, time);
        copies[i] = keep_record(joiner, slice, values[i], side, schema,
                                batch_record(batch, schema, i), time);
    }
    return values;
}

/* ---- Checkpoints ---- */

static void save_chains(struct stage *stage, struct archive *archive, char *value)
{
    for (enum side side = LEFT; side < SIDES; side++) {
        for (const struct held *held = ((const struct chains *)value)->of[side]; held;
             held = held->next) {
            archive_number(archive, 2U * side + held->matched);
            archive_time(archive, held->time);
            archive_record(archive, node_input_schema(stage->node, side), held + 1);
        }
    }
}

void joiner_save(struct joiner *joiner, struct archive *archive, struct slice *const *closed,
                 size_t closed_count)
{
    save_slices(archive, &joiner->slices, closed, closed_count, save_chains);
}

static void load_chains(struct stage *stage, struct cursor *saved, const char *key, weir_time start)
{
    struct joiner *joiner = (struct joiner *)stage;
    struct slice *slice = slices_at(&joiner->slices, start);
    char *chains = table_upsert_one(&slice->table, key);
    while (saved->left > 0) {
        uint64_t flags = cursor_number(saved);
        enum side side = flags / 2 == LEFT ? LEFT : RIGHT;
        weir_time time = cursor_time(saved);
        const struct schema *schema = node_input_schema(stage->node, side);
        const char *record = cursor_record(saved, schema, &stage->scratch, &stage->memory);
        struct held *held = keep_record(joiner, slice, chains, side, schema, record, time);
        held->matched = flags % 2;
        if (joiner->loaded) {
            joiner->loaded(joiner, held);
        }
    }
}

void joiner_restore(struct stage *stage, struct cursor *cursor)
{
    load_slices(stage, cursor, load_chains);
}

/* ---- Output ---- */

/* Empties the gathering into a batch whose records are zeroed, in the stage's scratch. */
static struct batch take_gathered(struct stage *stage, struct gathering *gathering, unsigned port)
{
    size_t size = gathering->count * stage->node->ports[port].schema->type.size;
    struct batch batch = {.records = memset(stage_scratch(stage, size), 0, size),
                          .times = gathering->times,
                          .count = gathering->count};
    batch_measure(&batch);
    gathering->count = 0;
    return batch;
}

static void emit_pairs(struct joiner *joiner)
{
    struct stage *stage = &joiner->stage;
    struct gathering *pairs = &joiner->pairs;
    struct arena before = stage->scratch;
    struct batch batch = take_gathered(stage, pairs, PORT_MAIN);
    weir_context *context = context_enter(stage, &batch);
    joiner->join->join(context, pairs->records[LEFT], pairs->records[RIGHT], (char *)batch.records,
                       batch.count, stage->node->user);
    context_leave(context);
    stage_emit(stage, PORT_MAIN, &batch);
    context_flush(context, &batch);
    arena_rewind(&stage->scratch, before);
}

static void emit_unmatched(struct joiner *joiner, enum side side)
{
    struct stage *stage = &joiner->stage;
    struct gathering *unmatched = &joiner->unmatched[side];
    unsigned port = SIDE_PORT(unmatched_side(side));
    size_t size = stage->node->ports[port].schema->type.size;
    struct arena before = stage->scratch;
    struct batch batch = take_gathered(stage, unmatched, port);
    for (size_t i = 0; i < batch.count; i++) {
        memcpy((char *)batch.records + i * size, unmatched->records[side][i], size);
    }
    stage_emit(stage, port, &batch);
    arena_rewind(&stage->scratch, before);
}

void joiner_pair(struct joiner *joiner, struct held *left, struct held *right, weir_time time)
{
    struct gathering *pairs = &joiner->pairs;
    left->matched = right->matched = true;
    pairs->records[LEFT][pairs->count] = left + 1;
    pairs->records[RIGHT][pairs->count] = right + 1;
    pairs->times[pairs->count] = time;
    if (++pairs->count == joiner->stage.batch_size) {
        emit_pairs(joiner);
    }
}

void joiner_report_unmatched(struct joiner *joiner, enum side side, const void *record,
                             weir_time time)
{
    struct gathering *unmatched = &joiner->unmatched[side];
    stage_count(&joiner->stage, WEIR_STAT_UNMATCHED, 1);
    if (!joiner->stage.node->ports[SIDE_PORT(unmatched_side(side))].taken) {
        return;
    }
    unmatched->records[side][unmatched->count] = record;
    unmatched->times[unmatched->count] = min_time(time, WEIR_TIME_MAX - 1);
    if (++unmatched->count == joiner->stage.batch_size) {
        emit_unmatched(joiner, side);
    }
}

void joiner_flush(struct joiner *joiner)
{
    if (joiner->pairs.count > 0) {
        emit_pairs(joiner);
    }
    for (enum side side = LEFT; side < SIDES; side++) {
        if (joiner->unmatched[side].count > 0) {
            emit_unmatched(joiner, side);
        }
    }
}
