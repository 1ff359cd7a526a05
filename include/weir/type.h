/* Record types: what Weir needs to know about your structs.
 *
 *     typedef struct { int64_t time; weir_str symbol; double price; } trade;
 *     WEIR_TYPE(trade_type, trade, WEIR_TIME(trade, time, WEIR_MILLISECONDS),
 *               WEIR_FIELD(trade, symbol), WEIR_FIELD(trade, price));
 *
 * Records are copied whole, so members that are not listed travel too, as plain bytes. */
#ifndef WEIR_TYPE_H
#define WEIR_TYPE_H

#include <assert.h>
#include <stdalign.h>

#include <weir/time.h>

/* Text that need not end in a NUL. It is missing when `data` is NULL. */
typedef struct {
    const char *data;
    size_t length;
} weir_str;

typedef enum { WEIR_MISSING, WEIR_INTEGER, WEIR_REAL } weir_number_form;

/* A number whose form is known only record by record. Integers stay exact; zeroed, it is
 * missing. */
typedef struct {
    union {
        int64_t integer;
        double real;
    };
    weir_number_form form;
} weir_number;

typedef enum {
    WEIR_KIND_BOOL,
    WEIR_KIND_INT,     /* Signed, of 1, 2, 4 or 8 bytes. Never missing. */
    WEIR_KIND_UINT,    /* Unsigned, likewise. */
    WEIR_KIND_REAL,    /* float or double. NaN is missing. */
    WEIR_KIND_NUMBER,  /* weir_number */
    WEIR_KIND_TIME,    /* int64_t, counting the field's unit from 1970 */
    WEIR_KIND_STR,     /* weir_str */
    WEIR_KIND_CSTRING, /* char *, ending in a NUL. NULL is missing. */
    WEIR_KIND_CHARS,   /* char[N]: text up to the first NUL, or all N bytes */
    WEIR_KIND_BYTES,   /* uint8_t[N] */
    WEIR_KIND_FIRING,  /* weir_firing, in the results of a window */
} weir_kind;

typedef struct {
    const char *name;
    weir_kind kind;
    weir_unit unit; /* WEIR_NO_UNIT unless the kind is WEIR_KIND_TIME. */
    size_t offset;
    size_t size;
} weir_field;

/* Builders copy a type, so one that is filled in at run time need not outlive the call. */
typedef struct {
    const char *name;
    size_t size;
    const weir_field *fields;
    size_t field_count;
} weir_type;

#define WEIR_MAX_ALIGNMENT 16

/* Defines `name`, a constant weir_type for the struct type `record`. */
#define WEIR_TYPE(name, record, ...)                                                  \
    static_assert(alignof(record) <= WEIR_MAX_ALIGNMENT, #record " is over-aligned"); \
    static const weir_field name##_fields[] = {__VA_ARGS__};                          \
    static const weir_type name = {#record, sizeof(record), name##_fields,            \
                                   sizeof name##_fields / sizeof name##_fields[0]}

/* clang-format off */
#define WEIR_MEMBER(record, member) (((record *)0)->member)

#define WEIR_FIELD(record, member)                                                        \
    {#member, WEIR_KIND_OF(WEIR_MEMBER(record, member)), WEIR_NO_UNIT,                    \
     offsetof(record, member), sizeof WEIR_MEMBER(record, member)}

/* The member must be an int64_t. */
#define WEIR_TIME(record, member, unit)                                                   \
    {#member, WEIR_KIND_TIME, unit,                                                       \
     offsetof(record, member), sizeof(*(1 ? &WEIR_MEMBER(record, member) : (int64_t *)0))}

#ifdef __cplusplus
#include <type_traits>

template <typename T> constexpr weir_kind weir_kind_of()
{
    if constexpr (std::is_same_v<std::remove_extent_t<T>, char>) {
        return WEIR_KIND_CHARS;
    } else if constexpr (std::is_same_v<T, uint8_t[sizeof(T)]>) {
        return WEIR_KIND_BYTES;
    } else if constexpr (std::is_enum_v<T>) {
        return weir_kind_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return WEIR_KIND_BOOL;
    } else if constexpr (std::is_integral_v<T>) {
        return std::is_signed_v<T> ? WEIR_KIND_INT : WEIR_KIND_UINT;
    } else if constexpr (std::is_floating_point_v<T>) {
        return WEIR_KIND_REAL;
    } else if constexpr (std::is_same_v<T, weir_number>) {
        return WEIR_KIND_NUMBER;
    } else if constexpr (std::is_same_v<T, weir_str>) {
        return WEIR_KIND_STR;
    } else {
        static_assert(std::is_same_v<T, char *> || std::is_same_v<T, const char *>,
                      "a field cannot have this type");
        return WEIR_KIND_CSTRING;
    }
}
#define WEIR_KIND_OF(member) weir_kind_of<std::remove_reference_t<decltype(member)>>()
#else
/* Selects on the member's address, because an array's value would decay to a pointer. */
#define WEIR_KIND_OF(member) _Generic(&(member),                                          \
    bool *: WEIR_KIND_BOOL,                                                               \
    signed char *: WEIR_KIND_INT,       unsigned char *: WEIR_KIND_UINT,                  \
    short *: WEIR_KIND_INT,             unsigned short *: WEIR_KIND_UINT,                 \
    int *: WEIR_KIND_INT,               unsigned *: WEIR_KIND_UINT,                       \
    long *: WEIR_KIND_INT,              unsigned long *: WEIR_KIND_UINT,                  \
    long long *: WEIR_KIND_INT,         unsigned long long *: WEIR_KIND_UINT,             \
    float *: WEIR_KIND_REAL,            double *: WEIR_KIND_REAL,                         \
    weir_number *: WEIR_KIND_NUMBER,    weir_str *: WEIR_KIND_STR,                        \
    char **: WEIR_KIND_CSTRING,         const char **: WEIR_KIND_CSTRING,                 \
    char *: WEIR_KIND_CHARS,            char (*)[sizeof(member)]: WEIR_KIND_CHARS,        \
    unsigned char (*)[sizeof(member)]: WEIR_KIND_BYTES)
#endif
/* clang-format on */

WEIR_BEGIN_DECLS

/* An empty type, owned by the job, for records whose fields are known only at run time. */
WEIR_API weir_type *weir_type_new(weir_job *job, const char *name);

/* Appends a field to a type from weir_type_new and returns its offset. A `size` of 0 stands for
 * the widest of the kind. Times count nanoseconds. */
WEIR_API size_t weir_type_add(weir_type *type, const char *name, weir_kind kind, size_t size);

/* The field called `name`, or NULL. */
WEIR_API const weir_field *weir_type_field(const weir_type *type, const char *name);

/* The value of a STR, CSTRING, CHARS or BYTES field. It points into the record or its strings. */
WEIR_API weir_str weir_field_text(const weir_field *field, const void *record);

/* The value of a field of any other kind. An unsigned value past INT64_MAX comes as a real. */
WEIR_API weir_number weir_field_number(const weir_field *field, const void *record);

WEIR_END_DECLS

#endif
