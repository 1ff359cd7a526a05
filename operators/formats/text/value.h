/* One value on its way between a record and a format. */
#ifndef WEIR_FORMATS_VALUE_H
#define WEIR_FORMATS_VALUE_H

#include <weir/type.h>

enum value_kind {
    VALUE_ABSENT, /* The row has no such column or member. */
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INTEGER,
    VALUE_UNSIGNED, /* Past INT64_MAX. */
    VALUE_REAL,
    VALUE_NUMERAL, /* Text that is a number as JSON spells them. */
    VALUE_WORD,    /* Text of our own, of letters, digits, '-', ':' and '.'. */
    VALUE_TEXT,
    VALUE_JSON, /* An object or array, as text. */
};

struct value {
    enum value_kind kind;
    union {
        int64_t integer; /* Also for VALUE_BOOL. */
        uint64_t natural;
        double real;
        weir_str text;
    };
};

#endif
