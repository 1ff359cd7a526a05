/* CSV, TSV, JSON Lines and tables. Each batch of records becomes one record of text. */
#include <weir/sink.h>
#include <weir/stream.h>

#include "operators/formats/decode/decode.h"
#include "operators/formats/write/cells.h"

#define MOST_UNALIGNED ((size_t)1 << 20)

typedef struct {
    weir_str lines;
    uint64_t records;
} passage;

WEIR_TYPE(passage_type, passage, WEIR_FIELD(passage, lines), WEIR_FIELD(passage, records));

static void encode_batch(weir_context *context, const void *records, size_t count, void *user)
{
    struct writer *writer = user;
    struct cells *cells = cells_of(context, writer);
    if (!cells || count == 0) {
        return;
    }
    cells->text.length = 0;
    for (size_t i = 0; i < count; i++) {
        const char *record = (const char *)records + i * writer->endpoint.type.size;
        weir_str row = cells_untouched_row(cells, record);
        if (row.data) {
            bytes_add_str(&cells->text, row);
            bytes_add_char(&cells->text, '\n');
        } else if (cells_take(cells, record)) {
            writer_encode(writer, cells->values, cells->count, bytes_str(&cells->labels),
                          &cells->text);
        } else {
            return;
        }
    }
    if (cells->text.failed) {
        job_out_of_memory(writer->endpoint.job);
    } else {
        weir_emit(context, count - 1, &(passage){bytes_str(&cells->text), count});
    }
}

static void encode_header(struct writer *writer, struct bytes *out)
{
    size_t count = 0;
    const weir_str *names = writer_columns(writer, &count);
    if (writer->as_was && writer->as_was->header.data) {
        bytes_add_str(out, writer->as_was->header);
        bytes_add_char(out, '\n');
    }
    if (writer->as_was || writer->format == WEIR_JSON_LINES || count == 0) {
        return;
    }
    struct bytes values = {0};
    for (size_t i = 0; i < count; i++) {
        bytes_add(&values, &(struct value){.kind = VALUE_TEXT, .text = names[i]},
                  sizeof(struct value));
    }
    out->failed |= values.failed;
    if (!values.failed) {
        writer_encode(writer, (const struct value *)values.data, count, str_of(""), out);
    }
    bytes_free(&values);
}

/* Writes the header if it is due, and the rows that a table has been gathering. */
static void catch_up(struct writer *writer)
{
    struct bytes header = {0};
    struct bytes aligned = {0};
    encode_header(writer, &header);
    bool is_table = writer->format == WEIR_TABLE;
    if (is_table && !header.failed && !writer->unaligned.failed) {
        table_lay_out(&writer->table, bytes_str(&header), bytes_str(&writer->unaligned), &aligned);
    }
    if (header.failed || aligned.failed || writer->unaligned.failed) {
        job_out_of_memory(writer->endpoint.job);
    } else if (is_table || !writer->has_header) {
        outfile_write(&writer->file, bytes_str(is_table ? &aligned : &header));
    }
    writer->has_header = true;
    writer->unaligned.length = 0;
    bytes_free(&header);
    bytes_free(&aligned);
}

static void write_passages(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    struct writer *writer = user;
    const passage *passages = records;
    for (size_t i = 0; i < count; i++) {
        writer_count_rows(writer, passages[i].records);
        if (writer->format == WEIR_TABLE) {
            bytes_add_str(&writer->unaligned, passages[i].lines);
            continue;
        }
        if (!writer->has_header) {
            catch_up(writer);
        }
        outfile_write(&writer->file, passages[i].lines);
    }
    if (writer->unaligned.length >= MOST_UNALIGNED) {
        catch_up(writer);
    }
}

/* A table waits for more rows, to align them better, unless someone may be watching for each. */
static void show_text(weir_context *context, void *user)
{
    (void)context;
    struct writer *writer = user;
    if (writer->unaligned.length > 0 && (writer->file.incremental || writer->file.is_terminal)) {
        catch_up(writer);
    }
    outfile_show(&writer->file);
}

/* The header of an empty output is due too, in case this is the last checkpoint. */
static void sync_text(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    struct writer *writer = user;
    if (writer->has_finished) {
        return;
    }
    if (writer->unaligned.length > 0 ||
        (!writer->has_header && writer->file.resumable && writer_knows_columns(writer))) {
        catch_up(writer);
    }
    outfile_sync(&writer->file);
    writer_save(writer, context);
}

static void open_text(weir_context *context, void *user)
{
    (void)context;
    struct writer *writer = user;
    if (writer_must_cut_back(writer)) {
        outfile_cut_back(&writer->file);
    }
}

static void close_text(weir_context *context, void *user)
{
    (void)context;
    struct writer *writer = user;
    if (writer->has_finished) {
        return;
    }
    if (writer->unaligned.length > 0 || weir_job_status(writer->endpoint.job) == WEIR_OK) {
        catch_up(writer);
    }
    outfile_close(&writer->file);
}

static void start_text(struct endpoint *endpoint)
{
    struct writer *writer = (struct writer *)endpoint;
    struct outfile *file = &writer->file;
    writer_resume(writer);
    if (writer->has_resumed && file->resumable) {
        outfile_resume(file, writer->has_finished);
    } else if (!writer->has_finished) {
        /* A stream has a new reader, unless it is being appended to a file. */
        writer->has_header &= S_ISREG(file->earlier.st_mode) && file->earlier.st_size > 0;
        outfile_open(file);
    }
    writer->table.has_header = writer->has_header;
    if (file->incremental && file->draft && !writer->has_finished) {
        endpoint_notify(endpoint,
                        "%s is not empty, so this job writes to %s, which replaces it at the end",
                        file->name, file->draft);
    }
}

static void commit_text(struct endpoint *endpoint, bool may_replace)
{
    struct outfile *file = &((struct writer *)endpoint)->file;
    if (may_replace || outfile_has_nothing_to_lose(file)) {
        outfile_commit(file);
    }
}

weir_stream *text_sink_connect(struct writer *writer, weir_stream *stream)
{
    writer->endpoint.start = start_text;
    writer->endpoint.commit = commit_text;
    weir_stream *passages = weir_flat_map(stream, &passage_type, encode_batch, writer);
    weir_on_close(passages, cells_close);
    weir_stream *sink = weir_to_callback(passages, write_passages, writer);
    weir_on_open(sink, open_text);
    weir_on_save(sink, sync_text);
    weir_on_lull(sink, show_text);
    weir_on_close(sink, close_text);
    return sink;
}
