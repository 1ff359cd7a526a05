/* The job's own checked copy of a record type. */
#ifndef RUNTIME_SCHEMA_H
#define RUNTIME_SCHEMA_H

#include "runtime/base/column.h"
#include "runtime/base/field.h"

struct schema {
    weir_type type;
    weir_field *fields;   /* The same as type.fields. */
    weir_field *pointers; /* The fields whose text lies outside the record. */
    size_t pointer_count;
};

/* Refuses the job and returns NULL if the type is malformed. */
struct schema *schema_new(weir_job *job, const weir_type *type);

/* Refuses the job and returns NULL if there is no such field. `use` names the caller. */
const weir_field *schema_field(weir_job *job, const struct schema *schema, const char *name,
                               const char *use);

bool schema_equal(const struct schema *a, const struct schema *b);

static inline struct column field_column(const weir_field *field, const struct schema *schema,
                                         const void *records)
{
    return (struct column){(const char *)records + field->offset, schema->type.size};
}

/* Orders two records by each field in turn. */
int record_compare(const struct schema *schema, const void *a, const void *b);

#endif
