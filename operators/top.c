/* Top N per window. The results of one window share a time. Each task that feeds it keeps its own
 * best, and sends only those to the one task that makes the final choice in the same way. */
#include <weir/window.h>

#include "runtime/checkpoint/keyed.h"
#include "runtime/exec/exchange.h"

struct top {
    struct node node;
    size_t count;
    const weir_field *field;
};

/* A heap of kept records, with the worst first. */
struct contenders {
    void **items;
    size_t count, capacity;
};

struct ranker {
    struct stage stage;
    struct slices instants;
};

static void open_ranker(struct stage *stage)
{
    slices_init(&((struct ranker *)stage)->instants, stage, (struct grid){1, 1, 0},
                sizeof(struct contenders));
}

static bool is_worse(const struct top *top, const void *a, const void *b)
{
    int order = field_compare(top->field, a, b);
    return order != 0 ? order < 0 : record_compare(node_input_schema(&top->node, 0), a, b) > 0;
}

/* Puts `record` in place of the worst. */
static void replace_worst(const struct top *top, struct contenders *heap, void *record)
{
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
        child +=
            child + 1 < heap->count && is_worse(top, heap->items[child + 1], heap->items[child]);
        if (!is_worse(top, heap->items[child], record)) {
            break;
        }
        heap->items[hole] = heap->items[child];
        hole = child;
    }
    heap->items[hole] = record;
}

static void offer(struct stage *stage, struct contenders *heap, const void *record)
{
    const struct top *top = (const struct top *)stage->node;
    const struct schema *schema = node_input_schema(stage->node, 0);
    if (heap->count < top->count) {
        void *kept = record_keep(&stage->memory, schema, record, 0);
        size_t hole = heap->count;
        APPEND(&stage->memory, *heap) = kept;
        for (; hole > 0 && is_worse(top, kept, heap->items[(hole - 1) / 2]);
             hole = (hole - 1) / 2) {
            heap->items[hole] = heap->items[(hole - 1) / 2];
        }
        heap->items[hole] = kept;
    } else if (is_worse(top, heap->items[0], record)) {
        record_forget(&stage->memory, schema, heap->items[0], 0);
        replace_worst(top, heap, record_keep(&stage->memory, schema, record, 0));
    }
}

static void consume(struct stage *stage, size_t input, const struct batch *arrived)
{
    const struct schema *schema = node_input_schema(stage->node, input);
    struct batch timely = *arrived;
    if (!stage->outlet) {
        timely = stage_select(stage, schema, arrived, stage_divert_late(stage, WEIR_LATE, arrived));
    }
    const struct batch *batch = &timely;
    if (batch->count == 0) {
        return;
    }
    char **heaps = stage_scratch(stage, batch->count * sizeof *heaps);
    slices_upsert(&((struct ranker *)stage)->instants, batch, stage_keys(stage, input, batch),
                  heaps);
    for (size_t i = 0; i < batch->count; i++) {
        offer(stage, (struct contenders *)heaps[i], batch_record(batch, schema, i));
    }
}

static void emit_ranked(struct stage *stage, void *const *ranked, size_t count, weir_time time)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    struct arena before = stage->scratch;
    char *records = stage_scratch(stage, count * schema->type.size);
    weir_time *times = stage_scratch(stage, count * sizeof *times);
    for (size_t i = 0; i < count; i++) {
        memcpy(records + i * schema->type.size, ranked[i], schema->type.size);
        times[i] = time;
    }
    struct batch batch = {records, times, NULL, count, time, time};
    if (stage->outlet) {
        outlet_shuffle(stage->outlet, FRAME_RECORDS, &batch, select_all(count));
    } else {
        stage_emit(stage, PORT_MAIN, &batch);
    }
    for (size_t i = 0; i < count; i++) {
        record_forget(&stage->memory, schema, ranked[i], 0);
    }
    arena_rewind(&stage->scratch, before);
}

static void emit_instant(struct stage *stage, const struct slice *slice)
{
    struct contenders *heap = (struct contenders *)table_value_at(&slice->table, 0);
    size_t count = heap->count;
    while (heap->count > 1) {
        void *worst = heap->items[0];
        replace_worst((const struct top *)stage->node, heap, heap->items[--heap->count]);
        heap->items[heap->count] = worst;
    }
    for (size_t first = 0; first < count; first += stage->batch_size) {
        emit_ranked(stage, heap->items + first, min_size(stage->batch_size, count - first),
                    slice->cell.start);
    }
    memory_put(&stage->memory, heap->items, heap->capacity * sizeof *heap->items);
}

/* Returns false if it had to yield. */
static bool emit_until(struct stage *stage, weir_time watermark)
{
    struct slices *instants = &((struct ranker *)stage)->instants;
    while (slices_first(instants) && slices_first(instants)->cell.end <= watermark) {
        if (!stage->outlet && stage_must_yield(stage)) {
            return false;
        }
        struct slice *slice = slices_close_first(instants);
        emit_instant(stage, slice);
        slices_recycle(instants, slice);
    }
    return true;
}

static bool advance(struct stage *stage, struct mark mark)
{
    bool holds_nothing_back = mark_is_last(mark) || (stage->outlet && mark.activity == IDLE);
    if (!emit_until(stage, holds_nothing_back ? WEIR_TIME_MAX : mark.progress.watermark)) {
        return false;
    }
    stage_emit_mark(stage, mark);
    return true;
}

/* ---- Checkpoints ---- */

static void send_all(struct stage *stage)
{
    emit_until(stage, WEIR_TIME_MAX);
}

static void save_contenders(struct stage *stage, struct archive *archive, char *value)
{
    const struct contenders *heap = (const struct contenders *)value;
    for (size_t i = 0; i < heap->count; i++) {
        archive_record(archive, node_input_schema(stage->node, 0), heap->items[i]);
    }
}

static void save(struct stage *stage, struct archive *archive)
{
    save_slices(archive, &((struct ranker *)stage)->instants, NULL, 0, save_contenders);
}

static void load_contenders(struct stage *stage, struct cursor *saved, const char *key,
                            weir_time time)
{
    char *heap =
        table_upsert_one(&slices_at(&((struct ranker *)stage)->instants, time)->table, key);
    while (saved->left > 0) {
        offer(stage, (struct contenders *)heap,
              cursor_record(saved, node_input_schema(stage->node, 0), &stage->scratch,
                            &stage->memory));
    }
}

static void restore(struct stage *stage, struct cursor *cursor)
{
    load_slices(stage, cursor, load_contenders);
}

/* ---- Building ---- */

static const struct stage_class local_ranker = {.size = sizeof(struct ranker),
                                                .open = open_ranker,
                                                .consume = consume,
                                                .advance = advance,
                                                .flush = send_all};

static const struct stage_class final_ranker = {.size = sizeof(struct ranker),
                                                .open = open_ranker,
                                                .consume = consume,
                                                .advance = advance,
                                                .save = save,
                                                .restore = restore};

static void plan_top(struct node *node)
{
    if (!node->input.gridded) {
        node_refuse(node, "its input must be the results of tumbling or sliding windows");
    }
    node_check_no_repeats(node);
    node_use_event_time(node, WEIR_SECONDS);
    node_check_late(node, WEIR_LATE, node->input.may_be_behind);
    node->ports[PORT_MAIN].traits.may_be_behind = false;
}

static const struct node_class top_class = {
    .name = "top N",
    .size = sizeof(struct top),
    .stage = &final_ranker,
    .sender = &local_ranker,
    .keyed = true,
    .regroups = true,
    .plan = plan_top,
};

weir_stream *weir_top(weir_stream *results, size_t count, const char *field)
{
    struct top *top = node_after(results, &top_class);
    if (!top) {
        return NULL;
    }
    struct node *node = &top->node;
    if (results->key) {
        node_refuse(node, "it ranks all the results of a window, so its input must not be keyed");
    } else if (count == 0) {
        node_refuse(node, "the count must be positive");
    }
    node->ports[PORT_MAIN].schema = node->ports[SIDE_PORT(WEIR_LATE)].schema =
        stream_schema(results);
    node_describe(node, "the best %zu by %s", count, field ? field : "");
    top->count = count;
    top->field = schema_field(node->job, stream_schema(results), field, __func__);
    return node_stream(node, PORT_MAIN);
}
