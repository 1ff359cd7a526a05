/* Count, sum and mean. */
#include <math.h>

#include "operators/aggregate/builtin.h"

static noreturn void fail_overflow(struct finishing finishing)
{
    stage_fail(finishing.stage, "the sum \"%s\" overflows a 64-bit integer",
               finishing.aggregate->declared.name);
}

/* ---- Integers ---- */

/* Worth `low + wraps * 2^64`. Only the final total can overflow, so whether a job fails does not
 * depend on the order of its additions. */
struct integer_sum {
    int64_t low, wraps;
};

static inline void add_low(struct integer_sum *sum, int64_t value)
{
    int64_t low;
    if (UNLIKELY(__builtin_add_overflow(sum->low, value, &low))) {
        sum->wraps += (low < 0) - (value < 0);
    }
    sum->low = low;
}

static inline wide_int integer_total(const struct integer_sum *sum)
{
    return sum->low + sum->wraps * ((wide_int)1 << 64);
}

static inline void add_signed(struct integer_sum *sum, const char *value,
                              UNUSED struct stage *stage)
{
    add_low(sum, load_i64(value));
}

static inline void add_unsigned(struct integer_sum *sum, const char *value,
                                UNUSED struct stage *stage)
{
    add_low(sum, load_i64(value));
    if (UNLIKELY(load_i64(value) < 0)) {
        sum->wraps++;
    }
}

static inline void merge_integer(struct integer_sum *into, const struct integer_sum *from,
                                 UNUSED struct stage *stage)
{
    add_low(into, from->low);
    into->wraps += from->wraps;
}

static inline int64_t signed_total(const struct integer_sum *sum, struct finishing finishing)
{
    if (sum->wraps != 0) {
        fail_overflow(finishing);
    }
    return sum->low;
}

static inline uint64_t unsigned_total(const struct integer_sum *sum, struct finishing finishing)
{
    if (integer_total(sum) > UINT64_MAX) {
        fail_overflow(finishing);
    }
    return (uint64_t)sum->low;
}

static inline double integer_as_real(const struct integer_sum *sum)
{
    return sum->wraps == 0 ? (double)sum->low : (double)integer_total(sum);
}

static inline double integer_mean(const struct integer_sum *sum, struct finishing finishing)
{
    return integer_as_real(sum) / (double)finishing.records;
}

DEFINE_ADD(add_signeds, struct integer_sum, add_signed)
DEFINE_ADD(add_unsigneds, struct integer_sum, add_unsigned)
DEFINE_MERGE(merge_integers, struct integer_sum, merge_integer)
DEFINE_FINISH(finish_signed_sums, struct integer_sum, int64_t, signed_total)
DEFINE_FINISH(finish_unsigned_sums, struct integer_sum, uint64_t, unsigned_total)
DEFINE_FINISH(finish_integer_means, struct integer_sum, double, integer_mean)

/* ---- Reals ---- */

/* Every accumulator that can meet missing values starts with the count of those present. */
struct real_sum {
    int64_t present;
    double total;
};

static inline void add_real(struct real_sum *sum, const char *value, UNUSED struct stage *stage)
{
    double real = load_double(value);
    bool present = !isnan(real);
    sum->present += present;
    sum->total += present ? real : 0;
}

static inline void merge_real(struct real_sum *into, const struct real_sum *from,
                              UNUSED struct stage *stage)
{
    into->present += from->present;
    into->total += from->total;
}

static inline double real_total(const struct real_sum *sum, UNUSED struct finishing finishing)
{
    return sum->present > 0 ? sum->total : NAN;
}

static inline double real_mean(const struct real_sum *sum, struct finishing finishing)
{
    return real_total(sum, finishing) / (double)sum->present;
}

DEFINE_ADD(add_reals, struct real_sum, add_real)
DEFINE_MERGE(merge_reals, struct real_sum, merge_real)
DEFINE_FINISH(finish_real_sums, struct real_sum, double, real_total)
DEFINE_FINISH(finish_real_means, struct real_sum, double, real_mean)

/* ---- Numbers of either form, whose sum stays exact until it meets a real ---- */

struct number_sum {
    int64_t present;
    struct integer_sum integers;
    struct real_sum reals;
};

static inline void add_number(struct number_sum *sum, const char *value, struct stage *stage)
{
    uint32_t form = load_u32(value + offsetof(weir_number, form));
    if (form == WEIR_INTEGER) {
        add_signed(&sum->integers, value, stage);
        sum->present++;
    } else if (form == WEIR_REAL) {
        add_real(&sum->reals, value, stage);
        sum->present += !isnan(load_double(value));
    }
}

static inline void merge_number(struct number_sum *into, const struct number_sum *from,
                                struct stage *stage)
{
    into->present += from->present;
    merge_integer(&into->integers, &from->integers, stage);
    merge_real(&into->reals, &from->reals, stage);
}

static inline double mixed_total(const struct number_sum *sum)
{
    return integer_as_real(&sum->integers) + sum->reals.total;
}

static inline weir_number number_total(const struct number_sum *sum, struct finishing finishing)
{
    if (sum->reals.present > 0) {
        return (weir_number){.real = mixed_total(sum), .form = WEIR_REAL};
    }
    return (weir_number){.integer = signed_total(&sum->integers, finishing),
                         .form = sum->present > 0 ? WEIR_INTEGER : WEIR_MISSING};
}

static inline double number_mean(const struct number_sum *sum, UNUSED struct finishing finishing)
{
    return sum->present > 0 ? mixed_total(sum) / (double)sum->present : NAN;
}

DEFINE_ADD(add_numbers, struct number_sum, add_number)
DEFINE_MERGE(merge_numbers, struct number_sum, merge_number)
DEFINE_FINISH(finish_number_sums, struct number_sum, weir_number, number_total)
DEFINE_FINISH(finish_number_means, struct number_sum, double, number_mean)

/* ---- Counts ---- */

static inline void add_hash(int64_t *present, const char *hash, UNUSED struct stage *stage)
{
    *present += load_u64(hash) != 0;
}

static inline void merge_count(int64_t *into, const int64_t *from, UNUSED struct stage *stage)
{
    *into += *from;
}

static inline int64_t count_of(const int64_t *count, UNUSED struct finishing finishing)
{
    return *count;
}

DEFINE_ADD(add_hashes, int64_t, add_hash)
DEFINE_MERGE(merge_counts, int64_t, merge_count)
DEFINE_FINISH(finish_counts, int64_t, int64_t, count_of)

/* ---- Choosing ---- */

struct summing {
    struct accumulator_class class;
    finish_fn *sum, *mean;
    size_t total_size;
};

/* clang-format off */
static const struct summing summings[] = {
    [WEIR_KIND_INT] = {{sizeof(struct integer_sum), add_signeds, merge_integers, NULL},
                       finish_signed_sums, finish_integer_means, sizeof(int64_t)},
    [WEIR_KIND_UINT] = {{sizeof(struct integer_sum), add_unsigneds, merge_integers, NULL},
                        finish_unsigned_sums, finish_integer_means, sizeof(uint64_t)},
    [WEIR_KIND_REAL] = {{sizeof(struct real_sum), add_reals, merge_reals, NULL},
                        finish_real_sums, finish_real_means, sizeof(double)},
    [WEIR_KIND_NUMBER] = {{sizeof(struct number_sum), add_numbers, merge_numbers, NULL},
                          finish_number_sums, finish_number_means, sizeof(weir_number)},
};
/* clang-format on */

static weir_kind kind_of_sum(const weir_field *field)
{
    return field->kind == WEIR_KIND_BOOL || field->kind == WEIR_KIND_FIRING ? WEIR_KIND_INT
                                                                            : field->kind;
}

static const struct summing *accumulate_sum(struct aggregation *aggregation,
                                            struct aggregate *aggregate, const weir_field *field)
{
    const struct summing *summing = &summings[kind_of_sum(field)];
    accumulate_operand(aggregation, aggregate, &summing->class, field, AS_VALUE);
    return summing;
}

void choose_sum(struct aggregation *aggregation, struct aggregate *aggregate,
                const weir_field *field)
{
    const struct summing *summing = accumulate_sum(aggregation, aggregate, field);
    aggregate_yields(aggregate, summing->sum, kind_of_sum(field), summing->total_size);
}

void choose_mean(struct aggregation *aggregation, struct aggregate *aggregate,
                 const weir_field *field)
{
    aggregate_yields(aggregate, accumulate_sum(aggregation, aggregate, field)->mean, WEIR_KIND_REAL,
                     sizeof(double));
}

/* A field that is never missing needs no accumulator: the block starts with its count of
 * records. */
void choose_count(struct aggregation *aggregation, struct aggregate *aggregate,
                  const weir_field *field)
{
    static const struct accumulator_class strings = {sizeof(int64_t), add_hashes, merge_counts,
                                                     NULL};
    if (field && field_is_pointer(field)) {
        accumulate_operand(aggregation, aggregate, &strings, field, AS_HASH);
    } else if (field && field_may_be_missing(field)) {
        accumulate_sum(aggregation, aggregate, field);
    }
    aggregate_yields(aggregate, finish_counts, WEIR_KIND_INT, sizeof(int64_t));
    aggregate->is_count = true;
}
