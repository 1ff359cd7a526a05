/* Minimum and maximum.
 *
 * A value of fixed form is turned into a rank: an unsigned number that is larger for a better
 * value. Then both aggregates keep the largest rank, and zero is the empty state. */
#include <math.h>

#include "operators/aggregate/builtin.h"

#define SIGN (UINT64_C(1) << 63)
#define FOR_MAX UINT64_C(0)
#define FOR_MIN UINT64_MAX

static inline void keep_larger(uint64_t *best, const uint64_t *rank, UNUSED struct stage *stage)
{
    *best = *rank > *best ? *rank : *best;
}

DEFINE_MERGE(merge_ranks, uint64_t, keep_larger)

static inline uint64_t rank_unsigned(uint64_t bits, uint64_t flip)
{
    return bits ^ flip;
}

static inline uint64_t rank_signed(uint64_t bits, uint64_t flip)
{
    return bits ^ SIGN ^ flip;
}

/* A negative double's bits run backwards. No number ranks 0, so that is left to mean missing. */
static inline uint64_t rank_real(uint64_t bits, uint64_t flip)
{
    return isnan(load_double(&bits)) ? 0 : (bits & SIGN ? ~bits : bits | SIGN) ^ flip;
}

static inline uint64_t unrank_real(uint64_t rank, uint64_t flip)
{
    static const double missing = NAN;
    uint64_t ordered = rank ^ flip;
    return rank == 0 ? load_u64(&missing) : ordered & SIGN ? ordered ^ SIGN : ~ordered;
}

struct extreme {
    struct accumulator_class class;
    finish_fn *finish;
};

#define DEFINE_RANKED(name, rank, unrank, flip)                                               \
    static inline void add_one_##name(uint64_t *best, const char *value, struct stage *stage) \
    {                                                                                         \
        keep_larger(best, &(uint64_t){rank(load_u64(value), flip)}, stage);                   \
    }                                                                                         \
    static inline uint64_t value_of_##name(const uint64_t *best,                              \
                                           UNUSED struct finishing finishing)                 \
    {                                                                                         \
        return unrank(*best, flip);                                                           \
    }                                                                                         \
    DEFINE_ADD(add_##name, uint64_t, add_one_##name)                                          \
    DEFINE_FINISH(finish_##name, uint64_t, uint64_t, value_of_##name)                         \
    static const struct extreme name = {{sizeof(uint64_t), add_##name, merge_ranks, NULL},    \
                                        finish_##name}

DEFINE_RANKED(least_signed, rank_signed, rank_signed, FOR_MIN);
DEFINE_RANKED(greatest_signed, rank_signed, rank_signed, FOR_MAX);
DEFINE_RANKED(least_unsigned, rank_unsigned, rank_unsigned, FOR_MIN);
DEFINE_RANKED(greatest_unsigned, rank_unsigned, rank_unsigned, FOR_MAX);
DEFINE_RANKED(least_real, rank_real, unrank_real, FOR_MIN);
DEFINE_RANKED(greatest_real, rank_real, unrank_real, FOR_MAX);

/* ---- Numbers of either form ---- */

/* Of 2 and 2.0 the integer wins, so that order does not matter. */
static inline void keep_better(weir_number *best, const void *value, int direction)
{
    weir_number number;
    memcpy(&number, value, sizeof number);
    if (number.form == WEIR_INTEGER && best->form == WEIR_INTEGER) {
        best->integer = direction > 0 ? max_time(best->integer, number.integer)
                                      : min_time(best->integer, number.integer);
        return;
    }
    if (number.form == WEIR_MISSING || (number.form == WEIR_REAL && isnan(number.real))) {
        return;
    }
    int lead = best->form == WEIR_MISSING ? 1 : direction * number_compare(number, *best);
    if (lead > 0 || (lead == 0 && number.form == WEIR_INTEGER)) {
        *best = number;
    }
}

static inline void keep_least(weir_number *best, const void *value, UNUSED struct stage *stage)
{
    keep_better(best, value, -1);
}

static inline void keep_greatest(weir_number *best, const void *value, UNUSED struct stage *stage)
{
    keep_better(best, value, 1);
}

static inline weir_number best_number(const weir_number *best, UNUSED struct finishing finishing)
{
    return *best;
}

DEFINE_ADD(add_least, weir_number, keep_least)
DEFINE_ADD(add_greatest, weir_number, keep_greatest)
DEFINE_MERGE(merge_least, weir_number, keep_least)
DEFINE_MERGE(merge_greatest, weir_number, keep_greatest)
DEFINE_FINISH(finish_number, weir_number, weir_number, best_number)

static const struct extreme least_number = {{sizeof(weir_number), add_least, merge_least, NULL},
                                            finish_number};
static const struct extreme greatest_number = {
    {sizeof(weir_number), add_greatest, merge_greatest, NULL}, finish_number};

/* ---- Choosing ---- */

static void choose_extreme(struct aggregation *aggregation, struct aggregate *aggregate,
                           const weir_field *field, bool greatest)
{
    const struct extreme *extreme = greatest ? &greatest_signed : &least_signed;
    weir_kind kind = field->kind;
    if (kind == WEIR_KIND_UINT) {
        extreme = greatest ? &greatest_unsigned : &least_unsigned;
    } else if (kind == WEIR_KIND_REAL) {
        extreme = greatest ? &greatest_real : &least_real;
    } else if (kind == WEIR_KIND_NUMBER) {
        extreme = greatest ? &greatest_number : &least_number;
    }
    accumulate_operand(aggregation, aggregate, &extreme->class, field, AS_VALUE);

    aggregate->declared.unit = field->unit;
    aggregate_yields(aggregate, extreme->finish, kind, field->size);
    aggregate->written.size = extreme->class.size;
    if (kind == WEIR_KIND_BOOL || kind == WEIR_KIND_FIRING) {
        aggregate->written.kind = WEIR_KIND_INT;
    }
}

void choose_min(struct aggregation *aggregation, struct aggregate *aggregate,
                const weir_field *field)
{
    if (field_is_text(field)) {
        choose_least_text(aggregation, aggregate, field);
    } else {
        choose_extreme(aggregation, aggregate, field, false);
    }
}

void choose_max(struct aggregation *aggregation, struct aggregate *aggregate,
                const weir_field *field)
{
    if (field_is_text(field)) {
        choose_greatest_text(aggregation, aggregate, field);
    } else {
        choose_extreme(aggregation, aggregate, field, true);
    }
}
