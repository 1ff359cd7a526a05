/* The job's own checked copy of a record type, and the copying of records with their strings. */
#ifndef RUNTIME_SCHEMA_H
#define RUNTIME_SCHEMA_H

#include <math.h>

#include <weir/type.h>

#include "runtime/base/arena.h"
#include "runtime/base/column.h"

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

/* For messages: "int32_t", "double", "char[]". */
const char *field_type_name(const weir_field *field);

static inline bool field_is_text(const weir_field *field)
{
    return field->kind == WEIR_KIND_STR || field->kind == WEIR_KIND_CSTRING ||
           field->kind == WEIR_KIND_CHARS || field->kind == WEIR_KIND_BYTES;
}

static inline bool field_is_pointer(const weir_field *field)
{
    return field->kind == WEIR_KIND_STR || field->kind == WEIR_KIND_CSTRING;
}

static inline struct column field_column(const weir_field *field, const struct schema *schema,
                                         const void *records)
{
    return (struct column){(const char *)records + field->offset, schema->type.size};
}

/* The field on its own, at offset 0, with a string of either kind as a weir_str. */
static inline weir_field field_alone(const weir_field *field)
{
    weir_field alone = *field;
    alone.offset = 0;
    if (field_is_pointer(field)) {
        alone.kind = WEIR_KIND_STR;
        alone.size = sizeof(weir_str);
    }
    return alone;
}

/* NaN if it is missing. */
static inline double number_as_real(weir_number number)
{
    if (number.form == WEIR_MISSING) {
        return NAN;
    }
    return number.form == WEIR_INTEGER ? (double)number.integer : number.real;
}

static inline bool field_may_be_missing(const weir_field *field)
{
    return field_is_pointer(field) || field->kind == WEIR_KIND_REAL ||
           field->kind == WEIR_KIND_NUMBER;
}

bool field_is_missing(const weir_field *field, const void *record);

/* Orders two records by one field, missing values first. */
int field_compare(const weir_field *field, const void *a, const void *b);

/* Orders two records by each field in turn. */
int record_compare(const struct schema *schema, const void *a, const void *b);

/* Orders two numbers that are present, exactly even where a double cannot hold the integer. */
int number_compare(weir_number a, weir_number b);

/* The same on every run and for equal values of either form. It is 0 only for a missing value. */
uint64_t field_hash(const weir_field *field, const void *record);

/* A copy in `arena` that ends in a NUL, or NULL for missing text. */
const char *text_terminate(weir_str text, struct arena *arena, struct memory *memory);

/* Points a string field at a copy of its text, which field_free_text gives back. */
void field_own_text(const weir_field *field, void *record, struct memory *memory);
void field_free_text(const weir_field *field, const void *record, struct memory *memory);

/* The room that records_move_text needs for the selected records. */
size_t records_text_size(const struct schema *schema, const void *records,
                         struct selection selection);

/* Copies the records' strings to `room` and points the records at the copies. */
void records_move_text(const struct schema *schema, void *records, size_t count, char *room);

/* A copy of a record and its strings in one piece, after `header` zeroed bytes of the caller's.
 * The header's size is a multiple of WEIR_MAX_ALIGNMENT. */
void *record_keep(struct memory *memory, const struct schema *schema, const void *record,
                  size_t header);
void record_forget(struct memory *memory, const struct schema *schema, void *kept, size_t header);

/* A growing array of copies. Their strings live in an arena of the caller's. */
struct record_list {
    char *records;
    size_t count, capacity;
};

bool record_list_add_slowly(struct record_list *list, const struct schema *schema,
                            const void *records, size_t count, struct arena *text,
                            struct memory *memory);

/* Returns false, having failed the job, when out of memory. */
static inline bool record_list_add(struct record_list *list, const struct schema *schema,
                                   const void *records, size_t count, struct arena *text,
                                   struct memory *memory)
{
    if (list->capacity - list->count < count || schema->pointer_count > 0) {
        return record_list_add_slowly(list, schema, records, count, text, memory);
    }
    size_t size = schema->type.size;
    char *end = list->records + list->count * size;
    list->count += count;
    copy_small(end, records, count * size);
    return true;
}

#endif
