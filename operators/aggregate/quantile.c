/* Quantiles, from a histogram whose buckets grow with their values.
 *
 * A value's bucket is its sign, its exponent and the first six bits of its mantissa. So a bucket is
 * at most 1/64 as wide as its values are large, and its middle is within 0.8% of each of them.
 * Merging adds counts, so the result does not depend on order. Only buckets in use take room. */
#include <math.h>

#include "operators/aggregate/sketch.h"

enum {
    DROPPED_BITS = 52 - 6,
    BUCKET_BITS = 64 - DROPPED_BITS,
    ZERO_BUCKET = 1 << (BUCKET_BITS - 1),
    INFINITE_MAGNITUDE = 0x7ff << 6,
};

/* A word of the set is a count above a bucket. */
#define BUCKET_MASK ((UINT64_C(1) << BUCKET_BITS) - 1)

/* The exact extremes keep a result within the values, and a lone value as it is. */
struct histogram {
    struct word_set buckets;
    double least, greatest;
};

/* Rises with the value, and is never 0. */
static inline uint64_t bucket_of(uint64_t bits)
{
    uint64_t magnitude = bits << 1 >> (DROPPED_BITS + 1);
    return bits >> 63 ? ZERO_BUCKET - magnitude : ZERO_BUCKET + magnitude;
}

static double middle_of(uint64_t bucket)
{
    uint64_t magnitude = bucket < ZERO_BUCKET ? ZERO_BUCKET - bucket : bucket - ZERO_BUCKET;
    uint64_t half = magnitude == 0 || magnitude == INFINITE_MAGNITUDE ? 0 : 1;
    uint64_t bits = (2 * magnitude + half) << (DROPPED_BITS - 1);
    return bucket < ZERO_BUCKET ? -load_double(&bits) : load_double(&bits);
}

static inline void widen(struct histogram *histogram, double least, double greatest)
{
    if (UNLIKELY(histogram->buckets.count == 0)) {
        histogram->least = least;
        histogram->greatest = greatest;
    }
    histogram->least = least < histogram->least ? least : histogram->least;
    histogram->greatest = greatest > histogram->greatest ? greatest : histogram->greatest;
}

static inline void add_to_bucket(struct histogram *histogram, struct stage *stage, uint64_t bucket,
                                 uint64_t count)
{
    *word_set_upsert(&histogram->buckets, &stage->memory, bucket, BUCKET_MASK) += count
                                                                                  << BUCKET_BITS;
}

static inline void add_value(struct histogram *histogram, const char *value, struct stage *stage)
{
    double real = load_double(value);
    if (!isnan(real)) {
        widen(histogram, real, real);
        add_to_bucket(histogram, stage, bucket_of(load_u64(value)), 1);
    }
}

static void merge_histogram(struct histogram *into, const struct histogram *from,
                            struct stage *stage)
{
    if (from->buckets.count > 0) {
        widen(into, from->least, from->greatest);
    }
    for (size_t i = 0; i < from->buckets.capacity; i++) {
        uint64_t word = from->buckets.words[i];
        if (word != 0) {
            add_to_bucket(into, stage, word & BUCKET_MASK, word >> BUCKET_BITS);
        }
    }
}

static uint64_t count_up_to(const uint64_t *words, size_t count, uint64_t bucket)
{
    uint64_t values = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t is_above = (bucket - (words[i] & BUCKET_MASK)) >> 63;
        values += words[i] >> BUCKET_BITS & (is_above - 1);
    }
    return values;
}

/* `words` are the histogram's, without the empty ones. */
static double find_quantile(const struct histogram *histogram, const uint64_t *words,
                            double quantile)
{
    size_t count = histogram->buckets.count;
    double total = (double)count_up_to(words, count, BUCKET_MASK);
    /* The allowance keeps 0.07 * 100, which is a hair over 7, at rank 7. */
    double rank = ceil(quantile * total * (1 - 0x1p-50));
    if (rank <= 1 || rank >= total) {
        return rank <= 1 ? histogram->least : histogram->greatest;
    }
    uint64_t low = bucket_of(load_u64(&histogram->least));
    uint64_t high = bucket_of(load_u64(&histogram->greatest));
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if ((double)count_up_to(words, count, middle) >= rank) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return fmin(fmax(middle_of(low), histogram->least), histogram->greatest);
}

static double value_at_quantile(const struct histogram *histogram, struct finishing finishing)
{
    const struct word_set *buckets = &histogram->buckets;
    if (buckets->count == 0) {
        return NAN;
    }
    struct arena before = finishing.stage->scratch;
    uint64_t *words = stage_scratch(finishing.stage, (buckets->count + 1) * sizeof *words);
    for (size_t i = 0, used = 0; i < buckets->capacity; i++) {
        words[used] = buckets->words[i];
        used += buckets->words[i] != 0;
    }
    double value = find_quantile(histogram, words, finishing.aggregate->quantile);
    arena_rewind(&finishing.stage->scratch, before);
    return value;
}

static void release_histogram(UNUSED const struct accumulator *self, struct stage *stage,
                              void *state)
{
    word_set_free(&((struct histogram *)state)->buckets, &stage->memory);
}

static void save_histogram(UNUSED const struct accumulator *self, UNUSED struct stage *stage,
                           const void *state, struct archive *archive)
{
    const struct histogram *histogram = state;
    archive_put(archive, &histogram->least, sizeof(double));
    archive_put(archive, &histogram->greatest, sizeof(double));
    word_set_save(&histogram->buckets, archive);
}

static void load_histogram(UNUSED const struct accumulator *self, struct stage *stage, void *state,
                           struct cursor *cursor)
{
    struct histogram *histogram = state;
    cursor_read(cursor, &histogram->least, sizeof(double));
    cursor_read(cursor, &histogram->greatest, sizeof(double));
    word_set_load(&histogram->buckets, &stage->memory, BUCKET_MASK, cursor);
}

static const struct ownership ownership = {release_histogram, save_histogram, load_histogram};

DEFINE_ADD(add_values, struct histogram, add_value)
DEFINE_MERGE(merge_histograms, struct histogram, merge_histogram)
DEFINE_FINISH(finish_quantiles, struct histogram, double, value_at_quantile)

void choose_quantile(struct aggregation *aggregation, struct aggregate *aggregate,
                     const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct histogram), add_values,
                                                   merge_histograms, &ownership};
    accumulate_operand(aggregation, aggregate, &class, field, AS_REAL);
    aggregate_yields(aggregate, finish_quantiles, WEIR_KIND_REAL, sizeof(double));
}
