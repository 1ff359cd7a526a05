#include "runtime/base/field.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

size_t kind_size(weir_kind kind)
{
    switch (kind) {
    case WEIR_KIND_BOOL:
        return sizeof(bool);
    case WEIR_KIND_NUMBER:
        return sizeof(weir_number);
    case WEIR_KIND_STR:
        return sizeof(weir_str);
    case WEIR_KIND_CSTRING:
        return sizeof(char *);
    case WEIR_KIND_FIRING:
        return sizeof(int);
    case WEIR_KIND_CHARS:
    case WEIR_KIND_BYTES:
        return 0;
    default:
        return sizeof(int64_t);
    }
}

const char *field_type_name(const weir_field *field)
{
    static const char *const integers[2][4] = {{"int8_t", "int16_t", "int32_t", "int64_t"},
                                               {"uint8_t", "uint16_t", "uint32_t", "uint64_t"}};
    static const char *const others[] = {
        [WEIR_KIND_BOOL] = "bool",       [WEIR_KIND_NUMBER] = "weir_number",
        [WEIR_KIND_TIME] = "time",       [WEIR_KIND_STR] = "weir_str",
        [WEIR_KIND_CSTRING] = "char *",  [WEIR_KIND_CHARS] = "char[]",
        [WEIR_KIND_BYTES] = "uint8_t[]", [WEIR_KIND_FIRING] = "weir_firing",
    };
    if (field->kind == WEIR_KIND_INT || field->kind == WEIR_KIND_UINT) {
        return integers[field->kind == WEIR_KIND_UINT][ceil_log2(field->size)];
    }
    if (field->kind == WEIR_KIND_REAL) {
        return field->size == sizeof(float) ? "float" : "double";
    }
    return others[field->kind];
}

weir_str weir_field_text(const weir_field *field, const void *record)
{
    if (field_is_pointer(field)) {
        return field_pointer_text(field, record);
    }
    const char *value = (const char *)record + field->offset;
    if (field->kind == WEIR_KIND_CHARS) {
        return (weir_str){value, strnlen(value, field->size)};
    }
    return field->kind == WEIR_KIND_BYTES ? (weir_str){value, field->size} : (weir_str){NULL, 0};
}

static uint64_t load_bits(const weir_field *field, const void *record)
{
    const char *value = (const char *)record + field->offset;
    if (field->size == 8) {
        return load_u64(value);
    }
    if (field->size == 4) {
        return load_u32(value);
    }
    uint16_t bits = 0;
    memcpy(&bits, value, field->size);
    return bits;
}

static weir_number integer_number(int64_t integer)
{
    return (weir_number){.integer = integer, .form = WEIR_INTEGER};
}

static weir_number real_number(double real)
{
    return isnan(real) ? (weir_number){.form = WEIR_MISSING}
                       : (weir_number){.real = real, .form = WEIR_REAL};
}

weir_number weir_field_number(const weir_field *field, const void *record)
{
    const char *value = (const char *)record + field->offset;
    weir_number number = {.form = WEIR_MISSING};
    if (field_is_text(field)) {
        return number;
    }
    if (field->kind == WEIR_KIND_NUMBER) {
        memcpy(&number, value, sizeof number);
        return number.form == WEIR_REAL ? real_number(number.real) : number;
    }
    if (field->kind == WEIR_KIND_REAL) {
        return real_number(field->size == sizeof(float) ? load_float(value) : load_double(value));
    }
    uint64_t bits = load_bits(field, record);
    if (field->kind == WEIR_KIND_UINT) {
        return bits > INT64_MAX ? real_number((double)bits) : integer_number((int64_t)bits);
    }
    uint64_t sign = UINT64_C(1) << (8 * field->size - 1);
    return integer_number((int64_t)((bits ^ sign) - sign));
}

bool field_is_missing(const weir_field *field, const void *record)
{
    return field_is_text(field) ? !weir_field_text(field, record).data
                                : weir_field_number(field, record).form == WEIR_MISSING;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int number_compare(weir_number a, weir_number b)
{
    if (a.form == WEIR_INTEGER && b.form == WEIR_INTEGER) {
        return COMPARE(a.integer, b.integer);
    }
    long double x = a.form == WEIR_INTEGER ? (long double)a.integer : a.real;
    long double y = b.form == WEIR_INTEGER ? (long double)b.integer : b.real;
    return COMPARE(x, y);
}

int field_compare(const weir_field *field, const void *a, const void *b)
{
    if (field->kind == WEIR_KIND_UINT) {
        return COMPARE(load_bits(field, a), load_bits(field, b));
    }
    if (field->kind == WEIR_KIND_INT && field->size == sizeof(int64_t)) {
        return COMPARE((int64_t)load_bits(field, a), (int64_t)load_bits(field, b));
    }
    if (field_is_text(field)) {
        weir_str x = weir_field_text(field, a);
        weir_str y = weir_field_text(field, b);
        if (!x.data || !y.data) {
            return COMPARE(x.data != NULL, y.data != NULL);
        }
        int order = memcmp(x.data, y.data, min_size(x.length, y.length));
        return order != 0 ? order : COMPARE(x.length, y.length);
    }
    weir_number x = weir_field_number(field, a);
    weir_number y = weir_field_number(field, b);
    if (x.form == WEIR_MISSING || y.form == WEIR_MISSING) {
        return COMPARE(x.form != WEIR_MISSING, y.form != WEIR_MISSING);
    }
    return number_compare(x, y);
}

static uint64_t hash_present(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = XXH3_64bits_withSeed(bytes, size, seed);
    return hash ? hash : 1;
}

uint64_t field_hash(const weir_field *field, const void *record)
{
    if (field_is_text(field)) {
        weir_str text = weir_field_text(field, record);
        return text.data ? hash_present(text.data, text.length, 0) : 0;
    }
    weir_number number = field->kind == WEIR_KIND_UINT
                             ? integer_number((int64_t)load_bits(field, record))
                             : weir_field_number(field, record);
    if (number.form == WEIR_REAL && fabs(number.real) < 0x1p63 &&
        number.real == trunc(number.real)) {
        number = integer_number((int64_t)number.real);
    }
    return number.form == WEIR_MISSING
               ? 0
               : hash_present(&number.integer, sizeof number.integer, number.form);
}
