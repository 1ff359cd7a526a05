#include "runtime/base/arena.h"

enum { FIRST_CHUNK_SIZE = 112 };

static void free_chunk(struct arena_chunk *chunk, struct memory *memory)
{
    memory_put(memory, (char *)chunk - chunk->size, chunk->size + sizeof *chunk);
}

void *arena_take_new_chunk(struct arena *arena, struct memory *memory, size_t size)
{
    size_t room = max_size(size, arena->chunk ? 2 * arena->chunk->size : FIRST_CHUNK_SIZE);
    char *bytes = memory_try(memory, room + sizeof(struct arena_chunk));
    if (bytes) {
        struct arena_chunk *chunk = (struct arena_chunk *)(bytes + room);
        *chunk = (struct arena_chunk){arena->chunk, room};
        *arena = (struct arena){chunk, size};
    }
    return bytes;
}

/* Keeps the newest chunk, which is the largest, so a steady load soon stops allocating. */
void arena_reset(struct arena *arena, struct memory *memory)
{
    arena->used = 0;
    while (arena->chunk && arena->chunk->older) {
        struct arena_chunk *older = arena->chunk->older;
        arena->chunk->older = older->older;
        free_chunk(older, memory);
    }
}

void arena_free(struct arena *arena, struct memory *memory)
{
    arena_reset(arena, memory);
    if (arena->chunk) {
        free_chunk(arena->chunk, memory);
    }
    *arena = (struct arena){0};
}
