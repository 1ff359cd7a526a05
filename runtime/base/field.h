/* Reading, comparing and hashing the value of one field, whatever its kind. */
#ifndef RUNTIME_FIELD_H
#define RUNTIME_FIELD_H

#include <math.h>

#include <weir/type.h>

#include "runtime/base/base.h"

/* The size of a field of this kind, or the widest that it can have. 0 for arrays. */
size_t kind_size(weir_kind kind);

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

/* weir_field_text, for a field that is a pointer. */
static inline weir_str field_pointer_text(const weir_field *field, const void *record)
{
    const char *value = (const char *)record + field->offset;
    weir_str text = {NULL, 0};
    memcpy(&text.data, value, sizeof text.data);
    if (text.data) {
        text.length = field->kind == WEIR_KIND_STR ? load_u64(value + offsetof(weir_str, length))
                                                   : strlen(text.data);
    }
    return text;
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

/* Orders two numbers that are present, exactly even where a double cannot hold the integer. */
int number_compare(weir_number a, weir_number b);

/* The same on every run and for equal values of either form. It is 0 only for a missing value. */
uint64_t field_hash(const weir_field *field, const void *record);

#endif
