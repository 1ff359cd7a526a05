/* Turns text into records, knowing nothing of where the text came from.
 *
 * A schema says what the user asked for. Sniffing the head of one input makes a decoder, which any
 * number of threads can then apply to pieces of that input. */
#ifndef WEIR_FORMATS_DECODE_H
#define WEIR_FORMATS_DECODE_H

#include <weir/formats.h>

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/number.h"
#include "operators/formats/text/problem.h"

#define NO_ROW SIZE_MAX

/* For the parts of a hot loop that are chosen by a constant argument. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A field, and the column or member that fills it. */
struct target {
    weir_field field;
    weir_str column;
    weir_unit time_unit; /* Of times written as numbers, or WEIR_NO_UNIT to infer it. */
    bool untyped;
    bool omitted;  /* It is to be dropped before any decoding. */
    bool optional; /* A time that may be missing or unreadable. */
};

struct target_schema {
    const weir_stream *source; /* Owns the strings that are decoded. */
    size_t record_size;
    bool has_gaps; /* Some bytes of a record belong to no field, and must be zeroed. */
    struct target *targets;
    size_t target_count;
    size_t row_offset; /* Of the record's weir_row, or NO_ROW. */
    bool has_place;
    size_t place_offset;

    char delimiter; /* Or 0 to find out. Likewise the decimal mark. */
    char decimal_mark;
    bool headerless;
    const char *column_names; /* Of a headerless input, or NULL to number them. */
    const char *time_format;
    const char *settings[WEIR_SETTING_COUNT]; /* What messages call them. */
};

struct dialect {
    char delimiter;
    char newline; /* '\n', which may follow '\r', or else '\r'. */
};

/* How an input's rows are laid out: all that it takes to understand a weir_row. */
struct layout {
    uint64_t id; /* Among its source's, once that has adopted it. */
    bool is_json;
    struct dialect dialect;
    weir_str header; /* As it was written. Missing if there was none. */
    weir_str *names;
    size_t width;
    struct string_pool strings;
};

void layout_free(struct layout *layout);

struct decoder {
    const struct target_schema *schema;
    const struct layout *layout;
    size_t *columns;    /* Of each target. */
    size_t least_width; /* A row may leave out unnamed columns at the end. */
    bool doubts_quotes; /* The input is TSV, where they may be ordinary characters. */
    struct number_style numbers;
};

struct bad_row {
    int64_t line; /* From 0, in the decoded text. */
    weir_str reason;
    weir_str text;
};

/* Record `index` starts at `line`, and each one after it on the next line. */
struct line_run {
    size_t index;
    int64_t line; /* From 0, in the decoded text. */
};

/* Its strings point into the decoded text or into `strings`. Zeroed, it is ready for use. */
struct decoded {
    bool in_portions; /* CSV is decoded no further once it has enough. */

    struct bytes records;
    size_t count;
    struct bytes bad_rows;  /* struct bad_row */
    struct bytes line_runs; /* struct line_run, from the first record on. */
    int64_t skipped_lines;  /* How far the last run's lines are ahead of its indices. */
    size_t consumed;        /* Unless it has enough, the rest of the text is the start of a row. */
    int64_t lines;          /* In the consumed text. */
    struct bytes found;     /* JSON: a bool for each target, set if some row had its member. */

    struct string_pool strings;
    struct bytes cells;   /* Of the row in hand. */
    struct bytes respelt; /* The line in hand, with numbers in quotes. */
    struct json_parser *json;
};

/* Decodes `text`, which ends with a line and is followed by BYTES_PADDING readable bytes. Unless it
 * is `final`, it may end inside quotes. Returns false when out of memory. */
bool decode(const struct decoder *decoder, weir_str text, bool final, struct decoded *out);
void decoded_free(struct decoded *decoded);

static inline bool decoded_has_enough(const struct decoded *decoded)
{
    enum { ENOUGH_BYTES = 128 << 10, ENOUGH_BAD_ROWS = 1024 };
    return decoded->in_portions &&
           (decoded->consumed >= ENOUGH_BYTES ||
            decoded->bad_rows.length >= ENOUGH_BAD_ROWS * sizeof(struct bad_row));
}

/* Adds a suggestion from the members of the JSON objects in `text`, which is as for decode. */
void json_suggest_member(weir_str text, char newline, weir_str typed, struct problem *problem);

/* ---- For the decoder of each format ---- */

void csv_decode(const struct decoder *decoder, weir_str text, bool final, struct decoded *out);
void json_decode(const struct decoder *decoder, weir_str text, struct decoded *out);

/* Room for records, which the caller keeps by adding to `count`, or NULL. */
static inline char *decoded_room(struct decoded *decoded, const struct target_schema *schema,
                                 size_t records)
{
    decoded->records.length = decoded->count * schema->record_size;
    char *room = bytes_room(&decoded->records, records * schema->record_size);
    if (room && schema->has_gaps) {
        memset(room, 0, records * schema->record_size);
    }
    return room;
}

/* Sets aside the row that starts at line `lines`. */
void decoded_reject(struct decoded *decoded, weir_str row, const struct problem *problem);

/* Fails, saying why, unless `row` is UTF-8 and of a permitted length. */
bool decode_check_row(const struct target_schema *schema, weir_str row, struct problem *problem);

static inline void decoded_note_line(struct decoded *decoded, size_t index, int64_t line)
{
    if (line - (int64_t)index != decoded->skipped_lines) {
        decoded->skipped_lines = line - (int64_t)index;
        bytes_add(&decoded->line_runs, &(struct line_run){index, line}, sizeof(struct line_run));
    }
}

/* For the record that is about to be counted. */
static inline void decode_keep_row(const struct decoder *decoder, char *record, weir_str text,
                                   struct decoded *out)
{
    decoded_note_line(out, out->count, out->lines);
    if (decoder->schema->row_offset != NO_ROW) {
        *(weir_row *)(record + decoder->schema->row_offset) = (weir_row){text, decoder->layout->id};
    }
}

#endif
