/* Numbers in each style, against the quick readers, strtod, and their own spelling. */
#include <math.h>

#include "fuzz.h"
#include "operators/formats/decode/digits.h"
#include "operators/formats/text/bytes.h"
#include "operators/formats/text/number.h"
#include "operators/formats/text/shim.h"

static double real_of(struct value value)
{
    if (value.kind == VALUE_REAL) {
        return value.real;
    }
    return value.kind == VALUE_INTEGER ? (double)value.integer : (double)value.natural;
}

/* `text` is padded, and ends in a NUL. */
static void check_style(weir_str text, struct number_style style)
{
    struct value value;
    bool read = number_parse(text, style, &value) == NUMBER_READ;
    weir_number quick;
    if (digits_read_number(text, style.mark, &quick)) {
        require(read && (quick.form == WEIR_REAL) == (value.kind == VALUE_REAL));
        require(quick.integer == value.integer);
    }
    if (read && style.mark == '.' && number_is_numeral(text)) {
        require(real_of(value) == strtod(text.data, NULL));
    }
    if (read && isfinite(real_of(value))) {
        char room[NUMBER_TEXT_SIZE];
        struct value again;
        struct number_style plain = {.mark = '.', .stated = true};
        require(number_parse(value_text(&value, room), plain, &again) == NUMBER_READ);
        require(real_of(again) == real_of(value));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct number_style styles[] = {
        {0},           {.doubts_point = true}, {.mark = '.'},
        {.mark = ','}, {'.', true, false},     {',', true, false},
    };
    struct bytes padded = {0};
    bytes_add(&padded, data, size);
    bytes_add_char(&padded, '\0');
    weir_str text = {bytes_str(&padded).data, size};
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        check_style(text, styles[i]);
    }
    char mark = number_evident_mark(text);
    struct number_style evident = {.mark = mark, .stated = true};
    require(!mark || number_parse(text, evident, &(struct value){0}) != NUMBER_INVALID);
    bytes_free(&padded);
    return 0;
}
