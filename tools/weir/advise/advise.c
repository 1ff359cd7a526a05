/* weir advise: surveys the input once, tries bounds on what it kept, and reports. */
#include "advise.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <weir/weir.h>

#include "../command.h"
#include "../overwrite.h"
#include "../run/run.h"
#include "advice.h"

#define DEFAULT_MAX_LATE "0.1%"

static const char preamble[] =
    "Usage: weir advise FILE... --time COLUMN [OPTION]...\n"
    "       weir advise --connect HOST:PORT --time COLUMN [OPTION]...\n"
    "       weir advise --listen [HOST:]PORT --time COLUMN [OPTION]...\n"
    "Measure how far out of order events are, and find the smallest --bound that\n"
    "keeps late rows within --max-late. Input is read as weir run reads it. A live\n"
    "source is measured until it ends, or until Ctrl-C.\n";

static const char postscript[] =
    "\nWith no window, every row that is behind the watermark counts as late.\n"
    "\nExamples:\n"
    "  weir advise trades.csv --time time --tumbling 1m\n"
    "  weir advise 'logs/*.jsonl' --time ts --arrival received --key user.id \\\n"
    "      --session 30m --max-late 0.01% --html advice.html\n"
    "\nExit status: 0 done, 1 failed, 2 wrong options, 130 interrupted.\n";

/* A bare number could be a share, a percentage or a count, unless it is zero. */
static bool parse_max_late(const char *text, double *percent)
{
    char *end = NULL;
    *percent = strtod(text, &end);
    end += strspn(end, " ");
    bool is_number = isdigit((unsigned char)*text) || (*text == '.' && end != text);
    return (is_number && *percent <= 100 && (strcmp(end, "%") == 0 || (!*end && *percent == 0))) ||
           complain("--max-late: \"%s\" is not a percentage from 0%% to 100%%, such as 0.1%%",
                    text);
}

/* In integers, so that 0.7% of 1,000 rows is 7 and not 6. */
static uint64_t rows_allowed(uint64_t rows, double percent)
{
    const uint64_t parts = UINT64_C(1000000000000);
    return (uint64_t)((unsigned __int128)rows * (uint64_t)llround(percent * (double)parts) /
                      (100 * parts));
}

/* ---- The page ---- */

static bool is_an_input(const struct survey *survey, const char *path)
{
    const char *input = NULL;
    for (size_t i = 0; (input = weir_place_name(survey->source, i)); i++) {
        if (is_same_file(path, strcmp(input, "standard input") == 0 ? "/dev/stdin" : input)) {
            return true;
        }
    }
    return false;
}

/* Asked before the survey, to fail early, and after it, when the other outputs exist. */
static bool spares_other_files(const struct survey *survey)
{
    char *const *text = survey->options->text;
    const char *page = text[OPTION_HTML];
    if (is_an_input(survey, "/dev/stdout")) {
        return complain("standard output is also an input");
    }
    if (is_an_input(survey, page)) {
        return complain("--html: %s is also an input", page);
    }
    return !(is_same_file(page, text[OPTION_SQLITE]) ||
             is_same_file(page, text[OPTION_REJECTED_OUTPUT]) ||
             is_same_file(page, "/dev/stdout") || is_same_file(page, "/dev/stderr")) ||
           complain("--html: %s is also another output", page);
}

static bool write_page(const struct advice *advice, const char *path)
{
    FILE *file = fopen(path, "we");
    if (file) {
        print_page(advice, file);
        bool failed = ferror(file);
        if (fclose(file) == 0 && !failed) {
            return true;
        }
    }
    return complain("%s: %s", path, strerror(errno));
}

/* ---- The command ---- */

static void mention_rows_left_out(const struct survey *survey)
{
    uint64_t rejected = weir_stat(survey->source, WEIR_STAT_REJECTED);
    uint64_t future = weir_stat(survey->source, WEIR_STAT_FUTURE);
    if (rejected + future > 0 && !survey->options->text[OPTION_QUIET]) {
        complain("left out of the figures: %" PRIu64 " rejected, %" PRIu64 " far in the future",
                 rejected, future);
    }
}

/* The report comes before the page, so that a bad path loses nothing that was measured. */
static bool publish(const struct advice *advice)
{
    char *const *text = advice->survey->options->text;
    bool page_is_output = text[OPTION_HTML] && strcmp(text[OPTION_HTML], "-") == 0;
    (page_is_output ? print_page : text[OPTION_JSON] ? print_json : print_text)(advice, stdout);
    bool printed = (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
                   complain("standard output: %s", strerror(errno));
    mention_rows_left_out(advice->survey);
    return (!text[OPTION_HTML] || page_is_output ||
            (spares_other_files(advice->survey) && write_page(advice, text[OPTION_HTML]))) &&
           printed;
}

static bool conclude(struct survey *survey, double max_late_percent)
{
    /* Trials leave nothing behind, so a signal may simply end them. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (!survey_finish(survey)) {
        return complain("out of memory");
    }
    struct advice advice = {.survey = survey, .max_late_percent = max_late_percent};
    advice.rows = histogram_count(&survey->total.delays);
    advice.allowed = rows_allowed(advice.rows, max_late_percent);
    bool done = find_faults(&advice) && choose_bound(&advice) && compose_command(&advice) &&
                publish(&advice);
    free(advice.findings);
    free(advice.command);
    return done;
}

static int advise(const struct options *options)
{
    const char *max_late = options->text[OPTION_MAX_LATE];
    const char *page = options->text[OPTION_HTML];
    double percent = 0;
    if (!parse_max_late(max_late ? max_late : DEFAULT_MAX_LATE, &percent)) {
        return EXIT_USAGE;
    }
    if (page && strcmp(page, "-") == 0 && options->text[OPTION_JSON]) {
        complain("--html - and --json cannot both go to standard output");
        return EXIT_USAGE;
    }
    weir_job *job = weir_job_new();
    struct report report = {.options = options};
    struct survey survey;
    check_window(options, job);
    survey_plan(&survey, job, &report);
    int code = spares_other_files(&survey) ? run_conclude(job, run_job(job, &report), &report)
                                           : EXIT_USAGE;
    if (code == EXIT_DONE && weir_job_status(job) == WEIR_OK && !conclude(&survey, percent)) {
        code = EXIT_FAILED;
    }
    weir_job_free(job);
    survey_free(&survey);
    return code;
}

int advise_main(int argc, char **argv)
{
    struct options options;
    int code = EXIT_USAGE;
    if (options_parse(&options, COMMAND_ADVISE, argc, argv)) {
        code = options.text[OPTION_HELP] ? options_print_help(COMMAND_ADVISE, preamble, postscript)
                                         : advise(&options);
    }
    options_free(&options);
    return code;
}
