#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <weir/weir.h>

#include "../command.h"
#include "source.h"
#include "topics.h"

/* Someone typing sees every watermark, and the log of a busy job gets one every ten seconds. */
#define WATERMARK_BURST 30
#define WATERMARK_LINES_PER_SECOND 0.1

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t window_stat(const struct report *report, weir_stat_kind kind)
{
    return report->window ? weir_stat(report->window, kind) : 0;
}

/* A line is printed between these two, which keep other threads and the status line out of it. */
static void begin_line(const struct report *report, const char *label)
{
    flockfile(stderr);
    fputs(report->has_status_line ? ERASE_LINE : "", stderr);
    fputs(label, stderr);
}

static bool end_line(void)
{
    bool written = fputc('\n', stderr) != EOF;
    funlockfile(stderr);
    return written;
}

/* ---- Rows set aside ---- */

static void print_rows(weir_context *context, const struct report *report, const char *label,
                       const char *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const weir_row *row =
            (const weir_row *)(records + i * report->record_size + report->row_offset);
        begin_line(report, label);
        print_inert(stderr, row->text);
        if (!end_line()) {
            weir_job_fail(weir_context_job(context), errno == EPIPE ? WEIR_CLOSED : WEIR_FAILED,
                          "cannot write to standard error, where rows that are set aside go");
            return;
        }
    }
}

void report_late_rows(weir_context *context, const void *records, size_t count, void *user)
{
    print_rows(context, user, "late: ", records, count);
}

void report_future_rows(weir_context *context, const void *records, size_t count, void *user)
{
    print_rows(context, user, "future: ", records, count);
}

void report_bad_rows(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    const weir_rejection *rejections = records;
    for (size_t i = 0; i < count; i++) {
        begin_line(user, "rejected: ");
        print_inert(stderr, rejections[i].origin);
        fprintf(stderr, ":%" PRId64 ": ", rejections[i].line);
        print_inert(stderr, rejections[i].reason);
        fputs("; the row was: ", stderr);
        print_inert(stderr, rejections[i].text);
        end_line();
    }
}

void report_notice(const char *text, void *user)
{
    begin_line(user, "weir: ");
    print_inert(stderr, (weir_str){text, strlen(text)});
    end_line();
}

/* ---- Watermarks ---- */

/* Times near 1970 are those that someone made up, and are clearer as seconds. */
struct watermark_text spell_watermark(weir_time watermark)
{
    struct watermark_text spelt = {"none yet"};
    const int64_t year = weir_days(365).nanoseconds;
    if (watermark == WEIR_TIME_MAX) {
        strcpy(spelt.text, "at the end");
    } else if (watermark > -year && watermark < year) {
        memcpy(spelt.text + weir_format_time(spelt.text, watermark, WEIR_SECONDS), " s", 3);
    } else if (watermark != WEIR_TIME_MIN) {
        weir_format_time(spelt.text, watermark, WEIR_NO_UNIT);
    }
    return spelt;
}

static void print_watermark(size_t task, weir_time watermark, void *user)
{
    if (task != 0) {
        return;
    }
    struct report *report = user;
    double now = seconds_now();
    double pause = now - report->watermark_seconds;
    double lines = report->watermark_lines + (pause >= 1 ? 1 : pause * WATERMARK_LINES_PER_SECOND);
    report->watermark_lines = lines < WATERMARK_BURST ? lines : WATERMARK_BURST;
    report->watermark_seconds = now;
    if (watermark != WEIR_TIME_MAX && report->watermark_lines >= 1) {
        report->watermark_lines -= 1;
        begin_line(report, "watermark ");
        fputs(spell_watermark(watermark).text, stderr);
        end_line();
    }
}

void report_watch(struct report *report, weir_stream *source, weir_stream *window)
{
    const struct options *options = report->options;
    const char *terminal = getenv("TERM");
    report->source = source;
    report->window = window;
    report->record_size = weir_stream_type(source)->size;
    report->watermark_lines = WATERMARK_BURST;
    weir_on_notice(source, report_notice, report);
    bool is_typed = weir_is_live(source) && options->file_count > 0 && !topic_is_read(options) &&
                    isatty(STDIN_FILENO);
    if (options->text[OPTION_QUIET]) {
        return;
    }
    /* A status line would be in the way of someone typing the input. */
    report->has_status_line =
        isatty(STDERR_FILENO) && !is_typed && !(terminal && strcmp(terminal, "dumb") == 0);
    if (weir_is_live(source) && source_is_bounded(options)) {
        /* A topic is read by several tasks, whose watermarks meet only in the window's. */
        weir_on_watermark(topic_is_read(options) ? window : source, print_watermark, report);
    }
}

/* ---- Around the run ---- */

static void report_resumption(const struct report *report)
{
    const weir_job *job = weir_stream_job(report->source);
    char *const *text = report->options->text;
    uint64_t resumed = weir_checkpoint_stat(job, WEIR_CHECKPOINT_RESUMED);
    if (*weir_checkpoint_notice(job)) {
        complain("%s", weir_checkpoint_notice(job));
    }
    if (resumed == 0 || text[OPTION_QUIET]) {
        return;
    }
    if (weir_checkpoint_stat(job, WEIR_CHECKPOINT_FINISHED)) {
        complain("this job has already finished (to run it again, remove %s)",
                 text[OPTION_CHECKPOINT_DIR]);
    } else {
        complain(
            "resuming from checkpoint %" PRIu64 " in %s%s", resumed, text[OPTION_CHECKPOINT_DIR],
            text[OPTION_OUTPUT] ? "" : "; without --output, results that came after it come again");
    }
}

void report_begin(struct report *report)
{
    report->started = seconds_now();
    report_resumption(report);
    if (report->options->text[OPTION_LISTEN] && !report->options->text[OPTION_QUIET]) {
        begin_line(report, "weir: ");
        fprintf(stderr, "listening on port %u", weir_listener_port(report->source));
        end_line();
    }
    status_line_start(report);
}

/* ---- The summary ---- */

static void print_count(uint64_t count, const char *what, bool even_if_none)
{
    if (count > 0 || even_if_none) {
        fprintf(stderr, ", %" PRIu64 " %s", count, what);
    }
}

/* A drain with checkpoints leaves the rows that were still to be judged. */
static uint64_t rows_kept(const struct report *report)
{
    const weir_stream *source = report->source;
    uint64_t judged = report->window ? window_stat(report, WEIR_STAT_AGGREGATED) +
                                           window_stat(report, WEIR_STAT_LATE) +
                                           window_stat(report, WEIR_STAT_BETWEEN_WINDOWS)
                                     : weir_stat(source, WEIR_STAT_OUT);
    return weir_stat(source, WEIR_STAT_IN) - weir_stat(source, WEIR_STAT_FUTURE) -
           weir_stat(source, WEIR_STAT_REJECTED) - judged;
}

void report_summary(const struct report *report)
{
    const weir_stream *source = report->source;
    uint64_t rows = weir_stat(source, WEIR_STAT_IN);
    fprintf(stderr, "weir: %" PRIu64 " row%s read: ", rows, rows == 1 ? "" : "s");
    if (report->window) {
        fprintf(stderr, "%" PRIu64 " aggregated", window_stat(report, WEIR_STAT_AGGREGATED));
        print_count(window_stat(report, WEIR_STAT_LATE), "late", true);
        print_count(window_stat(report, WEIR_STAT_BETWEEN_WINDOWS), "between windows", false);
    } else {
        fprintf(stderr, "%" PRIu64 " forwarded", weir_stat(source, WEIR_STAT_OUT));
    }
    print_count(weir_stat(source, WEIR_STAT_FUTURE), "far in the future", false);
    print_count(weir_stat(source, WEIR_STAT_REJECTED), "rejected", true);
    print_count(rows_kept(report), "waiting in the checkpoint", false);
    if (report->window) {
        uint64_t results = weir_records_written(report->output);
        fprintf(stderr, "; %" PRIu64 " result%s", results, results == 1 ? "" : "s");
    }
    fprintf(stderr, " in %.2f s\n", seconds_now() - report->started);
}
