/* The user's own aggregates: add, merge and finish, or a function over all of a window's
 * records. */
#include <stdlib.h>

#include "operators/aggregate/builtin.h"
#include "runtime/state/sort.h"

static void yield_field(struct aggregate *aggregate, finish_fn *finish, const weir_field *field)
{
    aggregate->declared.unit = field->unit;
    aggregate_yields(aggregate, finish, field->kind, field->size);
}

/* ---- Add, merge and finish ---- */

static void add_custom(const struct accumulator *self, struct stage *stage, char *const *blocks,
                       const struct feed *feed)
{
    void **accumulators = stage_scratch(stage, feed->batch.count * sizeof *accumulators);
    for (size_t i = 0; i < feed->batch.count; i++) {
        accumulators[i] = blocks[i] + self->offset;
    }
    self->add(accumulators, feed->batch.records, feed->batch.count, self->user);
}

static void merge_custom(const struct accumulator *self, UNUSED struct stage *stage,
                         char *const *into, const char *const *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (block_count(from[i]) > 0) {
            self->merge(into[i] + self->offset, from[i] + self->offset, self->user);
        }
    }
}

static void finish_custom(const struct aggregate *self, UNUSED struct stage *stage,
                          const char *const *blocks, size_t count, struct output output)
{
    for (size_t i = 0; i < count; i++) {
        self->user_finish(blocks[i] + self->offset, output_at(output, i), self->user);
    }
}

void choose_custom(struct aggregation *aggregation, struct aggregate *aggregate,
                   const weir_field *field, struct accumulator callbacks)
{
    static const struct accumulator_class class = {0, add_custom, merge_custom, NULL};
    callbacks.class = &class;
    aggregation_accumulate(aggregation, aggregate, callbacks, NULL, 0);
    yield_field(aggregate, finish_custom, field);
}

/* ---- All the records ---- */

/* Each is a record's place in event-time order, and then a copy of it that owns its strings. */
struct holdings {
    char *items;
    size_t count, capacity;
};

static size_t holding_size(const struct schema *schema)
{
    return sizeof(struct stamp) + round_up(schema->type.size, 8);
}

static void hold(struct holdings *holdings, struct stage *stage, struct stamp place,
                 const char *record)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    size_t size = holding_size(schema);
    if (UNLIKELY(holdings->count == holdings->capacity)) {
        holdings->items = memory_grow(&stage->memory, holdings->items, size, &holdings->capacity,
                                      holdings->count + 1);
    }
    char *holding = holdings->items + holdings->count++ * size;
    *(struct stamp *)holding = place;
    char *copy = copy_small(holding + sizeof place, record, schema->type.size);
    for (size_t p = 0; p < schema->pointer_count; p++) {
        field_own_text(&schema->pointers[p], copy, &stage->memory);
    }
}

static void add_records(const struct accumulator *self, struct stage *stage, char *const *blocks,
                        const struct feed *feed)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    for (size_t i = 0; i < feed->batch.count; i++) {
        hold((struct holdings *)(blocks[i] + self->offset), stage,
             batch_place(&feed->batch, schema, i), batch_record(&feed->batch, schema, i));
    }
}

static struct column places_of(const struct holdings *holdings, const struct stage *stage)
{
    return array_column(holdings->items, holding_size(node_input_schema(stage->node, 0)));
}

static void merge_holdings(struct holdings *into, const struct holdings *from, struct stage *stage)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct stamp *place = (const struct stamp *)column_at(places_of(from, stage), i);
        hold(into, stage, *place, (const char *)(place + 1));
    }
}

DEFINE_MERGE(merge_records, struct holdings, merge_holdings)

static void release_records(UNUSED const struct accumulator *self, struct stage *stage, void *state)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    struct holdings *holdings = state;
    for (size_t p = 0; p < schema->pointer_count; p++) {
        for (size_t i = 0; i < holdings->count; i++) {
            const char *record = column_at(places_of(holdings, stage), i) + sizeof(struct stamp);
            field_free_text(&schema->pointers[p], record, &stage->memory);
        }
    }
    memory_put(&stage->memory, holdings->items, holdings->capacity * holding_size(schema));
}

static void save_records(UNUSED const struct accumulator *self, struct stage *stage,
                         const void *state, struct archive *archive)
{
    const struct holdings *holdings = state;
    archive_number(archive, holdings->count);
    for (size_t i = 0; i < holdings->count; i++) {
        const struct stamp *place = (const struct stamp *)column_at(places_of(holdings, stage), i);
        archive_stamp(archive, *place);
        archive_record(archive, node_input_schema(stage->node, 0), place + 1);
    }
}

static void load_records(UNUSED const struct accumulator *self, struct stage *stage, void *state,
                         struct cursor *cursor)
{
    for (size_t left = cursor_count(cursor); left > 0; left--) {
        struct stamp place = cursor_stamp(cursor);
        hold(state, stage, place,
             cursor_record(cursor, node_input_schema(stage->node, 0), &stage->scratch,
                           &stage->memory));
    }
}

static const struct ownership ownership = {release_records, save_records, load_records};

static int compare_records(const void *a, const void *b, void *schema)
{
    return record_compare(schema, a, b);
}

static void copy_in_order(const struct holdings *holdings, struct stage *stage, char *records)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    size_t count = holdings->count;
    size_t size = schema->type.size;
    struct column held = places_of(holdings, stage);
    struct arena before = stage->scratch;
    struct stamp *places = stage_scratch(stage, count * sizeof *places);
    column_gather(places, held, sizeof *places, select_all(count));
    const uint32_t *order = sort_stamps(places, count, &stage->scratch, &stage->memory);
    held.first += sizeof *places;
    column_gather(records, held, size, (struct selection){order, count});

    /* Records that one flat-map made share a place, and their fields then decide. */
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !stamp_before(places[order[first]], places[order[end]])) {
            end++;
        }
        if (end - first > 1) {
            qsort_r(records + first * size, end - first, size, compare_records, (void *)schema);
        }
    }
    arena_rewind(&stage->scratch, before);
}

static void finish_records(const struct aggregate *self, struct stage *stage,
                           const char *const *blocks, size_t count, struct output output)
{
    size_t size = node_input_schema(stage->node, 0)->type.size;
    for (size_t i = 0; i < count; i++) {
        const struct holdings *holdings = (const struct holdings *)(blocks[i] + self->offset);
        struct arena before = stage->scratch;
        char *records = stage_scratch(stage, holdings->count * size);
        copy_in_order(holdings, stage, records);
        self->user_apply(records, holdings->count, output_at(output, i), self->user);
        if (!field_is_pointer(&self->written)) { /* A string could point into the records. */
            arena_rewind(&stage->scratch, before);
        }
    }
}

void choose_all_records(struct aggregation *aggregation, struct aggregate *aggregate,
                        const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct holdings), add_records,
                                                   merge_records, &ownership};
    aggregation_accumulate(aggregation, aggregate, (struct accumulator){.class = &class}, NULL, 0);
    aggregation->needs_stamps = aggregation->keeps_records = true;
    yield_field(aggregate, finish_records, field);
}
