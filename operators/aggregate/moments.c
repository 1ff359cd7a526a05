/* Standard deviation and weighted mean. */
#include <math.h>

#include "operators/aggregate/builtin.h"

/* ---- Standard deviation ---- */

/* Squares are taken about the running mean, so a large offset does not cancel the digits away. */
struct spread {
    double count, mean, squares;
};

static inline void add_deviation(struct spread *spread, const char *value,
                                 UNUSED struct stage *stage)
{
    double real = load_double(value);
    if (!isnan(real)) {
        double deviation = real - spread->mean;
        spread->count++;
        spread->mean += deviation / spread->count;
        spread->squares += deviation * (real - spread->mean);
    }
}

static inline void merge_spread(struct spread *into, const struct spread *from,
                                UNUSED struct stage *stage)
{
    if (from->count > 0) {
        double distance = from->mean - into->mean;
        double share = from->count / (into->count + from->count);
        into->squares += from->squares + distance * (distance * into->count * share);
        into->mean += distance * share;
        into->count += from->count;
    }
}

static inline double sample_deviation(const struct spread *spread,
                                      UNUSED struct finishing finishing)
{
    return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1)) : NAN;
}

DEFINE_ADD(add_deviations, struct spread, add_deviation)
DEFINE_MERGE(merge_spreads, struct spread, merge_spread)
DEFINE_FINISH(finish_deviations, struct spread, double, sample_deviation)

void choose_stddev(struct aggregation *aggregation, struct aggregate *aggregate,
                   const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct spread), add_deviations,
                                                   merge_spreads, NULL};
    accumulate_operand(aggregation, aggregate, &class, field, AS_REAL);
    aggregate_yields(aggregate, finish_deviations, WEIR_KIND_REAL, sizeof(double));
}

/* ---- Weighted mean ---- */

struct weighted_sum {
    double total, weight;
};

static void add_weighted(const struct accumulator *self, UNUSED struct stage *stage,
                         char *const *blocks, const struct feed *feed)
{
    const struct column values = feed->operands[self->operands[0]];
    const struct column weights = feed->operands[self->operands[1]];
    for (size_t i = 0; i < feed->batch.count; i++) {
        double value = load_double(column_at(values, i));
        double weight = load_double(column_at(weights, i));
        if (!isunordered(value, weight)) {
            struct weighted_sum *sum = (struct weighted_sum *)(blocks[i] + self->offset);
            sum->total += value * weight;
            sum->weight += weight;
        }
    }
}

static inline void merge_weighted_sum(struct weighted_sum *into, const struct weighted_sum *from,
                                      UNUSED struct stage *stage)
{
    into->total += from->total;
    into->weight += from->weight;
}

static inline double weighted_mean(const struct weighted_sum *sum,
                                   UNUSED struct finishing finishing)
{
    return sum->weight != 0 ? sum->total / sum->weight : NAN;
}

DEFINE_MERGE(merge_weighted, struct weighted_sum, merge_weighted_sum)
DEFINE_FINISH(finish_weighted, struct weighted_sum, double, weighted_mean)

void choose_weighted_mean(struct aggregation *aggregation, struct aggregate *aggregate,
                          const weir_field *field, const weir_field *weight)
{
    static const struct accumulator_class class = {sizeof(struct weighted_sum), add_weighted,
                                                   merge_weighted, NULL};
    struct operand operands[] = {operand_of(field, AS_REAL), operand_of(weight, AS_REAL)};
    aggregation_accumulate(aggregation, aggregate, (struct accumulator){.class = &class}, operands,
                           2);
    aggregate_yields(aggregate, finish_weighted, WEIR_KIND_REAL, sizeof(double));
}
