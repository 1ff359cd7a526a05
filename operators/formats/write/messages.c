/* A writer with no file: its user asks for the text of each record. */
#include <weir/messages.h>

#include <stdlib.h>

#include <weir/sink.h>
#include <weir/stream.h>

#include "operators/formats/write/cells.h"

struct weir_encoder {
    struct cells cells;
};

static void start_nothing(struct endpoint *endpoint)
{
    (void)endpoint;
}

static void commit_nothing(struct endpoint *endpoint, bool may_replace)
{
    (void)endpoint, (void)may_replace;
}

weir_stream *weir_to_messages(weir_stream *stream, weir_format format, weir_batch_fn *write,
                              void *user)
{
    struct writer *writer = writer_new(stream);
    if (!writer) {
        return NULL;
    }
    if ((unsigned)format > WEIR_JSON_LINES) {
        weir_job_fail(writer->endpoint.job, WEIR_INVALID, "a message is CSV, TSV or JSON");
    }
    writer->format = format == WEIR_AUTO_FORMAT ? WEIR_JSON_LINES : format;
    writer->file.name = "a sink of messages";
    writer->endpoint.start = start_nothing;
    writer->endpoint.commit = commit_nothing;
    writer->endpoint.stream = weir_to_callback(stream, write, user);
    return writer->endpoint.stream;
}

weir_encoder *weir_encoder_new(weir_stream *sink)
{
    struct endpoint *endpoint = endpoint_find(sink, ENDPOINT_SINK);
    if (!endpoint || endpoint->start != start_nothing) {
        weir_job_fail(weir_stream_job(sink), WEIR_INVALID, "%s needs a sink of messages", __func__);
        return NULL;
    }
    return (weir_encoder *)cells_new((struct writer *)endpoint);
}

void weir_encoder_free(weir_encoder *encoder)
{
    cells_free((struct cells *)encoder);
}

weir_str weir_encode(weir_encoder *encoder, const void *record)
{
    struct cells *cells = &encoder->cells;
    struct writer *writer = cells->writer;
    atomic_fetch_add_explicit(&writer->records, 1, memory_order_relaxed);
    weir_str row = cells_untouched_row(cells, record);
    if (row.data || !cells_take(cells, record)) {
        return row;
    }
    cells->text.length = 0;
    writer_encode(writer, cells->values, cells->count, bytes_str(&cells->labels), &cells->text);
    if (cells->text.failed) {
        job_out_of_memory(writer->endpoint.job);
        return (weir_str){0};
    }
    return (weir_str){cells->text.data, cells->text.length - (cells->text.length > 0)};
}
