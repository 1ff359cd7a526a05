#include "operators/formats/write/cells.h"

#include <math.h>
#include <stdlib.h>

#include <weir/window.h>

#include "operators/formats/decode/csv_split.h"
#include "operators/formats/read/reader.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/write/encode.h"

/* In a table, an object of JSON Lines is one cell. */
static const weir_str json_column = {"row", 3};

struct spelt_time {
    weir_time time;
    size_t length;
    char text[WEIR_TIME_TEXT_SIZE];
};

static const weir_str *names_of(const struct layout *layout, size_t *count)
{
    *count = layout->is_json ? 1 : layout->width;
    return layout->is_json ? &json_column : layout->names;
}

static void gather_row_columns(struct writer *writer)
{
    const struct layout *first = reader_layout(writer->rows_of, 0);
    const struct layout *layout = first;
    uint64_t most = writer->layout_count > 0 ? writer->layout_count : UINT64_MAX;
    for (uint64_t id = 1; layout && id <= most; layout = reader_layout(writer->rows_of, id++)) {
        writer->layout_count = id;
        size_t width = 0;
        const weir_str *names = names_of(layout, &width);
        headings_add(&writer->columns, names, width);
    }

    if (first && first->is_json && writer->format_is_open) {
        writer->format = WEIR_JSON_LINES;
    }
    bool keeps_dialect = writer->format == WEIR_CSV && !writer->endpoint.delimiter;
    if (first && !first->is_json && keeps_dialect) {
        writer->delimiter = first->dialect.delimiter;
        bool widened = headings_count(&writer->columns) > first->width;
        writer->as_was = widened ? NULL : first;
    }
}

static void fix_columns(struct writer *writer)
{
    const struct endpoint *endpoint = &writer->endpoint;
    writer->delimiter = endpoint->delimiter ? endpoint->delimiter : ',';
    if (writer->format == WEIR_TSV) {
        writer->delimiter = '\t';
    }
    if (writer->rows_of) {
        gather_row_columns(writer);
    }
    for (size_t i = 0; !writer->rows_of && i < endpoint->type.field_count; i++) {
        weir_str name = str_of(endpoint->type.fields[i].name);
        bytes_add(&writer->columns.names, &name, sizeof name);
    }
    if (writer->columns.names.failed) {
        job_out_of_memory(endpoint->job);
    }
}

const weir_str *writer_columns(struct writer *writer, size_t *count)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->has_columns) {
        fix_columns(writer);
        writer->has_columns = true;
    }
    pthread_mutex_unlock(&writer->lock);
    *count = headings_count(&writer->columns);
    return (const weir_str *)writer->columns.names.data;
}

static bool make_values(struct cells *cells, size_t count)
{
    cells->values = (struct value *)bytes_room(&cells->room, count * sizeof *cells->values);
    cells->count = count;
    return cells->values != NULL;
}

struct cells *cells_new(struct writer *writer)
{
    struct cells *cells = calloc(1, sizeof *cells);
    if (cells) {
        cells->writer = writer;
        cells->strings.owner = writer->endpoint.stream;
        const weir_str *names = writer_columns(writer, &cells->count);
        encode_json_labels(&cells->labels, names, cells->count);
        cells->times = calloc(cells->count + 1, sizeof *cells->times);
    }
    if (!cells || !cells->times || writer->columns.names.failed || cells->labels.failed ||
        !make_values(cells, cells->count)) {
        cells_free(cells);
        job_out_of_memory(writer->endpoint.job);
        return NULL;
    }
    return cells;
}

void cells_free(struct cells *cells)
{
    if (cells) {
        bytes_free(&cells->labels);
        bytes_free(&cells->text);
        bytes_free(&cells->room);
        bytes_free(&cells->places);
        bytes_free(&cells->split);
        string_pool_free(&cells->strings);
        free(cells->times);
        free(cells);
    }
}

struct cells *cells_of(weir_context *context, struct writer *writer)
{
    if (!weir_local(context)) {
        weir_set_local(context, cells_new(writer));
    }
    return weir_local(context);
}

void cells_close(weir_context *context, void *writer)
{
    (void)writer;
    cells_free(weir_local(context));
    weir_set_local(context, NULL);
}

/* ---- Fields ---- */

static void set_text(struct value *value, weir_str text, enum value_kind kind)
{
    value->kind = text.data ? kind : VALUE_NULL;
    value->text = text;
}

static void set_time(struct value *value, struct spelt_time *last, weir_time time, weir_unit unit)
{
    if (last->length == 0 || last->time != time) {
        last->time = time;
        last->length = weir_format_time(last->text, time, unit);
    }
    set_text(value, (weir_str){last->text, last->length}, unit ? VALUE_NUMERAL : VALUE_WORD);
}

static void set_hex(struct value *value, weir_str bytes, struct string_pool *strings)
{
    static const char digits[] = "0123456789abcdef";
    char *text = string_pool_take(strings, 2 * bytes.length);
    for (size_t i = 0; text && i < bytes.length; i++) {
        text[2 * i] = digits[(unsigned char)bytes.data[i] >> 4];
        text[2 * i + 1] = digits[(unsigned char)bytes.data[i] & 0xF];
    }
    set_text(value, (weir_str){text, 2 * bytes.length}, VALUE_WORD);
}

static void set_number(struct value *value, const weir_field *field, const char *record,
                       struct string_pool *strings)
{
    weir_number number = weir_field_number(field, record);
    if (number.form == WEIR_INTEGER) {
        value->kind = field->kind == WEIR_KIND_BOOL ? VALUE_BOOL : VALUE_INTEGER;
        value->integer = number.integer;
    } else if (number.form == WEIR_MISSING || isnan(number.real)) {
        value->kind = VALUE_NULL;
    } else if (field->kind == WEIR_KIND_UINT) {
        value->kind = VALUE_UNSIGNED;
        value->natural = *(const uint64_t *)(record + field->offset);
    } else if (field->size == sizeof(float) && isfinite(number.real)) {
        /* As a double, 0.1f would be written as 0.10000000149011612. */
        char *text = string_pool_take(strings, NUMBER_TEXT_SIZE);
        size_t length = text ? shim_format_float(text, (float)number.real) : 0;
        set_text(value, (weir_str){text, length}, VALUE_NUMERAL);
    } else {
        value->kind = VALUE_REAL;
        value->real = number.real;
    }
}

static void take_field(struct cells *cells, size_t index, const char *record)
{
    const struct endpoint *endpoint = &cells->writer->endpoint;
    const weir_field *field = &endpoint->type.fields[index];
    const void *member = record + field->offset;
    struct value *value = &cells->values[index];
    switch (field->kind) {
    case WEIR_KIND_STR:
    case WEIR_KIND_CSTRING:
    case WEIR_KIND_CHARS: {
        weir_str text = weir_field_text(field, record);
        bool numeral = endpoint->untyped[index] && number_is_numeral(text);
        set_text(value, text, numeral ? VALUE_NUMERAL : VALUE_TEXT);
        break;
    }
    case WEIR_KIND_BYTES:
        set_hex(value, weir_field_text(field, record), &cells->strings);
        break;
    case WEIR_KIND_TIME:
        set_time(value, &cells->times[index],
                 weir_duration_of(*(const int64_t *)member, field->unit).nanoseconds,
                 endpoint->time_unit);
        break;
    case WEIR_KIND_FIRING:
        set_text(value, str_of(weir_firing_name(*(const weir_firing *)member)), VALUE_WORD);
        break;
    default:
        set_number(value, field, record, &cells->strings);
    }
}

/* ---- Rows ---- */

static const weir_row *row_of(const struct cells *cells, const void *record)
{
    return (const weir_row *)((const char *)record + cells->writer->endpoint.row_offset);
}

static bool is_written_alike(const struct cells *cells, const struct layout *layout)
{
    const struct writer *writer = cells->writer;
    bool alike = (writer->format == WEIR_CSV || writer->format == WEIR_TSV) && !layout->is_json &&
                 layout->dialect.delimiter == writer->delimiter && layout->width == cells->count;
    for (size_t i = 0; alike && i < layout->width; i++) {
        alike = ((const size_t *)cells->places.data)[i] == i;
    }
    return alike;
}

/* Whether splitting `row` and joining its cells again would change nothing. */
static bool is_tidy(weir_str row, const struct layout *layout)
{
    const char delimiter = layout->dialect.delimiter;
    size_t width = 1;
    for (size_t i = 0; i < row.length; i++) {
        char c = row.data[i];
        width += c == delimiter;
        if ((unsigned char)c <= '"' && c != delimiter &&
            (c != ' ' || i == 0 || i + 1 == row.length || row.data[i - 1] == delimiter ||
             row.data[i + 1] == delimiter)) {
            return false;
        }
    }
    return width == layout->width;
}

/* In JSON each row has its own names, so its cells need no placing. */
static bool follow_layout(struct cells *cells, uint64_t id)
{
    static const struct headings no_columns = {0};
    struct writer *writer = cells->writer;
    if (cells->layout && cells->layout->id == id) {
        return true;
    }
    cells->layout = NULL;
    const struct layout *layout = reader_layout(writer->rows_of, id);
    if (!layout) {
        weir_job_fail(writer->endpoint.job, WEIR_INVALID, "%s was given a row of another source",
                      writer->file.name);
        return false;
    }
    bool json = writer->format == WEIR_JSON_LINES;
    size_t width = 0;
    const weir_str *names = names_of(layout, &width);
    size_t count =
        headings_place(json ? &no_columns : &writer->columns, names, width, &cells->places);
    encode_json_labels(&cells->labels, names, json ? width : 0);
    if (cells->places.failed || cells->labels.failed || !make_values(cells, count)) {
        return false;
    }
    cells->written_alike = is_written_alike(cells, layout);
    cells->layout = layout;
    return true;
}

weir_str cells_untouched_row(struct cells *cells, const void *record)
{
    const struct writer *writer = cells->writer;
    if (!writer->rows_of || !follow_layout(cells, row_of(cells, record)->layout)) {
        return (weir_str){0};
    }
    weir_str row = row_of(cells, record)->text;
    bool same = cells->layout == writer->as_was ||
                (cells->layout->is_json && writer->format == WEIR_JSON_LINES) ||
                (cells->written_alike && is_tidy(row, cells->layout));
    return same ? row : (weir_str){0};
}

static bool take_row(struct cells *cells, const weir_row *row)
{
    if (!follow_layout(cells, row->layout)) {
        return false;
    }
    const struct layout *layout = cells->layout;
    const size_t *places = (const size_t *)cells->places.data;
    for (size_t i = 0; i < cells->count; i++) {
        cells->values[i].kind = VALUE_ABSENT;
    }
    if (layout->is_json) {
        set_text(&cells->values[places[0]], row->text, VALUE_JSON);
        return true;
    }
    struct csv_row split = csv_split_row(row->text, layout->dialect, true, &cells->split);
    for (size_t i = 0; i < split.width && i < layout->width; i++) {
        weir_str text = csv_cell_text(split.cells[i], &cells->strings);
        set_text(&cells->values[places[i]], text, VALUE_TEXT);
    }
    return !cells->split.failed;
}

bool cells_take(struct cells *cells, const void *record)
{
    bool taken = true;
    string_pool_clear(&cells->strings);
    if (cells->writer->rows_of) {
        taken = take_row(cells, row_of(cells, record));
    } else {
        for (size_t i = 0; i < cells->count; i++) {
            take_field(cells, i, record);
        }
    }
    if (!taken || cells->strings.failed) {
        job_out_of_memory(cells->writer->endpoint.job);
        return false;
    }
    return true;
}
