/* Messages are joined into lines and decoded together, as a piece of a file is. If that gives
 * anything but a record for each, half as many are tried, down to the one that is at fault. */
#include <weir/messages.h>

#include <stdlib.h>

#include <weir/job.h>
#include <weir/stream.h>

#include "operators/formats/decode/sniff.h"
#include "operators/formats/read/reader.h"

#define MOST_JOINED_BYTES ((size_t)64 << 10)

struct weir_decoder {
    struct text_reader *reader;
    struct decoder decoder; /* It has no layout until the first message. */
    struct bytes text;
    struct decoded decoded;
    size_t stride; /* How many messages to try at once. */
};

/* The settings alone make the layout. `sample` is for checking times and suggesting members. */
static bool make_decoder(struct text_reader *reader, weir_str sample, struct decoder *decoder)
{
    weir_job *job = reader->endpoint.job;
    struct sniffed sniffed;
    struct problem problem;
    weir_str any_row = str_of(reader->format == WEIR_JSON_LINES ? "{}\n" : "0\n");
    enum sniff_outcome outcome =
        sniff(&reader->schema, reader->format, any_row, true, &sniffed, &problem);
    if (outcome == SNIFF_REFUSED) {
        weir_job_fail(job, WEIR_INVALID, "%s", problem.text);
        return false;
    }
    if (outcome == SNIFF_DONE) {
        *decoder = sniffed.decoder;
    }
    if (outcome != SNIFF_DONE ||
        !reader_adopt_layout(reader, sniffed.layout, sample, decoder, &problem)) {
        job_out_of_memory(job);
    } else if (!sniff_check_times(decoder, sample, &problem)) {
        weir_job_fail(job, WEIR_FAILED, "%s", problem.text);
    }
    return weir_job_status(job) == WEIR_OK;
}

static void drop_omitted_targets(struct target_schema *schema)
{
    size_t kept = 0;
    for (size_t i = 0; i < schema->target_count; i++) {
        if (!schema->targets[i].omitted) {
            schema->targets[kept++] = schema->targets[i];
        }
    }
    schema->has_gaps |= kept < schema->target_count;
    schema->target_count = kept;
}

static void start_messages(struct endpoint *endpoint)
{
    struct text_reader *reader = (struct text_reader *)endpoint;
    struct target_schema *schema = &reader->schema;
    reader_fix_schema(reader);
    drop_omitted_targets(schema);
    if (reader->format == WEIR_AUTO_FORMAT) {
        reader->format = schema->headerless || schema->delimiter ? WEIR_CSV : WEIR_JSON_LINES;
    }
    if (reader->format == WEIR_CSV && !schema->delimiter) {
        schema->delimiter = ',';
    }
    if (reader->encoding) {
        weir_job_fail(endpoint->job, WEIR_INVALID, "messages are read as UTF-8, so %s has no place",
                      schema->settings[WEIR_SETTING_ENCODING]);
    } else if (reader->format != WEIR_JSON_LINES && !schema->column_names) {
        weir_job_fail(endpoint->job, WEIR_INVALID,
                      "messages have no header, so %s must name their columns",
                      schema->settings[WEIR_SETTING_COLUMNS]);
    } else {
        struct decoder trial = {0};
        make_decoder(reader, str_of(""), &trial);
        free(trial.columns);
    }
}

weir_stream *weir_from_messages(weir_job *job, const weir_type *type, weir_source_mode mode,
                                size_t splits, weir_read_fn *read, void *user)
{
    struct text_reader *reader = reader_new(job, type, start_messages);
    if (!reader) {
        return NULL;
    }
    reader->live = mode == WEIR_LIVE;
    reader->endpoint.files_left = !reader->live;
    reader->endpoint.stream = weir_from_callback(job, type, mode, splits, read, user);
    return reader->endpoint.stream;
}

static struct text_reader *messages_behind(weir_stream *source, const char *call)
{
    struct endpoint *endpoint = endpoint_find(source, ENDPOINT_SOURCE);
    if (endpoint && endpoint->start == start_messages) {
        return (struct text_reader *)endpoint;
    }
    weir_job_fail(weir_stream_job(source), WEIR_INVALID, "%s needs a source of messages", call);
    return NULL;
}

void weir_omit_field(weir_stream *source, const char *field)
{
    struct text_reader *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    size_t index = reader && messages_behind(source, __func__)
                       ? endpoint_field(&reader->endpoint, field, __func__)
                       : SIZE_MAX;
    if (index != SIZE_MAX) {
        reader->schema.targets[index].omitted = true;
    }
}

void weir_end_messages(weir_stream *source, bool whole)
{
    struct text_reader *reader = messages_behind(source, __func__);
    struct problem problem;
    if (!reader) {
        return;
    }
    atomic_store(&reader->endpoint.files_left, 0);
    if (whole && !reader_check_members(reader, &problem)) {
        weir_job_fail(reader->endpoint.job, WEIR_FAILED, "%s", problem.text);
    }
}

weir_decoder *weir_decoder_new(weir_stream *source)
{
    struct text_reader *reader = messages_behind(source, __func__);
    weir_decoder *decoder = reader ? calloc(1, sizeof *decoder) : NULL;
    if (decoder) {
        decoder->reader = reader;
        decoder->stride = SIZE_MAX;
    } else if (reader) {
        job_out_of_memory(reader->endpoint.job);
    }
    return decoder;
}

void weir_decoder_free(weir_decoder *decoder)
{
    if (decoder) {
        free(decoder->decoder.columns);
        bytes_free(&decoder->text);
        decoded_free(&decoder->decoded);
        free(decoder);
    }
}

/* JSON that was laid out over several lines means the same on one. */
static void unfold(char *text, size_t length)
{
    const char *end = text + length;
    for (char *at = text; (at = memchr(at, '\n', (size_t)(end - at)));) {
        *at = ' ';
        if (at > text && at[-1] == '\r') {
            at[-1] = ' ';
        }
    }
}

/* Returns how many of the messages it took. */
static size_t join(weir_decoder *decoder, const weir_str *messages, size_t count)
{
    struct bytes *text = &decoder->text;
    size_t joined = 0;
    text->length = 0;
    for (; joined < count && text->length < MOST_JOINED_BYTES; joined++) {
        weir_str message = messages[joined].data ? messages[joined] : str_of("");
        (void)str_take(&message, BYTE_ORDER_MARK);
        message.length -= message.length > 0 && str_end(message)[-1] == '\n';
        char *line = bytes_room(text, message.length + 1);
        if (!line) {
            break;
        }
        memcpy(line, message.data, message.length);
        if (decoder->reader->format == WEIR_JSON_LINES) {
            unfold(line, message.length);
        }
        line[message.length] = '\n';
        text->length += message.length + 1;
    }
    return joined;
}

static bool decode_joined(weir_decoder *decoder)
{
    weir_str text = bytes_str(&decoder->text);
    if (!decoder->decoder.layout && !make_decoder(decoder->reader, text, &decoder->decoder)) {
        return false;
    }
    if (decoder->text.failed || !decode(&decoder->decoder, text, true, &decoder->decoded)) {
        job_out_of_memory(decoder->reader->endpoint.job);
        return false;
    }
    return true;
}

static weir_str fault_of_one(const struct decoded *decoded)
{
    if (decoded->bad_rows.length > 0) {
        return ((const struct bad_row *)decoded->bad_rows.data)->reason;
    }
    return str_of(decoded->count > 1 ? "the message holds more than one row" : "");
}

weir_decoded weir_decode(weir_decoder *decoder, const weir_str *messages, size_t count)
{
    const struct decoded *decoded = &decoder->decoded;
    for (;; decoder->stride = count / 2) {
        count = join(decoder, messages, count < decoder->stride ? count : decoder->stride);
        if (!decode_joined(decoder)) {
            return (weir_decoded){0};
        }
        /* With a line for each, one message of two rows cannot make up for another of none. */
        if (decoded->count == count && decoded->bad_rows.length == 0 &&
            (count == 1 || decoded->lines == (int64_t)count)) {
            decoder->stride = decoder->stride > 2 * count ? decoder->stride : 2 * count;
            reader_note_members(decoder->reader, decoded);
            return (weir_decoded){.records = decoded->records.data, .count = count};
        }
        if (count == 1) {
            return (weir_decoded){.reason = fault_of_one(decoded)};
        }
    }
}
