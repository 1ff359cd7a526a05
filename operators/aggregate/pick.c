/* Aggregates that keep the value of one record: first, last, and the least or greatest text. */
#include <math.h>

#include "operators/aggregate/builtin.h"

struct pick {
    struct stamp place; /* Time and origin. Left at zero when only the value decides. */
    uint64_t present;
    char value[]; /* As in the record, but a string of either kind is a weir_str that is owned. */
};

enum rule { FIRST, LAST, LEAST, GREATEST };

static void release_text(struct stage *stage, const weir_field *stored, struct pick *pick)
{
    if (stored->kind == WEIR_KIND_STR) {
        field_free_text(stored, pick->value, &stage->memory);
    }
}

static inline void take_value(struct stage *stage, const weir_field *stored, struct pick *pick,
                              const void *value)
{
    release_text(stage, stored, pick);
    copy_small(pick->value, value, stored->size);
    if (stored->kind == WEIR_KIND_STR) {
        field_own_text(stored, pick->value, &stage->memory);
    }
    pick->present = true;
}

/* Records that one flat-map made share a place. Their values then decide, so that order does
 * not. */
KERNEL void offer(enum rule rule, struct stage *stage, const weir_field *stored, struct pick *pick,
                  struct stamp place, const void *value)
{
    bool keeps_earlier = rule == FIRST || rule == LEAST;
    bool wins = !pick->present || (keeps_earlier ? stamp_before(place, pick->place)
                                                 : stamp_before(pick->place, place));
    if (!wins && place.watermark == pick->place.watermark && place.origin == pick->place.origin) {
        int order = field_compare(stored, value, pick->value);
        wins = keeps_earlier ? order < 0 : order > 0;
    }
    if (wins) {
        pick->place = place;
        take_value(stage, stored, pick, value);
    }
}

KERNEL void add_picks(enum rule rule, const struct accumulator *self, struct stage *stage,
                      char *const *blocks, const struct batch *batch)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    const weir_field *field = self->field;
    const weir_field stored = field_alone(field);
    bool may_be_missing = field_may_be_missing(field);
    for (size_t i = 0; i < batch->count; i++) {
        const char *record = batch_record(batch, schema, i);
        if (may_be_missing && field_is_missing(field, record)) {
            continue;
        }
        struct stamp place = {0, 0};
        if (rule == FIRST || rule == LAST) {
            place = batch_place(batch, schema, i);
        }
        weir_str text;
        const void *value = record + field->offset;
        if (field->kind == WEIR_KIND_CSTRING) {
            text = weir_field_text(field, record);
            value = &text;
        }
        offer(rule, stage, &stored, (struct pick *)(blocks[i] + self->offset), place, value);
    }
}

KERNEL void merge_picks(enum rule rule, const struct accumulator *self, struct stage *stage,
                        char *const *into, const char *const *from, size_t count)
{
    const weir_field stored = field_alone(self->field);
    for (size_t i = 0; i < count; i++) {
        const struct pick *other = (const struct pick *)(from[i] + self->offset);
        if (other->present) {
            offer(rule, stage, &stored, (struct pick *)(into[i] + self->offset), other->place,
                  other->value);
        }
    }
}

static void release_pick(const struct accumulator *self, struct stage *stage, void *state)
{
    const weir_field stored = field_alone(self->field);
    release_text(stage, &stored, state);
}

static void save_pick(const struct accumulator *self, UNUSED struct stage *stage, const void *state,
                      struct archive *archive)
{
    const struct pick *pick = state;
    const weir_field stored = field_alone(self->field);
    archive_stamp(archive, pick->place);
    archive_text(archive, weir_field_text(&stored, pick->value));
}

static void load_pick(const struct accumulator *self, struct stage *stage, void *state,
                      struct cursor *cursor)
{
    struct pick *pick = state;
    const weir_field stored = field_alone(self->field);
    pick->place = cursor_stamp(cursor);
    weir_str text = cursor_text(cursor);
    if (text.data) {
        take_value(stage, &stored, pick, &text);
    }
}

static const struct ownership text_ownership = {release_pick, save_pick, load_pick};

/* An empty pick is all zeros, which is already a missing string or number. */
static void finish_picks(const struct aggregate *self, UNUSED struct stage *stage,
                         const char *const *blocks, size_t count, struct output output)
{
    const weir_field *field = &self->written;
    for (size_t i = 0; i < count; i++) {
        const struct pick *pick = (const struct pick *)(blocks[i] + self->offset);
        if (pick->present || field->kind != WEIR_KIND_REAL) {
            memcpy(output_at(output, i), pick->value, field->size);
        } else if (field->size == sizeof(float)) {
            store_float(output_at(output, i), NAN);
        } else {
            store_double(output_at(output, i), NAN);
        }
    }
}

/* `classes` is the one for values in place, then the one for strings. */
static void choose_pick(struct aggregation *aggregation, struct aggregate *aggregate,
                        const weir_field *field, const struct accumulator_class classes[2])
{
    weir_field stored = field_alone(field);
    struct accumulator wanted = {
        .class = &classes[field_is_pointer(field)], .size = stored.size, .field = field};
    aggregation_accumulate(aggregation, aggregate, wanted, NULL, 0);
    aggregate->declared.unit = field->unit;
    aggregate_yields(aggregate, finish_picks, stored.kind, stored.size);
}

#define DEFINE_PICK(name, rule)                                                        \
    static void add_##name(const struct accumulator *self, struct stage *stage,        \
                           char *const *blocks, const struct feed *feed)               \
    {                                                                                  \
        add_picks(rule, self, stage, blocks, &feed->batch);                            \
    }                                                                                  \
    static void merge_##name(const struct accumulator *self, struct stage *stage,      \
                             char *const *into, const char *const *from, size_t count) \
    {                                                                                  \
        merge_picks(rule, self, stage, into, from, count);                             \
    }                                                                                  \
    void choose_##name(struct aggregation *aggregation, struct aggregate *aggregate,   \
                       const weir_field *field)                                        \
    {                                                                                  \
        static const struct accumulator_class classes[] = {                            \
            {sizeof(struct pick), add_##name, merge_##name, NULL},                     \
            {sizeof(struct pick), add_##name, merge_##name, &text_ownership}};         \
        aggregation->needs_stamps |= (rule) == FIRST || (rule) == LAST;                \
        choose_pick(aggregation, aggregate, field, classes);                           \
    }

DEFINE_PICK(first, FIRST)
DEFINE_PICK(last, LAST)
DEFINE_PICK(least_text, LEAST)
DEFINE_PICK(greatest_text, GREATEST)
