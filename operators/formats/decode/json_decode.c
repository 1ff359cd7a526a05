#include "operators/formats/decode/convert.h"
#include "operators/formats/decode/json_scalars.h"
#include "operators/formats/decode/json_shape.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/text/timestamp.h"

/* Lines of another shape are parsed one by one until they are this many, and a quarter of all. */
#define TOLERATED_MISSES 8

static weir_str take_json_line(weir_str *text, char newline)
{
    weir_str line = take_line(text, newline);
    (void)str_take(&line, BYTE_ORDER_MARK);
    return line;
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
        if (!json_parse(parser, take_json_line(&text, newline))) {
            json_visit_paths(parser, consider_path, &suggestion);
        }
    }
    json_parser_free(parser);
    suggestion_offer(&suggestion, problem);
}

/* For a field of 64 bits that counts what the integer does. */
ALWAYS_INLINE bool store_as_it_is(const struct decoder *decoder, const struct target *target,
                                  int64_t integer, void *to)
{
    const weir_field *field = &target->field;
    bool fits = field->kind == WEIR_KIND_INT || (field->kind == WEIR_KIND_UINT && integer >= 0);
    if (field->kind == WEIR_KIND_TIME && target->time_unit == field->unit &&
        !decoder->schema->time_format) {
        weir_time time = weir_duration_of(integer, field->unit).nanoseconds;
        fits = time > -INT64_MAX && time < INT64_MAX;
    }
    if (!fits || field->size != sizeof integer) {
        return false;
    }
    *(int64_t *)to = integer;
    return true;
}

/* The commonest conversions, which cannot fail. convert_value does these too, and the rest.
 * `strings` is NULL if the value's text lasts as long as the record. */
ALWAYS_INLINE bool store_quickly(const struct decoder *decoder, const struct target *target,
                                 const struct value *value, void *field,
                                 struct string_pool *strings)
{
    weir_kind kind = target->field.kind;
    if (value->kind == VALUE_INTEGER && kind == WEIR_KIND_NUMBER) {
        *(weir_number *)field = (weir_number){.integer = value->integer, .form = WEIR_INTEGER};
        return true;
    }
    if (value->kind == VALUE_REAL && kind == WEIR_KIND_NUMBER) {
        *(weir_number *)field = (weir_number){.real = value->real, .form = WEIR_REAL};
        return true;
    }
    if (value->kind == VALUE_TEXT && kind == WEIR_KIND_STR && value->text.length > 0) {
        *(weir_str *)field = strings ? string_pool_copy(strings, value->text) : value->text;
        return !target->untyped;
    }
    if (kind != WEIR_KIND_TIME || target->field.unit != WEIR_NANOSECONDS ||
        decoder->schema->time_format) {
        return value->kind == VALUE_INTEGER &&
               store_as_it_is(decoder, target, value->integer, field);
    }
    if (value->kind != VALUE_INTEGER) {
        return value->kind == VALUE_TEXT &&
               timestamp_from_iso(value->text, field) == TIMESTAMP_READ;
    }
    weir_unit unit =
        target->time_unit ? target->time_unit : timestamp_likeliest_unit(value->integer);
    weir_time time = *(weir_time *)field = weir_duration_of(value->integer, unit).nanoseconds;
    return target->time_unit ? time > -INT64_MAX && time < INT64_MAX
                             : time >= PLAUSIBLE_FROM && time < PLAUSIBLE_UNTIL;
}

static struct json_member *members_of(const struct decoded *out)
{
    return (struct json_member *)out->cells.data;
}

static bool convert_member(const struct decoder *decoder, const struct target *target,
                           const struct value *value, char *record, struct decoded *out,
                           struct problem *problem)
{
    if (value->kind == VALUE_JSON && !value->text.data) {
        out->strings.failed = true;
        return true;
    }
    if (store_quickly(decoder, target, value, record + target->field.offset, &out->strings) ||
        convert_value(decoder, target, value, record, &out->strings, problem)) {
        return true;
    }
    if (value->kind == VALUE_ABSENT) {
        struct suggestion suggestion = {.typed = target->column};
        json_visit_paths(out->json, consider_path, &suggestion);
        suggestion_offer(&suggestion, problem);
    }
    return false;
}

/* As a double, the time 1710496859.999999999 would be in the next minute, and the key 1.10 would
 * be 1.1. */
ALWAYS_INLINE bool needs_spelling(const struct target *target, const struct value *value)
{
    weir_kind kind = target->field.kind;
    return value->kind == VALUE_REAL && !target->untyped &&
           (kind == WEIR_KIND_TIME || kind == WEIR_KIND_STR || kind == WEIR_KIND_CSTRING ||
            kind == WEIR_KIND_CHARS);
}

static bool parse_quoted(weir_str line, enum json_quoting quoting, struct decoded *out)
{
    return json_quote_numbers(line, quoting, &out->respelt) &&
           !json_parse(out->json, bytes_str(&out->respelt));
}

static bool parse_line(const struct target_schema *schema, weir_str line, struct decoded *out,
                       struct problem *problem)
{
    if (line.length > WEIR_MAX_ROW_BYTES) {
        return decode_check_row(schema, line, problem);
    }
    const char *fault = json_parse(out->json, str_trim(line));
    if (!fault || parse_quoted(line, QUOTE_UNPARSED, out)) {
        return true;
    }
    if (str_equal(str_trim(line), str_of("{"))) {
        fault = "jq -c . puts each object on a line of its own";
    }
    return decode_check_row(schema, line, problem) &&
           problem_set(problem, "not a JSON object on one line: %s (%s)", excerpt_of(line).text,
                       fault);
}

/* Parsing again ends the life of the other members' text, so this comes after them. */
static bool convert_spellings(const struct decoder *decoder, weir_str line, char *record,
                              struct decoded *out, struct problem *problem)
{
    bool quoted = parse_quoted(line, QUOTE_ALL, out);
    for (size_t i = 0; i < decoder->schema->target_count; i++) {
        const struct target *target = &decoder->schema->targets[i];
        struct json_member *member = &members_of(out)[i];
        if (!needs_spelling(target, &member->value)) {
            continue;
        }
        if (quoted) {
            json_find(out->json, member, 1);
        }
        if (!convert_member(decoder, target, &member->value, record, out, problem)) {
            return false;
        }
    }
    return true;
}

static bool convert_line(const struct decoder *decoder, weir_str line, char *record,
                         struct decoded *out, struct problem *problem)
{
    const struct target_schema *schema = decoder->schema;
    if (!parse_line(schema, line, out, problem)) {
        return false;
    }
    json_find(out->json, members_of(out), schema->target_count);
    bool lacks_spelling = false;
    for (size_t i = 0; i < schema->target_count; i++) {
        const struct value *value = &members_of(out)[i].value;
        ((bool *)out->found.data)[i] |= value->kind != VALUE_ABSENT;
        if (needs_spelling(&schema->targets[i], value)) {
            lacks_spelling = true;
        } else if (!convert_member(decoder, &schema->targets[i], value, record, out, problem)) {
            return false;
        }
    }
    decode_keep_row(decoder, record, line, out);
    return !lacks_spelling || convert_spellings(decoder, line, record, out, problem);
}

static void decode_line(const struct decoder *decoder, weir_str *text, struct decoded *out)
{
    weir_str line = take_json_line(text, decoder->layout->dialect.newline);
    char *record = decoded_room(out, decoder->schema, 1);
    if (record && str_trim(line).length > 0) {
        struct problem problem;
        if (convert_line(decoder, line, record, out, &problem)) {
            out->count++;
        } else {
            decoded_reject(out, line, &problem);
        }
    }
    out->lines++;
}

/* Takes the first line if it has the shape and converts. */
static bool decode_shaped_line(const struct decoder *decoder, struct json_shape *shape,
                               weir_str *text, struct decoded *out)
{
    const struct target_schema *schema = decoder->schema;
    size_t length = json_shape_match(shape, *text);
    char *record = length > 0 ? decoded_room(out, schema, 1) : NULL;
    if (!record) {
        return false;
    }
    for (size_t i = 0; i < schema->target_count; i++) {
        const struct target *target = &schema->targets[i];
        const struct value *value = &shape->scalars[shape->places[i]];
        struct value spelt;
        if (needs_spelling(target, value)) {
            spelt = (struct value){.kind = VALUE_TEXT, .text = shape->spellings[shape->places[i]]};
            value = &spelt;
        }
        struct problem ignored;
        if (!store_quickly(decoder, target, value, record + target->field.offset, NULL) &&
            !convert_value(decoder, target, value, record, &out->strings, &ignored)) {
            return false;
        }
    }
    decode_keep_row(decoder, record, without_carriage_return((weir_str){text->data, length - 1}),
                    out);
    *text = str_between(text->data + length, str_end(*text));
    out->count++;
    out->lines++;
    return true;
}

/* Decodes for as long as most lines have the shape of the first. */
static void decode_by_shape(const struct decoder *decoder, weir_str *text, struct decoded *out)
{
    struct json_shape shape;
    const char *first = text->data;
    decode_line(decoder, text, out);
    if (text->length == 0 || text->length > WEIR_MAX_ROW_BYTES || out->count == 0 ||
        !shim_is_utf8(*text) ||
        !json_shape_learn(&shape, out->json, str_between(first, text->data), members_of(out),
                          decoder->schema->target_count)) {
        return;
    }
    int64_t misses = 0;
    while (text->length > 0 && (misses < TOLERATED_MISSES || 4 * misses < out->lines)) {
        if (!decode_shaped_line(decoder, &shape, text, out)) {
            decode_line(decoder, text, out);
            misses++;
        }
    }
}

static bool prepare(const struct target_schema *schema, struct decoded *out)
{
    out->json = out->json ? out->json : json_parser_new();
    out->found.length = 0;
    out->cells.length = 0;
    for (size_t i = 0; i < schema->target_count; i++) {
        struct json_member member = {.path = schema->targets[i].column};
        bytes_add(&out->cells, &member, sizeof member);
        bytes_add(&out->found, &(bool){false}, sizeof(bool));
    }
    out->found.failed |= !out->json;
    return !out->found.failed && !out->cells.failed;
}

void json_decode(const struct decoder *decoder, weir_str text, struct decoded *out)
{
    if (!prepare(decoder->schema, out) || text.length == 0) {
        return;
    }
    out->consumed = text.length;
    json_look_ahead(out->json, (weir_str){0});
    decode_by_shape(decoder, &text, out);
    json_look_ahead(out->json, text);
    while (text.length > 0) {
        decode_line(decoder, &text, out);
    }
}
