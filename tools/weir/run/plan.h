/* Builds the job that the options of weir run describe. A mistake in them becomes its error. */
#ifndef WEIR_TOOL_PLAN_H
#define WEIR_TOOL_PLAN_H

#include <weir/formats.h>

#include "report.h"

/* Also tells the report which streams to describe. */
void plan_job(weir_job *job, const struct options *options, struct report *report);

/* ---- The parts that weir advise shares ---- */

void plan_threads(weir_job *job, const struct options *options);

/* The chosen window over `stream`, with its settings and no aggregate yet. */
weir_stream *plan_bare_window(const struct options *options, weir_stream *stream);

/* These two need a report that is watching its source. */
weir_stream *plan_file(struct report *report, weir_stream *stream, const char *path,
                       weir_format format, const char *table);
void plan_bad_rows(struct report *report);

#endif
