/* Handles and statuses that every other header uses. */
#ifndef WEIR_BASE_H
#define WEIR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEIR_VERSION "0.1.0"

#define WEIR_API __attribute__((visibility("default")))
#define WEIR_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#ifdef __cplusplus
#define WEIR_BEGIN_DECLS extern "C" {
#define WEIR_END_DECLS }
#else
#define WEIR_BEGIN_DECLS
#define WEIR_END_DECLS
#endif

/* A graph of streams and one run of it. It owns every handle made from it. */
typedef struct weir_job weir_job;

/* The output of one operator, and the handle through which that operator is configured. */
typedef struct weir_stream weir_stream;

/* A callback's view of the task that calls it. Valid until the callback returns. */
typedef struct weir_context weir_context;

typedef enum {
    WEIR_OK,
    WEIR_INVALID,   /* The graph was refused, or a call was misused. */
    WEIR_FAILED,    /* Bad input, a failed system call, or a callback's own failure. */
    WEIR_NO_MEMORY, /* An allocation failed, or the memory limit was reached. */
    WEIR_CANCELLED, /* weir_job_cancel stopped the job. */
    WEIR_CLOSED,    /* The input takes no more records. */
    WEIR_FULL,      /* The input has no room just now. */
} weir_status;

#endif
