/* A job written down for people and for other programs. These are in the weir_formats component. */
#ifndef WEIR_RECORDER_H
#define WEIR_RECORDER_H

#include <stdio.h>

#include <weir/time.h>

WEIR_BEGIN_DECLS

typedef struct weir_recorder weir_recorder;

/* Before the job starts: records its run, and writes that to `path` when it ends, even by failing.
 * The file is one HTML page that needs no network or, if its name ends in ".jsonl" or ".ndjson",
 * JSON Lines. A long run is sampled, so that the file stays under 10 MB. The job owns the
 * recorder. */
WEIR_API weir_recorder *weir_record_trace(weir_job *job, const char *path);

/* Under the test driver: begins a step with this label, so that the page goes step by step and not
 * by the clock. The records that are read in it are said to come from `line`, unless that is 0.
 * Accepts NULL. */
WEIR_API void weir_recorder_step(weir_recorder *recorder, const char *label, int64_t line);

/* Once the job has started, these write its statistics in Prometheus's text format, and its plan in
 * Graphviz's DOT. Any thread may call. They return false if it has not started or a write fails. */
WEIR_API bool weir_write_metrics(const weir_job *job, FILE *file);
WEIR_API bool weir_write_dot(const weir_job *job, FILE *file);

/* Before the job starts: has the same go to a file. The plan is written as the job starts. The
 * statistics replace the file whole, at each `interval` of real time and when the job ends. */
WEIR_API void weir_record_metrics(weir_job *job, const char *path, weir_duration interval);
WEIR_API void weir_record_dot(weir_job *job, const char *path);

WEIR_END_DECLS

#endif
