/* Short-lived bytes that never move, and are all given up at once. They come from an account. */
#ifndef RUNTIME_ARENA_H
#define RUNTIME_ARENA_H

#include "runtime/base/memory.h"

enum { ARENA_ALIGNMENT = 16 };

/* This follows the chunk's bytes, so that those of a large one start on a cache line. */
struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
};

struct arena {
    struct arena_chunk *chunk;
    size_t used;
};

void *arena_take_new_chunk(struct arena *arena, struct memory *memory, size_t size);

/* Not zeroed, and aligned to ARENA_ALIGNMENT. These two fail as memory_try and memory_get do. */
static inline void *arena_try(struct arena *arena, struct memory *memory, size_t size)
{
    size = round_up(min_size(size, MEMORY_LARGEST), ARENA_ALIGNMENT);
    struct arena_chunk *chunk = arena->chunk;
    if (UNLIKELY(!chunk || chunk->size - arena->used < size)) {
        return arena_take_new_chunk(arena, memory, size);
    }
    char *bytes = (char *)chunk - chunk->size + arena->used;
    arena->used += size;
    return bytes;
}

static inline void *arena_get(struct arena *arena, struct memory *memory, size_t size)
{
    return memory_or_escape(memory, arena_try(arena, memory, size));
}

/* Gives back what was taken since `saved` was copied from the arena. */
static inline void arena_rewind(struct arena *arena, struct arena saved)
{
    arena->used = arena->chunk == saved.chunk ? saved.used : 0;
}

void arena_reset(struct arena *arena, struct memory *memory);
void arena_free(struct arena *arena, struct memory *memory);

#endif
