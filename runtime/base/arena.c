#include "runtime/base/arena.h"

enum { FIRST_CHUNK_SIZE = 112, ARENA_ALIGNMENT = 16 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

void *arena_try(struct arena *arena, struct memory *memory, size_t size)
{
    size = round_up(min_size(size, MEMORY_LARGEST), ARENA_ALIGNMENT);
    struct arena_chunk *chunk = arena->chunk;
    if (!chunk || chunk->size - arena->used < size) {
        size_t room = max_size(size, chunk ? 2 * chunk->size : FIRST_CHUNK_SIZE);
        chunk = memory_try(memory, sizeof *chunk + room);
        if (!chunk) {
            return NULL;
        }
        chunk->older = arena->chunk;
        chunk->size = room;
        arena->chunk = chunk;
        arena->used = 0;
    }
    arena->used += size;
    return chunk->bytes + arena->used - size;
}

void *arena_get(struct arena *arena, struct memory *memory, size_t size)
{
    return memory_or_escape(memory, arena_try(arena, memory, size));
}

/* Keeps the newest chunk, which is the largest, so a steady load soon stops allocating. */
void arena_reset(struct arena *arena, struct memory *memory)
{
    arena->used = 0;
    while (arena->chunk && arena->chunk->older) {
        struct arena_chunk *older = arena->chunk->older;
        arena->chunk->older = older->older;
        memory_put(memory, older, sizeof *older + older->size);
    }
}

void arena_free(struct arena *arena, struct memory *memory)
{
    arena_reset(arena, memory);
    if (arena->chunk) {
        memory_put(memory, arena->chunk, sizeof *arena->chunk + arena->chunk->size);
    }
    *arena = (struct arena){0};
}
