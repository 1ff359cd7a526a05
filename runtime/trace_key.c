/* Keys as text, for tracers. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/trace.h"

struct key_text {
    char *text;
    size_t length;
};

static void add_text(struct key_text *into, weir_str text)
{
    size_t length = min_size(text.length, WEIR_NAME_SIZE - 1 - into->length);
    if (length > 0) {
        memcpy(into->text + into->length, text.data, length);
        into->length += length;
    }
    into->text[into->length] = '\0';
}

/* No key has a real in it. */
static void add_integer(struct key_text *into, const weir_field *field, const void *record)
{
    char digits[sizeof "-9223372036854775808"];
    if (field->kind == WEIR_KIND_UINT && field->size == sizeof(uint64_t)) {
        (void)snprintf(digits, sizeof digits, "%" PRIu64,
                       load_u64((const char *)record + field->offset));
    } else {
        (void)snprintf(digits, sizeof digits, "%" PRId64, weir_field_number(field, record).integer);
    }
    add_text(into, (weir_str){digits, strlen(digits)});
}

static void add_field(struct key_text *into, size_t which, const weir_field *field,
                      const void *record)
{
    add_text(into, (weir_str){",", which > 0});
    if (field->kind == WEIR_KIND_BYTES) {
        const unsigned char *bytes = (const unsigned char *)record + field->offset;
        for (size_t i = 0; i < field->size; i++) {
            char digits[3];
            (void)snprintf(digits, sizeof digits, "%02x", bytes[i]);
            add_text(into, (weir_str){digits, 2});
        }
    } else if (field_is_text(field)) {
        add_text(into, weir_field_text(field, record));
    } else {
        add_integer(into, field, record);
    }
}

void key_describe(const struct key_layout *layout, const char *key, char text[WEIR_NAME_SIZE])
{
    struct key_text into = {text, 0};
    text[0] = '\0';
    for (size_t f = 0; f < layout->field_count; f++) {
        weir_field field = field_alone(layout->fields[f]);
        field.size = min_size(field.size, WEIR_NAME_SIZE);
        weir_str text_value;
        const void *value = &text_value;
        if (field.kind == WEIR_KIND_STR) {
            keys_unpack(layout, f, &key, 1, (char *)&text_value, 0);
        } else {
            value = key_fixed_field(layout, f, key);
        }
        add_field(&into, f, &field, value);
    }
}

void weir_trace_key(const weir_trace_event *event, size_t index, char key[WEIR_NAME_SIZE])
{
    const struct trace_event *whole = (const struct trace_event *)event;
    key[0] = '\0';
    if (event->kind == WEIR_TRACE_FIRE && index < event->fire.count) {
        key_describe(whole->key, whole->keys[index], key);
    } else if (event->kind == WEIR_TRACE_VERDICT && whole->key) {
        struct key_text into = {key, 0};
        for (size_t f = 0; f < whole->key->field_count; f++) {
            add_field(&into, f, whole->key->fields[f], event->verdict.record);
        }
    }
}
