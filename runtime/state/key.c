#include "runtime/state/key.h"

#include <weir/job.h>

enum { TEXT_ALLOWANCE = 16, MOST_INLINE_WORDS = 16 };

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
    *text = prefix == KEY_LONG_TEXT ? (weir_str){from + 5, load_u32(from + 1)}
                                    : (weir_str){from + 1, prefix - 1U};
    return text->data + text->length;
}

static weir_str unpack_text(const struct key_layout *layout, size_t which, const char *key)
{
    weir_str text = key_bytes(layout, key);
    if (key_is_lone_text(layout)) {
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
