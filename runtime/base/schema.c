#include "runtime/base/schema.h"

#include <stdio.h>

#include <weir/job.h>

static bool size_suits_kind(const weir_field *field)
{
    size_t size = field->size;
    switch (field->kind) {
    case WEIR_KIND_BOOL:
        return size == sizeof(bool);
    case WEIR_KIND_INT:
    case WEIR_KIND_UINT:
        return size == 1 || size == 2 || size == 4 || size == 8;
    case WEIR_KIND_REAL:
        return size == sizeof(float) || size == sizeof(double);
    case WEIR_KIND_NUMBER:
        return size == sizeof(weir_number);
    case WEIR_KIND_TIME:
        return size == sizeof(weir_time);
    case WEIR_KIND_STR:
        return size == sizeof(weir_str);
    case WEIR_KIND_CSTRING:
        return size == sizeof(char *);
    case WEIR_KIND_CHARS:
    case WEIR_KIND_BYTES:
        return size > 0;
    case WEIR_KIND_FIRING:
        return size == sizeof(int);
    }
    return false;
}

static bool is_unit(weir_unit unit)
{
    return unit == WEIR_NANOSECONDS || unit == WEIR_MICROSECONDS || unit == WEIR_MILLISECONDS ||
           unit == WEIR_SECONDS;
}

/* What is wrong with a field, or NULL. */
static const char *field_fault(const weir_type *type, const weir_field *field)
{
    if (weir_type_field(type, field->name) != field) {
        return "appears twice";
    }
    if (!size_suits_kind(field)) {
        return "has a size that does not suit its kind";
    }
    if (field->size > type->size || field->offset > type->size - field->size) {
        return "lies outside the record";
    }
    if (field->kind == WEIR_KIND_TIME && !is_unit(field->unit)) {
        return "is a time without a unit";
    }
    return NULL;
}

static bool check_type(weir_job *job, const weir_type *type)
{
    if (!type || !type->name || type->size == 0 || (type->field_count > 0 && !type->fields)) {
        weir_job_fail(job, WEIR_INVALID, "a record type is NULL, unnamed or empty");
        return false;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const weir_field *field = &type->fields[i];
        const char *fault = field->name ? field_fault(type, field) : "has no name";
        if (fault) {
            weir_job_fail(job, WEIR_INVALID, "type %s: field \"%s\" %s", type->name,
                          field->name ? field->name : "", fault);
            return false;
        }
    }
    return true;
}

struct schema *schema_new(weir_job *job, const weir_type *type)
{
    if (!check_type(job, type)) {
        return NULL;
    }
    size_t count = type->field_count;
    struct schema *schema = weir_job_alloc(job, sizeof *schema + 2 * count * sizeof(weir_field));
    if (!schema) {
        return NULL;
    }
    schema->fields = (weir_field *)(schema + 1);
    schema->pointers = schema->fields + count;
    schema->type = (weir_type){weir_job_strdup(job, type->name), type->size, schema->fields, count};
    for (size_t i = 0; i < count; i++) {
        weir_field *field = &schema->fields[i];
        *field = type->fields[i];
        field->name = weir_job_strdup(job, field->name);
        if (field_is_pointer(field)) {
            schema->pointers[schema->pointer_count++] = *field;
        }
    }
    return weir_job_status(job) == WEIR_OK ? schema : NULL;
}

const weir_field *schema_field(weir_job *job, const struct schema *schema, const char *name,
                               const char *use)
{
    const weir_field *field = weir_type_field(&schema->type, name);
    if (field) {
        return field;
    }
    char names[512] = "";
    size_t length = 0;
    for (size_t i = 0; i < schema->type.field_count && length < sizeof names; i++) {
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   schema->fields[i].name);
    }
    weir_job_fail(job, WEIR_INVALID, "%s: type %s has no field \"%s\" (it has: %s)", use,
                  schema->type.name, name ? name : "(null)", names);
    return NULL;
}

bool schema_equal(const struct schema *a, const struct schema *b)
{
    if (a->type.size != b->type.size || a->type.field_count != b->type.field_count) {
        return false;
    }
    for (size_t i = 0; i < a->type.field_count; i++) {
        const weir_field *x = &a->fields[i];
        const weir_field *y = weir_type_field(&b->type, x->name);
        if (!y || x->kind != y->kind || x->unit != y->unit || x->offset != y->offset ||
            x->size != y->size) {
            return false;
        }
    }
    return true;
}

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
    weir_str text = weir_field_text(field, record);
    if (text.data) {
        char *copy = memcpy(memory_get(memory, text.length + 1), text.data, text.length);
        memcpy((char *)record + field->offset, &copy, sizeof copy);
    }
}

void field_free_text(const weir_field *field, const void *record, struct memory *memory)
{
    weir_str text = weir_field_text(field, record);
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
            size += weir_field_text(field, record).length + 1;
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
            weir_str text = weir_field_text(field, record);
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
