#include "runtime/state/waiting.h"

#include "runtime/state/sort.h"

/* A sorted copy of one batch: this header, the batch with its stamps, and its strings. */
struct waiting_block {
    alignas(WEIR_MAX_ALIGNMENT) struct batch batch;
    size_t size;
    size_t taken;
    struct waiting_block *next_spent;
};

void waiting_init(struct waiting *waiting, struct memory *memory, const struct schema *schema,
                  enum waiting_order order, size_t batch_size)
{
    *waiting = (struct waiting){
        .schema = schema, .memory = memory, .order = order, .batch_size = batch_size};
}

static struct stamp place_of(const struct waiting *waiting, const struct batch *batch, size_t index)
{
    return waiting->order == BY_TIME ? batch_place(batch, waiting->schema, index)
                                     : batch->stamps[index];
}

static void *scratch(struct waiting *waiting, size_t size)
{
    return arena_get(&waiting->scratch, waiting->memory, size);
}

static struct selection in_order(struct waiting *waiting, const struct batch *batch,
                                 struct selection selection)
{
    struct stamp *places = scratch(waiting, selection.count * sizeof *places);
    bool sorted = true;
    for (size_t i = 0; i < selection.count; i++) {
        places[i] = place_of(waiting, batch, selection_at(selection, i));
        sorted &= i == 0 || !stamp_before(places[i], places[i - 1]);
    }
    if (sorted) {
        return selection;
    }
    uint32_t *order = sort_stamps(places, selection.count, &waiting->scratch, waiting->memory);
    for (size_t i = 0; i < selection.count; i++) {
        order[i] = (uint32_t)selection_at(selection, order[i]);
    }
    return (struct selection){order, selection.count};
}

void waiting_add(struct waiting *waiting, const struct batch *batch, struct selection selection)
{
    if (selection.count == 0) {
        return;
    }
    const struct schema *schema = waiting->schema;
    struct batch stamped = *batch;
    if (!batch->stamps) {
        struct stamp *stamps = scratch(waiting, batch->count * sizeof *stamps);
        for (size_t i = 0; i < batch->count; i++) {
            stamps[i] = batch_stamp(batch, schema, i);
        }
        stamped.stamps = stamps;
    }
    size_t copy_size = batch_copy_size(&stamped, schema, selection.count);
    size_t size = sizeof(struct waiting_block) + copy_size +
                  records_text_size(schema, batch->records, selection);
    struct waiting_block *block = memory_get(waiting->memory, size);
    char *copy = (char *)(block + 1);
    block->batch = batch_copy(&stamped, schema, in_order(waiting, &stamped, selection), copy);
    block->size = size;
    records_move_text(schema, copy, selection.count, copy + copy_size);
    heap_push(&waiting->blocks, waiting->memory, place_of(waiting, &block->batch, 0), block);
    arena_reset(&waiting->scratch, waiting->memory);
}

static void free_spent(struct waiting *waiting)
{
    while (waiting->spent) {
        struct waiting_block *block = waiting->spent;
        waiting->spent = block->next_spent;
        memory_put(waiting->memory, block, block->size);
    }
}

/* Moves the first record of the least block to position `to`, with those that follow it before any
 * other block's and before `limit`. Returns the position after them. */
static size_t take_from_least(struct waiting *waiting, struct stamp limit, size_t to)
{
    struct waiting_block *block = waiting->blocks.items[0].value;
    const struct batch *from = &block->batch;
    struct stamp rival = heap_second(&waiting->blocks);
    limit = stamp_before(rival, limit) ? rival : limit;

    size_t size = waiting->schema->type.size;
    size_t next = block->taken;
    size_t end = min_size(from->count, next + waiting->batch_size - to);
    do {
        copy_small(waiting->records + to * size, from->records + next * size, size);
        waiting->times[to] = from->times[next];
        waiting->stamps[to++] = from->stamps[next++];
    } while (next < end && stamp_before(place_of(waiting, from, next), limit));

    block->taken = next;
    if (next < from->count) {
        heap_postpone(&waiting->blocks, place_of(waiting, from, next));
    } else {
        heap_pop(&waiting->blocks);
        block->next_spent = waiting->spent;
        waiting->spent = block;
    }
    return to;
}

struct batch waiting_take(struct waiting *waiting, struct stamp limit)
{
    free_spent(waiting);
    if (!waiting->records && waiting->blocks.count > 0) {
        size_t room = waiting->batch_size;
        waiting->records = memory_get(waiting->memory, room * waiting->schema->type.size);
        waiting->times = memory_get(waiting->memory, room * sizeof *waiting->times);
        waiting->stamps = memory_get(waiting->memory, room * sizeof *waiting->stamps);
    }
    struct batch batch = {waiting->records, waiting->times, waiting->stamps, 0, 0, 0};
    while (batch.count < waiting->batch_size && heap_has_before(&waiting->blocks, limit)) {
        batch.count = take_from_least(waiting, limit, batch.count);
    }
    batch_measure(&batch);
    return batch;
}

struct batch waiting_block_at(const struct waiting *waiting, size_t position)
{
    const struct waiting_block *block = waiting->blocks.items[position].value;
    return batch_slice(&block->batch, waiting->schema, block->taken,
                       block->batch.count - block->taken);
}
