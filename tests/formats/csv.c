/* The CSV reader against libcsv, and its fast paths against its plain one. */
#include <csv.h>
#include <stdio.h>

#include "operators/formats/decode/csv_scan.h"
#include "operators/formats/decode/csv_split.h"
#include "support.h"

#define MOST_WIDTH 6

struct document {
    uint64_t seed;
    char delimiter;
    size_t width;
    unsigned quoting; /* In how many cells of 100. */
    bool padded;
    const char *line_end;
    struct bytes text;
};

static void add_cell(struct document *document, bool first)
{
    static const char *const plain[] = {"a", "7", "\u00E9", ".", "b c", "'"};
    static const char *const quoted[] = {"a", ",", ";", "\t", "\n", "\r\n", "\"\"", " "};
    uint64_t *seed = &document->seed;
    bool quotes = random_below(seed, 100) < document->quoting;
    const char *padding = document->padded && random_below(seed, 200) == 0 ? "  " : "";
    add_printf(&document->text, "%s%s%s", padding, quotes ? "\"" : "", first ? "x" : "");
    size_t length = random_below(seed, random_below(seed, 4000) == 0 ? 40000 : 6);
    for (size_t i = 0; i < length; i++) {
        bytes_add_cstring(&document->text, quotes ? quoted[random_below(seed, COUNT_OF(quoted))]
                                                  : plain[random_below(seed, COUNT_OF(plain))]);
    }
    add_printf(&document->text, "%s%s", quotes ? "\"" : "", padding);
}

static struct document random_document(uint64_t seed, size_t length)
{
    static const unsigned quotings[] = {0, 1, 30, 100};
    struct document document = {.delimiter = ",;\t"[random_below(&seed, 3)]};
    document.width = 1 + random_below(&seed, MOST_WIDTH);
    document.quoting = quotings[random_below(&seed, COUNT_OF(quotings))];
    document.padded = random_below(&seed, 3) == 0;
    document.line_end = random_below(&seed, 2) ? "\n" : "\r\n";
    document.seed = seed;
    for (size_t i = 0; i < document.width; i++) {
        add_printf(&document.text, "c%zu%c", i, i + 1 < document.width ? document.delimiter : '\n');
    }
    while (document.text.length < length) {
        for (size_t i = 0; i < document.width; i++) {
            bytes_add(&document.text, &document.delimiter, i > 0);
            add_cell(&document, i == 0);
        }
        for (size_t ends = 1 + (random_below(&document.seed, 2000) == 0); ends > 0; ends--) {
            bytes_add_cstring(&document.text, document.line_end);
        }
    }
    document.text.length -= random_below(&seed, 2) * strlen(document.line_end);
    return document;
}

/* Both readers write each cell and a NUL to a transcript. */
static void transcribe_cell(void *cell, size_t length, void *transcript)
{
    bytes_add(transcript, cell, length);
    bytes_add_char(transcript, '\0');
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

static struct bytes read_with_libcsv(const struct document *document)
{
    struct bytes transcript = {0};
    struct csv_parser parser;
    ck_assert_int_eq(csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI), 0);
    csv_set_delim(&parser, (unsigned char)document->delimiter);
    csv_set_space_func(&parser, is_blank);
    weir_str text = bytes_str(&document->text);
    ck_assert_uint_eq(
        csv_parse(&parser, text.data, text.length, transcribe_cell, NULL, &transcript),
        text.length);
    ck_assert_int_eq(csv_fini(&parser, transcribe_cell, NULL, &transcript), 0);
    csv_free(&parser);
    bytes_drop(&transcript, document->width * sizeof "c0");
    return transcript;
}

static weir_type *text_columns(size_t width)
{
    weir_type *type = weir_type_new(job, "row");
    for (size_t i = 0; i < width; i++) {
        weir_type_add(type, (char[]){'c', (char)('0' + i), '\0'}, WEIR_KIND_STR, 0);
    }
    return type;
}

START_TEST(a_file_read_in_parallel_has_the_cells_that_libcsv_finds_in_order)
{
    struct document document = random_document((uint64_t)_i, 600000);
    write_file("in.csv", bytes_str(&document.text));
    weir_job_set_workers(job, 1 + (size_t)_i % 4);
    weir_stream *source = weir_from_csv(job, text_columns(document.width), "in.csv");
    weir_stream *sink = weir_collect(source);
    run_job();

    size_t rows = 0;
    const weir_str *cells = weir_collected(sink, &rows);
    struct bytes ours = {0};
    for (size_t i = 0; i < rows * document.width; i++) {
        transcribe_cell((void *)cells[i].data, cells[i].length, &ours);
    }
    struct bytes theirs = read_with_libcsv(&document);
    ck_assert_msg(str_equal(bytes_str(&ours), bytes_str(&theirs)), "seed %d", _i);
    bytes_free(&ours);
    bytes_free(&theirs);
    bytes_free(&document.text);
}
END_TEST

/* Puts quotes, delimiters and line ends where they do not belong. */
static void damage(struct document *document, size_t from, size_t places)
{
    const char junk[] = {'"', '"', '\n', '\r', ' ', document->delimiter};
    for (; places > 0; places--) {
        char *at = document->text.data + from +
                   random_below(&document->seed, document->text.length - from - 1);
        if ((unsigned char)*at < 0x80) {
            *at = junk[random_below(&document->seed, sizeof junk)];
        }
    }
}

START_TEST(every_kernel_finds_the_same_marks)
{
    static struct csv_index portable;
    static struct csv_index vector;
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct document document = random_document(seed, CSV_BLOCK_BYTES + 2);
        damage(&document, 0, seed % 3);
        weir_str block = {document.text.data, 1 + random_below(&document.seed, CSV_BLOCK_BYTES)};
        struct dialect dialect = {document.delimiter, '\n'};
        csv_scan(CSV_PORTABLE, block, dialect, &portable);
        if (document.quoting == 0 && seed % 3 == 0) {
            ck_assert_uint_eq(portable.rows, str_count(block, '\n'));
            ck_assert_uint_eq(portable.mark_count,
                              portable.rows + str_count(block, document.delimiter));
        }
        for (enum csv_kernel kernel = CSV_AVX2; kernel <= csv_best_kernel(); kernel++) {
            csv_scan(kernel, block, dialect, &vector);
            size_t size =
                offsetof(struct csv_index, marks) + (portable.mark_count + 1) * sizeof(uint16_t);
            ck_assert_msg(memcmp(&portable, &vector, size) == 0, "seed %d", (int)seed);
        }
        bytes_free(&document.text);
    }
}
END_TEST

static void transcribe_plainly(const struct document *document, weir_str body, struct bytes *good,
                               struct bytes *bad_lines)
{
    struct dialect dialect = {document->delimiter, '\n'};
    struct bytes cells = {0};
    struct string_pool strings = {0};
    for (int64_t line = 2; body.length > 0;) {
        struct csv_row row = csv_split_row(body, dialect, true, &cells);
        bool fits = row.shape == CSV_WELL_FORMED && row.width >= document->width;
        for (size_t i = document->width; fits && i < row.width; i++) {
            fits = csv_is_blank(row.cells[i], dialect.delimiter);
        }
        bool blank = csv_is_blank(row.text, dialect.delimiter);
        for (size_t i = 0; fits && !blank && i < document->width; i++) {
            weir_str cell = csv_cell_text(row.cells[i], &strings);
            transcribe_cell((void *)cell.data, cell.length, good);
        }
        bytes_add(bad_lines, &line, fits || blank ? 0 : sizeof line);
        line += (int64_t)str_count(str_between(body.data, row.next), '\n');
        body = str_between(row.next, str_end(body));
    }
    bytes_free(&cells);
    string_pool_free(&strings);
}

START_TEST(a_damaged_file_gives_the_rows_and_bad_lines_of_one_plain_pass)
{
    struct document document = random_document(1000 + (uint64_t)_i, 400000);
    size_t header = document.width * sizeof "c0";
    damage(&document, header, 40);
    write_file("in.csv", bytes_str(&document.text));
    weir_job_set_workers(job, 1 + (size_t)_i % 4);
    weir_stream *source = weir_from_csv(job, text_columns(document.width), "in.csv");
    weir_set_delimiter(source, document.delimiter);
    weir_stream *good = weir_collect(source);
    weir_stream *bad = weir_collect(weir_side(source, WEIR_REJECTED));
    run_job();

    struct bytes found[2] = {{0}};
    struct bytes expected[2] = {{0}};
    size_t count = 0;
    const weir_str *cells = weir_collected(good, &count);
    for (size_t i = 0; i < count * document.width; i++) {
        transcribe_cell((void *)cells[i].data, cells[i].length, &found[0]);
    }
    const weir_rejection *rejections = weir_collected(bad, &count);
    for (size_t i = 0; i < count; i++) {
        bytes_add(&found[1], &rejections[i].line, sizeof rejections[i].line);
    }
    weir_str text = bytes_str(&document.text);
    transcribe_plainly(&document, str_between(text.data + header, str_end(text)), &expected[0],
                       &expected[1]);
    for (int i = 0; i < 2; i++) {
        ck_assert_msg(str_equal(bytes_str(&found[i]), bytes_str(&expected[i])), "seed %d: %s", _i,
                      i ? "bad lines" : "rows");
        bytes_free(&found[i]);
        bytes_free(&expected[i]);
    }
    bytes_free(&document.text);
}
END_TEST

void add_csv_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_file_read_in_parallel_has_the_cells_that_libcsv_finds_in_order, 0,
                        40);
    tcase_add_test(tests, every_kernel_finds_the_same_marks);
    tcase_add_loop_test(tests, a_damaged_file_gives_the_rows_and_bad_lines_of_one_plain_pass, 0,
                        40);
}
