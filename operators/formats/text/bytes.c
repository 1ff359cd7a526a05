#include "operators/formats/text/bytes.h"

#include <stdlib.h>

#define LEAST_CAPACITY 256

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
    if (!pool->arena) {
        pool->arena = weir_arena_new(pool->owner);
    }
    char *room = weir_arena_take(pool->arena, size);
    pool->failed |= !room;
    return room;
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

void string_pool_free(struct string_pool *pool)
{
    weir_arena_free(pool->arena);
    *pool = (struct string_pool){0};
}
