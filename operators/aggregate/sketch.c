#include "operators/aggregate/sketch.h"

enum { FIRST_CAPACITY = 4 };

void word_set_grow(struct word_set *set, struct memory *memory, uint64_t key_mask)
{
    struct word_set grown = {NULL, set->count, set->capacity ? 4 * set->capacity : FIRST_CAPACITY};
    grown.words = memory_get(memory, grown.capacity * sizeof *grown.words);
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->words[i] != 0) {
            *word_set_find(&grown, set->words[i] & key_mask, key_mask) = set->words[i];
        }
    }
    word_set_free(set, memory);
    *set = grown;
}

void word_set_free(struct word_set *set, struct memory *memory)
{
    memory_put(memory, set->words, set->capacity * sizeof *set->words);
    *set = (struct word_set){0};
}

void word_set_save(const struct word_set *set, struct archive *archive)
{
    archive_number(archive, set->count);
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->words[i] != 0) {
            archive_number(archive, set->words[i]);
        }
    }
}

void word_set_load(struct word_set *set, struct memory *memory, uint64_t key_mask,
                   struct cursor *cursor)
{
    for (size_t left = cursor_count(cursor); left > 0; left--) {
        uint64_t word = cursor_number(cursor);
        *word_set_upsert(set, memory, word & key_mask, key_mask) = word;
    }
}
