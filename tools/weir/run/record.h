/* The record type of a run: a field for each way in which the options use a column. */
#ifndef WEIR_TOOL_RECORD_H
#define WEIR_TOOL_RECORD_H

#include <weir/formats.h>
#include <weir/job.h>

enum use {
    USE_TIME,
    USE_NAME,   /* Text as it is, in which "NA" is a name like any other. */
    USE_NUMBER, /* An exact integer, a real, or missing. */
    USE_VALUE,  /* Text, unless it stands for a missing value. */
};

struct record {
    weir_job *job;
    weir_type *type;
    struct record_field *fields;
    const char *keys; /* The fields of --key, as weir_key_by takes them, or NULL. */
};

struct record record_new(weir_job *job);

/* The name of the field that holds `column` for this use. It is added if there is none. A field
 * that is `shown` in the output has the column's own name. */
const char *record_use(struct record *record, const char *column, enum use use, bool shown);

bool record_uses(const struct record *record, const char *column, enum use use);

/* Tells the source which column fills each field. */
void record_bind(const struct record *record, weir_stream *source);

#endif
