/* A min-heap of pointers by stamp. Equal stamps come out in the order they went in. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include "runtime/base/memory.h"
#include "runtime/base/stamp.h"

struct heap_item {
    struct stamp stamp;
    uint64_t sequence;
    void *value;
};

struct heap {
    struct heap_item *items; /* The least is first. */
    size_t count, capacity;
    uint64_t pushed;
};

void heap_push(struct heap *heap, struct memory *memory, struct stamp stamp, void *value);
struct heap_item heap_pop(struct heap *heap);

/* Gives the least item a later stamp. It keeps its place among equals. */
void heap_postpone(struct heap *heap, struct stamp stamp);

/* The stamp of the item after the least, or STAMP_LAST. */
struct stamp heap_second(const struct heap *heap);

/* Puts the items in order, which leaves them a heap. */
void heap_sort(struct heap *heap);

static inline bool heap_has_before(const struct heap *heap, struct stamp limit)
{
    return heap->count > 0 && stamp_before(heap->items[0].stamp, limit);
}

#endif
