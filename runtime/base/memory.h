/* Memory accounts. Each has one user at a time, knows its size, and is released whole, so nothing
 * that lives in one needs a destructor.
 *
 * A failed allocation fails the job. memory_try then returns NULL, for code that runs on a user's
 * stack: builders, and calls made from callbacks. memory_get instead abandons the task's turn with
 * a longjmp, so operators need no checks. Weir runs no operator inside a callback, so that jump
 * never crosses a user's frames. */
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include <setjmp.h>
#include <stdnoreturn.h>

#include "runtime/base/base.h"

enum { MEMORY_SIZE_CLASSES = 16, MEMORY_LINE_ALIGNED = 512 + CACHE_LINE };

/* Far beyond any machine, and small enough that adding a header cannot overflow. */
#define MEMORY_LARGEST (SIZE_MAX / 4)

struct memory {
    weir_job *job;
    struct node *owner; /* The operator that messages name, or NULL. */
    jmp_buf *escape;
    gauge bytes;
    struct block *blocks;
    void *free_cells[MEMORY_SIZE_CLASSES];
    char *slab;
    size_t slab_size, slab_left;
};

/* Zeroed, and aligned to 16 bytes, or to a cache line if `size` is at least MEMORY_LINE_ALIGNED. */
void *memory_try(struct memory *memory, size_t size);
void *memory_get(struct memory *memory, size_t size);

/* `size` is what was asked for. Accepts NULL. */
void memory_put(struct memory *memory, void *bytes, size_t size);

/* Makes an allocation, or NULL, at least as large as it was. The new part is zeroed. */
void *memory_extend(struct memory *memory, void *bytes, size_t size, size_t new_size);

noreturn void memory_escape(struct memory *memory);

static inline void *memory_or_escape(struct memory *memory, void *bytes)
{
    if (!bytes) {
        memory_escape(memory);
    }
    return bytes;
}

void memory_release(struct memory *memory);

/* Returns the array `items`, moved if need be so that `*capacity` is at least `needed`. */
void *memory_try_grow(struct memory *memory, void *items, size_t item_size, size_t *capacity,
                      size_t needed);
void *memory_grow(struct memory *memory, void *items, size_t item_size, size_t *capacity,
                  size_t needed);

/* Makes room for one more in a struct of `items`, `count` and `capacity`, and names the new
 * item. */
#define APPEND(memory, array)                                                                 \
    (*(UNLIKELY((array).count == (array).capacity)                                            \
           ? (void)((array).items = memory_grow(memory, (array).items, sizeof *(array).items, \
                                                &(array).capacity, (array).count + 1))        \
           : (void)0,                                                                         \
       &(array).items[(array).count++]))

#endif
