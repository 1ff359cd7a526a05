#include "run.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>

#include <weir/weir.h>

#include "../command.h"
#include "plan.h"

static const char preamble[] =
    "Usage: weir run FILE... [OPTION]...\n"
    "       weir run --connect HOST:PORT [OPTION]...\n"
    "       weir run --listen [HOST:]PORT [OPTION]...\n"
    "       weir run kafka://BROKERS/TOPIC [OPTION]...\n"
    "Aggregate events in windows of time or, without a window, forward them.\n"
    "A FILE is CSV, TSV or JSON Lines, perhaps gzipped; a pattern; or - for standard\n"
    "input. A COLUMN of JSON may be a path, such as VP.spd.\n";

static const char postscript[] =
    "\nAggregates:\n"
    "  count  count:C  sum:C  min:C  max:C  mean:C  first:C  last:C  stddev:C\n"
    "  distinct:C  median:C  p99:C (any percentile)  wmean:C:WEIGHT\n"
    "\nA duration is a number and ns, us, ms, s, m, h, d or w: 500ms, 1.5h, 1h30m.\n"
    "Without --bound, files give exact results at their end, and nothing is late.\n"
    "An output may be a topic too. --time kafka:timestamp is each message's own.\n"
    "Ctrl-C finishes what has been read, and a second one cancels.\n"
    "With --checkpoint-dir, the same command goes on after Ctrl-C or a crash.\n"
    "\nExamples:\n"
    "  weir run trades.csv --time time --key symbol --tumbling 1m \\\n"
    "      --agg first:price,max:price,min:price,last:price\n"
    "  weir run 'logs/*.jsonl.gz' --time ts --key user.id --session 30m \\\n"
    "      --bound 10s --late-output late.jsonl --output sessions.sqlite\n"
    "  weir run --connect localhost:9000 --delimiter : --columns name,time \\\n"
    "      --time time --time-unit s --key name --tumbling 5s --bound 3s\n"
    "\nExit status: 0 done, 1 failed, 2 wrong options, 130 interrupted.\n";

static _Atomic(weir_job *) running_job;
static atomic_int interruptions;

/* The first signal drains the job, the second cancels it, and a third is left to kill it. */
static void on_signal(int number)
{
    weir_job *job = atomic_load(&running_job);
    if (atomic_fetch_add(&interruptions, 1) == 0) {
        weir_job_drain(job);
    } else {
        weir_job_cancel(job);
        signal(number, SIG_DFL);
    }
}

/* Without SA_RESTART, a signal also ends a wait to connect or to open a FIFO. */
static void handle_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

weir_status run_job(weir_job *job, struct report *report)
{
    signal(SIGPIPE, SIG_IGN);
    atomic_store(&running_job, job);
    handle_signal(SIGINT);
    handle_signal(SIGTERM);
    /* A job that was started by nohup is meant to outlive its terminal. */
    void (*on_hangup)(int) = signal(SIGHUP, SIG_IGN);
    if (on_hangup != SIG_IGN) {
        handle_signal(SIGHUP);
    }
    weir_status status = weir_job_start(job);
    if (status == WEIR_OK) {
        report_begin(report);
        status = weir_job_wait(job);
        status_line_stop(report);
    }
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, on_hangup);
    return status;
}

int run_conclude(weir_job *job, weir_status status, const struct report *report)
{
    if (status == WEIR_CLOSED) {
        return EXIT_DONE;
    }
    if (status != WEIR_OK) {
        complain("%s", weir_job_error(job));
        if (atomic_load(&interruptions) > 0) {
            return EXIT_INTERRUPTED;
        }
        return status == WEIR_INVALID ? EXIT_USAGE : EXIT_FAILED;
    }
    if (report->output && !report->options->text[OPTION_QUIET]) {
        report_summary(report);
    }
    bool cut_short = weir_was_cut_short(report->source);
    if (cut_short) {
        complain("interrupted before the end of the input; no earlier output was replaced");
    }
    bool paused = cut_short || (weir_is_live(report->source) && atomic_load(&interruptions) > 0 &&
                                !report->options->text[OPTION_QUIET]);
    if (paused && weir_job_has_checkpoints(job)) {
        complain("the same command goes on from checkpoint %" PRIu64,
                 weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST));
    }
    return cut_short ? EXIT_INTERRUPTED : EXIT_DONE;
}

int run_main(int argc, char **argv)
{
    struct options options;
    int code = EXIT_USAGE;
    bool parsed = options_parse(&options, COMMAND_RUN, argc, argv);
    if (parsed && options.text[OPTION_HELP]) {
        code = options_print_help(COMMAND_RUN, preamble, postscript);
    } else if (parsed) {
        weir_job *job = weir_job_new();
        struct report report = {.options = &options};
        plan_job(job, &options, &report);
        code = run_conclude(job, run_job(job, &report), &report);
        weir_job_free(job);
    }
    options_free(&options);
    return code;
}
