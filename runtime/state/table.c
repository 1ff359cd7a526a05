#include "runtime/state/table.h"

#include <weir/job.h>

enum {
    FIRST_CAPACITY = 1,
    SLOTS_PER_ENTRY = 4,
    LEAST_DENSE_CAPACITY = 1 << 18, /* From here a cache miss costs more than a collision. */
    DENSE_SLOTS_PER_ENTRY = 2,
    /* A small table whose keys keep recurring is given an index so sparse that nearly every key is
     * in its own slot. A branch on that is then cheaper than avoiding one. */
    HOT_SLOTS_PER_ENTRY = 32,
    HOT_LOOKUPS_PER_ENTRY = 16,
    LARGEST_HOT_CAPACITY = 1 << 12,
    PROBE_GROUP = 256,
    INDEXING_LOOKAHEAD = 32,
};

static size_t slot_count(const struct table *table)
{
    return (size_t)1 << (64 - table->shift);
}

static size_t entries_size(const struct table *table, size_t capacity)
{
    return (capacity + 1) * table->entry_size;
}

static char *entry_of(const struct table *table, uint32_t handle)
{
    return table->entries + (size_t)handle * 8;
}

KERNEL uint64_t hash_of(struct key_shape shape, const struct table *table, const char *key)
{
    return key_hash(shape, *table->key->seed, key);
}

/* The bits of the hash just below those that choose the slot. */
static uint32_t tag_of(const struct table *table, uint64_t hash)
{
    return (uint32_t)(hash << (64 - table->shift) >> 32) & table->tag_mask;
}

static uint32_t handle_in(const struct table *table, uint32_t slot)
{
    return slot & ~table->tag_mask;
}

KERNEL void index_entries(struct key_shape shape, struct table *table)
{
    size_t mask = slot_count(table) - 1;
    for (size_t i = 0; i < table->count; i++) {
        if (i + INDEXING_LOOKAHEAD < table->count) {
            uint64_t later = hash_of(shape, table, table_keys(table, i + INDEXING_LOOKAHEAD).first);
            __builtin_prefetch(&table->index[later >> table->shift]);
        }
        uint64_t hash = hash_of(shape, table, table_keys(table, i).first);
        size_t slot = hash >> table->shift;
        while (table->index[slot] != 0) {
            slot = (slot + 1) & mask;
        }
        table->index[slot] = tag_of(table, hash) | table_handle_of(table, table_value_at(table, i));
    }
}

static void free_index(struct table *table)
{
    if (table->index) {
        memory_put(table->memory, table->index, slot_count(table) * sizeof *table->index);
    }
}

static void free_entries(struct table *table)
{
    memory_put(table->memory, table->entries, entries_size(table, table->capacity));
    table->entries = NULL;
}

/* No entry may be in the removed state. */
static void resize(struct table *table, size_t capacity, bool hot)
{
    size_t size = entries_size(table, capacity);
    if (size / 8 > UINT32_MAX) {
        weir_job_fail(table->memory->job, WEIR_NO_MEMORY,
                      "one task's keyed state is over the limit of 32 GiB (raise the parallelism)");
        memory_escape(table->memory);
    }
    table->entries =
        memory_extend(table->memory, table->entries, entries_size(table, table->capacity), size);
    table->capacity = capacity;
    table->hot = hot;
    table->tag_mask = hot ? 0 : (uint32_t)(UINT64_MAX << ceil_log2(size / 8));

    size_t slots_per_entry =
        capacity >= LEAST_DENSE_CAPACITY ? DENSE_SLOTS_PER_ENTRY : SLOTS_PER_ENTRY;
    unsigned bits = ceil_log2(capacity * (hot ? HOT_SLOTS_PER_ENTRY : slots_per_entry));
    free_index(table);
    table->index = memory_get(table->memory, sizeof *table->index << bits);
    table->shift = 64 - bits;
    WITH_KEY_SHAPE(table->key, index_entries, table);
}

void table_init(struct table *table, struct memory *memory, const struct key_layout *key,
                size_t value_size)
{
    *table = (struct table){
        .entry_size = key_size(key) + round_up(value_size, 8), .key = key, .memory = memory};
    resize(table, FIRST_CAPACITY, false);
}

/* ---- Spilled keys, of which the table keeps its own copies ---- */

static void adopt_spilled(struct table *table, char *key)
{
    weir_str bytes = key_spilled_bytes(key_shape(table->key), key);
    char *copy = memcpy(memory_get(table->memory, bytes.length), bytes.data, bytes.length);
    memcpy(key, &copy, sizeof copy);
}

static void free_spilled(struct table *table, const char *key)
{
    if (key_is_spilled(key_shape(table->key), key)) {
        weir_str bytes = key_spilled_bytes(key_shape(table->key), key);
        memory_put(table->memory, (char *)bytes.data, bytes.length);
    }
}

static void free_all_spilled(struct table *table)
{
    for (size_t i = 0; table->key->has_text && i < table->count; i++) {
        free_spilled(table, table_keys(table, i).first);
    }
}

void table_free(struct table *table)
{
    free_all_spilled(table);
    free_index(table);
    free_entries(table);
}

void table_clear(struct table *table)
{
    free_all_spilled(table);
    size_t used = table->count;
    table->count = table->lookups = 0;
    table->free_handle = 0;
    if (used < table->capacity / 16) {
        free_entries(table);
        resize(table, (size_t)1 << ceil_log2(used), false);
    } else {
        memset(table->index, 0, slot_count(table) * sizeof *table->index);
        memset(table->entries, 0, entries_size(table, used));
    }
}

/* ---- Lookup ---- */

/* The slot that holds the key, or the empty one where it belongs. */
KERNEL uint32_t *find_slot(struct key_shape shape, const struct table *table, const char *key,
                           uint64_t hash)
{
    size_t mask = slot_count(table) - 1;
    uint32_t tag = tag_of(table, hash);
    for (size_t at = hash >> table->shift;; at = (at + 1) & mask) {
        uint32_t slot = table->index[at];
        if (slot == 0 || ((slot & table->tag_mask) == tag &&
                          key_equal(shape, key, entry_of(table, handle_in(table, slot))))) {
            return &table->index[at];
        }
    }
}

KERNEL uint32_t *find_key(struct key_shape shape, const struct table *table, const char *key)
{
    return find_slot(shape, table, key, hash_of(shape, table, key));
}

KERNEL char *find_value(struct key_shape shape, const struct table *table, const char *key)
{
    uint32_t handle = handle_in(table, *find_key(shape, table, key));
    return handle != 0 ? entry_of(table, handle) + shape.words * 8 : NULL;
}

KERNEL uint32_t add_entry(struct key_shape shape, struct table *table, const char *key)
{
    uint32_t handle = table->free_handle;
    if (handle != 0) {
        table->free_handle = load_u32(entry_of(table, handle));
    } else {
        handle = (uint32_t)(++table->count * table->entry_size / 8);
    }
    char *entry = memcpy(entry_of(table, handle), key, shape.words * 8);
    if (key_is_spilled(shape, key)) {
        adopt_spilled(table, entry);
    }
    return handle;
}

struct changes {
    size_t added;
    bool moved;
};

KERNEL char *upsert_key(struct key_shape shape, struct table *table, const char *key,
                        struct changes *changes)
{
    uint64_t hash = hash_of(shape, table, key);
    uint32_t *slot = find_slot(shape, table, key, hash);
    if (*slot == 0) {
        if (UNLIKELY(table->count == table->capacity && table->free_handle == 0)) {
            resize(table, 2 * table->capacity, false);
            slot = find_slot(shape, table, key, hash);
            changes->moved = true;
        }
        changes->added++;
        *slot = tag_of(table, hash) | add_entry(shape, table, key);
    }
    return entry_of(table, handle_in(table, *slot)) + shape.words * 8;
}

__attribute__((noinline)) static char *upsert_missed(struct table *table, const char *key,
                                                     struct changes *changes)
{
    return WITH_KEY_SHAPE(table->key, upsert_key, table, key, changes);
}

/* In both probes, `tables` moves on by `step` with each key. */
KERNEL void probe_hot(struct key_shape shape, struct table *const *tables, size_t step,
                      struct column keys, size_t count, char **restrict values,
                      struct changes *changes)
{
    const uint64_t seed = *tables[0]->key->seed;
    for (size_t i = 0; i < count; i++) {
        const struct table only = *tables[0];
        if (UNLIKELY(changes->moved)) {
            return; /* A table that has grown is no longer hot. */
        }
        for (const char *key = column_at(keys, i); i < count; i++, key += keys.stride) {
            const struct table *table = step ? tables[i] : &only;
            prefetch_next_batch(key, keys, count);
            uint32_t handle = table->index[key_hash(shape, seed, key) >> table->shift];
            char *entry = entry_of(table, step ? handle_in(table, handle) : handle);
            if (UNLIKELY(handle == 0 || !key_equal(shape, key, entry))) {
                break;
            }
            values[i] = entry + shape.words * 8;
        }
        if (i < count) {
            values[i] = upsert_missed(tables[i * step], column_at(keys, i), changes);
        }
    }
}

/* Three passes, none of which branches on what it finds, so cache misses overlap and nothing is
 * mispredicted. Only new keys, and the few that are not in their first two slots, take a fourth.
 * Without `changes`, new keys are not added. */
KERNEL void probe_group(struct key_shape shape, struct table *const *tables, size_t step,
                        struct column keys, size_t count, char **restrict values,
                        struct changes *changes)
{
    uint64_t hashes[PROBE_GROUP];
    uint32_t handles[PROBE_GROUP];
    uint16_t missed[PROBE_GROUP];
    const struct table only = *tables[0];
    const uint64_t seed = *only.key->seed;
    for (size_t i = 0; i < count; i++) {
        const struct table *table = step ? tables[i] : &only;
        hashes[i] = key_hash(shape, seed, column_at(keys, i));
        __builtin_prefetch(&table->index[hashes[i] >> table->shift]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct table *table = step ? tables[i] : &only;
        size_t home = hashes[i] >> table->shift;
        uint32_t tag = tag_of(table, hashes[i]);
        home += (table->index[home] & table->tag_mask) != tag;
        uint32_t slot = table->index[home & (slot_count(table) - 1)];
        handles[i] = handle_in(table, slot) & -(uint32_t)((slot & table->tag_mask) == tag);
        __builtin_prefetch(entry_of(table, handles[i]));
        prefetch_next_batch(column_at(keys, i), keys, count);
    }
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        char *entry = entry_of(step ? tables[i] : &only, handles[i]);
        values[i] = entry + shape.words * 8;
        missed[miss_count] = (uint16_t)i;
        miss_count += (handles[i] == 0) | !key_words_equal(shape, column_at(keys, i), entry);
    }
    for (size_t m = 0; m < miss_count; m++) {
        size_t i = missed[m];
        values[i] = changes ? upsert_key(shape, tables[i * step], column_at(keys, i), changes)
                            : find_value(shape, tables[i * step], column_at(keys, i));
    }
}

KERNEL size_t upsert_all(struct key_shape shape, struct table *const *tables, size_t step,
                         struct column keys, size_t count, char **values)
{
    /* Growth leaves earlier pointers stale. It is rare, so everything is simply looked up again. */
    struct changes changes = {.moved = true};
    while (changes.moved) {
        changes.moved = false;
        if (tables[0]->hot) {
            probe_hot(shape, tables, step, keys, count, values, &changes);
            continue;
        }
        for (size_t i = 0; i < count; i += PROBE_GROUP) {
            struct column group = {column_at(keys, i), keys.stride};
            probe_group(shape, tables + i * step, step, group, min_size(PROBE_GROUP, count - i),
                        values + i, &changes);
        }
    }
    return changes.added;
}

size_t table_upsert(struct table *table, struct column keys, size_t count, char **values)
{
    table->lookups += count;
    if (!table->hot && table->capacity <= LARGEST_HOT_CAPACITY && table->free_handle == 0 &&
        table->lookups > HOT_LOOKUPS_PER_ENTRY * table->capacity + PROBE_GROUP) {
        resize(table, table->capacity, true);
    }
    return WITH_KEY_SHAPE(table->key, upsert_all, &table, 0, keys, count, values);
}

size_t tables_upsert(struct table *const *tables, struct column keys, size_t count, char **values)
{
    return count > 0 ? WITH_KEY_SHAPE(tables[0]->key, upsert_all, tables, 1, keys, count, values)
                     : 0;
}

char *table_upsert_one(struct table *table, const void *key)
{
    return upsert_missed(table, key, &(struct changes){0});
}

char *table_find(const struct table *table, const void *key)
{
    return WITH_KEY_SHAPE(table->key, find_value, table, key);
}

void tables_find(struct table *const *tables, struct column keys, size_t count, char **values)
{
    for (size_t i = 0; i < count; i += PROBE_GROUP) {
        struct column group = {column_at(keys, i), keys.stride};
        WITH_KEY_SHAPE(tables[0]->key, probe_group, tables + i, 1, group,
                       min_size(PROBE_GROUP, count - i), values + i, NULL);
    }
}

/* Later keys of the same run move back into the hole, so no tombstones build up. */
KERNEL void unindex(struct key_shape shape, struct table *table, const char *key)
{
    size_t mask = slot_count(table) - 1;
    size_t hole = (size_t)(find_key(shape, table, key) - table->index);
    for (size_t slot = (hole + 1) & mask; table->index[slot] != 0; slot = (slot + 1) & mask) {
        size_t home =
            hash_of(shape, table, entry_of(table, handle_in(table, table->index[slot]))) >>
            table->shift;
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            table->index[hole] = table->index[slot];
            hole = slot;
        }
    }
    table->index[hole] = 0;
}

void table_remove(struct table *table, char *value)
{
    uint32_t handle = table_handle_of(table, value);
    char *entry = entry_of(table, handle);
    WITH_KEY_SHAPE(table->key, unindex, table, entry);
    free_spilled(table, entry);
    memset(entry, 0, table->entry_size);
    store_u32(entry, table->free_handle);
    table->free_handle = handle;
}

bool *table_list_removed(const struct table *table, struct arena *arena)
{
    if (table->free_handle == 0) {
        return NULL;
    }
    bool *removed = memset(arena_get(arena, table->memory, table->count), 0, table->count);
    for (uint32_t handle = table->free_handle; handle != 0;
         handle = load_u32(entry_of(table, handle))) {
        removed[(size_t)handle * 8 / table->entry_size - 1] = true;
    }
    return removed;
}
