/* Quantiles, from a histogram whose buckets grow with their values.
 *
 * A value's bucket is its sign, its exponent and the first six bits of its mantissa. So a bucket is
 * at most 1/64 as wide as its values are large, and its middle is within 0.8% of each of them.
 * Merging adds counts, so the result does not depend on order.
 *
 * New buckets are only listed. When there are many they are counted, in a row for each octave that
 * is in use. So a small histogram stays small, and large ones merge as plain arrays. */
#include <math.h>

#include "operators/aggregate/builtin.h"

enum {
    ROW_BITS = 6,
    ROW_BUCKETS = 1 << ROW_BITS,
    DROPPED_BITS = 52 - ROW_BITS,
    BUCKET_BITS = 64 - DROPPED_BITS,
    OCTAVES = 1 << (BUCKET_BITS - ROW_BITS),
    ZERO_BUCKET = 1 << (BUCKET_BITS - 1),
    INFINITE_MAGNITUDE = 0x7ff << ROW_BITS,
    FIRST_LIST = 8,
    LONGEST_LIST = 512,
};

struct row {
    uint64_t octave;
    uint64_t counts[ROW_BUCKETS];
};

/* The exact extremes keep a result within the values, and a lone value as it is. */
struct histogram {
    int32_t *list;
    struct row *rows; /* In no order. */
    uint16_t listed, list_capacity, row_count, row_capacity;
    double least, greatest;
};

/* For each octave, one more than the number of its row, or 0. */
struct row_index {
    uint16_t of[OCTAVES];
};

/* Rises with the value, and is never 0. */
static inline int32_t bucket_of(uint64_t bits)
{
    int32_t magnitude = (int32_t)(bits << 1 >> (DROPPED_BITS + 1));
    return bits >> 63 ? ZERO_BUCKET - magnitude : ZERO_BUCKET + magnitude;
}

static double middle_of(uint64_t bucket)
{
    uint64_t magnitude = bucket < ZERO_BUCKET ? ZERO_BUCKET - bucket : bucket - ZERO_BUCKET;
    uint64_t half = magnitude == 0 || magnitude == INFINITE_MAGNITUDE ? 0 : 1;
    uint64_t bits = (2 * magnitude + half) << (DROPPED_BITS - 1);
    return bucket < ZERO_BUCKET ? -load_double(&bits) : load_double(&bits);
}

static inline bool is_empty(const struct histogram *histogram)
{
    return (histogram->listed | histogram->row_count) == 0;
}

static inline void widen(struct histogram *histogram, double least, double greatest)
{
    if (UNLIKELY(is_empty(histogram))) {
        histogram->least = least;
        histogram->greatest = greatest;
    }
    histogram->least = least < histogram->least ? least : histogram->least;
    histogram->greatest = greatest > histogram->greatest ? greatest : histogram->greatest;
}

/* ---- Rows ---- */

static void index_rows(const struct histogram *histogram, struct row_index *index)
{
    memset(index, 0, sizeof *index);
    for (size_t i = 0; i < histogram->row_count; i++) {
        index->of[histogram->rows[i].octave] = (uint16_t)(i + 1);
    }
}

static void reserve_rows(struct histogram *histogram, struct stage *stage, size_t count)
{
    size_t capacity = histogram->row_capacity;
    histogram->rows =
        memory_grow(&stage->memory, histogram->rows, sizeof *histogram->rows, &capacity, count);
    histogram->row_capacity = (uint16_t)capacity;
}

static inline struct row *row_of(struct histogram *histogram, struct stage *stage,
                                 struct row_index *index, uint64_t octave)
{
    if (UNLIKELY(index->of[octave] == 0)) {
        reserve_rows(histogram, stage, histogram->row_count + 1U);
        histogram->rows[histogram->row_count].octave = octave;
        index->of[octave] = ++histogram->row_count;
    }
    return &histogram->rows[index->of[octave] - 1];
}

static inline void count_bucket(struct histogram *histogram, struct stage *stage,
                                struct row_index *index, uint64_t bucket, uint64_t count)
{
    row_of(histogram, stage, index, bucket / ROW_BUCKETS)->counts[bucket % ROW_BUCKETS] += count;
}

static void count_list(struct histogram *into, const struct histogram *from, struct stage *stage,
                       struct row_index *index)
{
    const int32_t *list = from->list;
    for (size_t i = 0, count = from->listed; i < count; i++) {
        count_bucket(into, stage, index, (uint64_t)list[i], 1);
    }
}

/* ---- Adding ---- */

static void make_room_in_list(struct histogram *histogram, struct stage *stage)
{
    size_t capacity = histogram->list_capacity;
    if (capacity == LONGEST_LIST) {
        struct row_index index;
        index_rows(histogram, &index);
        count_list(histogram, histogram, stage, &index);
        histogram->listed = 0;
        return;
    }
    size_t grown = max_size(4 * capacity, FIRST_LIST);
    histogram->list = memory_extend(&stage->memory, histogram->list, capacity * sizeof(int32_t),
                                    grown * sizeof(int32_t));
    histogram->list_capacity = (uint16_t)grown;
}

static inline void list_bucket(struct histogram *histogram, struct stage *stage, int32_t bucket)
{
    if (UNLIKELY(histogram->listed == histogram->list_capacity)) {
        make_room_in_list(histogram, stage);
    }
    histogram->list[histogram->listed++] = bucket;
}

static inline void add_value(struct histogram *histogram, const char *value, struct stage *stage)
{
    double real = load_double(value);
    if (!isnan(real)) {
        widen(histogram, real, real);
        list_bucket(histogram, stage, bucket_of(load_u64(value)));
    }
}

static void add_row(struct row *restrict into, const struct row *restrict from)
{
    for (size_t i = 0; i < ROW_BUCKETS; i++) {
        into->counts[i] += from->counts[i];
    }
}

static void merge_histogram(struct histogram *into, const struct histogram *from,
                            struct stage *stage)
{
    if (is_empty(from)) {
        return;
    }
    widen(into, from->least, from->greatest);
    if (from->row_count == 0 && (into->row_count == 0 || from->listed < ROW_BUCKETS)) {
        for (size_t i = 0; i < from->listed; i++) {
            list_bucket(into, stage, from->list[i]);
        }
        return;
    }
    struct row_index index;
    index_rows(into, &index);
    reserve_rows(into, stage, from->row_count);
    for (size_t i = 0; i < from->row_count; i++) {
        add_row(row_of(into, stage, &index, from->rows[i].octave), &from->rows[i]);
    }
    count_list(into, from, stage, &index);
}

/* ---- Finishing ---- */

/* The sum of each row, in the stage's scratch. */
static const uint64_t *total_rows(const struct histogram *histogram, struct stage *stage)
{
    uint64_t *totals = stage_scratch(stage, histogram->row_count * sizeof *totals);
    for (size_t i = 0; i < histogram->row_count; i++) {
        uint64_t total = 0;
        for (size_t at = 0; at < ROW_BUCKETS; at++) {
            total += histogram->rows[i].counts[at];
        }
        totals[i] = total;
    }
    return totals;
}

static uint64_t count_below(const struct histogram *histogram, const uint64_t *totals,
                            int32_t octave)
{
    uint32_t listed = 0;
    for (size_t i = 0; i < histogram->listed; i++) {
        listed += histogram->list[i] < octave * ROW_BUCKETS;
    }
    uint64_t count = listed;
    for (size_t i = 0; i < histogram->row_count; i++) {
        count += totals[i] & -(uint64_t)(histogram->rows[i].octave < (size_t)octave);
    }
    return count;
}

static int32_t octave_at_rank(const struct histogram *histogram, const uint64_t *totals,
                              uint64_t rank)
{
    int32_t low = bucket_of(load_u64(&histogram->least)) / ROW_BUCKETS;
    int32_t high = bucket_of(load_u64(&histogram->greatest)) / ROW_BUCKETS;
    /* A zero is a thousand octaves below the other values, so the search starts from the top. */
    for (int32_t step = 2; low < high; step *= 2) {
        int32_t half = (high - low + 1) / 2;
        int32_t tried = high + 1 - (step < half ? step : half);
        if (count_below(histogram, totals, tried) < rank) {
            low = tried;
        } else {
            high = tried - 1;
        }
    }
    return low;
}

static uint64_t bucket_at_rank(const struct histogram *histogram, const uint64_t *totals,
                               uint64_t rank)
{
    int32_t octave = octave_at_rank(histogram, totals, rank);
    struct row row = {0};
    for (size_t i = 0; i < histogram->row_count; i++) {
        if (histogram->rows[i].octave == (size_t)octave) {
            row = histogram->rows[i];
        }
    }
    for (size_t i = 0; i < histogram->listed; i++) {
        uint32_t bucket = (uint32_t)histogram->list[i];
        row.counts[bucket % ROW_BUCKETS] += bucket / ROW_BUCKETS == (uint32_t)octave;
    }
    size_t at = 0;
    for (uint64_t seen = count_below(histogram, totals, octave); at + 1 < ROW_BUCKETS; at++) {
        seen += row.counts[at];
        if (seen >= rank) {
            break;
        }
    }
    return (size_t)octave * ROW_BUCKETS + at;
}

static double find_quantile(const struct histogram *histogram, const uint64_t *totals,
                            double quantile)
{
    double total = (double)count_below(histogram, totals, OCTAVES);
    /* The allowance keeps 0.07 * 100, which is a hair over 7, at rank 7. */
    double rank = ceil(quantile * total * (1 - 0x1p-50));
    if (rank <= 1 || rank >= total) {
        return rank <= 1 ? histogram->least : histogram->greatest;
    }
    double middle = middle_of(bucket_at_rank(histogram, totals, (uint64_t)rank));
    return fmin(fmax(middle, histogram->least), histogram->greatest);
}

static double value_at_quantile(const struct histogram *histogram, struct finishing finishing)
{
    if (is_empty(histogram)) {
        return NAN;
    }
    struct arena before = finishing.stage->scratch;
    double value = find_quantile(histogram, total_rows(histogram, finishing.stage),
                                 finishing.aggregate->quantile);
    arena_rewind(&finishing.stage->scratch, before);
    return value;
}

static void release_histogram(UNUSED const struct accumulator *self, struct stage *stage,
                              void *state)
{
    struct histogram *histogram = state;
    memory_put(&stage->memory, histogram->list, histogram->list_capacity * sizeof(int32_t));
    memory_put(&stage->memory, histogram->rows, histogram->row_capacity * sizeof(struct row));
}

/* ---- Checkpoints, which hold words of a count above a bucket. A bucket may recur. ---- */

static void save_histogram(UNUSED const struct accumulator *self, struct stage *stage,
                           const void *state, struct archive *archive)
{
    const struct histogram *histogram = state;
    struct arena before = stage->scratch;
    size_t room = histogram->listed + histogram->row_count * (size_t)ROW_BUCKETS;
    uint64_t *words = stage_scratch(stage, room * sizeof *words);
    size_t count = 0;
    for (; count < histogram->listed; count++) {
        words[count] = UINT64_C(1) << BUCKET_BITS | (uint64_t)histogram->list[count];
    }
    for (size_t i = 0; i < histogram->row_count; i++) {
        const struct row *row = &histogram->rows[i];
        for (size_t at = 0; at < ROW_BUCKETS; at++) {
            words[count] = row->counts[at] << BUCKET_BITS | (row->octave * ROW_BUCKETS + at);
            count += row->counts[at] > 0;
        }
    }
    archive_put(archive, &histogram->least, sizeof(double));
    archive_put(archive, &histogram->greatest, sizeof(double));
    archive_number(archive, count);
    for (size_t i = 0; i < count; i++) {
        archive_number(archive, words[i]);
    }
    arena_rewind(&stage->scratch, before);
}

static void load_histogram(UNUSED const struct accumulator *self, struct stage *stage, void *state,
                           struct cursor *cursor)
{
    struct histogram *histogram = state;
    cursor_read(cursor, &histogram->least, sizeof(double));
    cursor_read(cursor, &histogram->greatest, sizeof(double));
    struct row_index index = {0};
    size_t words = cursor_count(cursor);
    for (size_t i = 0; i < words; i++) {
        uint64_t word = cursor_number(cursor);
        uint64_t bucket = word % (1 << BUCKET_BITS);
        if (word >> BUCKET_BITS == 1 && words <= LONGEST_LIST) {
            list_bucket(histogram, stage, (int32_t)bucket);
        } else {
            count_bucket(histogram, stage, &index, bucket, word >> BUCKET_BITS);
        }
    }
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
