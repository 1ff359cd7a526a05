#include "runtime/base/records.h"

const char *text_terminate(weir_str text, struct arena *arena, struct memory *memory)
{
    if (!text.data) {
        return NULL;
    }
    char *copy = memcpy(arena_get(arena, memory, text.length + 1), text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

void field_own_text(const weir_field *field, void *record, struct memory *memory)
{
    weir_str text = field_pointer_text(field, record);
    if (text.data) {
        char *copy = memcpy(memory_get(memory, text.length + 1), text.data, text.length);
        memcpy((char *)record + field->offset, &copy, sizeof copy);
    }
}

void field_free_text(const weir_field *field, const void *record, struct memory *memory)
{
    weir_str text = field_pointer_text(field, record);
    memory_put(memory, (char *)text.data, text.length + 1);
}

size_t records_text_size(const struct schema *schema, const void *records,
                         struct selection selection)
{
    size_t size = 0;
    for (size_t p = 0; p < schema->pointer_count; p++) {
        const weir_field *field = &schema->pointers[p];
        for (size_t i = 0; i < selection.count; i++) {
            const char *record =
                (const char *)records + selection_at(selection, i) * schema->type.size;
            size += field_pointer_text(field, record).length + 1;
        }
    }
    return size;
}

void records_move_text(const struct schema *schema, void *records, size_t count, char *room)
{
    static_assert(offsetof(weir_str, data) == 0, "both kinds of string start with their pointer");
    for (size_t p = 0; p < schema->pointer_count; p++) {
        const weir_field *field = &schema->pointers[p];
        for (size_t i = 0; i < count; i++) {
            char *record = (char *)records + i * schema->type.size;
            weir_str text = field_pointer_text(field, record);
            if (text.data) {
                memcpy(room, text.data, text.length);
                room[text.length] = '\0';
                memcpy(record + field->offset, &room, sizeof room);
                room += text.length + 1;
            }
        }
    }
}

static size_t kept_size(const struct schema *schema, const void *record, size_t header)
{
    return header + schema->type.size + records_text_size(schema, record, select_all(1));
}

void *record_keep(struct memory *memory, const struct schema *schema, const void *record,
                  size_t header)
{
    char *kept = memory_get(memory, kept_size(schema, record, header));
    memcpy(kept + header, record, schema->type.size);
    records_move_text(schema, kept + header, 1, kept + header + schema->type.size);
    return kept;
}

void record_forget(struct memory *memory, const struct schema *schema, void *kept, size_t header)
{
    memory_put(memory, kept, kept_size(schema, (char *)kept + header, header));
}

bool record_list_add_slowly(struct record_list *list, const struct schema *schema,
                            const void *records, size_t count, struct arena *text,
                            struct memory *memory)
{
    size_t size = schema->type.size;
    if (list->capacity - list->count < count) {
        char *grown =
            memory_try_grow(memory, list->records, size, &list->capacity, list->count + count);
        if (!grown) {
            return false;
        }
        list->records = grown;
    }
    char *copies = memcpy(list->records + list->count * size, records, count * size);
    if (schema->pointer_count > 0) {
        char *room = arena_try(text, memory, records_text_size(schema, records, select_all(count)));
        if (!room) {
            return false;
        }
        records_move_text(schema, copies, count, room);
    }
    list->count += count;
    return true;
}
