/* Takes records apart into a value for each of a writer's columns. */
#ifndef WEIR_FORMATS_CELLS_H
#define WEIR_FORMATS_CELLS_H

#include <weir/context.h>

#include "operators/formats/text/value.h"
#include "operators/formats/write/writer.h"

/* A writer's column names, which the first call fixes. Any thread may call. */
const weir_str *writer_columns(struct writer *writer, size_t *count);

/* One task's workspace, which is its weir_local. */
struct cells {
    struct writer *writer;
    struct bytes labels; /* The values' names, encoded for JSON. */
    struct value *values;
    size_t count;
    struct bytes text; /* For the task's own use. */

    struct bytes room;        /* Behind `values`. */
    struct spelt_time *times; /* For each field, its last time, which the next record often has. */
    const struct layout *layout; /* Of the last row. */
    bool written_alike;          /* That layout has the writer's delimiter and order of columns. */
    struct bytes places;         /* size_t: the column for each cell of that layout. */
    struct bytes split;
    struct string_pool strings;
};

/* NULL, with an error, when out of memory. */
struct cells *cells_new(struct writer *writer);
void cells_free(struct cells *cells);

/* The task's workspace, made on first use. */
struct cells *cells_of(weir_context *context, struct writer *writer);

/* A close hook. */
void cells_close(weir_context *context, void *writer);

/* The record's row, if the writer can copy it as it is, or else missing text. */
weir_str cells_untouched_row(struct cells *cells, const void *record);

/* Sets the values, which last until the next call. Fails the job when out of memory. */
bool cells_take(struct cells *cells, const void *record);

#endif
