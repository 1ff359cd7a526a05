/* A growing run of bytes, and a pool for strings that must not move. Both remember running out of
 * memory, so that a caller can do a batch of work and check once. Zeroed, they are empty. */
#ifndef WEIR_FORMATS_BYTES_H
#define WEIR_FORMATS_BYTES_H

#include <string.h>

#include <weir/arena.h>
#include <weir/type.h>

/* This many bytes past the capacity can be read, so that parsers may load whole vectors. */
#define BYTES_PADDING 64

struct bytes {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

bool bytes_grow(struct bytes *bytes, size_t more);
void bytes_free(struct bytes *bytes);

/* Room for `more` bytes at the end, which the caller then adds to `length`, or NULL. */
static inline char *bytes_room(struct bytes *bytes, size_t more)
{
    if (bytes->capacity - bytes->length <= more && !bytes_grow(bytes, more)) {
        return NULL;
    }
    return bytes->data + bytes->length;
}

static inline void bytes_add(struct bytes *bytes, const void *data, size_t length)
{
    char *room = length > 0 ? bytes_room(bytes, length) : NULL;
    if (room) {
        memcpy(room, data, length);
        bytes->length += length;
    }
}

static inline void bytes_add_char(struct bytes *bytes, char c)
{
    bytes_add(bytes, &c, 1);
}

static inline void bytes_add_str(struct bytes *bytes, weir_str text)
{
    bytes_add(bytes, text.data, text.length);
}

static inline void bytes_add_cstring(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text));
}

static inline weir_str bytes_str(const struct bytes *bytes)
{
    return (weir_str){bytes->data ? bytes->data : "", bytes->length};
}

static inline void bytes_swap(struct bytes *a, struct bytes *b)
{
    struct bytes held = *a;
    *a = *b;
    *b = held;
}

/* Removes the first `count` bytes. */
void bytes_drop(struct bytes *bytes, size_t count);

struct string_pool {
    const weir_stream *owner; /* Whose memory it counts as, or NULL. Set it before the first use. */
    weir_arena *arena;
    bool failed;
};

/* Room that lasts until the pool is cleared, or NULL. */
char *string_pool_take(struct string_pool *pool, size_t size);

/* A copy with a NUL after it. It is missing if memory ran out. */
weir_str string_pool_copy(struct string_pool *pool, weir_str text);

/* A sink calls this for each record, and most never use the pool. */
static inline void string_pool_clear(struct string_pool *pool)
{
    if (pool->arena) {
        weir_arena_clear(pool->arena);
    }
}

void string_pool_free(struct string_pool *pool);

#endif
