#include "run.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>

#include <weir/weir.h>

#include "../command.h"
#include "plan.h"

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
        options_print_help(stdout);
        code = fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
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
