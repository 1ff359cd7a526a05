#include <stdio.h>
#include <stdlib.h>

#include "operators/formats/decode/digits.h"
#include "operators/formats/decode/integers.h"
#include "operators/formats/text/number.h"
#include "operators/formats/text/shim.h"
#include "support.h"

static const struct number_style unknown = {0};
static const struct number_style semicolons = {.doubts_point = true};
static const struct number_style seen_point = {.mark = '.'};
static const struct number_style seen_comma = {.mark = ','};
static const struct number_style stated_point = {.mark = '.', .stated = true};
static const struct number_style stated_comma = {.mark = ',', .stated = true};

static const struct {
    const char *text;
    const struct number_style *style;
    const char *expected; /* The value written back, or the outcome. */
} spellings[] = {
    {"007", &unknown, "7"},
    {"+5", &unknown, "5"},
    {"\u22123", &unknown, "-3"},
    {"9223372036854775807", &unknown, "9223372036854775807"},
    {"-9223372036854775808", &unknown, "-9223372036854775808"},
    {"18446744073709551615", &unknown, "18446744073709551615"},
    {"100000000000000000000", &unknown, "1e+20"},
    {".5", &unknown, "0.5"},
    {"5.", &unknown, "5"},
    {"1.5E+3", &unknown, "1500"},
    {"-Infinity", &unknown, "-inf"},
    {"1e999", &unknown, "too large"},
    {"12,5", &unknown, "12.5"},
    {"0,125", &unknown, "0.125"},
    {"1,234.5", &unknown, "1234.5"},
    {"1.234,5", &unknown, "1234.5"},
    {"1\u00A0234,5", &unknown, "1234.5"},
    {"1,234,567", &unknown, "1234567"},
    {"1.234", &unknown, "1.234"},
    {"1,234", &unknown, "ambiguous"},
    {"1.234", &semicolons, "ambiguous"},
    {"1.25", &semicolons, "1.25"},
    {"1,234", &seen_comma, "1.234"},
    {"1.234", &seen_comma, "ambiguous"},
    {"1.5", &seen_comma, "ambiguous"},
    {"1,5", &seen_point, "ambiguous"},
    {"1,234", &seen_point, "ambiguous"},
    {"1,234", &stated_point, "1234"},
    {"1.234", &stated_comma, "1234"},
    {"1,5", &stated_point, "invalid"},
    {"12,5O", &unknown, "invalid"},
    {"1.2.3", &unknown, "invalid"},
    {"-", &unknown, "invalid"},
    {"1e", &unknown, "invalid"},
    {"0x10", &unknown, "invalid"},
    {"3-", &unknown, "invalid"},
};

START_TEST(a_number_is_read_or_refused_but_never_guessed)
{
    static const char *const outcomes[] = {"", "invalid", "ambiguous", "too large"};
    struct value value;
    char room[NUMBER_TEXT_SIZE];
    enum number_outcome outcome =
        number_parse(str_of(spellings[_i].text), *spellings[_i].style, &value);
    weir_str read = outcome == NUMBER_READ ? value_text(&value, room) : str_of(outcomes[outcome]);
    ck_assert_str_eq(excerpt_of(read).text, spellings[_i].expected);
}
END_TEST

START_TEST(the_quick_reader_agrees_with_the_careful_one)
{
    static const char alphabet[] = "01234567890123456789012345678901234567899999.-,e /:";
    uint64_t seed = (uint64_t)_i;
    size_t taken = 0;
    for (int round = 0; round < 100000; round++) {
        char text[64];
        for (size_t i = 0; i < sizeof text; i++) {
            text[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        }
        weir_str cell = {text, random_below(&seed, 22)};
        weir_number quick;
        struct value careful;
        if (!digits_read_number(cell, '.', &quick)) {
            continue;
        }
        taken++;
        if (number_parse(cell, seen_point, &careful) != NUMBER_READ ||
            careful.kind != (quick.form == WEIR_REAL ? VALUE_REAL : VALUE_INTEGER) ||
            careful.integer != quick.integer) {
            ck_abort_msg("seed %d: they differ on %s", _i, excerpt_of(cell).text);
        }
    }
    ck_assert_uint_gt(taken, 10000);
}
END_TEST

START_TEST(every_kernel_reads_a_column_of_integers_as_one_cell_is_read)
{
    enum { ROWS = 301 };
    uint64_t seed = (uint64_t)_i;
    char text[CSV_BLOCK_BYTES + BYTES_PADDING] = "";
    uint16_t marks[ROWS + 1] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        size_t end =
            marks[row] + (random_below(&seed, 30) ? 1 + random_below(&seed, 16) : row % 21);
        for (size_t at = marks[row]; at < end; at++) {
            bool junk = random_below(&seed, 300) == 0;
            text[at] = (char)(junk ? random_below(&seed, 256) : '0' + random_below(&seed, 10));
        }
        marks[row + 1] = (uint16_t)(end + 1);
    }
    struct cell_grid grid = {text, marks, 1, ROWS, false};
    for (enum csv_kernel kernel = CSV_PORTABLE; kernel <= csv_best_kernel(); kernel++) {
        uint64_t values[ROWS];
        size_t taken = 0;
        integers_read(kernel, &grid, marks, ROWS, values);
        for (size_t row = 0; row < ROWS; row++) {
            weir_str cell = grid_cell(text, marks + row);
            if (values[row] != NOT_READ) {
                ck_assert(cell.length > 0 && strspn(cell.data, "0123456789") == cell.length);
                ck_assert_uint_eq(values[row], strtoull(cell.data, NULL, 10));
                taken++;
            }
        }
        ck_assert_uint_gt(taken, ROWS / 2);
    }
}
END_TEST

START_TEST(only_what_json_allows_is_a_numeral)
{
    ck_assert(number_is_numeral(str_of("0")));
    ck_assert(number_is_numeral(str_of("-12.50e+3")));
    ck_assert(!number_is_numeral(str_of("007")));
    ck_assert(!number_is_numeral(str_of("1.")));
    ck_assert(!number_is_numeral((weir_str){0}));
}
END_TEST

void add_number_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_number_is_read_or_refused_but_never_guessed, 0,
                        COUNT_OF(spellings));
    tcase_add_loop_test(tests, the_quick_reader_agrees_with_the_careful_one, 0, 3);
    tcase_add_loop_test(tests, every_kernel_reads_a_column_of_integers_as_one_cell_is_read, 0, 20);
    tcase_add_test(tests, only_what_json_allows_is_a_numeral);
}
