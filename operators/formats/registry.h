/* A job's sources and sinks from this component. It leads them through the job's life together,
 * and lets a setter find the one behind a stream. */
#ifndef WEIR_FORMATS_REGISTRY_H
#define WEIR_FORMATS_REGISTRY_H

#include <stdatomic.h>
#include <sys/stat.h>

#include <weir/formats.h>
#include <weir/job.h>

enum endpoint_role { ENDPOINT_SOURCE = 1, ENDPOINT_SINK = 2 };

/* The first member of a reader or a writer, and the settings that both have. */
struct endpoint {
    enum endpoint_role role;
    weir_job *job;
    weir_stream *stream;

    /* Every source starts before any sink, so that a job that cannot read creates no file. */
    void (*start)(struct endpoint *endpoint);
    /* For a sink, after a job that succeeded. */
    void (*commit)(struct endpoint *endpoint, bool may_replace);
    void (*free)(struct endpoint *endpoint);

    _Atomic(size_t) files_left; /* For a source that replays them, those not read to the end. */

    weir_type type;    /* A copy, without the fields of a weir_row or a source's weir_place. */
    size_t row_offset; /* Or SIZE_MAX. Likewise the next. */
    size_t place_offset;
    bool *untyped; /* For each field. */
    char delimiter;
    bool has_time_unit;
    weir_unit time_unit;
    weir_notice_fn *notice; /* Or NULL. */
    void *notice_user;

    struct endpoint *next;
};

/* Allocates `size` zeroed bytes that start with a copy of `model`, and registers them. */
void *endpoint_new(const struct endpoint *model, size_t size, const weir_type *type);

/* The endpoint behind `stream`, if it has one of `roles`, or NULL. */
struct endpoint *endpoint_find(const weir_stream *stream, unsigned roles);

/* The same, but NULL comes with an error, as it does once the job has started. */
void *endpoint_to_set(weir_stream *stream, unsigned roles, const char *setter);

/* The index of a field, or else SIZE_MAX with an error. */
size_t endpoint_field(const struct endpoint *endpoint, const char *name, const char *setter);

void endpoint_notify(const struct endpoint *endpoint, const char *format, ...) WEIR_PRINTF(2);

/* A regular file that the job uses. One that does not exist yet is a name in a directory. */
struct claim {
    /* Outputs can share a file if all append to it, or all write tables in it. */
    enum { CLAIM_READ, CLAIM_REPLACE, CLAIM_APPEND, CLAIM_TABLE } use;
    const char *path;
    dev_t device;
    ino_t inode;
    const char *entry; /* NULL if the file exists. */
    struct claim *next;
};

bool claims_coincide(const struct claim *a, const struct claim *b);

/* Fails the job if the claim and an earlier one could not both be honoured. */
bool registry_claim(weir_job *job, struct claim claim);

void job_out_of_memory(weir_job *job);

#endif
