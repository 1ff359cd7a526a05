/* A reader's public setters and getters. */
#include <errno.h>
#include <weir/checkpoint.h>
#include <weir/formats.h>

#include "operators/formats/extension.h"
#include "operators/formats/read/input.h"
#include "operators/formats/text/timestamp.h"

static const struct text_reader *reader_behind(const weir_stream *source)
{
    return (const struct text_reader *)endpoint_find(source, ENDPOINT_SOURCE);
}

/* A copy that lasts as long as the job, or NULL with an error. */
static const char *keep(const struct text_reader *reader, const char *text, const char *setter)
{
    if (reader && !text) {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "%s was given NULL", setter);
    }
    return reader && text ? weir_job_strdup(reader->endpoint.job, text) : NULL;
}

unsigned weir_listener_port(const weir_stream *source)
{
    const struct text_reader *reader = reader_behind(source);
    return reader ? reader->port : 0;
}

bool weir_is_live(const weir_stream *source)
{
    const struct text_reader *reader = reader_behind(source);
    return reader && reader->live;
}

double weir_fraction_read(const weir_stream *source)
{
    const struct text_reader *reader = reader_behind(source);
    if (!reader || reader->total_bytes == UINT64_MAX) {
        return -1;
    }
    uint64_t done = 0;
    for (size_t i = 0; i < reader->input_count; i++) {
        done +=
            atomic_load_explicit(&reader->inputs[i]->cutter.feed.bytes_read, memory_order_relaxed);
    }
    return done < reader->total_bytes ? (double)done / (double)reader->total_bytes : 1;
}

bool weir_was_cut_short(const weir_stream *source)
{
    const struct text_reader *reader = reader_behind(source);
    return reader && atomic_load(&reader->endpoint.files_left) > 0;
}

void weir_set_format(weir_stream *source, weir_format format)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    if (reader && (unsigned)format > WEIR_JSON_LINES) {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "input is CSV, TSV or JSON Lines");
    } else if (reader) {
        reader->format = format;
        weir_add_identity(source, "format %s", format_name(format));
    }
}

void weir_set_column(weir_stream *source, const char *field, const char *column)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    const char *kept = keep(reader, column, __func__);
    size_t index = kept ? endpoint_field(&reader->endpoint, field, __func__) : SIZE_MAX;
    if (index != SIZE_MAX) {
        reader->schema.targets[index].column = str_of(kept);
        weir_add_identity(source, "field %s from column %s", field, kept);
    }
}

void weir_set_optional_time(weir_stream *source, const char *field)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    size_t index = reader ? endpoint_field(&reader->endpoint, field, __func__) : SIZE_MAX;
    if (index == SIZE_MAX) {
        return;
    }
    struct target *target = &reader->schema.targets[index];
    target->optional = true;
    weir_add_identity(source, "field %s is optional", field);
    if (target->field.kind != WEIR_KIND_TIME) {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "%s: field \"%s\" is not a time",
                      __func__, field);
    }
}

void weir_set_headerless(weir_stream *source, const char *names)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    if (reader) {
        reader->schema.headerless = true;
        reader->schema.column_names = names ? keep(reader, names, __func__) : NULL;
        weir_add_identity(source, "no header, columns %s", names ? names : "by number");
    }
}

void weir_set_encoding(weir_stream *source, const char *encoding)
{
    static const char *const utf8[] = {"utf-8", "utf8", "utf-8-sig", NULL};
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    const char *kept = keep(reader, encoding, __func__);
    if (!kept) {
        return;
    }
    reader->encoding = str_among(str_of(kept), utf8) ? NULL : kept;
    weir_add_identity(source, "encoding %s", kept);
    if (!reader->encoding || feed_knows_encoding(kept)) {
        return;
    }
    if (errno == ENOMEM) {
        job_out_of_memory(reader->endpoint.job);
    } else {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID,
                      "no encoding is called \"%s\" (iconv -l lists them)",
                      excerpt_of(str_of(kept)).text);
    }
}

void weir_set_decimal_mark(weir_stream *source, char mark)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    if (reader && mark != '.' && mark != ',') {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "a decimal mark is '.' or ','");
    } else if (reader) {
        reader->schema.decimal_mark = mark;
        weir_add_identity(source, "decimal mark %c", mark);
    }
}

void weir_set_time_format(weir_stream *source, const char *format)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    const char *kept = keep(reader, format, __func__);
    if (!kept) {
        return;
    }
    reader->schema.time_format = kept;
    weir_add_identity(source, "time format %s", kept);
    const char *fault = timestamp_format_fault(kept);
    if (fault) {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "the time format \"%s\" %s",
                      excerpt_of(str_of(kept)).text, fault);
    }
}

void weir_rename_setting(weir_stream *source, weir_setting setting, const char *name)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    const char *kept = keep(reader, name, __func__);
    if (kept && (unsigned)setting >= WEIR_SETTING_COUNT) {
        weir_job_fail(reader->endpoint.job, WEIR_INVALID, "%s: no such setting", __func__);
    } else if (kept) {
        reader->schema.settings[setting] = kept;
    }
}
