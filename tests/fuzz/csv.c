/* The sniffer, and decoding by vectors and columns against decoding a cell at a time. */
#include "operators/formats/decode/convert.h"
#include "operators/formats/decode/csv_split.h"
#include "rows.h"

static bool convert_plainly(const struct decoder *decoder, const struct csv_row *row,
                            struct record *record, struct string_pool *strings)
{
    bool converted = row->shape == CSV_WELL_FORMED && row->width >= decoder->least_width;
    for (size_t i = 0; converted && i < decoder->schema->target_count; i++) {
        struct problem problem;
        struct value value = {.kind = VALUE_TEXT};
        value.text = csv_cell_text(row->cells[decoder->columns[i]], strings);
        converted = convert_value(decoder, &decoder->schema->targets[i], &value, (char *)record,
                                  strings, &problem);
    }
    record->row.text = row->text;
    return converted;
}

static bool may_be_passed_over(const struct layout *layout, weir_str row)
{
    bool is_filler = csv_is_blank(row, layout->dialect.delimiter) || str_equal(row, str_of("\x1A"));
    (void)str_take(&row, BYTE_ORDER_MARK);
    return is_filler || str_equal(row, layout->header);
}

/* Each row is the next record, or the next bad row, or holds nothing. */
static void check_rows(const struct rows *rows)
{
    const struct layout *layout = rows->decoder->layout;
    const struct record *record = (const struct record *)rows->decoded.records.data;
    const struct bad_row *bad = (const struct bad_row *)rows->decoded.bad_rows.data;
    size_t records_left = rows->decoded.count;
    size_t bad_left = rows->decoded.bad_rows.length / sizeof *bad;
    struct bytes cells = {0};
    struct string_pool strings = {0};
    for (weir_str rest = bytes_str(&rows->body); rest.length > 0;) {
        struct csv_row row = csv_split_row(rest, layout->dialect, true, &cells);
        if (records_left > 0 && record->row.text.data == rest.data) {
            struct record expected;
            memset(&expected, 0, sizeof expected);
            require(!csv_is_blank(row.text, layout->dialect.delimiter));
            require(convert_plainly(rows->decoder, &row, &expected, &strings));
            require(same_record(rows, record, &expected));
            record++, records_left--;
        } else if (bad_left > 0 && bad->text.data == rest.data) {
            bad++, bad_left--;
        } else {
            require(may_be_passed_over(layout, row.text));
        }
        rest = str_between(row.next, str_end(rest));
    }
    require(records_left == 0 && bad_left == 0);
    bytes_free(&cells);
    string_pool_free(&strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rows rows;
    if (rows_decode(&rows, WEIR_AUTO_FORMAT, data, size)) {
        if (!rows.decoder->layout->is_json) {
            check_rows(&rows);
        }
        rows_free(&rows);
    }
    return 0;
}
