#include "operators/formats/decode/decode.h"

#include <stdlib.h>

#include "operators/formats/text/json_parser.h"
#include "operators/formats/text/shim.h"

void layout_free(struct layout *layout)
{
    if (layout) {
        string_pool_free(&layout->strings);
        free(layout->names);
        free(layout);
    }
}

bool decode(const struct decoder *decoder, weir_str text, bool final, struct decoded *out)
{
    out->count = 0;
    out->bad_rows.length = 0;
    out->line_runs.length = 0;
    out->skipped_lines = -1;
    out->consumed = 0;
    out->lines = 0;
    out->strings.owner = decoder->schema->source;
    string_pool_clear(&out->strings);
    if (decoder->layout->is_json) {
        json_decode(decoder, text, out);
    } else {
        csv_decode(decoder, text, final, out);
    }
    return !(out->records.failed || out->bad_rows.failed || out->line_runs.failed ||
             out->found.failed || out->strings.failed || out->cells.failed || out->respelt.failed ||
             json_ran_out_of_memory(out->json));
}

void decoded_free(struct decoded *decoded)
{
    bytes_free(&decoded->records);
    bytes_free(&decoded->bad_rows);
    bytes_free(&decoded->line_runs);
    bytes_free(&decoded->found);
    bytes_free(&decoded->cells);
    bytes_free(&decoded->respelt);
    string_pool_free(&decoded->strings);
    json_parser_free(decoded->json);
    *decoded = (struct decoded){0};
}

void decoded_reject(struct decoded *decoded, weir_str row, const struct problem *problem)
{
    struct bad_row bad = {decoded->lines,
                          string_pool_copy(&decoded->strings, str_of(problem->text)), row};
    bytes_add(&decoded->bad_rows, &bad, sizeof bad);
}

bool decode_check_row(const struct target_schema *schema, weir_str row, struct problem *problem)
{
    if (row.length > WEIR_MAX_ROW_BYTES) {
        return problem_set(problem, "the row is longer than %zu MiB", WEIR_MAX_ROW_BYTES >> 20);
    }
    if (shim_is_utf8(row)) {
        return true;
    }
    uint32_t code = 0;
    for (size_t length = 0; (length = str_character(row, &code)) > 0; row.length -= length) {
        row.data += length;
    }
    return problem_set(problem,
                       "\"%s\" is not UTF-8 (%s names another encoding, such as windows-1252)",
                       excerpt_of(row).text, schema->settings[WEIR_SETTING_ENCODING]);
}
