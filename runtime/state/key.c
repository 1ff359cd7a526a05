#include "runtime/state/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <weir/job.h>

/* Among several fields, a string follows one byte: 0 if it is missing, else its length plus one, or
 * LONG_TEXT and then its length in four more. */
enum { LONG_TEXT = 0xff, TEXT_ALLOWANCE = 16, MOST_INLINE_WORDS = 16, TEXT_LOOKAHEAD = 64 };

/* ---- Layout ---- */

static bool add_field(weir_job *job, struct key_layout *layout, const char *name)
{
    const weir_field *field = schema_field(job, layout->schema, name, "weir_key_by");
    if (!field) {
        return false;
    }
    if (field->kind == WEIR_KIND_REAL || field->kind == WEIR_KIND_NUMBER) {
        weir_job_fail(job, WEIR_INVALID,
                      "weir_key_by: field \"%s\" is a %s, which cannot be a key (use an integer "
                      "or a string)",
                      name, field_type_name(field));
        return false;
    }
    if (layout->field_count == KEY_MAX_FIELDS) {
        weir_job_fail(job, WEIR_INVALID, "weir_key_by: a key has at most %d fields",
                      KEY_MAX_FIELDS);
        return false;
    }
    layout->fields[layout->field_count++] = field;
    return true;
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';) {
        *--end = '\0';
    }
    return text;
}

static bool add_fields(weir_job *job, struct key_layout *layout, const char *names)
{
    if (weir_type_field(&layout->schema->type, names)) {
        return add_field(job, layout, names); /* Its name may have a comma in it. */
    }
    char *rest = weir_job_strdup(job, names);
    bool added = rest != NULL;
    while (added && rest) {
        added = add_field(job, layout, trim(strsep(&rest, ",")));
    }
    return added;
}

const struct key_layout *key_layout_new(weir_job *job, const struct schema *schema,
                                        const char *names, const uint64_t *seed)
{
    struct key_layout *layout = weir_job_alloc(job, sizeof *layout);
    if (!layout) {
        return NULL;
    }
    layout->schema = schema;
    layout->seed = seed;
    if (names && !add_fields(job, layout, names)) {
        return NULL;
    }
    size_t allowance = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        if (field_is_pointer(layout->fields[i])) {
            allowance += TEXT_ALLOWANCE;
        } else {
            layout->fixed_size += layout->fields[i]->size;
        }
    }
    layout->has_text = allowance > 0;
    layout->words = max_size(1, round_up(layout->fixed_size + allowance, 8) / 8);
    if (layout->has_text) {
        layout->words = min_size(layout->words, MOST_INLINE_WORDS);
    }
    return layout;
}

bool key_layouts_match(const struct key_layout *a, const struct key_layout *b)
{
    bool match = a->field_count == b->field_count;
    for (size_t i = 0; match && i < a->field_count; i++) {
        const weir_field *x = a->fields[i];
        const weir_field *y = b->fields[i];
        match = (field_is_pointer(x) && field_is_pointer(y)) ||
                (x->kind == y->kind && x->size == y->size && x->unit == y->unit);
    }
    return match;
}

static bool is_lone_text(const struct key_layout *layout)
{
    return layout->has_text && layout->field_count == 1;
}

/* ---- Packing ---- */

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

KERNEL weir_str text_at(struct column texts, size_t index)
{
    weir_str text;
    memcpy(&text, column_at(texts, index), sizeof text);
    return text;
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

static void pack_lone_text(const struct key_layout *layout, struct column records, size_t count,
                           char *keys, struct arena *arena, struct memory *memory)
{
    const weir_field *field = layout->fields[0];
    struct column texts = {records.first + field->offset, records.stride};
    if (field->kind == WEIR_KIND_CSTRING) {
        weir_str *measured = arena_get(arena, memory, count * sizeof *measured);
        for (size_t i = 0; i < count; i++) {
            measured[i] = weir_field_text(field, column_at(records, i));
        }
        texts = array_column(measured, sizeof *measured);
    }
    pack_texts(best_vectors(), layout, texts, count, keys, memory);
}

KERNEL void copy_values(char *to, size_t stride, struct column from, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_next_batch(column_at(from, i), from, count);
        memcpy(to + i * stride, column_at(from, i), size);
    }
}

/* Writes the fields of fixed size to zeroed keys that are `stride` apart. */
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
                const char *text = column_at(values, i);
                memcpy(keys + i * stride, text, strnlen(text, field->size));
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

static size_t prefix_size(weir_str text)
{
    return text.length + 1 < LONG_TEXT ? 1 : 5;
}

static char *write_text(char *to, weir_str text)
{
    if (!text.data) {
        *to = 0;
        return to + 1;
    }
    *to = (char)min_size(text.length + 1, LONG_TEXT);
    if (prefix_size(text) > 1) {
        store_u32(to + 1, (uint32_t)text.length);
    }
    return mempcpy(to + prefix_size(text), text.data, text.length);
}

static void pack_mixed(const struct key_layout *layout, const char *record, char *key,
                       struct arena *arena, struct memory *memory)
{
    weir_str texts[KEY_MAX_FIELDS];
    size_t text_count = 0;
    size_t length = layout->fixed_size;
    for (size_t f = 0; f < layout->field_count; f++) {
        if (field_is_pointer(layout->fields[f])) {
            weir_str text = texts[text_count++] = weir_field_text(layout->fields[f], record);
            length += prefix_size(text) + text.length;
        }
    }
    bool fits = length < key_size(layout);
    char *bytes = fits ? key : memset(arena_get(arena, memory, length), 0, layout->fixed_size);
    pack_fixed(layout, (struct column){record, 0}, 1, bytes, 0);
    char *end = bytes + layout->fixed_size;
    for (size_t t = 0; t < text_count; t++) {
        end = write_text(end, texts[t]);
    }
    if (fits) {
        key[key_size(layout) - 1] = (char)length;
    } else {
        spill(layout, key, (weir_str){bytes, length}, memory);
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
    if (is_lone_text(layout)) {
        pack_lone_text(layout, rows, count, keys, arena, memory);
    } else if (layout->has_text) {
        memset(keys, 0, count * size);
        for (size_t i = 0; i < count; i++) {
            pack_mixed(layout, column_at(rows, i), keys + i * size, arena, memory);
        }
    } else {
        pack_fixed(layout, rows, count, memset(keys, 0, count * size), size);
    }
    return (struct column){keys, size};
}

/* ---- Unpacking ---- */

static weir_str key_bytes(const struct key_layout *layout, const char *key)
{
    if (key_is_spilled(key_shape(layout), key)) {
        return key_spilled_bytes(key_shape(layout), key);
    }
    return (weir_str){key, (unsigned char)key[key_size(layout) - 1]};
}

static const char *read_text(const char *from, weir_str *text)
{
    unsigned char prefix = (unsigned char)*from;
    if (prefix == 0) {
        *text = (weir_str){NULL, 0};
        return from + 1;
    }
    *text = prefix == LONG_TEXT ? (weir_str){from + 5, load_u32(from + 1)}
                                : (weir_str){from + 1, prefix - 1U};
    return text->data + text->length;
}

static weir_str unpack_text(const struct key_layout *layout, size_t which, const char *key)
{
    weir_str text = key_bytes(layout, key);
    if (is_lone_text(layout)) {
        return text.data == key && text.length == KEY_MISSING ? (weir_str){NULL, 0} : text;
    }
    const char *next = text.data + layout->fixed_size;
    for (size_t f = 0; f <= which; f++) {
        if (field_is_pointer(layout->fields[f])) {
            next = read_text(next, &text);
        }
    }
    return text;
}

static size_t fixed_offset(const struct key_layout *layout, size_t which)
{
    size_t offset = 0;
    for (size_t f = 0; f < which; f++) {
        offset += field_is_pointer(layout->fields[f]) ? 0 : layout->fields[f]->size;
    }
    return offset;
}

const char *key_fixed_field(const struct key_layout *layout, size_t which, const char *key)
{
    return (layout->has_text ? key_bytes(layout, key).data : key) + fixed_offset(layout, which);
}

void keys_unpack(const struct key_layout *layout, size_t which, const char *const *keys,
                 size_t count, char *values, size_t stride)
{
    const weir_field *field = layout->fields[which];
    if (field_is_pointer(field)) {
        for (size_t i = 0; i < count; i++) {
            weir_str text = unpack_text(layout, which, keys[i]);
            memcpy(values + i * stride, &text, sizeof text);
        }
        return;
    }
    size_t offset = fixed_offset(layout, which);
    if (field->size == 8 && !layout->has_text) {
        for (size_t i = 0; i < count; i++) {
            memcpy(values + i * stride, keys[i] + offset, 8);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * stride, key_fixed_field(layout, which, keys[i]), field->size);
    }
}

void key_to_record(const struct key_layout *layout, const char *key, void *record,
                   struct arena *arena, struct memory *memory)
{
    for (size_t f = 0; f < layout->field_count; f++) {
        char *value = (char *)record + layout->fields[f]->offset;
        if (layout->fields[f]->kind != WEIR_KIND_CSTRING) {
            keys_unpack(layout, f, &key, 1, value, 0);
            continue;
        }
        const char *string = text_terminate(unpack_text(layout, f, key), arena, memory);
        memcpy(value, &string, sizeof string);
    }
}

/* ---- Moving ---- */

size_t keys_spilled_size(const struct key_layout *layout, struct column keys,
                         struct selection selection)
{
    struct key_shape shape = key_shape(layout);
    size_t size = 0;
    for (size_t i = 0; shape.has_text && i < selection.count; i++) {
        const char *key = column_at(keys, selection_at(selection, i));
        size += key_is_spilled(shape, key) ? key_spilled_bytes(shape, key).length : 0;
    }
    return size;
}

void keys_move_spilled(const struct key_layout *layout, char *keys, size_t stride, size_t count,
                       char *room)
{
    struct key_shape shape = key_shape(layout);
    for (size_t i = 0; shape.has_text && i < count; i++) {
        char *key = keys + i * stride;
        if (key_is_spilled(shape, key)) {
            weir_str bytes = key_spilled_bytes(shape, key);
            memcpy(key, &room, sizeof room);
            room = mempcpy(room, bytes.data, bytes.length);
        }
    }
}
