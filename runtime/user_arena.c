/* An arena with an account of its own, for code that runs outside a stage. */
#include <stdlib.h>

#include <weir/arena.h>

#include "runtime/budget.h"
#include "runtime/graph/graph.h"

struct weir_arena {
    struct arena arena;
    struct memory memory;
};

weir_arena *weir_arena_new(const weir_stream *owner)
{
    struct memory memory = {.job = weir_stream_job(owner),
                            .owner = owner ? owner->taps[0].node : NULL};
    weir_arena *arena = calloc(1, sizeof *arena);
    if (!arena) {
        budget_report_shortage(&memory);
        return NULL;
    }
    arena->memory = memory;
    return arena;
}

void weir_arena_free(weir_arena *arena)
{
    if (arena) {
        memory_release(&arena->memory);
        free(arena);
    }
}

void *weir_arena_take(weir_arena *arena, size_t size)
{
    return arena ? arena_try(&arena->arena, &arena->memory, size) : NULL;
}

void weir_arena_clear(weir_arena *arena)
{
    if (arena) {
        arena_reset(&arena->arena, &arena->memory);
    }
}
