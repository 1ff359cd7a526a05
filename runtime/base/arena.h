/* Short-lived bytes that never move, and are all given up at once. They come from an account. */
#ifndef RUNTIME_ARENA_H
#define RUNTIME_ARENA_H

#include "runtime/base/memory.h"

struct arena {
    struct arena_chunk *chunk;
    size_t used;
};

/* Not zeroed. Aligned to 16 bytes. They fail as memory_try and memory_get do. */
void *arena_try(struct arena *arena, struct memory *memory, size_t size);
void *arena_get(struct arena *arena, struct memory *memory, size_t size);

/* Gives back what was taken since `saved` was copied from the arena. */
static inline void arena_rewind(struct arena *arena, struct arena saved)
{
    arena->used = arena->chunk == saved.chunk ? saved.used : 0;
}

void arena_reset(struct arena *arena, struct memory *memory);
void arena_free(struct arena *arena, struct memory *memory);

#endif
