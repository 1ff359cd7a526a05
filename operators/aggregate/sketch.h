/* The storage of both sketches: a small hash table of nonzero words, which grows as it fills. */
#ifndef OPERATORS_SKETCH_H
#define OPERATORS_SKETCH_H

#include "operators/aggregate/builtin.h"

/* A word is a key in its low bits and, above them, anything that the sketch likes. */
struct word_set {
    uint64_t *words;
    uint32_t count, capacity;
};

void word_set_grow(struct word_set *set, struct memory *memory, uint64_t key_mask);
void word_set_free(struct word_set *set, struct memory *memory);

void word_set_save(const struct word_set *set, struct archive *archive);
void word_set_load(struct word_set *set, struct memory *memory, uint64_t key_mask,
                   struct cursor *cursor);

/* The word that has this key, or the empty one where it belongs. Keys need no hashing: they are
 * either hashes already, or neighbouring small numbers. */
static inline uint64_t *word_set_find(const struct word_set *set, uint64_t key, uint64_t key_mask)
{
    size_t mask = set->capacity - 1;
    size_t slot = key & mask;
    while (set->words[slot] != 0 && (set->words[slot] & key_mask) != key) {
        slot = (slot + 1) & mask;
    }
    return &set->words[slot];
}

/* The word that has this nonzero key, which is added if it is new. */
static inline uint64_t *word_set_upsert(struct word_set *set, struct memory *memory, uint64_t key,
                                        uint64_t key_mask)
{
    if (UNLIKELY(2 * set->count >= set->capacity)) {
        word_set_grow(set, memory, key_mask);
    }
    uint64_t *word = word_set_find(set, key, key_mask);
    set->count += *word == 0;
    *word |= key;
    return word;
}

#endif
