/* Room for bytes that never move and are all given up at once, such as the strings of the records
 * that a source lends. One thread at a time may use an arena, inside a callback or not. */
#ifndef WEIR_ARENA_H
#define WEIR_ARENA_H

#include <weir/base.h>

WEIR_BEGIN_DECLS

typedef struct weir_arena weir_arena;

/* What it holds counts towards the job's memory limit, in the name of the operator that makes
 * `owner`. Free it by WEIR_JOB_FREED. With a NULL owner it belongs to no job.
 *
 * When out of memory, this and weir_arena_take fail the job and return NULL. */
WEIR_API weir_arena *weir_arena_new(const weir_stream *owner);
WEIR_API void weir_arena_free(weir_arena *arena);

/* Aligned to 16 bytes, and not zeroed. */
WEIR_API void *weir_arena_take(weir_arena *arena, size_t size);

/* Gives up all that was taken. It keeps some room, so that a steady load stops allocating. */
WEIR_API void weir_arena_clear(weir_arena *arena);

WEIR_END_DECLS

#endif
