#include "operators/formats/decode/sniff.h"

#include <stdlib.h>

#include "operators/formats/text/timestamp.h"

/* Files that are often taken for text, by how they start. */
static const struct {
    const char *magic;
    const char *what;
} foreign_formats[] = {
    {"PK\x03\x04", "a ZIP archive or a workbook"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook"},
    {"PAR1\x15", "a Parquet file"},
    {"SQLite format 3", "a SQLite database"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd"},
    {"\xFD\x37\x7A\x58\x5A", "compressed with xz"},
    {"BZh91AY", "compressed with bzip2"},
};

static bool check_is_text(const struct target_schema *schema, weir_str head,
                          struct problem *problem)
{
    for (size_t i = 0; i < sizeof foreign_formats / sizeof foreign_formats[0]; i++) {
        if (str_take(&head, foreign_formats[i].magic)) {
            return problem_set(problem,
                               "is %s; only CSV and JSON Lines can be read, plain or "
                               "gzipped",
                               foreign_formats[i].what);
        }
    }
    if (str_take(&head, "\xFF\xFE") || str_take(&head, "\xFE\xFF") ||
        memchr(head.data, '\0', head.length < 2 ? head.length : 2)) {
        return problem_set(problem, "is not UTF-8 text (%s names another encoding, such as utf-16)",
                           schema->settings[WEIR_SETTING_ENCODING]);
    }
    return true;
}

/* Old Macs end lines with '\r' alone, though an editor may have put a '\n' at the very end. */
static char find_newline(weir_str head)
{
    weir_str inner = str_trim(head);
    if (memchr(inner.data, '\n', inner.length)) {
        return '\n';
    }
    const char *first = memchr(inner.data, '\r', inner.length);
    return first && str_count(str_between(inner.data, first), '"') % 2 == 0 ? '\r' : '\n';
}

static bool starts_json(weir_str text, const char *opening)
{
    text = str_trim(text);
    if (!str_take(&text, opening)) {
        return false;
    }
    text = str_trim(text);
    return text.length == 0 || str_take(&text, opening[0] == '{' ? "\"" : "{") ||
           str_take(&text, "}");
}

static enum sniff_outcome sniff_text(weir_format format, weir_str text, bool ended,
                                     struct sniffed *sniffed, struct problem *problem)
{
    const struct target_schema *schema = sniffed->decoder.schema;
    bool may_be_json = format == WEIR_JSON_LINES ||
                       (format == WEIR_AUTO_FORMAT && !schema->delimiter && !schema->headerless);
    if (may_be_json && starts_json(text, "[")) {
        problem_set(problem, "is a JSON array, not JSON Lines with an object on each line "
                             "(jq -c '.[]' converts it)");
        return SNIFF_REFUSED;
    }
    if (format == WEIR_JSON_LINES || (may_be_json && starts_json(text, "{"))) {
        sniffed->layout->is_json = true;
        return SNIFF_DONE;
    }
    char delimiter = schema->delimiter;
    if (!delimiter && format == WEIR_TSV) {
        delimiter = '\t';
    }
    enum sniff_outcome outcome = csv_sniff(text, delimiter, ended, sniffed, problem);
    struct layout *layout = sniffed->layout;
    sniffed->decoder.doubts_quotes =
        format != WEIR_CSV && layout->dialect.delimiter == '\t' && layout->width > 1;
    /* A stream of JSON may be joined in the middle of a line, or start with a typo. */
    const char *second_line = memchr(text.data, layout->dialect.newline, text.length);
    if (outcome == SNIFF_REFUSED && may_be_json && second_line &&
        starts_json(str_between(second_line, str_end(text)), "{")) {
        layout->is_json = true;
        layout->header = (weir_str){0};
        sniffed->body_offset = 0;
        return SNIFF_DONE;
    }
    if (outcome == SNIFF_REFUSED && starts_json(text, "{")) {
        problem_set(problem, "looks like JSON Lines, but is being read as CSV (%s chooses)",
                    schema->settings[WEIR_SETTING_FORMAT]);
    }
    return outcome;
}

/* Now and then a count of seconds looks like a date too, but a run of them soon stops doing so. */
static bool check_time(const struct decoder *decoder, size_t index, weir_str rows,
                       struct problem *problem)
{
    struct target as_text = {.field = {.kind = WEIR_KIND_STR, .size = sizeof(weir_str)},
                             .column = decoder->schema->targets[index].column};
    struct target_schema schema = {.record_size = sizeof(weir_str),
                                   .targets = &as_text,
                                   .target_count = 1,
                                   .row_offset = NO_ROW};
    memcpy(schema.settings, decoder->schema->settings, sizeof schema.settings);
    struct decoder of_text = *decoder;
    of_text.schema = &schema;
    of_text.columns += index;

    struct bytes lines = {0};
    bytes_add_str(&lines, rows);
    bytes_add_char(&lines, decoder->layout->dialect.newline);
    struct decoded decoded = {0};
    size_t count =
        !lines.failed && decode(&of_text, bytes_str(&lines), true, &decoded) ? decoded.count : 0;
    const weir_str *cells = (const weir_str *)decoded.records.data;
    const weir_str *date = NULL;
    size_t i = 0;
    for (; i < count && (cells[i].length != 10 || timestamp_may_be_packed_date(cells[i])); i++) {
        date = !date && cells[i].length == 10 ? &cells[i] : date;
    }
    bool doubtful = date && i == count;
    if (doubtful) {
        problem_set(problem,
                    "the time \"%s\" may be a date or seconds since 1970 (%s reads a date such as "
                    "'%%Y%%m%%d%%H', and %s says that it counts seconds)",
                    excerpt_of(*date).text, schema.settings[WEIR_SETTING_TIME_FORMAT],
                    schema.settings[WEIR_SETTING_TIME_UNIT]);
    }
    decoded_free(&decoded);
    bytes_free(&lines);
    return !doubtful;
}

bool sniff_check_times(const struct decoder *decoder, weir_str rows, struct problem *problem)
{
    const struct target_schema *schema = decoder->schema;
    for (size_t i = 0; !schema->time_format && i < schema->target_count; i++) {
        const struct target *target = &schema->targets[i];
        if (target->field.kind == WEIR_KIND_TIME && target->time_unit == WEIR_NO_UNIT &&
            !check_time(decoder, i, rows, problem)) {
            return false;
        }
    }
    return true;
}

enum sniff_outcome sniff(const struct target_schema *schema, weir_format format, weir_str head,
                         bool ended, struct sniffed *sniffed, struct problem *problem)
{
    weir_str text = head;
    (void)str_take(&text, BYTE_ORDER_MARK);
    if (!check_is_text(schema, text, problem)) {
        return SNIFF_REFUSED;
    }
    char newline = find_newline(text);
    if (!ended) {
        const char *last = memrchr(text.data, newline, text.length);
        text = str_between(text.data, last ? last + 1 : text.data);
    }
    if (str_trim(text).length == 0) {
        return SNIFF_EMPTY;
    }

    *sniffed = (struct sniffed){.layout = calloc(1, sizeof *sniffed->layout)};
    struct decoder *decoder = &sniffed->decoder;
    decoder->schema = schema;
    decoder->layout = sniffed->layout;
    decoder->columns = calloc(schema->target_count + 1, sizeof *decoder->columns);
    decoder->numbers.mark = schema->decimal_mark;
    decoder->numbers.stated = schema->decimal_mark != '\0';
    enum sniff_outcome outcome = SNIFF_NO_MEMORY;
    if (sniffed->layout && decoder->columns) {
        sniffed->layout->strings.owner = schema->source;
        sniffed->layout->dialect.newline = newline;
        outcome = sniff_text(format, text, ended, sniffed, problem);
    }
    if (outcome == SNIFF_DONE &&
        !sniff_check_times(decoder, str_between(text.data + sniffed->body_offset, str_end(text)),
                           problem)) {
        outcome = SNIFF_REFUSED;
    }
    if (outcome != SNIFF_DONE) {
        layout_free(sniffed->layout);
        free(decoder->columns);
        return outcome;
    }
    sniffed->body_line = (int64_t)str_count((weir_str){text.data, sniffed->body_offset}, newline);
    sniffed->body_offset += (size_t)(text.data - head.data);
    return SNIFF_DONE;
}
