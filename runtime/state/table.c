#include "runtime/state/table.h"

#include <weir/job.h>

enum {
    FIRST_CAPACITY = 1,
    /* A small table can afford a sparse index, in which nearly every key is in its own slot. */
    LARGEST_SPARSE_CAPACITY = 1 << 12,
    PROBE_GROUP = 256,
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

KERNEL size_t home_slot(struct key_shape shape, const struct table *table, const char *key)
{
    return key_hash(shape, *table->key->seed, key) >> table->shift;
}

KERNEL void index_entries(struct key_shape shape, struct table *table)
{
    size_t mask = slot_count(table) - 1;
    size_t step = table->entry_size / 8;
    for (size_t handle = step; handle <= table->count * step; handle += step) {
        size_t slot = home_slot(shape, table, entry_of(table, (uint32_t)handle));
        while (table->index[slot] != 0) {
            slot = (slot + 1) & mask;
        }
        table->index[slot] = (uint32_t)handle;
    }
}

static void free_storage(struct table *table)
{
    if (table->entries) {
        memory_put(table->memory, table->index, slot_count(table) * sizeof *table->index);
        memory_put(table->memory, table->entries, entries_size(table, table->capacity));
    }
}

/* No entry may be in the removed state. */
static void resize(struct table *table, size_t capacity)
{
    if (entries_size(table, capacity) / 8 > UINT32_MAX) {
        weir_job_fail(table->memory->job, WEIR_NO_MEMORY,
                      "one task's keyed state is over the limit of 32 GiB (raise the parallelism)");
        memory_escape(table->memory);
    }
    unsigned bits = ceil_log2(capacity * (capacity <= LARGEST_SPARSE_CAPACITY ? 8 : 3));
    uint32_t *index = memory_get(table->memory, sizeof *index << bits);
    char *entries = memory_get(table->memory, entries_size(table, capacity));
    if (table->count > 0) {
        memcpy(entries, table->entries, entries_size(table, table->count));
    }
    free_storage(table);
    table->index = index;
    table->entries = entries;
    table->capacity = capacity;
    table->shift = 64 - bits;
    WITH_KEY_SHAPE(table->key, index_entries, table);
}

void table_init(struct table *table, struct memory *memory, const struct key_layout *key,
                size_t value_size)
{
    *table = (struct table){
        .entry_size = key_size(key) + round_up(value_size, 8), .key = key, .memory = memory};
    resize(table, FIRST_CAPACITY);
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
    free_storage(table);
}

void table_clear(struct table *table)
{
    free_all_spilled(table);
    size_t used = table->count;
    table->count = 0;
    table->free_handle = 0;
    if (used < table->capacity / 16) {
        resize(table, (size_t)1 << ceil_log2(used));
    } else {
        memset(table->index, 0, slot_count(table) * sizeof *table->index);
        memset(table->entries, 0, entries_size(table, used));
    }
}

/* ---- Lookup ---- */

/* The slot that holds the key, or the empty one where it belongs. */
KERNEL uint32_t *find_slot(struct key_shape shape, const struct table *table, const char *key)
{
    size_t mask = slot_count(table) - 1;
    size_t slot = home_slot(shape, table, key);
    while (table->index[slot] != 0 && !key_equal(shape, key, entry_of(table, table->index[slot]))) {
        slot = (slot + 1) & mask;
    }
    return &table->index[slot];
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
    uint32_t *slot = find_slot(shape, table, key);
    if (*slot == 0) {
        if (UNLIKELY(table->count == table->capacity && table->free_handle == 0)) {
            resize(table, 2 * table->capacity);
            slot = find_slot(shape, table, key);
            changes->moved = true;
        }
        changes->added++;
        *slot = add_entry(shape, table, key);
    }
    return entry_of(table, *slot) + shape.words * 8;
}

/* The first pass tries only each key's own slot and has no branches, so its cache misses overlap.
 * The second deals with the keys that were not there. `tables` moves on by `step` with each key. */
KERNEL void upsert_group(struct key_shape shape, struct table *const *tables, size_t step,
                         struct column keys, size_t count, char **restrict values,
                         struct changes *changes)
{
    uint32_t missed[PROBE_GROUP];
    size_t miss_count = 0;
    const struct table only = *tables[0];
    const uint64_t seed = *only.key->seed;
    for (size_t i = 0; i < count; i++) {
        const struct table *table = step ? tables[i] : &only;
        const char *key = column_at(keys, i);
        uint32_t handle = table->index[key_hash(shape, seed, key) >> table->shift];
        char *entry = entry_of(table, handle);
        values[i] = entry + shape.words * 8;
        missed[miss_count] = (uint32_t)i;
        miss_count += (handle == 0) | !key_words_equal(shape, key, entry);
    }
    for (size_t m = 0; m < miss_count; m++) {
        size_t i = missed[m];
        values[i] = upsert_key(shape, tables[i * step], column_at(keys, i), changes);
    }
}

KERNEL size_t upsert_all(struct key_shape shape, struct table *const *tables, size_t step,
                         struct column keys, size_t count, char **values)
{
    /* Growth leaves earlier pointers stale. By then every key is in, so one more round is final. */
    struct changes changes = {.moved = true};
    while (changes.moved) {
        changes.moved = false;
        for (size_t i = 0; i < count; i += PROBE_GROUP) {
            struct column group = {column_at(keys, i), keys.stride};
            upsert_group(shape, tables + i * step, step, group, min_size(PROBE_GROUP, count - i),
                         values + i, &changes);
        }
    }
    return changes.added;
}

size_t table_upsert(struct table *table, struct column keys, size_t count, char **values)
{
    return WITH_KEY_SHAPE(table->key, upsert_all, &table, 0, keys, count, values);
}

size_t tables_upsert(struct table *const *tables, struct column keys, size_t count, char **values)
{
    return count > 0 ? WITH_KEY_SHAPE(tables[0]->key, upsert_all, tables, 1, keys, count, values)
                     : 0;
}

char *table_upsert_one(struct table *table, const void *key)
{
    return WITH_KEY_SHAPE(table->key, upsert_key, table, key, &(struct changes){0});
}

char *table_find(const struct table *table, const void *key)
{
    uint32_t handle = *WITH_KEY_SHAPE(table->key, find_slot, table, key);
    return handle != 0 ? table_value_of(table, handle) : NULL;
}

/* Later keys of the same run move back into the hole, so no tombstones build up. */
KERNEL void unindex(struct key_shape shape, struct table *table, const char *key)
{
    size_t mask = slot_count(table) - 1;
    size_t hole = (size_t)(find_slot(shape, table, key) - table->index);
    for (size_t slot = (hole + 1) & mask; table->index[slot] != 0; slot = (slot + 1) & mask) {
        size_t home = home_slot(shape, table, entry_of(table, table->index[slot]));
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
