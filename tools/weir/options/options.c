#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../command.h"

/* getopt_long returns these, which are clear of every character. */
#define FIRST_CODE 256
#define OPERAND 1

static const struct {
    const char *name;
    const char *argument; /* Or NULL for a flag. One that ends in ",..." may be given again. */
    const char *help;
    const char *heading;
} table[OPTION_COUNT] = {
#define OPTION(id, name_, argument_, ...) \
    [id] = {.name = name_, .argument = argument_, .help = __VA_ARGS__}
    OPTION(OPTION_CONNECT, "connect", "HOST:PORT", "read from a TCP server", .heading = "Input"),
    OPTION(OPTION_LISTEN, "listen", "[HOST:]PORT", "read from TCP clients (default: loopback)"),
    OPTION(OPTION_FORMAT, "format", "FORMAT", "csv, tsv or jsonl (default: find out)"),
    OPTION(OPTION_DELIMITER, "delimiter", "CHAR", "a character, or tab (default: find out)"),
    OPTION(OPTION_NO_HEADER, "no-header", NULL, "there is no header; columns are 1, 2, ..."),
    OPTION(OPTION_COLUMNS, "columns", "NAME,...", "there is no header; columns have these names"),
    OPTION(OPTION_ENCODING, "encoding", "NAME", "as iconv names it (default: UTF-8)"),
    OPTION(OPTION_DECIMAL, "decimal", "MARK", ". or , (default: find out)"),

    OPTION(OPTION_TIME, "time", "COLUMN", "event time: ISO 8601, or a number", .heading = "Time"),
    OPTION(OPTION_TIME_UNIT, "time-unit", "UNIT", "s, ms, us or ns (default: infer if evident)"),
    OPTION(OPTION_TIME_FORMAT, "time-format", "FORMAT", "as strptime, with %f for a fraction"),
    OPTION(OPTION_BOUND, "bound", "DURATION", "how far out of order events may be, or none"),
    OPTION(OPTION_IDLE_TIMEOUT, "idle-timeout", "DURATION", "stop waiting for a silent connection"),
    OPTION(OPTION_MAX_LAG, "max-lag", "DURATION", "in silence, keep this close to the clock"),
    OPTION(OPTION_MAX_JUMP, "max-jump", "DURATION", "set aside a lone event this far ahead"),
    OPTION(OPTION_ARRIVAL_ORDER, "arrival-order", NULL, "judge files on arrival, as live input is"),
    OPTION(OPTION_INGESTION_TIME, "ingestion-time", NULL, "use the clock as each row is read"),
    OPTION(OPTION_PROCESSING_TIME, "processing-time", NULL, "use the clock at the window"),

    OPTION(OPTION_TUMBLING, "tumbling", "SIZE", "windows end to end", .heading = "Windows"),
    OPTION(OPTION_SLIDING, "sliding", "SIZE/SLIDE", "a window of SIZE every SLIDE"),
    OPTION(OPTION_SESSION, "session", "GAP", "a window until GAP of silence"),
    OPTION(OPTION_COUNT_WINDOW, "count-window", "N[/EVERY]", "the last N rows, every EVERY rows"),
    OPTION(OPTION_KEY, "key", "COLUMN,...", "a result for each value of these columns"),
    OPTION(OPTION_AGG, "agg", "AGGREGATE,...", "what to work out (default: count)"),
    OPTION(OPTION_OFFSET, "offset", "DURATION", "move windows off the epoch"),
    OPTION(OPTION_LATENESS, "lateness", "DURATION", "fire again for events up to this late"),
    OPTION(OPTION_EARLY, "early", "INTERVAL", "also fire open windows, by the clock"),
    OPTION(OPTION_FINAL, "final", NULL, "leave out early and late firings"),
    OPTION(OPTION_TOP, "top", "N[:RESULT]", "only the N keys with the largest RESULT"),
    OPTION(OPTION_SELECT, "select", "COLUMN,...", "with no window, forward only these columns"),

    OPTION(OPTION_ARRIVAL, "arrival", "COLUMN", "when each row arrived, for transport delay",
           .heading = "Advice"),
    OPTION(OPTION_MAX_LATE, "max-late", "PERCENT", "the share that may be late (default: 0.1%)"),
    OPTION(OPTION_JSON, "json", NULL, "print one JSON object in place of the report"),
    OPTION(OPTION_HTML, "html", "FILE", "also write the report as a page, with a plot"),
    OPTION(OPTION_SQLITE, "sqlite", "FILE", "store each row's times and delay"),

    OPTION(OPTION_OUTPUT, "output", "FILE", ".csv, .tsv, .jsonl, those with .gz, or .sqlite",
           .heading = "Output"),
    OPTION(OPTION_OUTPUT_FORMAT, "output-format", "FORMAT", "csv, tsv, jsonl, table or sqlite"),
    OPTION(OPTION_OUTPUT_TIME, "output-time", "UNIT", "s, ms, us, ns or iso (the default, in UTC)"),
    OPTION(OPTION_TABLE, "table", "NAME", "the SQLite table (default: results)"),
    OPTION(OPTION_LATE_OUTPUT, "late-output", "FILE", "late rows (default: standard error)"),
    OPTION(OPTION_DROP_LATE, "drop-late", NULL, "count late rows and drop them"),
    OPTION(OPTION_REJECTED_OUTPUT, "rejected-output", "FILE", "collect bad rows and go on"),
    OPTION(OPTION_FUTURE_OUTPUT, "future-output", "FILE", "rows set aside by --max-jump"),

    OPTION(OPTION_CHECKPOINT_DIR, "checkpoint-dir", "DIR", "save progress here, and resume from it",
           .heading = "Checkpoints"),
    OPTION(OPTION_CHECKPOINT_EVERY, "checkpoint-every", "TIME", "how often (default: 10s)"),

    OPTION(OPTION_TRACE, "trace", "FILE", "watermarks and late rows, as .html or .jsonl",
           .heading = "Watching"),
    OPTION(OPTION_METRICS, "metrics", "FILE", "statistics for Prometheus, every second"),
    OPTION(OPTION_DOT, "dot", "FILE", "the plan, for Graphviz"),

    OPTION(OPTION_FROM_END, "from-end", NULL, "skip what the topic already holds",
           .heading = "Kafka"),
    OPTION(OPTION_UNTIL_END, "until-end", NULL, "replay what the topic holds, and stop"),
    OPTION(OPTION_INSTANCE, "instance", "I/N", "read share I, from 1, of N of its partitions"),
    OPTION(OPTION_OUTPUT_WATERMARKS, "output-watermarks", NULL, "write them, for --bound writers"),
    OPTION(OPTION_KAFKA_CONFIG, "kafka-config", "FILE", "librdkafka's properties: TLS, SASL, ..."),

    OPTION(OPTION_WORKERS, "workers", "N", "threads (default: one a core)", .heading = "Running"),
    OPTION(OPTION_PARALLELISM, "parallelism", "N", "tasks an operator (default: one a worker)"),
    OPTION(OPTION_MEMORY_LIMIT, "memory-limit", "SIZE", "fail rather than hold more: 500M, 2G"),
    OPTION(OPTION_QUIET, "quiet", NULL, "no progress, watermarks or summary"),
    OPTION(OPTION_HELP, "help", NULL, "print this and exit"),
#undef OPTION
};

int options_print_help(enum command command, const char *preamble, const char *postscript)
{
    fputs(preamble, stdout);
    const char *heading = NULL;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        heading = table[i].heading ? table[i].heading : heading;
        if (!command_takes(command, i)) {
            continue;
        }
        char usage[64];
        snprintf(usage, sizeof usage, "--%s %s", table[i].name,
                 table[i].argument ? table[i].argument : "");
        if (heading) {
            printf("\n%s:\n", heading);
            heading = NULL;
        }
        printf("  %-26s%s\n", usage, table[i].help);
    }
    fputs(postscript, stdout);
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}

const char *command_name(enum command command)
{
    return command == COMMAND_RUN ? "weir run" : "weir advise";
}

const char *option_name(enum option_id id)
{
    return table[id].name;
}

static bool keep(struct options *options, enum option_id id, const char *argument)
{
    char *earlier = options->text[id];
    if (!command_takes(options->command, id)) {
        return complain(
            "--%s is for %s, not %s", table[id].name,
            command_name(options->command == COMMAND_RUN ? COMMAND_ADVISE : COMMAND_RUN),
            command_name(options->command));
    }
    if (table[id].argument && (!*argument || strncmp(argument, "--", 2) == 0)) {
        return complain("--%s needs %s", table[id].name, table[id].argument);
    }
    if (earlier && !table[id].argument) {
        return true;
    }
    if (earlier && !strstr(table[id].argument, ",...")) {
        return complain("--%s is given twice", table[id].name);
    }
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", argument) < 0) {
        return complain("out of memory");
    }
    free(earlier);
    options->text[id] = joined;
    return true;
}

static bool complain_of_option(enum command command, const char *typed)
{
    char name[64];
    typed += strspn(typed, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    struct guess guess = {.typed = name};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (strcmp(name, table[i].name) == 0 && !table[i].argument && strchr(typed, '=')) {
            return complain("--%s takes no value", name);
        }
        if (command_takes(command, i)) {
            guess_consider(&guess, table[i].name);
        }
    }
    char help[64];
    snprintf(help, sizeof help, "%s --help lists them", command_name(command));
    return complain_of_unknown("option", "--", &guess, help);
}

/* getopt_long takes any unique start of a name, which a later option could make ambiguous. */
static bool is_spelt_out(const char *typed, enum option_id id)
{
    return strcspn(typed, "=") == strlen("--") + strlen(table[id].name);
}

static bool take_option(struct options *options, int code, const char *typed)
{
    if (code == OPERAND) {
        options->files[options->file_count++] = optarg;
        return true;
    }
    if (code == 'h' || code == 'o') {
        return keep(options, code == 'h' ? OPTION_HELP : OPTION_OUTPUT, optarg ? optarg : "");
    }
    if (code == ':') {
        return keep(options, optopt == 'o' ? OPTION_OUTPUT : optopt - FIRST_CODE, "");
    }
    if (code == '?' && typed[1] != '-') {
        return complain("unknown option \"%.*s\" (options start with --)", (int)strcspn(typed, "="),
                        typed);
    }
    if (code == '?' || !is_spelt_out(typed, code - FIRST_CODE)) {
        return complain_of_option(options->command, typed);
    }
    return keep(options, code - FIRST_CODE, optarg ? optarg : "");
}

bool options_parse(struct options *options, enum command command, int argc, char **argv)
{
    struct option known[OPTION_COUNT + 1] = {{0}};
    for (int i = 0; i < OPTION_COUNT; i++) {
        known[i] =
            (struct option){table[i].name, table[i].argument ? required_argument : no_argument,
                            NULL, FIRST_CODE + i};
    }
    *options =
        (struct options){.command = command, .files = calloc((size_t)argc, sizeof *options->files)};
    if (!options->files) {
        return complain("out of memory");
    }
    for (int at = optind, code; (code = getopt_long(argc, argv, "-:ho:", known, NULL)) != -1;
         at = optind) {
        if (!take_option(options, code, argv[at])) {
            return false;
        }
    }
    while (optind < argc) {
        options->files[options->file_count++] = argv[optind++];
    }
    return options->text[OPTION_HELP] || options_check(options);
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        free(options->text[i]);
    }
    free((void *)options->files);
}
