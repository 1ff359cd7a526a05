/* Keyed state: a hash table from packed keys to values of a fixed size.
 *
 *     index     | 0 | 8 | 0 | 0 | 4 | 0 | ...      open addressing; 0 is an empty slot
 *     entries   | unused | key, value | key, value | ...
 *
 * Entries are dense and in order of insertion, so that firing a window is a plain scan and the
 * seed never shows in the output. A slot holds its entry's handle: the offset in 8-byte words.
 * The bits that handles do not need hold more of the hash, so most other keys are passed unread.
 * Handles last until the entry is removed. Pointers last only until the next key is added. */
#ifndef RUNTIME_TABLE_H
#define RUNTIME_TABLE_H

#include "runtime/state/key.h"

struct table {
    uint32_t *index;
    char *entries;
    unsigned shift; /* From a hash to its slot. */
    uint32_t tag_mask;
    uint32_t free_handle;
    size_t count; /* Includes removed entries, whose values are zero, until they are reused. */
    size_t capacity;
    size_t lookups; /* Since it was last empty. */
    bool hot;
    size_t entry_size;
    const struct key_layout *key;
    struct memory *memory;
};

void table_init(struct table *table, struct memory *memory, const struct key_layout *key,
                size_t value_size);
void table_free(struct table *table);

/* The bytes of its index and entries. */
size_t table_size(const struct table *table);

/* Empties the table, keeping its memory unless most of that went unused. */
void table_clear(struct table *table);

/* Sets `values[i]` to the value of key i, which is zero if the key is new. Returns how many
 * were. */
size_t table_upsert_with(enum vectors vectors, struct table *table, struct column keys,
                         size_t count, char **values);

static inline size_t table_upsert(struct table *table, struct column keys, size_t count,
                                  char **values)
{
    return table_upsert_with(best_vectors(), table, keys, count, values);
}

/* The same, with key i in `tables[i]`. All have one key layout. */
size_t tables_upsert(struct table *const *tables, struct column keys, size_t count, char **values);

char *table_upsert_one(struct table *table, const void *key);

/* NULL if the key is absent. */
char *table_find(const struct table *table, const void *key);
void tables_find(struct table *const *tables, struct column keys, size_t count, char **values);

void table_remove(struct table *table, char *value);

/* A flag for each entry, in `arena`, or NULL if none is in the removed state. */
bool *table_list_removed(const struct table *table, struct arena *arena);

/* The keys of the entries from number `first` on. Each is followed by its value. */
static inline struct column table_keys(const struct table *table, size_t first)
{
    return (struct column){table->entries + (first + 1) * table->entry_size, table->entry_size};
}

static inline char *table_value_at(const struct table *table, size_t number)
{
    return table->entries + (number + 1) * table->entry_size + key_size(table->key);
}

static inline const char *table_key_of(const struct table *table, const char *value)
{
    return value - key_size(table->key);
}

/* Whether a value's entry has not been removed. */
static inline bool table_is_live(const struct table *table, const char *value)
{
    return table_find(table, table_key_of(table, value)) == value;
}

static inline uint32_t table_handle_of(const struct table *table, const char *value)
{
    return (uint32_t)((size_t)(table_key_of(table, value) - table->entries) / 8);
}

static inline char *table_value_of(const struct table *table, uint32_t handle)
{
    return table->entries + (size_t)handle * 8 + key_size(table->key);
}

#endif
