/* CSV is decoded a block at a time. A block in which every row is well formed, has the header's
 * width and converts is done by vectors and columns. Any other is halved until it is small, and
 * then done row by row, so that a bad row slows only its neighbours. */
#include "operators/formats/decode/columns.h"
#include "operators/formats/decode/convert.h"
#include "operators/formats/decode/csv_scan.h"
#include "operators/formats/decode/csv_split.h"
#include "operators/formats/text/shim.h"

#define SMALLEST_BLOCK 256
#define DOS_END_OF_FILE "\x1A" /* Windows' copy command still adds it when it joins files. */

/* Whether the marks up to the last line end make rows of the grid's width. As the grid has as many
 * rows as there are line ends, it is enough that each of its rows finishes with one. */
static bool keep_rows(const struct decoder *decoder, const struct cell_grid *grid, char *records)
{
    const struct dialect dialect = decoder->layout->dialect;
    const size_t record_size = decoder->schema->record_size;
    const size_t row_offset = decoder->schema->row_offset;
    const uint64_t layout_id = decoder->layout->id;
    const struct cell_grid local = *grid;
    const uint16_t *mark = local.marks;
    for (size_t i = 0; i < local.rows; i++, mark += local.width, records += record_size) {
        weir_str row = grid_span(local.text, mark[0], mark[local.width]);
        if (*str_end(row) != dialect.newline) {
            return false;
        }
        if (local.has_padding) {
            row = without_carriage_return(row);
            bool may_be_blank = row.data[0] <= '"' || row.data[0] == dialect.delimiter;
            if (may_be_blank && csv_is_blank(row, dialect.delimiter)) {
                return false;
            }
        } else if (row.length < local.width) {
            return false;
        }
        if (row_offset != NO_ROW) {
            *(weir_row *)(records + row_offset) = (weir_row){row, layout_id};
        }
    }
    return true;
}

static void number_rows(const struct cell_grid *grid, bool quoted_newline, char newline,
                        struct decoded *out)
{
    int64_t line = out->lines;
    const uint16_t *mark = grid->marks;
    for (size_t i = 0; i < (quoted_newline ? grid->rows : 1); i++, mark += grid->width) {
        decoded_note_line(out, out->count + i, line);
        line += 1 + (int64_t)str_count(grid_span(grid->text, mark[0], mark[grid->width]), newline);
    }
}

/* Joining files leaves their headers among the rows. In a single column, that may be a value. */
static bool repeats_header(const struct layout *layout, weir_str row)
{
    (void)str_take(&row, BYTE_ORDER_MARK);
    return layout->header.data && layout->width > 1 && str_equal(row, layout->header);
}

/* A header does not convert to a time, so only a job that reads none has to look. */
static bool may_hide_header(const struct decoder *decoder, weir_str block)
{
    weir_str header = decoder->layout->header;
    for (size_t i = 0; i < decoder->schema->target_count; i++) {
        const struct target *target = &decoder->schema->targets[i];
        if (target->field.kind == WEIR_KIND_TIME && !target->optional &&
            !number_is_numeral(target->column)) {
            return false;
        }
    }
    return header.data && decoder->layout->width > 1 &&
           memmem(block.data, block.length, header.data, header.length);
}

/* Most who write TSV do not quote, and a cell that starts with a quote would swallow every row up
 * to one that ends with a quote. That shows in lines which each have a row's worth of tabs. */
static bool may_swallow_rows(const struct decoder *decoder, weir_str row)
{
    const struct layout *layout = decoder->layout;
    if (!decoder->doubts_quotes || !memchr(row.data, layout->dialect.newline, row.length)) {
        return false;
    }
    while (row.length > 0) {
        weir_str line = take_line(&row, layout->dialect.newline);
        if (line.length > 0 && str_count(line, layout->dialect.delimiter) + 1 != layout->width) {
            return false;
        }
    }
    return true;
}

static bool any_may_swallow_rows(const struct decoder *decoder, const struct cell_grid *grid)
{
    const uint16_t *mark = grid->marks;
    for (size_t i = 0; decoder->doubts_quotes && i < grid->rows; i++, mark += grid->width) {
        if (may_swallow_rows(decoder, grid_span(grid->text, mark[0], mark[grid->width]))) {
            return true;
        }
    }
    return false;
}

/* Takes the whole rows of `block`, or fails having taken none. */
static bool decode_block(const struct decoder *decoder, weir_str block, struct decoded *out)
{
    const struct layout *layout = decoder->layout;
    struct csv_index index;
    csv_scan(csv_best_kernel(), block, layout->dialect, &index);
    if (index.stray_quote || index.rows == 0 || index.rows * layout->width > index.mark_count) {
        return false;
    }
    struct cell_grid grid = {block.data, index.marks, layout->width, index.rows, index.has_padding};
    block.length = index.marks[grid.rows * grid.width];
    char *records = decoded_room(out, decoder->schema, grid.rows);
    if (!records || !keep_rows(decoder, &grid, records) || may_hide_header(decoder, block) ||
        (index.quoted_newline && any_may_swallow_rows(decoder, &grid)) ||
        (index.beyond_ascii && !shim_is_utf8(block)) ||
        !columns_convert(decoder, &grid, records, &out->strings)) {
        return false;
    }
    number_rows(&grid, index.quoted_newline, layout->dialect.newline, out);
    out->count += grid.rows;
    out->consumed += block.length;
    out->lines +=
        (int64_t)(index.quoted_newline ? str_count(block, layout->dialect.newline) : grid.rows);
    return true;
}

static bool check_shape(const struct decoder *decoder, const struct csv_row *row,
                        struct problem *problem)
{
    const struct layout *layout = decoder->layout;
    if (row->shape == CSV_TOO_WIDE) {
        return problem_set(problem, "the row has more than %d columns", WEIR_MAX_COLUMNS);
    }
    if (row->shape != CSV_WELL_FORMED) {
        return problem_set(problem, "column %zu: %s: %s", row->width + 1,
                           row->shape == CSV_UNCLOSED
                               ? "a quote is never closed"
                               : "a quote is left open, or has text after it",
                           excerpt_of(row->text).text);
    }
    if (may_swallow_rows(decoder, row->text)) {
        return problem_set(problem,
                           "a pair of quotes joins lines that could each be a row: %s (remove the "
                           "first quote or, if it is meant, choose csv with %s)",
                           excerpt_of(row->text).text,
                           decoder->schema->settings[WEIR_SETTING_FORMAT]);
    }
    bool too_wide = row->width > layout->width &&
                    !csv_is_blank(str_between(row->cells[layout->width].data, str_end(row->text)),
                                  layout->dialect.delimiter);
    if (!too_wide && row->width >= decoder->least_width) {
        return true;
    }
    problem_set(problem, "\"%s\" has %zu column%s, not %zu", excerpt_of(row->text).text, row->width,
                row->width == 1 ? "" : "s", decoder->least_width);
    if (!too_wide) {
        problem_add(problem, ": column \"%s\" is lacking",
                    excerpt_of(layout->names[row->width]).text);
    }
    return false;
}

static bool convert_row(const struct decoder *decoder, const struct csv_row *row, char *record,
                        struct string_pool *strings, struct problem *problem)
{
    const struct target_schema *schema = decoder->schema;
    for (size_t i = 0; i < schema->target_count; i++) {
        struct value value = {.kind = VALUE_TEXT};
        value.text = csv_cell_text(row->cells[decoder->columns[i]], strings);
        if (!convert_value(decoder, &schema->targets[i], &value, record, strings, problem)) {
            return false;
        }
    }
    return true;
}

/* Takes the first row of `text`. Fails if it is unfinished, or if memory has run out. */
static bool decode_row(const struct decoder *decoder, weir_str text, bool final,
                       struct decoded *out)
{
    struct dialect dialect = decoder->layout->dialect;
    struct csv_row row = csv_split_row(text, dialect, final, &out->cells);
    char *record = decoded_room(out, decoder->schema, 1);
    if (row.shape == CSV_UNFINISHED || !record || out->cells.failed) {
        return false;
    }
    if (!csv_is_blank(row.text, dialect.delimiter) && !repeats_header(decoder->layout, row.text) &&
        !str_equal(row.text, str_of(DOS_END_OF_FILE))) {
        struct problem problem;
        if (decode_check_row(decoder->schema, row.text, &problem) &&
            check_shape(decoder, &row, &problem) &&
            convert_row(decoder, &row, record, &out->strings, &problem)) {
            decode_keep_row(decoder, record, row.text, out);
            out->count++;
        } else {
            decoded_reject(out, row.text, &problem);
        }
    }
    weir_str taken = str_between(text.data, row.next);
    out->consumed += taken.length;
    out->lines += (int64_t)str_count(taken, dialect.newline);
    return true;
}

void csv_decode(const struct decoder *decoder, weir_str text, bool final, struct decoded *out)
{
    size_t size = CSV_BLOCK_BYTES;
    while (out->consumed < text.length && !decoded_has_enough(out)) {
        const size_t start = out->consumed;
        size = shorter(shorter(size, CSV_BLOCK_BYTES), text.length - start);
        if (decode_block(decoder, (weir_str){text.data + start, size}, out)) {
            size *= 2;
        } else if (size > SMALLEST_BLOCK) {
            size /= 2;
        } else {
            while (out->consumed < start + size) {
                weir_str rest = str_between(text.data + out->consumed, str_end(text));
                if (!decode_row(decoder, rest, final, out)) {
                    return;
                }
            }
            size = 2 * (out->consumed - start);
        }
    }
}
