/* Making the keys of a batch of records. */
#include "runtime/state/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <weir/job.h>

/* How many records ahead a string's bytes are fetched. */
enum { TEXT_LOOKAHEAD = 64 };

KERNEL void spill(const struct key_layout *layout, char *key, weir_str bytes, struct memory *memory)
{
    if (bytes.length > KEY_MAX_LENGTH) {
        weir_job_fail(memory->job, WEIR_FAILED, "a key of %zu bytes is over the limit of %d",
                      bytes.length, KEY_MAX_LENGTH);
        memory_escape(memory);
    }
    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(bytes.data, bytes.length, *layout->seed);
    memcpy(key, &bytes.data, sizeof bytes.data);
    store_u64(key + key_size(layout) - 8, (uint64_t)KEY_SPILLED << 56 | bytes.length << 32 | hash);
}

KERNEL weir_str text_at(struct column texts, size_t index)
{
    weir_str text;
    memcpy(&text, column_at(texts, index), sizeof text);
    return text;
}

/* A string field of either kind, as a column of weir_str. */
static struct column texts_of(const weir_field *field, struct column records, size_t count,
                              struct arena *arena, struct memory *memory)
{
    if (field->kind == WEIR_KIND_STR) {
        return (struct column){records.first + field->offset, records.stride};
    }
    weir_str *measured = arena_get(arena, memory, count * sizeof *measured);
    for (size_t i = 0; i < count; i++) {
        measured[i] = weir_field_text(field, column_at(records, i));
    }
    return array_column(measured, sizeof *measured);
}

/* ---- A lone string ---- */

/* Up to 8 bytes, by loads that overlap rather than run past the end. */
KERNEL uint64_t load_short(const char *text, size_t length)
{
    if (length >= 4) {
        return load_u32(text) | (uint64_t)load_u32(text + length - 4) << 8 * (length - 4);
    }
    if (length == 0) {
        return 0;
    }
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] | (uint64_t)bytes[length / 2] << 8 * (length / 2) |
           (uint64_t)bytes[length - 1] << 8 * (length - 1);
}

static inline void pack_short_portably(char *key, weir_str text)
{
    uint64_t rest =
        text.length > 8 ? load_u64(text.data + text.length - 8) >> 8 * (16 - text.length) : 0;
    store_u64(key, text.length > 8 ? load_u64(text.data) : load_short(text.data, text.length));
    store_u64(key + 8, rest | text.length << 56);
}

KERNEL void pack_each(void (*pack_short)(char *, weir_str), const struct key_layout *layout,
                      struct column texts, size_t count, char *restrict keys, struct memory *memory)
{
    for (size_t i = 0; i < count; i++) {
        weir_str text = text_at(texts, i);
        prefetch_next_batch(column_at(texts, i), texts, count);
        __builtin_prefetch(text_at(texts, min_size(i + TEXT_LOOKAHEAD, count - 1)).data);
        char *key = keys + 16 * i;
        if (UNLIKELY(!text.data)) {
            store_u64(key, 0);
            store_u64(key + 8, (uint64_t)KEY_MISSING << 56);
        } else if (text.length < 16) {
            pack_short(key, text);
        } else {
            spill(layout, key, text, memory);
        }
    }
}

static void pack_texts_portably(const struct key_layout *layout, struct column texts, size_t count,
                                char *keys, struct memory *memory)
{
    pack_each(pack_short_portably, layout, texts, count, keys, memory);
}

#ifdef __x86_64__
#include <immintrin.h>

/* A masked load reads only the string, and does not branch on its length. */
AVX512 static inline void pack_short_masked(char *key, weir_str text)
{
    __m128i bytes = _mm_maskz_loadu_epi8((__mmask16)((1U << text.length) - 1), text.data);
    _mm_storeu_si128((__m128i *)key, _mm_insert_epi8(bytes, (char)text.length, 15));
}

AVX512 static void pack_texts_avx512(const struct key_layout *layout, struct column texts,
                                     size_t count, char *keys, struct memory *memory)
{
    pack_each(pack_short_masked, layout, texts, count, keys, memory);
}
#endif

void pack_texts(enum vectors vectors, const struct key_layout *layout, struct column texts,
                size_t count, char *keys, struct memory *memory)
{
    BY_VECTORS(vectors, pack_texts_portably, pack_texts_portably, pack_texts_avx512)
    (layout, texts, count, keys, memory);
}

/* ---- Fields of a fixed size ---- */

/* Copies an array of characters, with zeros in place of whatever follows its terminator. */
KERNEL void copy_chars(char *to, const char *from, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t alive = UINT64_MAX;
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t word = load_u64(from + at);
        uint64_t zeros =
            (word - ones) & ~word & ones << 7; /* The lowest bit set is in the first zero. */
        store_u64(to + at, word & (zeros ^ (zeros - 1)) & alive);
        alive &= -(uint64_t)(zeros == 0);
    }
    for (; at < size; at++) {
        alive &= -(uint64_t)(from[at] != 0);
        to[at] = (char)((unsigned char)from[at] & alive);
    }
}

KERNEL void copy_values(char *to, size_t stride, struct column from, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_next_batch(column_at(from, i), from, count);
        memcpy(to + i * stride, column_at(from, i), size);
    }
}

/* Writes the fields of fixed size to keys that are `stride` apart. */
static void pack_fixed(const struct key_layout *layout, struct column records, size_t count,
                       char *keys, size_t stride)
{
    for (size_t f = 0; f < layout->field_count; f++) {
        const weir_field *field = layout->fields[f];
        struct column values = {records.first + field->offset, records.stride};
        if (field_is_pointer(field)) {
            continue;
        }
        if (field->kind == WEIR_KIND_CHARS) {
            for (size_t i = 0; i < count; i++) {
                prefetch_next_batch(column_at(values, i), values, count);
                copy_chars(keys + i * stride, column_at(values, i), field->size);
            }
        } else if (field->size == 8) {
            copy_values(keys, stride, values, 8, count);
        } else if (field->size == 4) {
            copy_values(keys, stride, values, 4, count);
        } else if (field->size == 2) {
            copy_values(keys, stride, values, 2, count);
        } else if (field->size == 1) {
            copy_values(keys, stride, values, 1, count);
        } else {
            copy_values(keys, stride, values, field->size, count);
        }
        keys += field->size;
    }
}

/* ---- Strings among other fields ---- */

static size_t prefix_size(weir_str text)
{
    return text.length + 1 < KEY_LONG_TEXT ? 1 : 5;
}

static size_t written_size(weir_str text)
{
    return text.data ? prefix_size(text) + text.length : 1;
}

/* As mempcpy, whose call would take longer than copying a short string. */
KERNEL char *copy_bytes(char *to, const char *from, size_t length)
{
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        store_u64(to, load_u64(from));
        store_u64(to + length - 8, load_u64(from + length - 8));
    } else if (length >= 4) {
        store_u32(to, load_u32(from));
        store_u32(to + length - 4, load_u32(from + length - 4));
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
    return to + length;
}

static char *write_text(char *to, weir_str text)
{
    if (!text.data) {
        *to = 0;
        return to + 1;
    }
    *to = (char)min_size(text.length + 1, KEY_LONG_TEXT);
    if (prefix_size(text) > 1) {
        store_u32(to + 1, (uint32_t)text.length);
    }
    return copy_bytes(to + prefix_size(text), text.data, text.length);
}

static void pack_mixed(const struct key_layout *layout, struct column records, size_t count,
                       char *restrict keys, struct arena *arena, struct memory *memory)
{
    struct column texts[KEY_MAX_FIELDS];
    size_t text_count = 0;
    for (size_t f = 0; f < layout->field_count; f++) {
        if (field_is_pointer(layout->fields[f])) {
            texts[text_count++] = texts_of(layout->fields[f], records, count, arena, memory);
        }
    }
    const size_t size = key_size(layout);
    const size_t fixed_size = layout->fixed_size;
    char *fixed = arena_get(arena, memory, count * fixed_size);
    pack_fixed(layout, records, count, fixed, fixed_size);

    for (size_t i = 0; i < count; i++) {
        char *key = keys + i * size;
        size_t length = fixed_size;
        for (size_t t = 0; t < text_count; t++) {
            length += written_size(text_at(texts[t], i));
        }
        char *bytes = length < size ? key : arena_get(arena, memory, length);
        char *end = copy_bytes(bytes, fixed + i * fixed_size, fixed_size);
        for (size_t t = 0; t < text_count; t++) {
            end = write_text(end, text_at(texts[t], i));
        }
        if (length < size) {
            key[size - 1] = (char)length;
        } else {
            spill(layout, key, (weir_str){bytes, length}, memory);
        }
    }
}

struct column keys_pack(const struct key_layout *layout, const void *records, size_t count,
                        struct arena *arena, struct memory *memory)
{
    static const uint64_t only_key = 0;
    if (layout->field_count == 0) {
        return (struct column){(const char *)&only_key, 0};
    }
    const weir_field *first = layout->fields[0];
    size_t size = key_size(layout);
    if (layout->field_count == 1 && layout->fixed_size == size && first->kind != WEIR_KIND_CHARS) {
        return field_column(first, layout->schema, records);
    }

    struct column rows = {records, layout->schema->type.size};
    char *keys = arena_get(arena, memory, count * size);
    if (key_is_lone_text(layout)) {
        pack_texts(best_vectors(), layout, texts_of(first, rows, count, arena, memory), count, keys,
                   memory);
    } else if (layout->has_text) {
        pack_mixed(layout, rows, count, memset(keys, 0, count * size), arena, memory);
    } else {
        pack_fixed(layout, rows, count, memset(keys, 0, count * size), size);
    }
    return (struct column){keys, size};
}
