/* Records that wait for their turn.
 *
 * Each batch is sorted, which it mostly is already, so the heap holds batches, not records, and
 * taking them out is a merge. */
#ifndef RUNTIME_WAITING_H
#define RUNTIME_WAITING_H

#include "runtime/exec/batch.h"
#include "runtime/state/heap.h"

enum waiting_order {
    BY_STAMP,
    BY_TIME, /* Then by origin. */
};

struct waiting {
    const struct schema *schema;
    struct memory *memory;
    enum waiting_order order;
    struct heap blocks;
    struct waiting_block *spent; /* The last batch taken still points at their strings. */

    size_t batch_size;
    struct arena scratch;
    char *records;
    weir_time *times;
    struct stamp *stamps;
};

void waiting_init(struct waiting *waiting, struct memory *memory, const struct schema *schema,
                  enum waiting_order order, size_t batch_size);

/* Keeps copies of the selected records. */
void waiting_add(struct waiting *waiting, const struct batch *batch, struct selection selection);

/* Takes up to a batch of the first records that come before `limit`, which for BY_TIME holds a time
 * in place of a watermark. The batch has stamps, and lasts until the next is taken. */
struct batch waiting_take(struct waiting *waiting, struct stamp limit);

/* What is left of the block at `position` in the heap. */
struct batch waiting_block_at(const struct waiting *waiting, size_t position);

#endif
