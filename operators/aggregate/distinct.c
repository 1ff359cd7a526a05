/* Distinct counts: the set of the values' hashes while that is small, then a HyperLogLog.
 *
 * Which of the two it is depends only on the number of distinct values, and the registers only on
 * the set of them, so the result does not depend on order. With 2^14 registers the standard error
 * is 1.04 / 2^7, or 0.8%. */
#include <math.h>

#include "operators/aggregate/sketch.h"

enum {
    LARGEST_EXACT = 1000,
    INDEX_BITS = 14,
    REGISTERS = 1 << INDEX_BITS,
    LARGEST_RANK = 64 - INDEX_BITS + 1,
};

struct distinct {
    struct word_set hashes;
    uint8_t *registers;
};

static inline void add_to_registers(uint8_t *registers, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << INDEX_BITS | REGISTERS / 2) + 1);
    uint8_t *held = &registers[hash >> (64 - INDEX_BITS)];
    *held = rank > *held ? rank : *held;
}

static void switch_to_registers(struct distinct *distinct, struct stage *stage)
{
    distinct->registers = memory_get(&stage->memory, REGISTERS);
    for (size_t i = 0; i < distinct->hashes.capacity; i++) {
        if (distinct->hashes.words[i] != 0) {
            add_to_registers(distinct->registers, distinct->hashes.words[i]);
        }
    }
    word_set_free(&distinct->hashes, &stage->memory);
}

static inline void add_hash(struct distinct *distinct, const void *value, struct stage *stage)
{
    uint64_t hash = load_u64(value);
    if (hash == 0) {
        return;
    }
    if (distinct->registers) {
        add_to_registers(distinct->registers, hash);
        return;
    }
    word_set_upsert(&distinct->hashes, &stage->memory, hash, UINT64_MAX);
    if (distinct->hashes.count > LARGEST_EXACT) {
        switch_to_registers(distinct, stage);
    }
}

static void merge_distinct(struct distinct *into, const struct distinct *from, struct stage *stage)
{
    for (size_t i = 0; i < from->hashes.capacity; i++) {
        add_hash(into, &from->hashes.words[i], stage);
    }
    if (!from->registers) {
        return;
    }
    if (!into->registers) {
        switch_to_registers(into, stage);
    }
    uint8_t *restrict ours = into->registers;
    const uint8_t *restrict theirs = from->registers;
    for (size_t i = 0; i < REGISTERS; i++) {
        ours[i] = theirs[i] > ours[i] ? theirs[i] : ours[i];
    }
}

/* What the empty registers weigh, given their share: x + x^2 + 2 x^4 + 4 x^8 + ... This is Ertl's
 * correction, which leaves no bias at small counts and needs no tables. */
static double empty_weight(double share)
{
    double sum = share;
    for (int term = 0; term < 64; term++) {
        share *= share;
        sum += ldexp(share, term);
    }
    return sum;
}

static int64_t count_distinct(const struct distinct *distinct, UNUSED struct finishing finishing)
{
    if (!distinct->registers) {
        return distinct->hashes.count;
    }
    uint32_t with_rank[LARGEST_RANK + 1] = {0};
    for (size_t i = 0; i < REGISTERS; i++) {
        with_rank[distinct->registers[i]]++;
    }
    double sum = REGISTERS * empty_weight((double)with_rank[0] / REGISTERS);
    for (int rank = 1; rank <= LARGEST_RANK; rank++) {
        sum += ldexp(with_rank[rank], -rank);
    }
    return llround(fmax((double)REGISTERS * REGISTERS / (2 * M_LN2 * sum), LARGEST_EXACT + 1));
}

static void release_distinct(UNUSED const struct accumulator *self, struct stage *stage,
                             void *state)
{
    struct distinct *distinct = state;
    word_set_free(&distinct->hashes, &stage->memory);
    memory_put(&stage->memory, distinct->registers, REGISTERS);
}

static void save_distinct(UNUSED const struct accumulator *self, UNUSED struct stage *stage,
                          const void *state, struct archive *archive)
{
    const struct distinct *distinct = state;
    archive_number(archive, distinct->registers != NULL);
    if (distinct->registers) {
        archive_put(archive, distinct->registers, REGISTERS);
    } else {
        word_set_save(&distinct->hashes, archive);
    }
}

static void load_distinct(UNUSED const struct accumulator *self, struct stage *stage, void *state,
                          struct cursor *cursor)
{
    struct distinct *distinct = state;
    if (cursor_number(cursor) == 0) {
        word_set_load(&distinct->hashes, &stage->memory, UINT64_MAX, cursor);
        return;
    }
    switch_to_registers(distinct, stage);
    cursor_read(cursor, distinct->registers, REGISTERS);
    for (size_t i = 0; i < REGISTERS; i++) {
        cursor->overrun |= distinct->registers[i] > LARGEST_RANK;
    }
}

static const struct ownership ownership = {release_distinct, save_distinct, load_distinct};

DEFINE_ADD(add_hashes, struct distinct, add_hash)
DEFINE_MERGE(merge_distincts, struct distinct, merge_distinct)
DEFINE_FINISH(finish_distincts, struct distinct, int64_t, count_distinct)

void choose_distinct(struct aggregation *aggregation, struct aggregate *aggregate,
                     const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct distinct), add_hashes,
                                                   merge_distincts, &ownership};
    accumulate_operand(aggregation, aggregate, &class, field, AS_HASH);
    aggregate_yields(aggregate, finish_distincts, WEIR_KIND_INT, sizeof(int64_t));
    aggregate->is_count = true;
}
