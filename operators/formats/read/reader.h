/* A source that decodes text: what its inputs share. */
#ifndef WEIR_FORMATS_READER_H
#define WEIR_FORMATS_READER_H

#include <pthread.h>
#include <stdatomic.h>

#include <weir/source.h>

#include "operators/formats/decode/decode.h"
#include "operators/formats/registry.h"

struct text_reader {
    struct endpoint endpoint;
    struct target_schema schema;
    weir_format format;
    const char *encoding;
    bool live;

    struct input **inputs; /* By split. */
    size_t input_count;
    uint64_t total_bytes; /* Or UINT64_MAX if that is not known. */

    /* Sockets. */
    const char *address;
    int listener; /* Or -1. */
    unsigned port;
    size_t connection_count;
    size_t accepted_in_drain;
    weir_time next_notice; /* Of clients that are waiting. */

    /* An assistant sets this before it looks for work, and an owner that frees a chunk clears it
     * and wakes the assistants, so that one of the two always sees the other. */
    atomic_bool assistants_waiting;
    _Atomic(size_t) next_to_assist;

    /* A JSON member may be absent from any row, but one that is in no row was mistyped. */
    atomic_bool has_json_rows;
    atomic_bool *found; /* For each target. */

    pthread_mutex_t lock; /* Guards the rest. */
    struct bytes layouts; /* struct layout *, each different, which last as long as the job. */
    void *layout_tree;    /* The same, for tsearch. It owns them. */
    size_t layout_bytes;
    struct bytes names; /* char *, of every input so far, if records have a place. */
    struct bytes json_sample;
    char json_newline;
};

/* `start` is to call reader_prepare. */
struct text_reader *reader_new(weir_job *job, const weir_type *type,
                               void (*start)(struct endpoint *));

/* Makes the stream, with `splits` empty places in `inputs`. */
weir_stream *reader_connect(struct text_reader *reader, const weir_type *type, size_t splits,
                            weir_read_fn *read);

/* Fixes the schema from the settings, and takes up any checkpoint. */
void reader_prepare(struct text_reader *reader);

/* The first half of that, for a reader whose saved state is not its own. */
void reader_fix_schema(struct text_reader *reader);

/* Takes `layout`, and has the decoder use it or an earlier one that is the same. */
bool reader_adopt_layout(struct text_reader *reader, struct layout *layout, weir_str head,
                         struct decoder *decoder, struct problem *problem);

/* The layout that a weir_row names, or NULL if there are not that many yet. */
const struct layout *reader_layout(struct text_reader *reader, uint64_t id);

/* Keeps the name of a new input, if records have a place. Fails when out of memory. */
bool reader_number_input(struct text_reader *reader, const char *name, uint64_t *number);

void reader_note_members(struct text_reader *reader, const struct decoded *decoded);

/* Fails if JSON rows have come, and a member that the job reads was in none of them. */
bool reader_check_members(struct text_reader *reader, struct problem *problem);

#endif
