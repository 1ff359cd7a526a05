#include "operators/formats/write/writer.h"

#include <weir/stream.h>

#include "operators/formats/extension.h"
#include "operators/formats/read/reader.h"
#include "operators/formats/saved.h"
#include "operators/formats/write/encode.h"

static void writer_free(struct endpoint *endpoint)
{
    struct writer *writer = (struct writer *)endpoint;
    sqlite_sink_free(writer);
    outfile_free(&writer->file);
    table_free(&writer->table);
    bytes_free(&writer->unaligned);
    headings_free(&writer->columns);
    pthread_mutex_destroy(&writer->lock);
}

static bool choose_format(struct writer *writer, const char *path, weir_format format)
{
    struct extension extension = extension_of(path);
    const char *fault = NULL;
    if (format == WEIR_AUTO_FORMAT && extension.foreign) {
        fault = "the formats that can be written are .csv, .tsv, .jsonl (each also as .gz) and "
                ".sqlite";
    }
    format = format != WEIR_AUTO_FORMAT ? format : extension.format;
    if (format == WEIR_AUTO_FORMAT) {
        writer->format_is_open = true;
        format = writer->file.is_terminal ? WEIR_TABLE : WEIR_CSV;
    }
    if ((unsigned)format > WEIR_SQLITE) {
        fault = "no such format";
    } else if (format == WEIR_SQLITE && (writer->file.is_stream || extension.gzipped)) {
        fault = "a SQLite database has to be a plain file";
    }
    if (fault) {
        weir_job_fail(writer->endpoint.job, WEIR_INVALID, "%s: %s", writer->file.name, fault);
    }
    if (format == WEIR_SQLITE) {
        writer->file.claim.use = CLAIM_TABLE;
    }
    writer->format = format;
    writer->file.gzipped = extension.gzipped;
    return !fault;
}

struct writer *writer_new(weir_stream *stream)
{
    const weir_type *type = weir_stream_type(stream);
    if (!type) {
        return NULL;
    }
    weir_job *job = weir_stream_job(stream);
    struct endpoint model = {.role = ENDPOINT_SINK, .job = job, .free = writer_free};
    struct writer *writer = endpoint_new(&model, sizeof *writer, type);
    if (!writer) {
        return NULL;
    }
    pthread_mutex_init(&writer->lock, NULL);
    writer->table_name = "results";
    return writer;
}

weir_stream *weir_to_file(weir_stream *stream, const char *path, weir_format format)
{
    struct writer *writer = writer_new(stream);
    if (!writer) {
        return NULL;
    }
    weir_job *job = writer->endpoint.job;
    if (!path || !*path) {
        weir_job_fail(job, WEIR_INVALID, "an output needs a file's name, or \"-\"");
        return NULL;
    }
    if (!outfile_inspect(&writer->file, job, path) || !choose_format(writer, path, format) ||
        !outfile_claim(&writer->file)) {
        return NULL;
    }
    writer->file.resumable = weir_job_has_checkpoints(job) && !writer->file.is_stream;
    weir_stream *sink = writer->format == WEIR_SQLITE ? sqlite_sink_connect(writer, stream)
                                                      : text_sink_connect(writer, stream);
    weir_set_blocking(sink);
    weir_set_name(sink, writer->file.name);
    weir_add_identity(sink, "writes %s, format %s", writer->file.name, format_name(format));
    writer->endpoint.stream = sink;
    return sink;
}

weir_stream *weir_to_csv(weir_stream *stream, const char *path)
{
    return weir_to_file(stream, path, WEIR_CSV);
}

weir_stream *weir_to_json_lines(weir_stream *stream, const char *path)
{
    return weir_to_file(stream, path, WEIR_JSON_LINES);
}

void writer_encode(const struct writer *writer, const struct value *values, size_t count,
                   weir_str labels, struct bytes *out)
{
    if (writer->format == WEIR_JSON_LINES) {
        encode_json(out, values, count, labels);
    } else if (writer->format == WEIR_TABLE) {
        table_encode(out, values, count);
    } else {
        encode_csv(out, values, count, writer->delimiter);
    }
}

weir_format weir_sink_format(const weir_stream *sink)
{
    const struct writer *writer = (const struct writer *)endpoint_find(sink, ENDPOINT_SINK);
    return writer ? writer->format : WEIR_AUTO_FORMAT;
}

void weir_set_sqlite_table(weir_stream *sink, const char *name)
{
    struct writer *writer = endpoint_to_set(sink, ENDPOINT_SINK, __func__);
    if (writer && (!name || !*name)) {
        weir_job_fail(writer->endpoint.job, WEIR_INVALID, "a table needs a name");
    } else if (writer) {
        writer->table_name = weir_job_strdup(writer->endpoint.job, name);
        weir_add_identity(sink, "table %s", name);
    }
}

void weir_set_incremental(weir_stream *sink)
{
    struct writer *writer = endpoint_to_set(sink, ENDPOINT_SINK, __func__);
    if (writer) {
        writer->file.incremental = true;
        weir_add_identity(sink, "incremental");
    }
}

void weir_set_line_erasing(weir_stream *sink)
{
    struct writer *writer = endpoint_to_set(sink, ENDPOINT_SINK, __func__);
    if (writer) {
        writer->file.erases_line = true;
    }
}

uint64_t weir_records_written(const weir_stream *sink)
{
    const struct writer *writer = (const struct writer *)endpoint_find(sink, ENDPOINT_SINK);
    return writer ? atomic_load(&writer->records) : 0;
}

void weir_set_rows_of(weir_stream *sink, weir_stream *source)
{
    struct writer *writer = endpoint_to_set(sink, ENDPOINT_SINK, __func__);
    struct endpoint *reader = endpoint_to_set(source, ENDPOINT_SOURCE, __func__);
    if (!writer || !reader) {
        return;
    }
    if (writer->endpoint.row_offset == SIZE_MAX || reader->row_offset == SIZE_MAX ||
        reader->job != writer->endpoint.job) {
        weir_job_fail(writer->endpoint.job, WEIR_INVALID,
                      "%s needs a source and a sink of one job, whose types list a WEIR_ROW",
                      __func__);
    }
    writer->rows_of = (struct text_reader *)reader;
    weir_add_identity(sink, "whole rows");
}

/* ---- With checkpoints ---- */

bool writer_knows_columns(const struct writer *writer)
{
    return !writer->rows_of || writer->rows_of->total_bytes != UINT64_MAX;
}

void writer_count_rows(struct writer *writer, uint64_t count)
{
    /* A checkpoint knows an output by its last rows. Until one has some, a run that resumes takes
     * these for another job's, and goes on in a draft. */
    if (atomic_fetch_add_explicit(&writer->records, count, memory_order_relaxed) == 0 &&
        count > 0 && writer->file.resumable && writer->file.incremental &&
        writer->file.mark.length == 0) {
        weir_job_request_checkpoint(writer->endpoint.job);
    }
}

void writer_save(struct writer *writer, weir_context *context)
{
    uint64_t records = atomic_load(&writer->records);
    save_number(context, writer->file.mark.draft);
    save_number(context, writer->file.mark.length);
    save_number(context, writer->file.mark.checksum);
    save_number(context, records);
    save_number(context, writer->has_header);

    /* Another task may be fixing the columns. They bind a later run only once some are written. */
    pthread_mutex_lock(&writer->lock);
    uint64_t layout_count = records > 0 || writer->has_header ? writer->layout_count : 0;
    pthread_mutex_unlock(&writer->lock);
    save_number(context, layout_count);
}

void writer_resume(struct writer *writer)
{
    const struct endpoint *endpoint = &writer->endpoint;
    writer->has_resumed = weir_saved_tasks(endpoint->stream) > 0;
    writer->has_finished = weir_checkpoint_stat(endpoint->job, WEIR_CHECKPOINT_FINISHED);
    if (!writer->has_resumed) {
        /* Without a checkpoint, the next run could not tell that this output is the job's own. */
        if (writer->file.resumable) {
            weir_job_request_checkpoint(endpoint->job);
        }
        return;
    }
    weir_str saved = weir_saved_state(endpoint->stream, 0);
    writer->file.mark.draft = saved_number(&saved);
    writer->file.mark.length = saved_number(&saved);
    writer->file.mark.checksum = saved_number(&saved);
    atomic_store(&writer->records, saved_number(&saved));
    writer->has_header = saved_number(&saved);
    writer->layout_count = saved_number(&saved);
}

bool writer_must_cut_back(const struct writer *writer)
{
    return writer->has_resumed && !writer->has_finished && writer->file.resumable &&
           weir_job_status(writer->endpoint.job) == WEIR_OK;
}
