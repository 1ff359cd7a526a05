/* The hand-written loops' hash table: open addressing, at most half full. An entry is an array of
 * words, of which the first is its key. */
#ifndef WEIR_BENCH_LOOP_TABLE_H
#define WEIR_BENCH_LOOP_TABLE_H

#include <stdint.h>
#include <string.h>

#include "memory.h"

/* No recipe makes this key. */
#define NO_KEY UINT64_MAX

struct table {
    uint64_t *words;

    /* These are narrow so that the compiler knows that writing an entry leaves them be. */
    unsigned width; /* Words in an entry. */
    unsigned capacity, count;
    unsigned shift;
};

static inline void *table_entry(const struct table *table, size_t slot)
{
    return table->words + slot * table->width;
}

static inline struct table table_new(size_t entry_size, unsigned bits)
{
    struct table table = {.width = (unsigned)(entry_size / sizeof(uint64_t)),
                          .capacity = 1U << bits,
                          .shift = 64 - bits};
    table.words = allocate_huge(table.capacity, entry_size);
    for (size_t slot = 0; slot < table.capacity; slot++) {
        table.words[slot * table.width] = NO_KEY;
    }
    return table;
}

static inline void table_free(struct table *table)
{
    free_unshared(table->words, table->capacity, table->width * sizeof *table->words);
}

static inline size_t table_home(const struct table *table, uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> table->shift;
}

/* The key's entry, or the empty one where it belongs. */
static inline uint64_t *table_probe(const struct table *table, uint64_t key)
{
    for (size_t slot = table_home(table, key);; slot = (slot + 1) & (table->capacity - 1)) {
        uint64_t *entry = table_entry(table, slot);
        if (*entry == key || *entry == NO_KEY) {
            return entry;
        }
    }
}

static inline void table_grow(struct table *table)
{
    struct table grown = table_new(table->width * sizeof(uint64_t), 64 - table->shift + 1);
    for (size_t slot = 0; slot < table->capacity; slot++) {
        const uint64_t *entry = table_entry(table, slot);
        if (*entry != NO_KEY) {
            memcpy(table_probe(&grown, *entry), entry, table->width * sizeof *entry);
        }
    }
    grown.count = table->count;
    table_free(table);
    *table = grown;
}

/* The key's entry, which is otherwise zero if it is new. */
static inline void *table_find(struct table *table, uint64_t key)
{
    uint64_t *entry = table_probe(table, key);
    if (*entry == NO_KEY) {
        if (++table->count > table->capacity / 2) {
            table_grow(table);
            entry = table_probe(table, key);
        }
        *entry = key;
    }
    return entry;
}

#endif
