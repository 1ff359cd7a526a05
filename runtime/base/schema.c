#include "runtime/base/schema.h"

#include <stdio.h>

#include <weir/job.h>

static bool size_suits_kind(const weir_field *field)
{
    size_t size = field->size;
    switch (field->kind) {
    case WEIR_KIND_INT:
    case WEIR_KIND_UINT:
        return size == 1 || size == 2 || size == 4 || size == 8;
    case WEIR_KIND_REAL:
        return size == sizeof(float) || size == sizeof(double);
    case WEIR_KIND_CHARS:
    case WEIR_KIND_BYTES:
        return size > 0;
    default:
        return (unsigned)field->kind <= WEIR_KIND_FIRING && size == kind_size(field->kind);
    }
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

int record_compare(const struct schema *schema, const void *a, const void *b)
{
    int order = 0;
    for (size_t f = 0; order == 0 && f < schema->type.field_count; f++) {
        order = field_compare(&schema->fields[f], a, b);
    }
    return order;
}
