#include "operators/formats/text/bytes.h"

#include <stdlib.h>

#define LEAST_CAPACITY 256

struct string_block {
    struct string_block *older;
    size_t capacity;
    char data[];
};

bool bytes_grow(struct bytes *bytes, size_t more)
{
    size_t capacity = bytes->length + more + LEAST_CAPACITY;
    if (capacity < 2 * bytes->capacity) {
        capacity = 2 * bytes->capacity;
    }
    char *data = realloc(bytes->data, capacity + BYTES_PADDING);
    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

void bytes_drop(struct bytes *bytes, size_t count)
{
    if (count > 0) {
        bytes->length -= count;
        memmove(bytes->data, bytes->data + count, bytes->length);
    }
}

char *string_pool_take(struct string_pool *pool, size_t size)
{
    struct string_block *block = pool->newest;
    if (!block || block->capacity - pool->used < size) {
        size_t capacity = size + (block ? 2 * block->capacity : LEAST_CAPACITY);
        block = malloc(sizeof *block + capacity);
        if (!block) {
            pool->failed = true;
            return NULL;
        }
        block->older = pool->newest;
        block->capacity = capacity;
        pool->newest = block;
        pool->used = 0;
    }
    pool->used += size;
    return block->data + pool->used - size;
}

weir_str string_pool_copy(struct string_pool *pool, weir_str text)
{
    char *copy = string_pool_take(pool, text.length + 1);
    if (!copy) {
        return (weir_str){0};
    }
    if (text.length > 0) {
        memcpy(copy, text.data, text.length);
    }
    copy[text.length] = '\0';
    return (weir_str){copy, text.length};
}

/* Keeps the newest block, which is the largest, so that a pool in steady use does not allocate. */
void string_pool_clear(struct string_pool *pool)
{
    while (pool->newest && pool->newest->older) {
        struct string_block *older = pool->newest->older;
        pool->newest->older = older->older;
        free(older);
    }
    pool->used = 0;
}

void string_pool_free(struct string_pool *pool)
{
    string_pool_clear(pool);
    free(pool->newest);
    *pool = (struct string_pool){0};
}
