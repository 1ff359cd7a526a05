/* Distinct counts: the set of the values' hashes while that is small, then a HyperLogLog.
 *
 * Which of the two it is depends only on the number of distinct values, and the registers only on
 * the set of them, so the result does not depend on order. With 2^14 registers the standard error
 * is 1.04 / 2^7, or 0.8%. */
#include <math.h>

#include "operators/aggregate/builtin.h"

enum {
    LARGEST_EXACT = 1000,
    FIRST_CAPACITY = 4,
    LARGEST_CAPACITY = 2048,
    INDEX_BITS = 14,
    REGISTERS = 1 << INDEX_BITS,
    LARGEST_RANK = 64 - INDEX_BITS + 1,
};

static_assert(2 * (LARGEST_EXACT + 1) <= LARGEST_CAPACITY, "the set is at most half full");

/* Open addressing, where 0 is an empty slot. */
struct hash_set {
    uint64_t *slots;
    uint32_t count, capacity;
};

struct distinct {
    struct hash_set hashes;
    uint8_t *registers;
};

/* ---- The set ---- */

enum { LIST_ROOM = LARGEST_EXACT + 2 };

/* Returns the end of the list. A branch on whether each slot is empty would cost more than all that
 * is done with them. */
static const uint64_t *list_hashes(const struct hash_set *set, uint64_t list[LIST_ROOM])
{
    uint64_t *end = list;
    for (size_t i = 0; i < set->capacity; i++) {
        *end = set->slots[i];
        end += set->slots[i] != 0;
    }
    return end;
}

static inline void insert_hash(struct hash_set *set, uint64_t hash)
{
    size_t mask = set->capacity - 1;
    size_t at = hash & mask;
    while ((set->slots[at] != 0) & (set->slots[at] != hash)) {
        at = (at + 1) & mask;
    }
    set->count += set->slots[at] == 0;
    set->slots[at] = hash;
}

static void free_set(struct hash_set *set, struct stage *stage)
{
    memory_put(&stage->memory, set->slots, set->capacity * sizeof *set->slots);
    *set = (struct hash_set){0};
}

static void resize_set(struct hash_set *set, struct stage *stage, size_t capacity)
{
    uint64_t list[LIST_ROOM];
    const uint64_t *end = list_hashes(set, list);
    free_set(set, stage);
    set->slots = memory_get(&stage->memory, capacity * sizeof *set->slots);
    set->capacity = (uint32_t)capacity;
    for (const uint64_t *hash = list; hash < end; hash++) {
        insert_hash(set, *hash);
    }
}

/* ---- Adding ---- */

static inline void add_to_registers(uint8_t *registers, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << INDEX_BITS | REGISTERS / 2) + 1);
    uint8_t *held = &registers[hash >> (64 - INDEX_BITS)];
    *held = rank > *held ? rank : *held;
}

static void add_set_to_registers(uint8_t *registers, const struct hash_set *set)
{
    uint64_t list[LIST_ROOM];
    const uint64_t *end = list_hashes(set, list);
    for (const uint64_t *hash = list; hash < end; hash++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): all before `end` were written. */
        add_to_registers(registers, *hash);
    }
}

static void switch_to_registers(struct distinct *distinct, struct stage *stage)
{
    distinct->registers = memory_get(&stage->memory, REGISTERS);
    add_set_to_registers(distinct->registers, &distinct->hashes);
    free_set(&distinct->hashes, stage);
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
    struct hash_set *set = &distinct->hashes;
    if (UNLIKELY(2 * set->count >= set->capacity)) {
        resize_set(set, stage,
                   min_size(max_size(4 * (size_t)set->capacity, FIRST_CAPACITY), LARGEST_CAPACITY));
    }
    insert_hash(set, hash);
    if (set->count > LARGEST_EXACT) {
        switch_to_registers(distinct, stage);
    }
}

static void merge_hashes(struct distinct *into, const struct hash_set *from, struct stage *stage)
{
    if (into->registers) {
        add_set_to_registers(into->registers, from);
        return;
    }
    if (into->hashes.capacity == 0 && from->count > 0) {
        resize_set(&into->hashes, stage, from->capacity);
        memcpy(into->hashes.slots, from->slots, from->capacity * sizeof *from->slots);
        into->hashes.count = from->count;
        return;
    }
    uint64_t list[LIST_ROOM];
    const uint64_t *end = list_hashes(from, list);
    for (const uint64_t *hash = list; hash < end; hash++) {
        add_hash(into, hash, stage);
    }
}

static void merge_distinct(struct distinct *into, const struct distinct *from, struct stage *stage)
{
    if (!from->registers) {
        merge_hashes(into, &from->hashes, stage);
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

/* ---- Finishing ---- */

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
    /* Most registers have one of a few ranks, and one tally for them would be a long chain. */
    enum { TALLIES = 8 };
    uint32_t tallies[LARGEST_RANK + 1][TALLIES] = {0};
    for (size_t i = 0; i < REGISTERS; i += TALLIES) {
        for (size_t t = 0; t < TALLIES; t++) {
            tallies[distinct->registers[i + t]][t]++;
        }
    }
    uint32_t with_rank[LARGEST_RANK + 1] = {0};
    for (size_t i = 0; i < (size_t)(LARGEST_RANK + 1) * TALLIES; i++) {
        with_rank[i / TALLIES] += tallies[i / TALLIES][i % TALLIES];
    }
    double sum = REGISTERS * empty_weight((double)with_rank[0] / REGISTERS);
    for (int rank = 1; rank <= LARGEST_RANK; rank++) {
        sum += ldexp(with_rank[rank], -rank);
    }
    return llround(fmax((double)REGISTERS * REGISTERS / (2 * M_LN2 * sum), LARGEST_EXACT + 1));
}

/* ---- Ownership ---- */

static void release_distinct(UNUSED const struct accumulator *self, struct stage *stage,
                             void *state)
{
    struct distinct *distinct = state;
    free_set(&distinct->hashes, stage);
    memory_put(&stage->memory, distinct->registers, REGISTERS);
}

static void save_distinct(UNUSED const struct accumulator *self, UNUSED struct stage *stage,
                          const void *state, struct archive *archive)
{
    const struct distinct *distinct = state;
    archive_number(archive, distinct->registers != NULL);
    if (distinct->registers) {
        archive_put(archive, distinct->registers, REGISTERS);
        return;
    }
    uint64_t list[LIST_ROOM];
    const uint64_t *end = list_hashes(&distinct->hashes, list);
    archive_number(archive, distinct->hashes.count);
    for (const uint64_t *hash = list; hash < end; hash++) {
        archive_number(archive, *hash);
    }
}

static void load_distinct(UNUSED const struct accumulator *self, struct stage *stage, void *state,
                          struct cursor *cursor)
{
    struct distinct *distinct = state;
    if (cursor_number(cursor) == 0) {
        for (size_t left = cursor_count(cursor); left > 0; left--) {
            add_hash(distinct, &(uint64_t){cursor_number(cursor)}, stage);
        }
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

/* The sets are scattered, and a mispredicted probe would stop their cache misses overlapping. */
static void add_prefetched(const struct accumulator *self, struct stage *stage, char *const *blocks,
                           const struct feed *feed)
{
    for (size_t i = 0; i < feed->batch.count; i++) {
        const struct hash_set *set = &((const struct distinct *)(blocks[i] + self->offset))->hashes;
        uint64_t hash = load_u64(column_at(feed->operands[self->operands[0]], i));
        if (set->slots) {
            __builtin_prefetch(&set->slots[hash & (set->capacity - 1)]);
        }
    }
    add_hashes(self, stage, blocks, feed);
}

void choose_distinct(struct aggregation *aggregation, struct aggregate *aggregate,
                     const weir_field *field)
{
    static const struct accumulator_class class = {sizeof(struct distinct), add_prefetched,
                                                   merge_distincts, &ownership};
    accumulate_operand(aggregation, aggregate, &class, field, AS_HASH);
    aggregate_yields(aggregate, finish_distincts, WEIR_KIND_INT, sizeof(int64_t));
    aggregate->is_count = true;
}
