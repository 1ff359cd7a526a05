/* Looking a batch of keys up in tables. Throughout, `tables` moves on by `step` with each key. */
#include "runtime/state/table_index.h"

enum {
    GROUP = 512,
    HOT_GROUP = 1024,
    LEAST_UNCACHED_SIZE = 256 << 10, /* Of a table's entries. */
};

/* Keeps a loop of loads as it is. Vectorised, it would only put each value into a lane by hand. */
#define STAY_SCALAR() __asm__("" ::: "memory")

struct lookup {
    struct table *const *tables;
    size_t step;
    struct column keys;
    size_t count;
    char **values;
    bool adds;
};

/* A constant step specialises a kernel. Only several tables are ever searched without adding. */
KERNEL struct lookup with_step(struct lookup lookup, size_t step)
{
    lookup.step = step;
    lookup.adds |= step == 0;
    return lookup;
}

struct changes {
    size_t added;
    bool moved; /* A table has grown, so pointers to values are stale. */
};

KERNEL char *resolve(struct key_shape shape, struct table *table, const char *key, size_t passed,
                     bool adds, struct changes *changes)
{
    uint64_t hash = hash_of(shape, table, key);
    uint32_t *slot = find_slot(shape, table, key, hash, passed);
    if (*slot == 0 && adds) {
        if (UNLIKELY(table_is_full(table))) {
            table_grow(table);
            changes->moved = true;
            hash = hash_of(shape, table, key); /* The table is no longer hot. */
            slot = find_slot(shape, table, key, hash, 0);
        }
        changes->added++;
        *slot = add_entry(shape, table, key, hash);
    }
    return value_in(shape, table, *slot);
}

__attribute__((noinline)) static char *upsert_one(struct table *table, const char *key,
                                                  struct changes *changes)
{
    return WITH_KEY_SHAPE(table->key, resolve, table, key, 0, true, changes);
}

/* ---- Hot tables: a miss is so rare that a branch on it is cheaper than avoiding one ---- */

/* Returns how many keys were not in their own slots, and lists those in `missed`. */
KERNEL size_t find_hot(struct key_shape shape, struct lookup lookup, uint32_t *restrict missed)
{
    const struct table only = *lookup.tables[0];
    const uint64_t seed = *only.key->seed;
    const char *key = lookup.keys.first;
    uint32_t *next = missed;
    UNROLLED
    for (size_t i = 0; i < lookup.count; i++, key += lookup.keys.stride) {
        const struct table *table = lookup.step ? lookup.tables[i] : &only;
        prefetch_next_batch(key, lookup.keys, HOT_GROUP);
        uint64_t hash = hash_key(shape, seed, lookup.step == 0 || table->hot, key);
        uint32_t slot = table->index[hash >> table->shift];
        char *value =
            entry_of(table, lookup.step ? handle_in(table, slot) : slot) + shape.words * 8;
        lookup.values[i] = value;
        if (UNLIKELY(slot == 0 || !key_equal(shape, key, value - shape.words * 8))) {
            *next++ = (uint32_t)i;
        }
    }
    return (size_t)(next - missed);
}

/* That loop needs nearly every register, so it is compiled apart from its callers. */
__attribute__((noinline)) static size_t find_hot_apart(struct lookup lookup, uint32_t *missed)
{
    const struct key_layout *layout = lookup.tables[0]->key;
    return lookup.step == 0 ? WITH_KEY_SHAPE(layout, find_hot, with_step(lookup, 0), missed)
                            : WITH_KEY_SHAPE(layout, find_hot, with_step(lookup, 1), missed);
}

static void probe_hot(struct lookup lookup, struct changes *changes)
{
    uint32_t missed[HOT_GROUP];
    size_t count = find_hot_apart(lookup, missed);
    for (size_t m = 0; m < count; m++) {
        size_t i = missed[m];
        lookup.values[i] =
            upsert_one(lookup.tables[i * lookup.step], column_at(lookup.keys, i), changes);
    }
}

/* ---- Other tables ----
 *
 * The passes alternate between arithmetic, which the compiler vectorises, and bare loads, whose
 * cache misses overlap. None branches on what it finds. Only new keys, and the few that are beyond
 * their first slots, are then dealt with one by one. */

struct group {
    uint64_t hashes[GROUP];
    uint32_t slots[GROUP][PROBE_WIDTH];
    uint32_t passed[GROUP];
    uint32_t handles[GROUP];

    uint8_t missed[GROUP];
};

/* A lone table that is hot never comes here. */
KERNEL void hash_keys(struct key_shape shape, struct lookup lookup, struct group *restrict group)
{
    const uint64_t seed = *lookup.tables[0]->key->seed;
    if (lookup.step == 0 && shape.words == 1 && lookup.keys.stride == 8) {
        for (size_t i = 0; i < lookup.count; i++) {
            group->hashes[i] = hash_key(shape, seed, false, lookup.keys.first + 8 * i);
        }
        return;
    }
    UNROLLED
    for (size_t i = 0; i < lookup.count; i++) {
        prefetch_next_batch(column_at(lookup.keys, i), lookup.keys, (size_t)2 * GROUP);
        bool hot = lookup.step && lookup.tables[i]->hot;
        group->hashes[i] = hash_key(shape, seed, hot, column_at(lookup.keys, i));
    }
}

KERNEL void load_slots(struct lookup lookup, const struct table *only, bool uncached,
                       struct group *restrict group)
{
    for (size_t i = 0; uncached && i < lookup.count; i++) {
        const struct table *table = lookup.step ? lookup.tables[i] : only;
        __builtin_prefetch(&table->index[group->hashes[i] >> table->shift]);
    }
    UNROLLED
    for (size_t i = 0; i < lookup.count; i++) {
        const struct table *table = lookup.step ? lookup.tables[i] : only;
        memcpy(group->slots[i], &table->index[group->hashes[i] >> table->shift],
               sizeof *group->slots);
        STAY_SCALAR();
    }
}

/* Stops each key at the first of its slots that is empty or has its tag. */
KERNEL void choose_slots(struct key_shape shape, struct lookup lookup, const struct table *only,
                         struct group *restrict group)
{
    char **restrict values = lookup.values;
    for (size_t i = 0; i < lookup.count; i++) {
        const struct table *table = lookup.step ? lookup.tables[i] : only;
        uint32_t tag = tag_of(table, group->hashes[i]);
        uint32_t chosen = 0;
        uint32_t passed = PROBE_WIDTH;
#pragma GCC unroll 4
        for (uint32_t at = PROBE_WIDTH; at-- > 0;) {
            uint32_t slot = group->slots[i][at];
            uint32_t stops = -(uint32_t)((slot == 0) | ((slot & table->tag_mask) == tag));
            chosen = (slot & stops) | (chosen & ~stops);
            passed = (at & stops) | (passed & ~stops);
        }
        group->passed[i] = passed;
        group->handles[i] = handle_in(table, chosen);
        values[i] = entry_of(table, group->handles[i]) + 8 * shape.words;
    }
}

KERNEL void compare_keys(struct key_shape shape, struct lookup lookup, bool uncached,
                         struct group *restrict group)
{
    for (size_t i = 0; uncached && i < lookup.count; i++) {
        __builtin_prefetch(lookup.values[i] - 8 * shape.words);
    }
    for (size_t i = 0; shape.has_text && i < lookup.count; i++) {
        const char *found = lookup.values[i] - 8 * shape.words;
        if (key_is_spilled(shape, found)) {
            __builtin_prefetch(key_spilled_bytes(shape, found).data);
        }
    }
    UNROLLED
    for (size_t i = 0; i < lookup.count; i++) {
        group->missed[i] =
            !key_equal(shape, column_at(lookup.keys, i), lookup.values[i] - 8 * shape.words);
        STAY_SCALAR();
    }
    for (size_t i = 0; i < lookup.count; i++) {
        group->missed[i] |= group->handles[i] == 0;
    }
    memset(group->missed + lookup.count, 0, round_up(lookup.count, 64) - lookup.count);
}

/* A bit for each of 64 flags. The multiplication gathers the low bits of eight bytes in the top
 * one. */
static inline uint64_t flags_as_bits(const uint8_t *flags)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < 64; at += 8) {
        bits |= load_u64(flags + at) * UINT64_C(0x0102040810204080) >> 56 << at;
    }
    return bits;
}

KERNEL void probe_group(struct key_shape shape, struct lookup lookup, struct changes *changes)
{
    struct group group;
    const struct table only = *lookup.tables[0];
    bool uncached = only.count * only.entry_size >= LEAST_UNCACHED_SIZE;
    hash_keys(shape, lookup, &group);
    load_slots(lookup, &only, uncached, &group);
    choose_slots(shape, lookup, &only, &group);
    compare_keys(shape, lookup, uncached, &group);

    for (size_t first = 0; first < lookup.count; first += 64) {
        for (uint64_t bits = flags_as_bits(group.missed + first); bits != 0; bits &= bits - 1) {
            size_t i = first + (size_t)__builtin_ctzll(bits);
            lookup.values[i] =
                resolve(shape, lookup.tables[i * lookup.step], column_at(lookup.keys, i),
                        changes->moved ? 0 : group.passed[i], lookup.adds, changes);
        }
    }
}

/* ---- Whole batches ---- */

KERNEL size_t probe_batch(struct key_shape shape, struct lookup lookup)
{
    /* Growth is rare, so after it everything is simply looked up again. */
    struct changes changes = {.moved = lookup.count > 0};
    while (changes.moved) {
        changes.moved = false;
        for (size_t i = 0; i < lookup.count;) {
            bool hot = lookup.tables[0]->hot && lookup.adds;
            struct lookup part = lookup;
            part.tables += i * lookup.step;
            part.keys.first = column_at(lookup.keys, i);
            part.count = min_size(hot ? HOT_GROUP : GROUP, lookup.count - i);
            part.values += i;
            if (hot) {
                probe_hot(part, &changes);
            } else {
                probe_group(shape, part, &changes);
            }
            i += part.count;
        }
    }
    return changes.added;
}

/* Compiled once for one table and once for several, and each of those for every kind of vector. */
KERNEL size_t probe_either(struct lookup lookup)
{
    const struct key_layout *layout = lookup.tables[0]->key;
    return lookup.step == 0 ? WITH_KEY_SHAPE(layout, probe_batch, with_step(lookup, 0))
                            : WITH_KEY_SHAPE(layout, probe_batch, with_step(lookup, 1));
}

static size_t probe_portably(struct lookup lookup)
{
    return probe_either(lookup);
}

#ifdef __x86_64__
AVX2 static size_t probe_avx2(struct lookup lookup)
{
    return probe_either(lookup);
}

AVX512 static size_t probe_avx512(struct lookup lookup)
{
    return probe_either(lookup);
}
#endif

static size_t probe(enum vectors vectors, struct lookup lookup)
{
    return lookup.count == 0
               ? 0
               : BY_VECTORS(vectors, probe_portably, probe_avx2, probe_avx512)(lookup);
}

size_t table_upsert_with(enum vectors vectors, struct table *table, struct column keys,
                         size_t count, char **values)
{
    table_note_lookups(table, count);
    return probe(vectors, (struct lookup){&table, 0, keys, count, values, true});
}

size_t tables_upsert(struct table *const *tables, struct column keys, size_t count, char **values)
{
    return probe(best_vectors(), (struct lookup){tables, 1, keys, count, values, true});
}

void tables_find(struct table *const *tables, struct column keys, size_t count, char **values)
{
    probe(best_vectors(), (struct lookup){tables, 1, keys, count, values, false});
}

char *table_upsert_one(struct table *table, const void *key)
{
    return upsert_one(table, key, &(struct changes){0});
}

char *table_find(const struct table *table, const void *key)
{
    return WITH_KEY_SHAPE(table->key, resolve, (struct table *)table, key, 0, false, NULL);
}
