/* Keys, packed into a few 64-bit words so that they hash and compare as integers.
 *
 * Fields of a fixed size are laid end to end and padded with zeros. A key with strings in it has a
 * tag in its last byte, and spills to memory elsewhere if it is too long for its words:
 *
 *     inline    | bytes, then zeros ...........................| length |
 *     spilled   | pointer | zeros ... | hash: 32 | length: 24  |  0xff  |
 *
 * A lone string is its own bytes, with the tag KEY_MISSING if it is missing. Among several fields,
 * strings come last, each after one byte: 0 if it is missing, else its length plus one, or
 * KEY_LONG_TEXT and then its length in four more. */
#ifndef RUNTIME_KEY_H
#define RUNTIME_KEY_H

#include "runtime/base/records.h"
#include "runtime/base/vector.h"

enum {
    KEY_MAX_FIELDS = 16,
    KEY_MAX_LENGTH = (1 << 24) - 1,
    KEY_LONG_TEXT = 0xff,
    KEY_MISSING = 0xfe,
    KEY_SPILLED = 0xff
};

struct key_layout {
    const struct schema *schema;
    const weir_field *fields[KEY_MAX_FIELDS]; /* In the order that the user named them. */
    size_t field_count;                       /* With none, all records have the same key. */
    size_t fixed_size;
    size_t words;
    bool has_text;
    const uint64_t *seed; /* The job's, which is fixed when it starts. */
};

/* `names` is one field, several with commas between, or NULL for none. Refuses the job and returns
 * NULL if they cannot be a key. Equal keys of one job hash alike. */
const struct key_layout *key_layout_new(weir_job *job, const struct schema *schema,
                                        const char *names, const uint64_t *seed);

/* Whether keys of the two layouts can be compared. */
bool key_layouts_match(const struct key_layout *a, const struct key_layout *b);

static inline size_t key_size(const struct key_layout *layout)
{
    return layout->words * sizeof(uint64_t);
}

static inline bool key_is_lone_text(const struct key_layout *layout)
{
    return layout->has_text && layout->field_count == 1;
}

/* The keys of the records. They last as long as the records do, and until `arena` is reset. */
struct column keys_pack(const struct key_layout *layout, const void *records, size_t count,
                        struct arena *arena, struct memory *memory);

/* Packs a column of weir_str as keys_pack does for a lone string. */
void pack_texts(enum vectors vectors, const struct key_layout *layout, struct column texts,
                size_t count, char *keys, struct memory *memory);

/* Writes field `which` of each key to `values`, `stride` bytes apart. A string of either kind is
 * written as a weir_str that points into the key. */
void keys_unpack(const struct key_layout *layout, size_t which, const char *const *keys,
                 size_t count, char *values, size_t stride);

/* Where field `which`, which is not a string, lies in the key or in what that spilled. */
const char *key_fixed_field(const struct key_layout *layout, size_t which, const char *key);

/* Sets the key fields of a record of the layout's own type. Its strings last as the key does, and
 * until `arena` is reset. */
void key_to_record(const struct key_layout *layout, const char *key, void *record,
                   struct arena *arena, struct memory *memory);

/* The room that keys_move_spilled needs for the selected keys. */
size_t keys_spilled_size(const struct key_layout *layout, struct column keys,
                         struct selection selection);

/* Copies the spilled bytes of keys that are `stride` apart to `room`, and points them there. */
void keys_move_spilled(const struct key_layout *layout, char *keys, size_t stride, size_t count,
                       char *room);

/* A layout's shape, passed as a constant to specialise a kernel. */
struct key_shape {
    size_t words;
    bool has_text;
};

static inline struct key_shape key_shape(const struct key_layout *layout)
{
    return (struct key_shape){layout->words, layout->has_text};
}

/* Calls a kernel whose first parameter is a shape, as a constant if it is a common one. */
#define WITH_KEY_SHAPE(layout, kernel, ...)                                    \
    ((layout)->words == 1  ? kernel((struct key_shape){1, false}, __VA_ARGS__) \
     : (layout)->words > 2 ? kernel(key_shape(layout), __VA_ARGS__)            \
     : (layout)->has_text  ? kernel((struct key_shape){2, true}, __VA_ARGS__)  \
                           : kernel((struct key_shape){2, false}, __VA_ARGS__))

KERNEL uint64_t key_word(const char *key, size_t index)
{
    return load_u64(key + index * sizeof(uint64_t));
}

KERNEL bool key_is_spilled(struct key_shape shape, const char *key)
{
    return shape.has_text && key_word(key, shape.words - 1) >> 56 == KEY_SPILLED;
}

KERNEL weir_str key_spilled_bytes(struct key_shape shape, const char *key)
{
    weir_str bytes = {.length = key_word(key, shape.words - 1) >> 32 & KEY_MAX_LENGTH};
    memcpy(&bytes.data, key, sizeof bytes.data);
    return bytes;
}

/* Their fractional parts, as odd numbers. Multiples of either spread evenly. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define SQUARE_ROOT_OF_THREE UINT64_C(0xbb67ae8584caa73b)

/* The halves are multiplied apart, because gcc passes a whole wide product through memory. */
KERNEL uint64_t fold_product(uint64_t word)
{
    return (uint64_t)((wide_uint)word * GOLDEN_RATIO >> 64) ^ word * GOLDEN_RATIO;
}

/* One word that stands for the whole key. A spilled key's pointer plays no part. */
KERNEL uint64_t key_digest(struct key_shape shape, uint64_t seed, const char *key)
{
    uint64_t digest = seed ^ (key_is_spilled(shape, key) ? 0 : key_word(key, 0));
    for (size_t i = 1; i < shape.words; i++) {
        digest = fold_product(digest) ^ key_word(key, i);
    }
    return digest;
}

/* A product alone is linear, so keys that vary within some bits, such as multiples of 65,536, would
 * cluster under every seed. */
KERNEL uint64_t scramble_digest(uint64_t digest)
{
    uint64_t product = digest * GOLDEN_RATIO;
    return product ^ product >> 32;
}

/* Which of `tasks` a key belongs to. This is unrelated to its hash, so that each task's keys still
 * spread over a table. */
KERNEL uint32_t task_of_digest(uint64_t digest, uint32_t tasks)
{
    return (uint32_t)((scramble_digest(digest) * SQUARE_ROOT_OF_THREE >> 32) * tasks >> 32);
}

KERNEL size_t task_of_key(struct key_shape shape, uint64_t seed, const char *key, size_t tasks)
{
    return task_of_digest(key_digest(shape, seed, key), (uint32_t)tasks);
}

/* 0 for equal keys, unless they have spilled. It has no branch. */
KERNEL uint64_t key_difference(struct key_shape shape, const char *a, const char *b)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < shape.words; i++) {
        difference |= key_word(a, i) ^ key_word(b, i);
        if (shape.words > 2) {
            __asm__("" : "+r"(difference)); /* Keys are too short for a vectorised loop to pay. */
        }
    }
    return difference;
}

/* For at least 16 bytes, which any spilled key has. A call of memcmp takes longer than most. */
KERNEL bool long_bytes_equal(const char *a, const char *b, size_t length)
{
    const struct key_shape piece = {2, false};
    uint64_t difference = key_difference(piece, a + length - 16, b + length - 16);
    for (size_t at = 0; at + 16 < length; at += 16) {
        difference |= key_difference(piece, a + at, b + at);
    }
    return difference == 0;
}

KERNEL bool key_equal(struct key_shape shape, const char *a, const char *b)
{
    if (!key_is_spilled(shape, a)) {
        return key_difference(shape, a, b) == 0;
    }
    weir_str bytes = key_spilled_bytes(shape, a);
    return key_word(a, shape.words - 1) == key_word(b, shape.words - 1) &&
           long_bytes_equal(bytes.data, key_spilled_bytes(shape, b).data, bytes.length);
}

#endif
