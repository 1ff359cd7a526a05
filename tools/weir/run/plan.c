#include "plan.h"

#include <string.h>
#include <strings.h>

#include <weir/weir.h>

#include "../options/values.h"
#include "aggregates.h"
#include "source.h"
#include "topics.h"

struct plan {
    weir_job *job;
    const struct options *options;
    char *const *text;
    struct report *report;

    struct record record;
    const char *time_field;
    const struct aggregate *aggregates;
    size_t selected_fields;
    weir_stream *source;
};

static bool forwards_rows(const struct plan *plan)
{
    return !options_have_window(plan->options) && !plan->text[OPTION_SELECT];
}

/* By ingestion time, only a listener's rows can be late, because its splits come and go. */
static bool can_be_late(const struct plan *plan)
{
    char *const *text = plan->text;
    return options_have_time_window(plan->options) &&
           (source_is_bounded(plan->options) || text[OPTION_MAX_LAG] ||
            (text[OPTION_LISTEN] && !text[OPTION_PROCESSING_TIME]) || text[OPTION_IDLE_TIMEOUT]);
}

static bool prints_late_rows(const struct plan *plan)
{
    return can_be_late(plan) && !plan->text[OPTION_DROP_LATE];
}

/* ---- The record ---- */

static void choose_selected(struct plan *plan)
{
    const char *time = plan->text[OPTION_TIME];
    for (char **column = value_list(plan->job, OPTION_SELECT, plan->text[OPTION_SELECT], ',');
         *column; column++) {
        bool is_time = time && strcasecmp(*column, time) == 0;
        record_use(&plan->record, *column, is_time ? USE_TIME : USE_NAME, true);
    }
    plan->selected_fields = plan->record.type ? plan->record.type->field_count : 0;
}

static bool is_result_name(const struct plan *plan, const char *name)
{
    const struct aggregate *each = plan->aggregates;
    while (each->name && strcmp(each->name, name) != 0) {
        each++;
    }
    return each->name || strcmp(name, "window_start") == 0 || strcmp(name, "window_end") == 0 ||
           strcmp(name, "firing") == 0;
}

static void choose_fields(struct plan *plan)
{
    char *const *text = plan->text;
    plan->record = record_new(plan->job);
    choose_selected(plan);
    if (text[OPTION_TIME]) {
        plan->time_field = record_use(&plan->record, text[OPTION_TIME], USE_TIME, false);
    }
    plan->aggregates =
        aggregates_parse(&plan->record, text[OPTION_AGG] ? text[OPTION_AGG] : "count");
    for (char **key = value_list(plan->job, OPTION_KEY, text[OPTION_KEY], ','); *key; key++) {
        const char *field = record_use(&plan->record, *key, USE_NAME, !is_result_name(plan, *key));
        const char *earlier = plan->record.keys;
        plan->record.keys = earlier ? value_printf(plan->job, "%s,%s", earlier, field) : field;
    }

    /* A window that reads no column still needs a record to count. */
    bool empty = plan->record.type && plan->record.type->field_count == 0;
    if (empty || forwards_rows(plan) || prints_late_rows(plan) || text[OPTION_LATE_OUTPUT] ||
        text[OPTION_MAX_JUMP] || (text[OPTION_TRACE] && can_be_late(plan))) {
        plan->report->row_offset = weir_type_add_row(plan->record.type);
    }
}

/* ---- The window ---- */

static weir_stream *open_window(weir_stream *stream, enum option_id id, const char *text)
{
    weir_job *job = weir_stream_job(stream);
    if (id == OPTION_TUMBLING || id == OPTION_SESSION) {
        weir_duration size = value_duration(job, id, text, POSITIVE);
        return id == OPTION_TUMBLING ? weir_tumbling(stream, size) : weir_session(stream, size);
    }
    char **parts = value_list(job, id, text, '/');
    if (!parts[0] || (parts[1] ? parts[2] != NULL : id == OPTION_SLIDING)) {
        weir_job_fail(job, WEIR_INVALID, "--%s: \"%s\" is not a size and a slide, such as %s",
                      option_name(id), text, id == OPTION_SLIDING ? "1m/10s" : "100/10");
        return NULL;
    }
    if (id == OPTION_SLIDING) {
        weir_duration size = value_duration(job, id, parts[0], POSITIVE);
        return weir_sliding(stream, size, value_duration(job, id, parts[1], POSITIVE));
    }
    size_t size = value_count(job, id, parts[0], INT32_MAX);
    return weir_count_window(stream, size,
                             parts[1] ? value_count(job, id, parts[1], INT32_MAX) : size);
}

weir_stream *plan_bare_window(const struct options *options, weir_stream *stream)
{
    static const struct {
        enum option_id id;
        void (*set)(weir_stream *window, weir_duration duration);
        enum sign_rule rule;
    } settings[] = {
        {OPTION_OFFSET, weir_set_offset, ANY_SIGN},
        {OPTION_LATENESS, weir_set_lateness, NOT_NEGATIVE},
        {OPTION_EARLY, weir_set_early_firing, POSITIVE},
    };
    weir_job *job = weir_stream_job(stream);
    char *const *text = options->text;
    enum option_id kind = options_window(options);
    weir_stream *window = open_window(stream, kind, text[kind]);
    weir_set_name(window, value_printf(job, "--%s %s", option_name(kind), text[kind]));
    for (size_t i = 0; i < sizeof settings / sizeof settings[0]; i++) {
        enum option_id id = settings[i].id;
        if (text[id]) {
            settings[i].set(window, value_duration(job, id, text[id], settings[i].rule));
        }
    }
    if (text[OPTION_PROCESSING_TIME]) {
        weir_set_processing_time(window);
    }
    return window;
}

static weir_stream *plan_window(const struct plan *plan)
{
    const char *keys = plan->record.keys;
    weir_stream *window =
        plan_bare_window(plan->options, keys ? weir_key_by(plan->source, keys) : plan->source);
    aggregates_add(plan->aggregates, window);
    return window;
}

static weir_stream *plan_top(const struct plan *plan, weir_stream *results)
{
    char *by = weir_job_strdup(plan->job, plan->text[OPTION_TOP]);
    if (!by) {
        return NULL;
    }
    size_t count = value_count(plan->job, OPTION_TOP, strsep(&by, ":"), INT32_MAX);
    /* "5:sum:price" is as good as "5:sum_price". */
    char *colon = by ? strchr(by, ':') : NULL;
    if (colon) {
        *colon = '_';
    }
    for (const struct aggregate *each = plan->aggregates; each->name; each++) {
        if (!by || strcmp(by, each->name) == 0) {
            return weir_top(results, count, each->name);
        }
    }
    weir_job_fail(plan->job, WEIR_INVALID, "--top: \"%s\" is none of the results of --agg %s",
                  by ? by : "", plan->text[OPTION_AGG] ? plan->text[OPTION_AGG] : "count");
    return NULL;
}

/* ---- Outputs ---- */

weir_stream *plan_file(struct report *report, weir_stream *stream, const char *path,
                       weir_format format, const char *table)
{
    if (is_topic(path)) {
        return topic_write_aside(report->options, stream, path);
    }
    weir_stream *sink = weir_to_file(stream, path, format);
    weir_set_sqlite_table(sink, table);
    if (weir_is_live(report->source)) {
        weir_set_incremental(sink);
    }
    if (!report->options->text[OPTION_QUIET]) {
        weir_on_notice(sink, report_notice, report);
    }
    if (report->has_status_line) {
        weir_set_line_erasing(sink);
    }
    return sink;
}

static void copy_selected(weir_context *context, const void *records, void *results, size_t count,
                          void *user)
{
    (void)context;
    const size_t *sizes = user;
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)results + i * sizes[1], (const char *)records + i * sizes[0], sizes[1]);
    }
}

/* The selected fields come first in the record, so the others are simply cut off. */
static weir_stream *plan_selection(const struct plan *plan)
{
    const weir_type *type = plan->record.type;
    size_t shown = plan->selected_fields;
    size_t *sizes = weir_job_alloc(plan->job, 2 * sizeof *sizes);
    if (!plan->source || !sizes || shown == type->field_count) {
        return plan->source;
    }
    weir_type selected = {type->name, type->fields[shown].offset, type->fields, shown};
    sizes[0] = type->size;
    sizes[1] = selected.size;
    return weir_map(plan->source, &selected, copy_selected, sizes);
}

static void plan_results(const struct plan *plan, weir_stream *results)
{
    char *const *text = plan->text;
    weir_format format = WEIR_AUTO_FORMAT;
    if (text[OPTION_OUTPUT_FORMAT]) {
        format = value_format(plan->job, OPTION_OUTPUT_FORMAT, text[OPTION_OUTPUT_FORMAT]);
    }
    const char *path = text[OPTION_OUTPUT] ? text[OPTION_OUTPUT] : "-";
    const char *table = text[OPTION_TABLE] ? text[OPTION_TABLE] : "results";
    weir_stream *sink = is_topic(path)
                            ? topic_write(plan->options, results, format, plan->record.keys)
                            : plan_file(plan->report, results, path, format, table);
    if (text[OPTION_TABLE] && weir_sink_format(sink) != WEIR_SQLITE) {
        weir_job_fail(plan->job, WEIR_INVALID, "--table is for a SQLite file, which %s is not",
                      path);
    }
    if (text[OPTION_OUTPUT_TIME]) {
        weir_set_time_unit(sink,
                           value_unit(plan->job, OPTION_OUTPUT_TIME, text[OPTION_OUTPUT_TIME]));
    }
    if (forwards_rows(plan)) {
        weir_set_rows_of(sink, plan->source);
        weir_set_delimiter(sink, ',');
    }
    for (const struct aggregate *each = plan->aggregates; each->name; each++) {
        if (each->gives_text) {
            weir_set_untyped(sink, each->name);
        }
    }
    plan->report->output = sink;
}

/* Sends rows that were set aside to their file or, without one, to standard error. */
static void set_aside(const struct plan *plan, weir_stream *rows, const char *path,
                      const char *table, weir_batch_fn *print)
{
    if (path) {
        weir_set_rows_of(plan_file(plan->report, rows, path, WEIR_AUTO_FORMAT, table),
                         plan->source);
    } else {
        weir_set_blocking(weir_to_callback(rows, print, plan->report));
    }
}

static void stop_at_bad_row(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    const weir_rejection *first = records;
    if (count > 0) {
        weir_fail(context, "%.*s:%lld: %.*s (--rejected-output FILE sets such rows aside)",
                  (int)first->origin.length, first->origin.data, (long long)first->line,
                  (int)first->reason.length, first->reason.data);
    }
}

static void plan_side_outputs(const struct plan *plan, weir_stream *window)
{
    char *const *text = plan->text;
    if (text[OPTION_LATE_OUTPUT] || prints_late_rows(plan)) {
        set_aside(plan, weir_side(window, WEIR_LATE), text[OPTION_LATE_OUTPUT], "late",
                  report_late_rows);
    } else if (options_have_time_window(plan->options)) {
        weir_discard(weir_side(window, WEIR_LATE));
    }
    if (text[OPTION_MAX_JUMP]) {
        set_aside(plan, weir_side(plan->source, WEIR_FUTURE), text[OPTION_FUTURE_OUTPUT], "future",
                  report_future_rows);
    }
    plan_bad_rows(plan->report);
}

void plan_bad_rows(struct report *report)
{
    const char *path = report->options->text[OPTION_REJECTED_OUTPUT];
    weir_stream *rejected = weir_side(report->source, WEIR_REJECTED);
    if (path) {
        plan_file(report, rejected, path, WEIR_AUTO_FORMAT, "rejected");
    } else if (weir_is_live(report->source)) {
        weir_set_blocking(weir_to_callback(rejected, report_bad_rows, report));
    } else {
        weir_set_concurrent(weir_to_callback(rejected, stop_at_bad_row, NULL));
    }
}

static void plan_watching(const struct plan *plan)
{
    char *const *text = plan->text;
    if (text[OPTION_TRACE]) {
        weir_record_trace(plan->job, text[OPTION_TRACE]);
    }
    if (text[OPTION_METRICS]) {
        weir_record_metrics(plan->job, text[OPTION_METRICS], weir_seconds(1));
    }
    if (text[OPTION_DOT]) {
        weir_record_dot(plan->job, text[OPTION_DOT]);
    }
}

void plan_threads(weir_job *job, const struct options *options)
{
    char *const *text = options->text;
    if (text[OPTION_WORKERS]) {
        weir_job_set_workers(
            job, value_count(job, OPTION_WORKERS, text[OPTION_WORKERS], WEIR_MAX_PARALLELISM));
    }
    if (text[OPTION_PARALLELISM]) {
        weir_job_set_parallelism(job, value_count(job, OPTION_PARALLELISM, text[OPTION_PARALLELISM],
                                                  WEIR_MAX_PARALLELISM));
    }
}

static void plan_checkpoints(weir_job *job, char *const *text)
{
    const char *every = text[OPTION_CHECKPOINT_EVERY];
    if (text[OPTION_CHECKPOINT_DIR]) {
        weir_job_set_checkpoints(job, text[OPTION_CHECKPOINT_DIR],
                                 every
                                     ? value_duration(job, OPTION_CHECKPOINT_EVERY, every, POSITIVE)
                                     : weir_seconds(10));
    }
}

void plan_job(weir_job *job, const struct options *options, struct report *report)
{
    struct plan plan = {.job = job, .options = options, .text = options->text, .report = report};
    plan_threads(job, options);
    if (plan.text[OPTION_MEMORY_LIMIT]) {
        weir_job_set_memory_limit(
            job, value_bytes(job, OPTION_MEMORY_LIMIT, plan.text[OPTION_MEMORY_LIMIT]));
    }
    plan_checkpoints(job, plan.text);
    choose_fields(&plan);
    plan.source = source_open(options, &plan.record, plan.time_field);
    if (weir_job_status(job) != WEIR_OK) {
        return;
    }
    weir_stream *window = options_have_window(options) ? plan_window(&plan) : NULL;
    report_watch(report, plan.source, window);

    weir_stream *results = options_have_window(options) ? window : plan.source;
    if (plan.text[OPTION_SELECT]) {
        results = plan_selection(&plan);
    }
    if (plan.text[OPTION_FINAL]) {
        results = weir_side(results, WEIR_FINAL);
    }
    plan_results(&plan, plan.text[OPTION_TOP] ? plan_top(&plan, results) : results);
    plan_side_outputs(&plan, window);
    plan_watching(&plan);
}
