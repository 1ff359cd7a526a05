#include "rows.h"

static const struct target choices[] = {
    {.field = {.kind = WEIR_KIND_TIME, .unit = WEIR_NANOSECONDS, .size = 8}},
    {.field = {.kind = WEIR_KIND_TIME, .unit = WEIR_NANOSECONDS, .size = 8},
     .time_unit = WEIR_SECONDS},
    {.field = {.kind = WEIR_KIND_TIME, .unit = WEIR_MILLISECONDS, .size = 8},
     .time_unit = WEIR_MILLISECONDS},
    {.field = {.kind = WEIR_KIND_TIME, .unit = WEIR_SECONDS, .size = 8}, .optional = true},
    {.field = {.kind = WEIR_KIND_NUMBER, .size = sizeof(weir_number)}},
    {.field = {.kind = WEIR_KIND_REAL, .size = 8}},
    {.field = {.kind = WEIR_KIND_INT, .size = 8}},
    {.field = {.kind = WEIR_KIND_INT, .size = 4}},
    {.field = {.kind = WEIR_KIND_UINT, .size = 8}},
    {.field = {.kind = WEIR_KIND_UINT, .size = 4}},
    {.field = {.kind = WEIR_KIND_STR, .size = sizeof(weir_str)}},
    {.field = {.kind = WEIR_KIND_STR, .size = sizeof(weir_str)}, .untyped = true},
    {.field = {.kind = WEIR_KIND_BOOL, .size = 1}},
    {.field = {.kind = WEIR_KIND_CHARS, .size = 8}},
    {.field = {.kind = WEIR_KIND_BYTES, .size = 2}},
};

enum { SETTINGS_SIZE = sizeof "a0\n" - 1, KINDS = sizeof choices / sizeof *choices };

static void choose_settings(struct rows *rows, unsigned kind, unsigned flags)
{
    rows->targets[0] = choices[kind % KINDS];
    rows->targets[0].column = str_of("a");
    rows->targets[1] = (struct target){.field = {.kind = WEIR_KIND_STR,
                                                 .offset = offsetof(struct record, b),
                                                 .size = sizeof(weir_str)},
                                       .column = str_of("b")};
    rows->schema = (struct target_schema){.record_size = sizeof(struct record),
                                          .has_gaps = true,
                                          .targets = rows->targets,
                                          .target_count = flags & 1 ? 1 : 2,
                                          .row_offset = offsetof(struct record, row),
                                          .decimal_mark = flags & 2 ? ',' : '\0',
                                          .headerless = flags & 4,
                                          .column_names = flags & 4 ? "a,b" : NULL};
    for (size_t i = 0; i < WEIR_SETTING_COUNT; i++) {
        rows->schema.settings[i] = "a setting";
    }
}

bool rows_decode(struct rows *rows, weir_format format, const uint8_t *data, size_t size)
{
    if (size < SETTINGS_SIZE) {
        return false;
    }
    *rows = (struct rows){.decoder = &rows->sniffed.decoder};
    choose_settings(rows, (uint8_t)(data[0] - 'a'), data[1]);
    struct bytes *body = &rows->body;
    bytes_add(body, data + SETTINGS_SIZE, size - SETTINGS_SIZE);
    struct problem problem;
    if (sniff(&rows->schema, format, bytes_str(body), true, &rows->sniffed, &problem) !=
        SNIFF_DONE) {
        bytes_free(body);
        return false;
    }
    bytes_drop(body, rows->sniffed.body_offset);
    bytes_add_char(body, rows->decoder->layout->dialect.newline);
    require(decode(rows->decoder, bytes_str(body), true, &rows->decoded));
    require(rows->decoded.consumed == body->length);
    require((size_t)rows->decoded.lines ==
            str_count(bytes_str(body), rows->decoder->layout->dialect.newline));
    return true;
}

void rows_free(struct rows *rows)
{
    decoded_free(&rows->decoded);
    bytes_free(&rows->body);
    free(rows->sniffed.decoder.columns);
    layout_free(rows->sniffed.layout);
}

static bool same_text(weir_str one, weir_str other)
{
    return one.data && other.data ? str_equal(one, other) : one.data == other.data;
}

static bool same_field(const weir_field *field, const void *one, const void *other)
{
    if (field->kind == WEIR_KIND_STR) {
        return same_text(weir_field_text(field, one), weir_field_text(field, other));
    }
    return memcmp(one, other, field->size) == 0;
}

bool same_record(const struct rows *rows, const struct record *one, const struct record *other)
{
    return same_field(&rows->targets[0].field, one, other) && same_text(one->b, other->b) &&
           same_text(one->row.text, other->row.text);
}
