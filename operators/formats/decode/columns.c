/* Each kind of field has a quick reader for its usual spellings, compiled into a loop of its own.
 * A cell that it declines goes to convert_value, which alone defines what a cell means. */
#include "operators/formats/decode/columns.h"

#include "operators/formats/decode/convert.h"
#include "operators/formats/decode/csv_split.h"
#include "operators/formats/decode/digits.h"
#include "operators/formats/decode/integers.h"
#include "operators/formats/text/timestamp.h"

struct column {
    const struct decoder *decoder;
    const struct target *target;
    const struct cell_grid *grid;
    const uint16_t *marks; /* From its first cell's. */
    char *records;
    struct string_pool *strings;
};

/* What a quick reader needs, passed by value so that it stays in registers. */
struct hints {
    char decimal_mark; /* Or 0 if decimals take care. */
    int64_t unit;      /* Of a time, in nanoseconds. */
    int64_t scale;     /* From that unit to the field's. */
    int64_t least;     /* The counts of that unit that can be taken as they are. */
    int64_t most;
};

typedef bool quick_fn(weir_str cell, void *field, struct hints hints);

ALWAYS_INLINE bool quick_none(weir_str cell, void *field, struct hints hints)
{
    (void)cell, (void)field, (void)hints;
    return false;
}

ALWAYS_INLINE bool quick_str(weir_str cell, void *field, struct hints hints)
{
    (void)hints;
    *(weir_str *)field = cell;
    return cell.length > 0;
}

ALWAYS_INLINE bool quick_number(weir_str cell, void *field, struct hints hints)
{
    return digits_read_number(cell, hints.decimal_mark, field);
}

ALWAYS_INLINE bool quick_double(weir_str cell, void *field, struct hints hints)
{
    weir_number number;
    if (!digits_read_number(cell, hints.decimal_mark, &number)) {
        return false;
    }
    *(double *)field = number.form == WEIR_REAL ? number.real : (double)number.integer;
    return true;
}

ALWAYS_INLINE bool quick_integer(weir_str cell, int64_t *integer, struct hints hints)
{
    weir_number number;
    if (!digits_read_number(cell, '\0', &number)) {
        return false;
    }
    *integer = number.integer;
    return number.integer >= hints.least && number.integer <= hints.most;
}

ALWAYS_INLINE bool quick_int64(weir_str cell, void *field, struct hints hints)
{
    return quick_integer(cell, field, hints);
}

ALWAYS_INLINE bool quick_int32(weir_str cell, void *field, struct hints hints)
{
    int64_t integer = 0;
    bool read = quick_integer(cell, &integer, hints);
    *(uint32_t *)field = (uint32_t)integer;
    return read;
}

ALWAYS_INLINE bool quick_count(weir_str cell, void *field, struct hints hints)
{
    int64_t count = 0;
    if (!digits_read(cell.data, cell.length, &count) || count < hints.least || count > hints.most) {
        return false;
    }
    *(int64_t *)field = count * hints.scale;
    return true;
}

/* For a field in nanoseconds, as is the next. */
ALWAYS_INLINE bool quick_fractional_count(weir_str cell, void *field, struct hints hints)
{
    struct fixed_point count;
    if (!digits_read_fixed(cell, '.', &count)) {
        return quick_count(cell, field, hints);
    }
    if (count.whole < hints.least || count.whole > hints.most) {
        return false;
    }
    int64_t billionths = count.fraction * powers_of_ten[9 - count.places];
    *(int64_t *)field = count.whole * hints.unit + billionths * hints.unit / WEIR_SECONDS;
    return true;
}

ALWAYS_INLINE bool quick_iso(weir_str cell, void *field, struct hints hints)
{
    (void)hints;
    return timestamp_from_iso(cell, field) == TIMESTAMP_READ;
}

static bool convert_with_care(const struct column *column, weir_str cell, char *record)
{
    struct problem ignored;
    struct value value = {.kind = VALUE_TEXT, .text = csv_cell_text(cell, column->strings)};
    return convert_value(column->decoder, column->target, &value, record, column->strings,
                         &ignored);
}

/* Strips a carriage return and plain quotes. Fails if there is more to do than that. */
ALWAYS_INLINE bool strip(weir_str *cell)
{
    *cell = without_carriage_return(*cell);
    if (cell->length == 0) {
        return true;
    }
    if (cell->data[0] != '"') {
        return (unsigned char)cell->data[0] > ' ' &&
               (unsigned char)cell->data[cell->length - 1] > ' ';
    }
    *cell = (weir_str){cell->data + 1, cell->length - 2};
    return !memchr(cell->data, '"', cell->length);
}

ALWAYS_INLINE bool convert_cell(const struct column *column, weir_str cell, char *field,
                                quick_fn *quick, struct hints hints, bool has_padding)
{
    weir_str bare = cell;
    bool done = (!has_padding || strip(&bare)) && quick(bare, field, hints);
    return __builtin_expect(done, 1) ||
           convert_with_care(column, cell, field - column->target->field.offset);
}

ALWAYS_INLINE bool convert_cells(const struct column *column, quick_fn *quick, struct hints hints,
                                 bool has_padding)
{
    const char *text = column->grid->text;
    const size_t width = column->grid->width;
    const size_t record_size = column->decoder->schema->record_size;
    const uint16_t *mark = column->marks;
    char *field = column->records + column->target->field.offset;
    for (size_t rows = column->grid->rows; rows > 0; rows--, mark += width, field += record_size) {
        if (!convert_cell(column, grid_cell(text, mark), field, quick, hints, has_padding)) {
            return false;
        }
    }
    return true;
}

ALWAYS_INLINE bool convert_column(const struct column *column, quick_fn *quick, struct hints hints)
{
    return column->grid->has_padding ? convert_cells(column, quick, hints, true)
                                     : convert_cells(column, quick, hints, false);
}

/* Stores a number that is within the hints' range. */
typedef void store_fn(void *field, int64_t integer, struct hints hints);

ALWAYS_INLINE void store_number(void *field, int64_t integer, struct hints hints)
{
    (void)hints;
    ((weir_number *)field)->integer = integer;
    ((weir_number *)field)->form = WEIR_INTEGER;
}

ALWAYS_INLINE void store_scaled(void *field, int64_t integer, struct hints hints)
{
    *(int64_t *)field = integer * hints.scale;
}

/* Like convert_column, but reads by vectors if the column starts with plain digits. */
ALWAYS_INLINE bool convert_integers(const struct column *column, store_fn *store, quick_fn *quick,
                                    struct hints hints)
{
    const struct cell_grid grid = *column->grid;
    const size_t record_size = column->decoder->schema->record_size;
    const uint64_t least = hints.least > 0 ? (uint64_t)hints.least : 0;
    const uint64_t range = (uint64_t)hints.most - least;
    weir_str first = grid_cell(grid.text, column->marks);
    if (!digits_read(first.data, first.length, &(int64_t){0})) {
        return convert_column(column, quick, hints);
    }
    uint64_t values[CSV_BLOCK_BYTES / 2];
    integers_read(csv_best_kernel(), &grid, column->marks, grid.rows, values);
    char *field = column->records + column->target->field.offset;
    for (size_t row = 0; row < grid.rows; row++, field += record_size) {
        if (__builtin_expect(values[row] - least <= range, 1)) {
            store(field, (int64_t)values[row], hints);
        } else if (!convert_cell(column, grid_cell(grid.text, column->marks + row * grid.width),
                                 field, quick, hints, true)) {
            return false;
        }
    }
    return true;
}

static struct hints time_hints(const struct target *target, int64_t first_count)
{
    struct hints hints = {.unit = target->time_unit};
    if (hints.unit != WEIR_NO_UNIT) {
        hints.most = INT64_MAX / hints.unit - 1;
    } else {
        hints.unit = timestamp_likeliest_unit(first_count);
        hints.least = PLAUSIBLE_FROM / hints.unit;
        hints.most = PLAUSIBLE_UNTIL / hints.unit - 1;
    }
    hints.scale = hints.unit / target->field.unit;
    return hints;
}

/* Expects the rest of the column to be spelt as its first cell is. */
static bool convert_times(const struct column *column)
{
    weir_str first = grid_cell(column->grid->text, column->marks);
    bool nanoseconds = column->target->field.unit == WEIR_NANOSECONDS;
    struct fixed_point count = {0};
    if (!column->decoder->schema->time_format && strip(&first)) {
        if (digits_read(first.data, first.length, &count.whole)) {
            struct hints hints = time_hints(column->target, count.whole);
            if (hints.scale > 0) {
                return convert_integers(column, store_scaled, quick_count, hints);
            }
        } else if (nanoseconds && digits_read_fixed(first, '.', &count)) {
            return convert_column(column, quick_fractional_count,
                                  time_hints(column->target, count.whole));
        } else if (nanoseconds) {
            return convert_column(column, quick_iso, (struct hints){0});
        }
    }
    return convert_cells(column, quick_none, (struct hints){0}, false);
}

static struct hints number_hints(const struct column *column)
{
    const weir_field *field = &column->target->field;
    struct number_style style = column->decoder->numbers;
    struct hints hints = {.decimal_mark = style.mark, .scale = 1};
    if (!style.mark && !style.doubts_point) {
        hints.decimal_mark = '.';
    }
    hints.most = field->size == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    hints.least = field->kind == WEIR_KIND_UINT ? 0 : -hints.most;
    return hints;
}

static bool convert_target(const struct column *column)
{
    const weir_field *field = &column->target->field;
    struct hints hints = number_hints(column);
    bool integer = field->kind == WEIR_KIND_INT || field->kind == WEIR_KIND_UINT;
    if (field->kind == WEIR_KIND_TIME) {
        return convert_times(column);
    }
    if (field->kind == WEIR_KIND_STR && !column->target->untyped) {
        return convert_column(column, quick_str, hints);
    }
    if (field->kind == WEIR_KIND_NUMBER) {
        return convert_integers(column, store_number, quick_number, hints);
    }
    if (field->kind == WEIR_KIND_REAL && field->size == sizeof(double)) {
        return convert_column(column, quick_double, hints);
    }
    if (integer && field->size == sizeof(int64_t)) {
        return convert_integers(column, store_scaled, quick_int64, hints);
    }
    if (integer && field->size == sizeof(int32_t)) {
        return convert_column(column, quick_int32, hints);
    }
    return convert_cells(column, quick_none, hints, false);
}

bool columns_convert(const struct decoder *decoder, const struct cell_grid *grid, char *records,
                     struct string_pool *strings)
{
    struct column column = {.decoder = decoder, .grid = grid, .strings = strings};
    column.records = records;
    for (size_t i = 0; i < decoder->schema->target_count; i++) {
        column.target = &decoder->schema->targets[i];
        column.marks = grid->marks + decoder->columns[i];
        if (!convert_target(&column)) {
            return false;
        }
    }
    return true;
}
