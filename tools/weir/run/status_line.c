/* The line of progress on a terminal, which a thread of its own keeps drawing. */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <weir/weir.h>

#include "report.h"

#define TICK_NANOSECONDS 200000000

static weir_time lowest_watermark(const weir_stream *stream)
{
    weir_time lowest = WEIR_TIME_MAX;
    for (size_t task = 0; task < weir_task_count(stream); task++) {
        weir_time watermark = weir_task_watermark(stream, task);
        lowest = watermark < lowest ? watermark : lowest;
    }
    return lowest;
}

static void print_amount(FILE *file, double amount, const char *noun)
{
    if (amount >= 1e6) {
        fprintf(file, "%.1f M %s", amount / 1e6, noun);
    } else {
        fprintf(file, "%.0f %s", amount, noun);
    }
}

/* Of a path, only the last part, and only in ASCII, so that each byte takes one column. */
static void print_holdup(FILE *file, const struct report *report)
{
    const weir_plan *plan = weir_job_plan(weir_stream_job(report->source));
    bool has_rivals = plan->operators[weir_operator_of(report->source)].split_count > 1 ||
                      report->options->text[OPTION_LISTEN];
    weir_holdup holdup;
    if (has_rivals && weir_find_holdup(report->window, &holdup)) {
        fputs("  held by ", file);
        for (const char *c = basename(holdup.name); *c; c++) {
            fputc(*c >= ' ' && *c <= '~' ? *c : '?', file);
        }
    }
}

static void draw_status(const struct report *report, uint64_t rows, double rate)
{
    char line[256] = "";
    FILE *text = fmemopen(line, sizeof line, "w");
    if (!text) {
        return;
    }
    double share = weir_fraction_read(report->source);
    if (share >= 0) {
        fprintf(text, "%3d%%  ", (int)(100 * share));
    }
    print_amount(text, (double)rows, "rows  ");
    print_amount(text, rate, "rows/s");
    if (report->window) {
        fprintf(text, "  %" PRIu64 " late", weir_stat(report->window, WEIR_STAT_LATE));
    }
    if (report->window && report->options->text[OPTION_TIME]) {
        print_holdup(text, report);
        fprintf(text, "  watermark %s", spell_watermark(lowest_watermark(report->window)).text);
    }
    fclose(text);

    /* A line that wrapped could not be erased. */
    struct winsize size = {0};
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    fprintf(stderr, ERASE_LINE "%.*s\r", columns - 1, line);
    fflush(stderr);
}

static bool await_tick(struct report *report)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += (due.tv_nsec + TICK_NANOSECONDS) / WEIR_SECONDS;
    due.tv_nsec = (due.tv_nsec + TICK_NANOSECONDS) % WEIR_SECONDS;
    return sem_clockwait(&report->finished, CLOCK_MONOTONIC, &due) != 0;
}

static void *tick(void *user)
{
    struct report *report = user;
    uint64_t earlier_rows = weir_stat(report->source, WEIR_STAT_IN);
    double earlier = report->started;
    while (await_tick(report)) {
        uint64_t rows = weir_stat(report->source, WEIR_STAT_IN);
        double now = seconds_now();
        draw_status(report, rows, (double)(rows - earlier_rows) / (now - earlier));
        earlier_rows = rows;
        earlier = now;
    }
    return NULL;
}

void status_line_start(struct report *report)
{
    report->ticking = report->has_status_line && sem_init(&report->finished, 0, 0) == 0 &&
                      pthread_create(&report->ticker, NULL, tick, report) == 0;
}

void status_line_stop(struct report *report)
{
    if (report->ticking) {
        sem_post(&report->finished);
        pthread_join(report->ticker, NULL);
        sem_destroy(&report->finished);
        fputs(ERASE_LINE, stderr);
        fflush(stderr);
    }
}
