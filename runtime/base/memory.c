#include "runtime/base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/budget.h"

/* Cells would hide overruns from AddressSanitizer, and ThreadSanitizer loses track of pages that
 * move. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

enum {
    CELL_STEP = 32,
    LARGEST_CELL = SANITIZED ? 0 : CELL_STEP * MEMORY_SIZE_CLASSES,
    FIRST_SLAB_SIZE = 1 << 10,
    LARGEST_SLAB_SIZE = 16 << 10,
    HUGE_PAGE = 2 << 20,
};

struct block {
    alignas(CACHE_LINE) struct block *next;
    struct block **link; /* Whatever points at this block. */
    size_t mapped_size;  /* 0 if it came from the C library. */
    size_t charged;      /* To the job's budget. */
};

/* Fresh pages are zero and cost nothing until touched. Huge ones spare large tables most of their
 * page faults and TLB misses. */
static struct block *map_block(size_t size)
{
    struct block *block =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
        return NULL;
    }
    (void)madvise(block, size, MADV_HUGEPAGE);
    block->mapped_size = size;
    return block;
}

static struct block *allocate_block(size_t size)
{
    void *block = NULL;
    return posix_memalign(&block, CACHE_LINE, size) == 0 ? memset(block, 0, size) : NULL;
}

static void link_block(struct block *block)
{
    *block->link = block;
    if (block->next) {
        block->next->link = &block->next;
    }
}

/* Sets `*charged` to what must be refunded. */
static bool charge(struct memory *memory, size_t size, size_t *charged)
{
    *charged = budget_applies(memory) ? size : 0;
    return *charged == 0 || budget_charge(memory, size);
}

static void refund(struct memory *memory, size_t charged)
{
    if (charged > 0) {
        budget_refund(memory, charged);
    }
}

static void *new_block(struct memory *memory, size_t size)
{
    size = min_size(size, MEMORY_LARGEST) + sizeof(struct block);
    bool is_large = size >= HUGE_PAGE / 2;
    size = is_large ? round_up(size, HUGE_PAGE) : size;
    size_t charged = 0;
    if (!charge(memory, size, &charged)) {
        return NULL;
    }
    struct block *block = is_large ? map_block(size) : allocate_block(size);
    if (!block) {
        refund(memory, charged);
        budget_report_shortage(memory);
        return NULL;
    }
    block->charged = charged;
    block->next = memory->blocks;
    block->link = &memory->blocks;
    link_block(block);
    return block + 1;
}

static void free_block(struct memory *memory, struct block *block)
{
    refund(memory, block->charged);
    if (block->mapped_size) {
        munmap(block, block->mapped_size);
    } else {
        free(block);
    }
}

static bool is_cell(size_t size)
{
    return size > 0 && size <= LARGEST_CELL;
}

static void **free_list(struct memory *memory, size_t size)
{
    return &memory->free_cells[(size - 1) / CELL_STEP];
}

static void *new_cell(struct memory *memory, size_t size)
{
    void **list = free_list(memory, size);
    void *cell = *list;
    if (cell) {
        memcpy(list, cell, sizeof *list);
        return memset(cell, 0, size);
    }
    size = round_up(size, CELL_STEP);
    if (memory->slab_left < size) {
        /* Slabs start small, because most accounts of a wide job hold little. */
        size_t slab_size =
            min_size(max_size(2 * memory->slab_size, FIRST_SLAB_SIZE), LARGEST_SLAB_SIZE);
        char *slab = new_block(memory, slab_size);
        if (!slab) {
            return NULL;
        }
        memory->slab = slab;
        memory->slab_left = memory->slab_size = slab_size;
    }
    memory->slab_left -= size;
    return memory->slab + memory->slab_left;
}

void *memory_try(struct memory *memory, size_t size)
{
    void *bytes = is_cell(size) ? new_cell(memory, size) : new_block(memory, size);
    if (bytes) {
        gauge_add(&memory->bytes, (int64_t)size);
    }
    return bytes;
}

noreturn void memory_escape(struct memory *memory)
{
    longjmp(*memory->escape, 1);
}

void *memory_get(struct memory *memory, size_t size)
{
    return memory_or_escape(memory, memory_try(memory, size));
}

void memory_put(struct memory *memory, void *bytes, size_t size)
{
    if (!bytes) {
        return;
    }
    gauge_add(&memory->bytes, -(int64_t)size);
    if (is_cell(size)) {
        void **list = free_list(memory, size);
        memcpy(bytes, list, sizeof *list);
        *list = bytes;
        return;
    }
    struct block *block = (struct block *)bytes - 1;
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
    free_block(memory, block);
}

void memory_release(struct memory *memory)
{
    struct block *block = memory->blocks;
    memory->blocks = NULL;
    while (block) {
        struct block *next = block->next;
        free_block(memory, block);
        block = next;
    }
}

/* The kernel moves a mapping's pages, so nothing is copied or faulted in twice. NULL if it
 * cannot. */
static void *remap(struct memory *memory, void *bytes, size_t size, size_t new_size)
{
    struct block *block = (struct block *)bytes - 1;
    if (SANITIZED || is_cell(size) || !block->mapped_size || new_size > MEMORY_LARGEST) {
        return NULL;
    }
    size_t mapped_size = round_up(sizeof *block + new_size, HUGE_PAGE);
    size_t charged = 0;
    if (!charge(memory, mapped_size - block->mapped_size, &charged)) {
        return NULL;
    }
    block = mremap(block, block->mapped_size, mapped_size, MREMAP_MAYMOVE);
    if (block == MAP_FAILED) {
        refund(memory, charged);
        return NULL;
    }
    block->charged += charged;
    block->mapped_size = mapped_size;
    link_block(block);
    gauge_add(&memory->bytes, (int64_t)(new_size - size));
    return block + 1;
}

static void *try_extend(struct memory *memory, void *bytes, size_t size, size_t new_size)
{
    if (!bytes) {
        return memory_try(memory, new_size);
    }
    void *moved = new_size == size ? bytes : remap(memory, bytes, size, new_size);
    if (!moved && (moved = memory_try(memory, new_size))) {
        memcpy(moved, bytes, size);
        memory_put(memory, bytes, size);
    }
    return moved;
}

void *memory_extend(struct memory *memory, void *bytes, size_t size, size_t new_size)
{
    return memory_or_escape(memory, try_extend(memory, bytes, size, new_size));
}

void *memory_try_grow(struct memory *memory, void *items, size_t item_size, size_t *capacity,
                      size_t needed)
{
    if (items && needed <= *capacity) {
        return items;
    }
    size_t grown = max_size(needed, 2 * *capacity);
    size_t size;
    if (__builtin_mul_overflow(grown, item_size, &size)) {
        size = SIZE_MAX;
    }
    void *moved = try_extend(memory, items, *capacity * item_size, size);
    *capacity = moved ? grown : *capacity;
    return moved;
}

void *memory_grow(struct memory *memory, void *items, size_t item_size, size_t *capacity,
                  size_t needed)
{
    return memory_or_escape(memory, memory_try_grow(memory, items, item_size, capacity, needed));
}
