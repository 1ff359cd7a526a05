/* The header is the first row that names every column the job needs, so titles and notes above it
 * are passed over. A job that needs none by name takes the first row that is no title. */
#include <locale.h>
#include <stdlib.h>

#include "operators/formats/decode/csv_split.h"
#include "operators/formats/decode/sniff.h"
#include "operators/formats/text/shim.h"

#define SAMPLE_ROWS 100
#define NO_COLUMN SIZE_MAX
#define TWO_COLUMNS (SIZE_MAX - 1)

/* In order of preference: a comma is the likeliest to be part of a value. */
static const char usual_delimiters[] = "\t;,|";

struct sniffer {
    const struct target_schema *schema;
    struct sniffed *sniffed;
    weir_str text;
    bool ended;
    struct bytes cells;
    struct string_pool strings;
};

/* The rows of the head, split by one delimiter. */
struct sample {
    struct dialect dialect;
    size_t rows;
    const char *starts[SAMPLE_ROWS];
    size_t widths[SAMPLE_ROWS]; /* 0 for a row that is not well formed. */
    size_t usual_width;
    size_t agreeing; /* Rows of the usual width, if that is over 1. */
};

static struct csv_row split_at(struct sniffer *sniffer, struct dialect dialect, const char *start)
{
    return csv_split_row(str_between(start, str_end(sniffer->text)), dialect, sniffer->ended,
                         &sniffer->cells);
}

static void take_sample(struct sniffer *sniffer, char delimiter, struct sample *sample)
{
    *sample = (struct sample){.dialect = {delimiter, sniffer->sniffed->layout->dialect.newline}};
    const char *at = sniffer->text.data;
    while (at < str_end(sniffer->text) && sample->rows < SAMPLE_ROWS) {
        struct csv_row row = split_at(sniffer, sample->dialect, at);
        if (row.shape == CSV_UNFINISHED) {
            break;
        }
        if (!csv_is_blank(row.text, delimiter)) {
            sample->starts[sample->rows] = at;
            sample->widths[sample->rows++] = row.shape == CSV_WELL_FORMED ? row.width : 0;
        }
        at = row.next;
    }
    sample->usual_width = 1;
    for (size_t i = 0; i < sample->rows; i++) {
        size_t agreeing = 0;
        for (size_t j = i; j < sample->rows; j++) {
            agreeing += sample->widths[j] == sample->widths[i];
        }
        if (sample->widths[i] > 1 && agreeing > sample->agreeing) {
            sample->usual_width = sample->widths[i];
            sample->agreeing = agreeing;
        }
    }
}

/* The delimiter that splits the most rows alike, if that is at least half of them. */
static char likeliest_delimiter(struct sniffer *sniffer)
{
    const char *names = sniffer->schema->column_names;
    char best = ',';
    size_t most = 0;
    for (const char *delimiter = usual_delimiters; *delimiter; delimiter++) {
        struct sample sample;
        take_sample(sniffer, *delimiter, &sample);
        bool fits_names = !names || sample.usual_width == str_count(str_of(names), ',') + 1;
        if (fits_names && sample.agreeing > most && 2 * sample.agreeing >= sample.rows) {
            best = *delimiter;
            most = sample.agreeing;
        }
    }
    return best;
}

/* Gives the layout `width` names: these cells or, with NULL, numbers. */
static bool name_columns(struct sniffer *sniffer, const weir_str *cells, size_t width)
{
    struct layout *layout = sniffer->sniffed->layout;
    string_pool_clear(&layout->strings);
    free(layout->names);
    layout->names = calloc(width + 1, sizeof *layout->names);
    layout->width = layout->names ? width : 0;
    layout->strings.failed |= !layout->names;
    for (size_t i = 0; i < layout->width; i++) {
        char number[NUMBER_TEXT_SIZE];
        weir_str name = cells ? str_trim(csv_cell_text(cells[i], &sniffer->strings))
                              : (weir_str){number, shim_format_unsigned(number, i + 1)};
        layout->names[i] = string_pool_copy(&layout->strings, name);
    }
    return !layout->strings.failed;
}

static size_t find_column_by(const struct layout *layout, weir_str name,
                             bool (*same)(weir_str, weir_str))
{
    size_t found = NO_COLUMN;
    for (size_t i = 0; i < layout->width; i++) {
        if (same(layout->names[i], name)) {
            found = found == NO_COLUMN ? i : TWO_COLUMNS;
        }
    }
    return found;
}

/* Finds the column of each target, and returns how many have one of their name. */
static size_t bind_targets(struct sniffer *sniffer)
{
    const struct layout *layout = sniffer->sniffed->layout;
    size_t named = 0;
    for (size_t i = 0; i < sniffer->schema->target_count; i++) {
        weir_str name = sniffer->schema->targets[i].column;
        size_t column = find_column_by(layout, name, str_equal);
        column = column != NO_COLUMN ? column : find_column_by(layout, name, str_alike);
        column = column != NO_COLUMN ? column : find_column_by(layout, name, str_alike_in_locale);
        sniffer->sniffed->decoder.columns[i] = column;
        named += column != NO_COLUMN;
    }
    return named;
}

/* Tries the sample's row `index` as the header, and returns how many targets it names. */
static size_t try_header(struct sniffer *sniffer, const struct sample *sample, size_t index)
{
    struct layout *layout = sniffer->sniffed->layout;
    struct csv_row row = split_at(sniffer, sample->dialect, sample->starts[index]);
    layout->dialect = sample->dialect;
    if (!name_columns(sniffer, row.cells, row.shape == CSV_WELL_FORMED ? row.width : 0)) {
        return 0;
    }
    layout->header = string_pool_copy(&layout->strings, row.text);
    sniffer->sniffed->body_offset = (size_t)(row.next - sniffer->text.data);
    return bind_targets(sniffer);
}

/* A title is a comment, or has nothing past its first cell in a table of several columns. */
static size_t skip_titles(struct sniffer *sniffer, const struct sample *sample)
{
    bool is_table = sample->agreeing >= 2 && 2 * sample->agreeing >= sample->rows;
    for (size_t i = 0; is_table && i < sample->rows; i++) {
        struct csv_row row = split_at(sniffer, sample->dialect, sample->starts[i]);
        if (row.shape != CSV_WELL_FORMED || sniffer->cells.failed) {
            break;
        }
        bool comment = row.text.data[0] == '#' && row.width != sample->usual_width;
        bool alone =
            row.width == 1 || csv_is_blank(str_between(str_end(row.cells[0]), str_end(row.text)),
                                           sample->dialect.delimiter);
        if (!comment && !alone) {
            return i;
        }
    }
    return 0;
}

/* The last row that may be the header. No row of data holds the name of a time column, but any
 * other name might be a value, and taking its row for the header would lose the rows above. */
static size_t last_candidate(struct sniffer *sniffer, const struct sample *sample)
{
    for (size_t i = 0; i < sniffer->schema->target_count; i++) {
        const struct target *target = &sniffer->schema->targets[i];
        if (target->field.kind == WEIR_KIND_TIME && !number_is_numeral(target->column)) {
            return SAMPLE_ROWS;
        }
    }
    size_t last = skip_titles(sniffer, sample);
    while (last + 1 < sample->rows && sample->widths[last] != sample->usual_width) {
        last++;
    }
    return last;
}

/* Notes above a table can hold a column's name too, so rows of the table's width go first. */
static bool find_named_header(struct sniffer *sniffer, const struct sample *sample)
{
    size_t last = last_candidate(sniffer, sample);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < sample->rows && i <= last; i++) {
            if ((sample->widths[i] == sample->usual_width) == (pass == 0) &&
                try_header(sniffer, sample, i) == sniffer->schema->target_count) {
                return true;
            }
        }
    }
    return false;
}

/* If no row names every target, settles on the likeliest, for the message. */
static void choose_header(struct sniffer *sniffer, const struct sample *likeliest, bool stated)
{
    if (sniffer->schema->target_count > 0) {
        if (find_named_header(sniffer, likeliest)) {
            return;
        }
        for (const char *delimiter = usual_delimiters; *delimiter && !stated; delimiter++) {
            struct sample sample;
            take_sample(sniffer, *delimiter, &sample);
            if (find_named_header(sniffer, &sample)) {
                return;
            }
        }
    }
    size_t best = skip_titles(sniffer, likeliest);
    size_t most = try_header(sniffer, likeliest, best);
    size_t last = last_candidate(sniffer, likeliest);
    for (size_t i = 0; i < likeliest->rows && i <= last; i++) {
        size_t named = try_header(sniffer, likeliest, i);
        best = named > most ? i : best;
        most = named > most ? named : most;
    }
    try_header(sniffer, likeliest, best);
}

static void do_without_header(struct sniffer *sniffer, const struct sample *sample)
{
    sniffer->sniffed->layout->dialect = sample->dialect;
    if (sniffer->schema->column_names) {
        struct csv_row names = csv_split_row(str_of(sniffer->schema->column_names),
                                             (struct dialect){',', '\n'}, true, &sniffer->cells);
        name_columns(sniffer, names.cells, names.width);
    } else {
        bool usual = 2 * sample->agreeing >= sample->rows;
        name_columns(sniffer, NULL, usual ? sample->usual_width : sample->widths[0]);
    }
    bind_targets(sniffer);
}

static void explain_lack(const struct sniffer *sniffer, weir_str wanted, struct problem *problem)
{
    const struct layout *layout = sniffer->sniffed->layout;
    const char *const *settings = sniffer->schema->settings;
    struct suggestion suggestion = {.typed = wanted};
    bool looks_like_data = false;
    for (size_t i = 0; i < layout->width; i++) {
        suggestion_consider(&suggestion, layout->names[i]);
        looks_like_data |= layout->names[i].length > 0 && is_digit(layout->names[i].data[0]);
    }
    problem_set(problem, "no column \"%s\"", excerpt_of(wanted).text);
    if (!suggestion_offer(&suggestion, problem)) {
        const size_t shown = 8;
        for (size_t i = 0; i < layout->width && i < shown; i++) {
            problem_add(problem, "%s\"%s\"", i ? ", " : " among ",
                        excerpt_of(layout->names[i]).text);
        }
        problem_add(problem, "%s", layout->width > shown ? " and more" : "");
    }
    if (layout->width == 1 && !sniffer->schema->column_names) {
        problem_add(problem, " (%s sets what separates columns)", settings[WEIR_SETTING_DELIMITER]);
    }
    if (looks_like_data && !sniffer->schema->headerless) {
        problem_add(problem, " (%s is for input with no header)", settings[WEIR_SETTING_COLUMNS]);
    }
}

/* Columns asked for by number must not be found in a row of data that holds those numbers.
 * A header that merely counts its columns, from 0 or 1, is taken at its word. */
static bool lacks_header(const struct sniffer *sniffer)
{
    const struct target_schema *schema = sniffer->schema;
    const struct layout *layout = sniffer->sniffed->layout;
    bool by_number = schema->target_count > 0 && !schema->headerless;
    for (size_t i = 0; i < schema->target_count; i++) {
        by_number &= number_is_numeral(schema->targets[i].column);
    }
    size_t first = str_equal(layout->names[0], str_of("0")) ? 0 : 1;
    for (size_t i = 0; by_number && i < layout->width; i++) {
        char number[NUMBER_TEXT_SIZE];
        if (!str_equal(layout->names[i],
                       (weir_str){number, shim_format_unsigned(number, first + i)})) {
            return true;
        }
    }
    return by_number && layout->width == 1;
}

static bool check_columns(const struct sniffer *sniffer, struct problem *problem)
{
    const struct layout *layout = sniffer->sniffed->layout;
    if (layout->header.data && !decode_check_row(sniffer->schema, layout->header, problem)) {
        return false;
    }
    if (layout->width == 0) {
        return problem_set(problem,
                           "the first row has a misplaced quote, or over %d columns (%s sets what "
                           "separates columns)",
                           WEIR_MAX_COLUMNS, sniffer->schema->settings[WEIR_SETTING_DELIMITER]);
    }
    if (lacks_header(sniffer)) {
        return problem_set(problem, "columns have numbers only in input with no header (%s)",
                           sniffer->schema->settings[WEIR_SETTING_COLUMNS]);
    }
    for (size_t i = 0; i < sniffer->schema->target_count; i++) {
        weir_str wanted = sniffer->schema->targets[i].column;
        size_t column = sniffer->sniffed->decoder.columns[i];
        if (column == TWO_COLUMNS) {
            return problem_set(problem, "two columns are called \"%s\"", excerpt_of(wanted).text);
        }
        if (column == NO_COLUMN) {
            explain_lack(sniffer, wanted, problem);
            return false;
        }
    }
    return true;
}

/* The mark of the first number in a numeric column that can be read in only one way. Failing that,
 * it is the point if "1.234" is about to be read so, or a later "12,5" would pass unchallenged. */
static char find_decimal_mark(struct sniffer *sniffer)
{
    bool has_point = false;
    const struct decoder *decoder = &sniffer->sniffed->decoder;
    const char *at = sniffer->text.data + sniffer->sniffed->body_offset;
    while (at < str_end(sniffer->text)) {
        struct csv_row row = split_at(sniffer, decoder->layout->dialect, at);
        for (size_t i = 0; i < sniffer->schema->target_count; i++) {
            weir_kind kind = sniffer->schema->targets[i].field.kind;
            if ((kind != WEIR_KIND_NUMBER && kind != WEIR_KIND_REAL) ||
                decoder->columns[i] >= row.width) {
                continue;
            }
            weir_str cell = csv_cell_text(row.cells[decoder->columns[i]], &sniffer->strings);
            char mark = number_evident_mark(cell);
            if (mark) {
                return mark;
            }
            has_point |= memchr(cell.data, '.', cell.length) != NULL;
        }
        at = row.shape == CSV_UNFINISHED ? str_end(sniffer->text) : row.next;
    }
    return has_point && !decoder->numbers.doubts_point ? '.' : '\0';
}

static void finish_decoder(struct sniffer *sniffer)
{
    struct decoder *decoder = &sniffer->sniffed->decoder;
    const struct layout *layout = decoder->layout;
    decoder->least_width = layout->width;
    while (decoder->least_width > 1 && layout->names[decoder->least_width - 1].length == 0) {
        decoder->least_width--;
    }
    if (!decoder->numbers.stated) {
        /* Semicolons are the custom where the comma is the decimal mark. */
        decoder->numbers.doubts_point = layout->dialect.delimiter == ';';
        decoder->numbers.mark = find_decimal_mark(sniffer);
    }
}

enum sniff_outcome csv_sniff(weir_str text, char delimiter, bool ended, struct sniffed *sniffed,
                             struct problem *problem)
{
    struct sniffer sniffer = {sniffed->decoder.schema, sniffed, text, ended, {0}, {0}};
    bool stated = delimiter != '\0';
    if (!stated) {
        delimiter = likeliest_delimiter(&sniffer);
    }
    struct sample sample;
    take_sample(&sniffer, delimiter, &sample);
    enum sniff_outcome outcome = SNIFF_EMPTY;
    if (sample.rows > 0 || sniffer.schema->column_names) {
        if (sniffer.schema->headerless) {
            do_without_header(&sniffer, &sample);
        } else {
            /* Letters beyond ASCII have a case only under a UTF-8 locale. */
            locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
            locale_t before = uselocale(utf8);
            choose_header(&sniffer, &sample, stated);
            uselocale(before);
            if (utf8) {
                freelocale(utf8);
            }
        }
        outcome = check_columns(&sniffer, problem) ? SNIFF_DONE : SNIFF_REFUSED;
    }
    if (outcome == SNIFF_DONE) {
        finish_decoder(&sniffer);
    }
    if (sniffer.cells.failed || sniffer.strings.failed || sniffed->layout->strings.failed) {
        outcome = SNIFF_NO_MEMORY;
    }
    bytes_free(&sniffer.cells);
    string_pool_free(&sniffer.strings);
    return outcome;
}
