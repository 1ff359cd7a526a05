#include "operators/formats/decode/convert.h"
#include "operators/formats/decode/csv_split.h"
#include "operators/formats/text/shim.h"

static weir_str take_line(weir_str *text, char newline)
{
    const char *end = memchr(text->data, newline, text->length);
    weir_str line = end ? str_between(text->data, end) : *text;
    *text = str_between(end ? end + 1 : str_end(line), str_end(*text));
    return without_carriage_return(line);
}

static void consider_path(weir_str path, void *suggestion)
{
    struct suggestion *best = suggestion;
    suggestion_consider(best, path);

    /* "spd" is no typo of "VP.spd", but is likely meant for it. */
    const char *dot = memrchr(path.data, '.', path.length);
    if (dot && str_alike(str_between(dot + 1, str_end(path)), best->typed)) {
        best->best = excerpt_of(path);
        best->distance = 0;
    }
}

void json_suggest_member(weir_str text, char newline, weir_str typed, struct problem *problem)
{
    struct suggestion suggestion = {.typed = typed};
    struct json_parser *parser = json_parser_new();
    while (parser && text.length > 0) {
        if (!json_parse(parser, take_line(&text, newline))) {
            json_visit_paths(parser, consider_path, &suggestion);
        }
    }
    json_parser_free(parser);
    suggestion_offer(&suggestion, problem);
}

static bool convert_member(const struct decoder *decoder, size_t index, char *record,
                           struct decoded *out, struct problem *problem)
{
    const struct target *target = &decoder->schema->targets[index];
    struct value value;
    json_find(out->json, target->column, &value);
    if (value.kind == VALUE_JSON && !value.text.data) {
        out->strings.failed = true;
        value.kind = VALUE_NULL;
    }
    if (value.kind != VALUE_ABSENT) {
        out->found.data[index] = true;
    }
    if (convert_value(decoder, target, &value, record, &out->strings, problem)) {
        return true;
    }
    if (value.kind == VALUE_ABSENT) {
        struct suggestion suggestion = {.typed = target->column};
        json_visit_paths(out->json, consider_path, &suggestion);
        suggestion_offer(&suggestion, problem);
    }
    return false;
}

static bool convert_line(const struct decoder *decoder, weir_str line, char *record,
                         struct decoded *out, struct problem *problem)
{
    const char *fault = line.length <= WEIR_MAX_ROW_BYTES ? json_parse(out->json, line) : "";
    if (fault) {
        return decode_check_row(decoder->schema, line, problem) &&
               problem_set(problem, "not a JSON object on one line: %s (%s)", excerpt_of(line).text,
                           fault);
    }
    for (size_t i = 0; i < decoder->schema->target_count; i++) {
        if (!convert_member(decoder, i, record, out, problem)) {
            return false;
        }
    }
    decode_keep_row(decoder, record, line);
    return true;
}

void json_decode(const struct decoder *decoder, weir_str text, struct decoded *out)
{
    out->json = out->json ? out->json : json_parser_new();
    out->found.length = 0;
    if (!out->json || !bytes_room(&out->found, decoder->schema->target_count)) {
        out->found.failed = true;
        return;
    }
    out->found.length = decoder->schema->target_count;
    memset(out->found.data, 0, out->found.length);
    out->consumed = text.length;
    for (; text.length > 0; out->lines++) {
        weir_str line = take_line(&text, decoder->layout->dialect.newline);
        char *record = decoded_room(out, decoder->schema, 1);
        if (!record || str_trim(line).length == 0) {
            continue;
        }
        struct problem problem;
        if (convert_line(decoder, line, record, out, &problem)) {
            out->count++;
        } else {
            decoded_reject(out, line, &problem);
        }
    }
}
