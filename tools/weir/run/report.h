/* What weir run says on standard error: rows set aside, watermarks, progress and the summary. */
#ifndef WEIR_TOOL_REPORT_H
#define WEIR_TOOL_REPORT_H

#include <pthread.h>
#include <semaphore.h>

#include <weir/context.h>
#include <weir/text.h>

#include "../options/options.h"

struct report {
    const struct options *options;
    weir_stream *source;
    weir_stream *window; /* Or NULL. */
    weir_stream *output;
    size_t record_size;
    size_t row_offset;
    double started; /* In seconds of the monotonic clock. */

    bool has_status_line;
    bool ticking;
    pthread_t ticker;
    sem_t finished;

    /* For the one task of a live source. */
    double watermark_lines; /* How many more may be printed just now. */
    double watermark_seconds;
};

/* While the job is being built. */
void report_watch(struct report *report, weir_stream *source, weir_stream *window);

/* Sink callbacks, whose `user` is the report. */
void report_late_rows(weir_context *context, const void *records, size_t count, void *user);
void report_future_rows(weir_context *context, const void *records, size_t count, void *user);
void report_bad_rows(weir_context *context, const void *records, size_t count, void *user);

/* A weir_notice_fn, likewise. */
void report_notice(const char *text, void *user);

/* Once the job has started. It starts the status line, if there is to be one. */
void report_begin(struct report *report);
void status_line_stop(struct report *report);

/* Accounts for every row of a job that succeeded. */
void report_summary(const struct report *report);

/* ---- Shared with status_line.c ---- */

#define ERASE_LINE "\r\033[K"

struct watermark_text {
    char text[WEIR_TIME_TEXT_SIZE + sizeof " s"];
};

struct watermark_text spell_watermark(weir_time watermark);
double seconds_now(void);
void status_line_start(struct report *report);

#endif
