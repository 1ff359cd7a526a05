#include "runtime/state/heap.h"

#include <stdlib.h>

static bool precedes(const struct heap_item *a, const struct heap_item *b)
{
    if (UNLIKELY(a->stamp.origin == b->stamp.origin && a->stamp.watermark == b->stamp.watermark)) {
        return a->sequence < b->sequence;
    }
    return stamp_before(a->stamp, b->stamp);
}

static void sift_up(struct heap_item *items, size_t hole, struct heap_item item)
{
    while (hole > 0 && precedes(&item, &items[(hole - 1) / 2])) {
        items[hole] = items[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    items[hole] = item;
}

void heap_push(struct heap *heap, struct memory *memory, struct stamp stamp, void *value)
{
    struct heap_item item = {stamp, heap->pushed++, value};
    APPEND(memory, *heap) = item;
    sift_up(heap->items, heap->count - 1, item);
}

static void sift_down(struct heap *heap, struct heap_item item)
{
    struct heap_item *items = heap->items;
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
        child += child + 1 < heap->count && precedes(&items[child + 1], &items[child]);
        if (!precedes(&items[child], &item)) {
            break;
        }
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = item;
}

struct heap_item heap_pop(struct heap *heap)
{
    assert(heap->count > 0);

    struct heap_item least = heap->items[0];
    sift_down(heap, heap->items[--heap->count]);
    return least;
}

void heap_postpone(struct heap *heap, struct stamp stamp)
{
    sift_down(heap, (struct heap_item){stamp, heap->items[0].sequence, heap->items[0].value});
}

struct stamp heap_second(const struct heap *heap)
{
    struct stamp second = STAMP_LAST;
    for (size_t child = 1; child < min_size(heap->count, 3); child++) {
        second = stamp_before(heap->items[child].stamp, second) ? heap->items[child].stamp : second;
    }
    return second;
}

static int compare_items(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

void heap_sort(struct heap *heap)
{
    if (heap->count > 1) {
        qsort(heap->items, heap->count, sizeof *heap->items, compare_items);
    }
}
