/* The index of a table, for table.c, which keeps it, and probe.c, which looks batches up in it. */
#ifndef RUNTIME_TABLE_INDEX_H
#define RUNTIME_TABLE_INDEX_H

#include "runtime/state/table.h"

/* A batch is probed this many slots at a time, and the index is padded so that they never wrap. */
enum { PROBE_WIDTH = 4 };

static inline size_t slot_count(const struct table *table)
{
    return (size_t)1 << (64 - table->shift);
}

static inline char *entry_of(const struct table *table, uint32_t handle)
{
    return table->entries + (size_t)handle * 8;
}

/* Only the high bits are mixed. A hot table is too small and sparse for keys to cluster much, so it
 * skips the scrambling. */
KERNEL uint64_t hash_key(struct key_shape shape, uint64_t seed, bool hot, const char *key)
{
    uint64_t digest = key_digest(shape, seed, key);
    return (hot ? digest : scramble_digest(digest)) * GOLDEN_RATIO;
}

KERNEL uint64_t hash_of(struct key_shape shape, const struct table *table, const char *key)
{
    return hash_key(shape, *table->key->seed, table->hot, key);
}

/* The bits of the hash just below those that choose the slot. */
static inline uint32_t tag_of(const struct table *table, uint64_t hash)
{
    return (uint32_t)(hash << (64 - table->shift) >> 32) & table->tag_mask;
}

static inline uint32_t handle_in(const struct table *table, uint32_t slot)
{
    return slot & ~table->tag_mask;
}

/* The slot that holds the key, or the empty one where it belongs. The first `passed` from its own
 * are known to hold other keys. */
KERNEL uint32_t *find_slot(struct key_shape shape, const struct table *table, const char *key,
                           uint64_t hash, size_t passed)
{
    size_t mask = slot_count(table) - 1;
    uint32_t tag = tag_of(table, hash);
    for (size_t at = (hash >> table->shift) + passed;; at++) {
        uint32_t slot = table->index[at & mask];
        if (slot == 0 || ((slot & table->tag_mask) == tag &&
                          key_equal(shape, key, entry_of(table, handle_in(table, slot))))) {
            return &table->index[at & mask];
        }
    }
}

/* NULL for an empty slot. */
KERNEL char *value_in(struct key_shape shape, const struct table *table, uint32_t slot)
{
    return slot != 0 ? entry_of(table, handle_in(table, slot)) + shape.words * 8 : NULL;
}

static inline bool table_is_full(const struct table *table)
{
    return table->count == table->capacity && table->free_handle == 0;
}

void table_grow(struct table *table);
void table_adopt_spilled(struct table *table, char *key);

/* Gives a small table whose keys keep recurring an index so sparse that nearly every key is in its
 * own slot. */
void table_note_lookups(struct table *table, size_t count);

/* Returns what belongs in the new key's slot. The table must not be full. */
KERNEL uint32_t add_entry(struct key_shape shape, struct table *table, const char *key,
                          uint64_t hash)
{
    uint32_t handle = table->free_handle;
    if (handle != 0) {
        table->free_handle = load_u32(entry_of(table, handle));
    } else {
        handle = (uint32_t)(++table->count * table->entry_size / 8);
    }
    char *entry = memcpy(entry_of(table, handle), key, shape.words * 8);
    if (key_is_spilled(shape, key)) {
        table_adopt_spilled(table, entry);
    }
    return tag_of(table, hash) | handle;
}

#endif
