/* The user's own aggregates: add, merge and finish, or a function over all of a window's records.
 */
#include <stdlib.h>

#include "operators/aggregate/builtin.h"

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

/* A kept record follows this header. Windows that overlap share it. */
struct kept {
    alignas(WEIR_MAX_ALIGNMENT) size_t holders;
};

struct holding {
    struct stamp place;
    struct kept *kept;
};

struct holdings {
    struct holding *items;
    size_t count, capacity;
};

static void hold(struct holdings *holdings, struct stage *stage, struct holding holding)
{
    APPEND(&stage->memory, *holdings) = holding;
    holding.kept->holders++;
}

static void add_records(const struct accumulator *self, struct stage *stage, char *const *blocks,
                        const struct feed *feed)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    for (size_t i = 0; i < feed->batch.count; i++) {
        const char *record = batch_record(&feed->batch, schema, i);
        struct holding holding = {batch_place(&feed->batch, schema, i),
                                  record_keep(&stage->memory, schema, record, sizeof(struct kept))};
        hold((struct holdings *)(blocks[i] + self->offset), stage, holding);
    }
}

static void merge_holdings(struct holdings *into, const struct holdings *from, struct stage *stage)
{
    for (size_t i = 0; i < from->count; i++) {
        hold(into, stage, from->items[i]);
    }
}

DEFINE_MERGE(merge_records, struct holdings, merge_holdings)

static void release_records(const struct accumulator *self, struct stage *stage, char *block)
{
    struct holdings *holdings = (struct holdings *)(block + self->offset);
    for (size_t i = 0; i < holdings->count; i++) {
        struct kept *kept = holdings->items[i].kept;
        if (--kept->holders == 0) {
            record_forget(&stage->memory, node_input_schema(stage->node, 0), kept, sizeof *kept);
        }
    }
    memory_put(&stage->memory, holdings->items, holdings->capacity * sizeof *holdings->items);
}

/* Records that one flat-map made share a place, and their fields then decide. */
static int compare_holdings(const void *first, const void *second, void *schema)
{
    const struct holding *a = first;
    const struct holding *b = second;
    int order = stamp_before(b->place, a->place) - stamp_before(a->place, b->place);
    return order != 0 ? order : record_compare(schema, a->kept + 1, b->kept + 1);
}

static void finish_records(const struct aggregate *self, struct stage *stage,
                           const char *const *blocks, size_t count, struct output output)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    size_t size = schema->type.size;
    for (size_t i = 0; i < count; i++) {
        const struct holdings *holdings = (const struct holdings *)(blocks[i] + self->offset);
        qsort_r(holdings->items, holdings->count, sizeof *holdings->items, compare_holdings,
                (void *)schema);
        /* The result may point into these, so they stay until it has been passed on. */
        char *records = stage_scratch(stage, holdings->count * size);
        for (size_t r = 0; r < holdings->count; r++) {
            memcpy(records + r * size, holdings->items[r].kept + 1, size);
        }
        self->user_apply(records, holdings->count, output_at(output, i), self->user);
    }
}

void choose_all_records(struct aggregation *aggregation, struct aggregate *aggregate,
                        const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct holdings), add_records,
                                                   merge_records, release_records};
    aggregation_accumulate(aggregation, aggregate, (struct accumulator){.class = &class}, NULL, 0);
    aggregation->needs_stamps = true;
    yield_field(aggregate, finish_records, field);
}
