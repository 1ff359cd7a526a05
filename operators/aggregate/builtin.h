/* The aggregates. Each of these sets up a declared one over a field that suits it. */
#ifndef OPERATORS_BUILTIN_H
#define OPERATORS_BUILTIN_H

#include "operators/aggregate/aggregation.h"

typedef void choose_fn(struct aggregation *aggregation, struct aggregate *aggregate,
                       const weir_field *field);

/* sum.c. A count's field may be NULL. */
choose_fn choose_count, choose_sum, choose_mean;

/* extreme.c */
choose_fn choose_min, choose_max;

/* pick.c */
choose_fn choose_first, choose_last, choose_least_text, choose_greatest_text;

/* moments.c */
choose_fn choose_stddev;
void choose_weighted_mean(struct aggregation *aggregation, struct aggregate *aggregate,
                          const weir_field *field, const weir_field *weight);

/* quantile.c, distinct.c */
choose_fn choose_quantile, choose_distinct;

/* custom.c. These yield the result type's `field`. */
void choose_custom(struct aggregation *aggregation, struct aggregate *aggregate,
                   const weir_field *field, struct accumulator callbacks);
choose_fn choose_all_records;

/* An accumulator of one operand, whose class adds with DEFINE_ADD. */
static inline void accumulate_operand(struct aggregation *aggregation, struct aggregate *aggregate,
                                      const struct accumulator_class *class,
                                      const weir_field *field, enum operand_form form)
{
    struct operand operand = operand_of(field, form);
    struct accumulator wanted = {.class = class, .counts = !aggregation->accumulators};
    aggregation_accumulate(aggregation, aggregate, wanted, &operand, 1);
}

/* These turn functions on one accumulator into the loops of its class, with the calls inlined. */

/* `add_one(type *accumulator, const char *operand, struct stage *stage)` */
#define DEFINE_ADD(name, type, add_one)                                                        \
    static void name(const struct accumulator *self, struct stage *stage, char *const *blocks, \
                     const struct feed *feed)                                                  \
    {                                                                                          \
        const struct column values = feed->operands[self->operands[0]];                        \
        const size_t offset = self->offset;                                                    \
        const size_t count = feed->batch.count;                                                \
        if (self->counts) {                                                                    \
            UNROLLED                                                                           \
            for (size_t i = 0; i < count; i++) {                                               \
                char *block = blocks[i];                                                       \
                prefetch_next_batch(column_at(values, i), values, count);                      \
                block_count_one(block);                                                        \
                add_one((type *)(block + sizeof(int64_t)), column_at(values, i), stage);       \
            }                                                                                  \
            return;                                                                            \
        }                                                                                      \
        for (size_t i = 0; i < count; i++) {                                                   \
            add_one((type *)(blocks[i] + offset), column_at(values, i), stage);                \
        }                                                                                      \
    }

/* `merge_one(type *into, const type *from, struct stage *stage)` */
#define DEFINE_MERGE(name, type, merge_one)                                                  \
    static void name(const struct accumulator *self, struct stage *stage, char *const *into, \
                     const char *const *from, size_t count)                                  \
    {                                                                                        \
        const size_t offset = self->offset;                                                  \
        for (size_t i = 0; i < count; i++) {                                                 \
            merge_one((type *)(into[i] + offset), (const type *)(from[i] + offset), stage);  \
        }                                                                                    \
    }

/* What finishing one accumulator may need besides. */
struct finishing {
    const struct aggregate *aggregate;
    struct stage *stage;
    int64_t records;
};

/* `result_type finish_one(const type *accumulator, struct finishing finishing)` */
#define DEFINE_FINISH(name, type, result_type, finish_one)                                         \
    static void name(const struct aggregate *self, struct stage *stage, const char *const *blocks, \
                     size_t count, struct output output)                                           \
    {                                                                                              \
        const size_t offset = self->offset;                                                        \
        for (size_t i = 0; i < count; i++) {                                                       \
            struct finishing finishing = {self, stage, block_count(blocks[i])};                    \
            result_type result = finish_one((const type *)(blocks[i] + offset), finishing);        \
            memcpy(output_at(output, i), &result, sizeof result);                                  \
        }                                                                                          \
    }

#define UNUSED __attribute__((unused))

#endif
