/* Types that are put together at run time. */
#include <weir/job.h>

#include "runtime/base/field.h"

struct type_builder {
    weir_type type;
    weir_job *job;
    weir_field *fields;
    size_t capacity;
};

const weir_field *weir_type_field(const weir_type *type, const char *name)
{
    for (size_t i = 0; type && name && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

weir_type *weir_type_new(weir_job *job, const char *name)
{
    struct type_builder *builder = weir_job_alloc(job, sizeof *builder);
    if (!builder) {
        return NULL;
    }
    builder->job = job;
    builder->type.name = weir_job_strdup(job, name);
    return &builder->type;
}

static bool make_room(struct type_builder *builder)
{
    size_t count = builder->type.field_count;
    if (count < builder->capacity) {
        return true;
    }
    size_t capacity = max_size(8, 2 * count);
    weir_field *fields = weir_job_alloc(builder->job, capacity * sizeof *fields);
    if (!fields) {
        return false;
    }
    if (count > 0) {
        memcpy(fields, builder->fields, count * sizeof *fields);
    }
    builder->type.fields = builder->fields = fields;
    builder->capacity = capacity;
    return true;
}

size_t weir_type_add(weir_type *type, const char *name, weir_kind kind, size_t size)
{
    if (!type) {
        return 0;
    }
    struct type_builder *builder = CONTAINER_OF(type, struct type_builder, type);
    weir_field field = {
        .name = weir_job_strdup(builder->job, name),
        .kind = kind,
        .unit = kind == WEIR_KIND_TIME ? WEIR_NANOSECONDS : WEIR_NO_UNIT,
        .offset = type->size,
        .size = size ? size : kind_size(kind),
    };
    if (!field.name || !make_room(builder)) {
        return 0;
    }
    builder->fields[type->field_count++] = field;
    type->size += round_up(field.size, 8);
    return field.offset;
}
