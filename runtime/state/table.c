#include "runtime/state/table_index.h"

#include <weir/job.h>

enum {
    FIRST_CAPACITY = 1,
    SLOTS_PER_ENTRY = 4,
    LEAST_DENSE_CAPACITY = 1 << 18, /* From here a cache miss costs more than a collision. */
    DENSE_SLOTS_PER_ENTRY = 2,
    HOT_SLOTS_PER_ENTRY = 64,
    HOT_LOOKUPS_PER_ENTRY = 16,
    LARGEST_HOT_CAPACITY = 1 << 11,
    LEAST_HOT_LOOKUPS = 256,
    INDEXING_LOOKAHEAD = 32,
};

static size_t index_size(const struct table *table)
{
    return (slot_count(table) + PROBE_WIDTH - 1) * sizeof *table->index;
}

static size_t entries_size(const struct table *table, size_t capacity)
{
    return (capacity + 1) * table->entry_size;
}

size_t table_size(const struct table *table)
{
    return index_size(table) + entries_size(table, table->capacity);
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
        memory_put(table->memory, table->index, index_size(table));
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
    table->shift = 64 - bits;
    table->index = memory_get(table->memory, index_size(table));
    WITH_KEY_SHAPE(table->key, index_entries, table);
}

void table_init(struct table *table, struct memory *memory, const struct key_layout *key,
                size_t value_size)
{
    *table = (struct table){
        .entry_size = key_size(key) + round_up(value_size, 8), .key = key, .memory = memory};
    resize(table, FIRST_CAPACITY, false);
}

void table_grow(struct table *table)
{
    resize(table, 2 * table->capacity, false);
}

void table_note_lookups(struct table *table, size_t count)
{
    table->lookups += count;
    if (!table->hot && table->capacity <= LARGEST_HOT_CAPACITY && table->free_handle == 0 &&
        table->lookups > HOT_LOOKUPS_PER_ENTRY * table->capacity + LEAST_HOT_LOOKUPS) {
        resize(table, table->capacity, true);
    }
}

/* ---- Spilled keys, of which the table keeps its own copies ---- */

void table_adopt_spilled(struct table *table, char *key)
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
        memset(table->index, 0, index_size(table));
        memset(table->entries, 0, entries_size(table, used));
    }
}

/* ---- Removal ---- */

/* Later keys of the same run move back into the hole, so no tombstones build up. */
KERNEL void unindex(struct key_shape shape, struct table *table, const char *key)
{
    size_t mask = slot_count(table) - 1;
    size_t hole =
        (size_t)(find_slot(shape, table, key, hash_of(shape, table, key), 0) - table->index);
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
