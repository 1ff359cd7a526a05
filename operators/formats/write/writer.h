/* A sink that writes a file.
 *
 *     records --> cells --> text, in each task that makes records --> the sink's own thread
 *     records ---------------------------------------------------> cells --> SQLite */
#ifndef WEIR_FORMATS_WRITER_H
#define WEIR_FORMATS_WRITER_H

#include <pthread.h>
#include <stdatomic.h>

#include <weir/checkpoint.h>
#include <weir/formats.h>

#include "operators/formats/registry.h"
#include "operators/formats/write/headings.h"
#include "operators/formats/write/outfile.h"
#include "operators/formats/write/table.h"

struct writer {
    struct endpoint endpoint;
    weir_format format;  /* Final once the columns are. */
    bool format_is_open; /* Nothing chose it, so rows of JSON may stay JSON. */
    struct outfile file;
    _Atomic(uint64_t) records;
    struct text_reader *rows_of; /* Or NULL to write the fields. */
    bool has_resumed;
    bool has_finished; /* In an earlier run, so that this one writes nothing. */

    /* The columns of rows are those of every header seen by the time the first row is written. */
    pthread_mutex_t lock;
    bool has_columns;
    uint64_t layout_count; /* How many headers those were, or 0 until it is known. */
    struct headings columns;
    const struct layout *as_was; /* Rows of this layout are copied untouched. Or NULL. */
    char delimiter;

    /* Text, for the sink's thread. */
    bool has_header;
    struct text_table table;
    struct bytes unaligned;

    /* SQLite, likewise. */
    const char *table_name;
    const char *filled_table; /* That one or, with checkpoints, perhaps a draft of it. */
    struct sqlite3 *database; /* The sinks of one file share it, and the last closes it. */
    struct sqlite3_mutex *turn;
    struct sqlite3_stmt *insert_one, *insert_many;
    struct string_pool bound_texts;
    bool has_committed;
};

/* A writer for the records of `stream`, with no format, file or hooks. NULL on an error. */
struct writer *writer_new(weir_stream *stream);

/* Appends a row in the writer's format. `labels` are as for encode_json. */
void writer_encode(const struct writer *writer, const struct value *values, size_t count,
                   weir_str labels, struct bytes *out);

/* Each makes the stream and gives the endpoint its hooks. */
weir_stream *text_sink_connect(struct writer *writer, weir_stream *stream);
weir_stream *sqlite_sink_connect(struct writer *writer, weir_stream *stream);

void sqlite_sink_free(struct writer *writer);

/* ---- With checkpoints ---- */

/* Whether the columns are sure to be those of the first row, before there is one. */
bool writer_knows_columns(const struct writer *writer);

/* On the sink's own thread, as it writes them. */
void writer_count_rows(struct writer *writer, uint64_t count);

/* Saves the mark, and what the writer needs to go on from it. */
void writer_save(struct writer *writer, weir_context *context);

/* Loads that, if the job resumes. */
void writer_resume(struct writer *writer);

/* In an open hook: whether to cut the output back. That waits until every part of the job has
 * accepted the checkpoint. */
bool writer_must_cut_back(const struct writer *writer);

#endif
