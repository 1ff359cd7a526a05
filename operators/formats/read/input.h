/* One file, pipe or connection, as a split of a reader. */
#ifndef WEIR_FORMATS_INPUT_H
#define WEIR_FORMATS_INPUT_H

#include "operators/formats/read/chunks.h"
#include "operators/formats/read/reader.h"

#define LARGEST_CHUNK ((size_t)64 << 10)

struct input {
    struct text_reader *reader;
    char *name;
    uint64_t number;    /* As a weir_place has it. */
    weir_format format; /* As its name has it. */
    bool expendable;    /* Its trouble is reported as a rejected row, and the job goes on. */
    struct cutter cutter;
    atomic_bool awaited; /* Its owner is waiting for an assistant to finish a chunk. */

    /* The rest belongs to the task that reads the split, its owner. */
    struct decoder decoder; /* It has no layout until the head has been read. */
    int64_t line;           /* The number of the next line, from 1. */
    uint64_t resumes_at;    /* Its position in the checkpoint, or 0. */
    int64_t resumes_on_line;
    size_t next_chunk;
    struct chunk *lent;
    enum feed_status ending; /* FEED_MORE until the last chunk has been taken. */

    struct bytes carry;    /* The start of a row whose quotes are still open. */
    size_t carry_decoded;  /* Its length when it was last tried. */
    struct chunk rejoined; /* The carry and the chunks after it, decoded together. */
    weir_str backlog;      /* The rest of that, if an open quote had held back many rows. */
    bool backlog_is_final;
    weir_time gives_up_at; /* On a quote or a header in a stream, or 0. */
};

/* NULL, with an error, when out of memory. The caller then sets up `cutter.feed`. */
struct input *input_new(struct text_reader *reader, const char *name);

/* Sets aside `chunk_count` chunks and, for a regular file, reads its head. Fails the job if the
 * file cannot be read as the job wants. */
bool input_start(struct input *input, size_t chunk_count, size_t chunk_bytes);

weir_read_result input_read(struct input *input, weir_context *context);

/* Decodes a chunk ahead of the owner, if it can. Any thread may call. */
bool input_assist(struct input *input);

void input_free(struct input *input);

/* ---- Shared with head.c ---- */

/* Makes the decoder of a regular file, or marks an empty one as ended. */
bool input_read_file_head(struct input *input);

/* Makes the decoder of a stream, once enough has come. */
weir_read_result input_read_stream_head(struct input *input, weir_context *context);

/* Whether a live input has been given long enough to complete what it began. If not, asks for
 * another read when it has. */
bool input_out_of_patience(struct input *input, weir_context *context);

/* Rejects the row that starts `lines_on` lines after `line`. */
bool input_reject(const struct input *input, weir_context *context, int64_t lines_on,
                  weir_str reason, weir_str text);

#endif
