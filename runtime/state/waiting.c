#include "runtime/state/waiting.h"

/* A copy of one batch: this header, the batch, stamps if it had none, and its strings. */
struct waiting_block {
    alignas(WEIR_MAX_ALIGNMENT) struct batch batch;
    size_t size;
    size_t remaining;
    struct waiting_block *next_spent;
};

struct run {
    struct waiting_block *block;
    uint32_t next, end;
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

static struct waiting_block *copy_block(struct waiting *waiting, const struct batch *batch,
                                        struct selection selection)
{
    const struct schema *schema = waiting->schema;
    size_t count = selection.count;
    size_t copy_size = batch_copy_size(batch, schema, count);
    size_t stamps_size = batch->stamps ? 0 : count * sizeof(struct stamp);
    size_t size = sizeof(struct waiting_block) + copy_size + stamps_size +
                  records_text_size(schema, batch->records, selection);

    struct waiting_block *block = memory_get(waiting->memory, size);
    char *copy = (char *)(block + 1);
    block->batch = batch_copy(batch, schema, selection, copy);
    block->size = size;
    block->remaining = count;
    records_move_text(schema, copy, count, copy + copy_size + stamps_size);
    if (!batch->stamps) {
        struct stamp *stamps = (struct stamp *)(copy + copy_size);
        for (size_t i = 0; i < count; i++) {
            stamps[i] = batch_stamp(&block->batch, schema, i);
        }
        block->batch.stamps = stamps;
    }
    return block;
}

void waiting_add(struct waiting *waiting, const struct batch *batch, struct selection selection)
{
    if (selection.count == 0) {
        return;
    }
    struct waiting_block *block = copy_block(waiting, batch, selection);
    const struct batch *copy = &block->batch;
    for (uint32_t first = 0, end = 1; first < copy->count; first = end++) {
        while (end < copy->count &&
               !stamp_before(place_of(waiting, copy, end), place_of(waiting, copy, end - 1))) {
            end++;
        }
        struct run *run = memory_get(waiting->memory, sizeof *run);
        *run = (struct run){block, first, end};
        heap_push(&waiting->runs, waiting->memory, place_of(waiting, copy, first), run);
    }
}

static void free_spent(struct waiting *waiting)
{
    while (waiting->spent) {
        struct waiting_block *block = waiting->spent;
        waiting->spent = block->next_spent;
        memory_put(waiting->memory, block, block->size);
    }
}

/* Moves the first record of the least run to position `to`, with those that follow it before any
 * other run's and before `limit`. Returns how many it moved. */
static size_t take_from_least(struct waiting *waiting, struct stamp limit, size_t to)
{
    struct run *run = waiting->runs.items[0].value;
    struct waiting_block *block = run->block;
    const struct batch *from = &block->batch;
    struct stamp rival = heap_second(&waiting->runs);
    limit = stamp_before(rival, limit) ? rival : limit;

    size_t first = run->next;
    size_t end = min_size(run->end, first + waiting->batch_size - to);
    do {
        waiting->times[to + run->next - first] = from->times[run->next];
        waiting->stamps[to + run->next - first] = from->stamps[run->next];
    } while (++run->next < end && stamp_before(place_of(waiting, from, run->next), limit));
    size_t count = run->next - first;
    size_t size = waiting->schema->type.size;
    memcpy(waiting->records + to * size, from->records + first * size, count * size);

    if (run->next < run->end) {
        heap_postpone(&waiting->runs, place_of(waiting, from, run->next));
    } else {
        heap_pop(&waiting->runs);
        memory_put(waiting->memory, run, sizeof *run);
    }
    block->remaining -= count;
    if (block->remaining == 0) {
        block->next_spent = waiting->spent;
        waiting->spent = block;
    }
    return count;
}

struct batch waiting_take(struct waiting *waiting, struct stamp limit)
{
    free_spent(waiting);
    if (!waiting->records && waiting->runs.count > 0) {
        size_t room = waiting->batch_size;
        waiting->records = memory_get(waiting->memory, room * waiting->schema->type.size);
        waiting->times = memory_get(waiting->memory, room * sizeof *waiting->times);
        waiting->stamps = memory_get(waiting->memory, room * sizeof *waiting->stamps);
    }
    struct batch batch = {waiting->records, waiting->times, waiting->stamps, 0, 0, 0};
    while (batch.count < waiting->batch_size && heap_has_before(&waiting->runs, limit)) {
        batch.count += take_from_least(waiting, limit, batch.count);
    }
    batch_measure(&batch);
    return batch;
}
