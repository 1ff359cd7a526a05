#include "options.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus a parameter's id. */
#define FIRST_PARAMETER 256

static const char introduction[] =
    "usage: weir-bench [WORKLOAD | FAMILY]... [OPTION]...\n"
    "\n"
    "Times jobs on generated events, and checks their results. Without a name it runs all\n"
    "but the slowest workloads, which takes about a minute.\n"
    "\n"
    "  --list                  name and describe the workloads\n"
    "  --all                   run every workload\n"
    "  --latency[=TIME]        measure that instead, for this long at each rate (10s)\n"
    "  --repeat N              timed runs, after one to warm up (3)\n"
    "  --rounds N              go through it all N times, to even out a noisy machine (1)\n"
    "  --no-verify             skip the reference, and only check that the runs agree\n"
    "  --trace[=FILE]          record a trace of each run and write its page (to /dev/null)\n"
    "  --peers PROGRAM         runs DuckDB and Flink: benchmarks/peers/measure\n"
    "  --json, --csv           print a line of that for each row, in place of the table\n"
    "  --svg FILE              also draw a chart\n"
    "\n"
    "These override what a workload sets, which is mostly what is in brackets. A list, such\n"
    "as --keys 1,1k,1M or --window 10ms,1s, runs every combination.\n"
    "\n";

static const struct option plain_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"list", no_argument, NULL, 'l'},
    {"all", no_argument, NULL, 'a'},
    {"repeat", required_argument, NULL, 'r'},
    {"rounds", required_argument, NULL, 'R'},
    {"no-verify", no_argument, NULL, 'n'},
    {"trace", optional_argument, NULL, 't'},
    {"json", no_argument, NULL, 'j'},
    {"csv", no_argument, NULL, 'c'},
    {"svg", required_argument, NULL, 's'},
    {"peers", required_argument, NULL, 'p'},
    {"latency", optional_argument, NULL, 'y'},
    {0},
};

static const struct parameter latency_parameter = {
    .name = "latency", .kind = DURATION, .least = 1, .most = 600000};

static void print_help(void)
{
    static const char *const kinds[] = {[NUMBER] = "N", [DURATION] = "TIME", [CHOICE] = "NAME"};
    fputs(introduction, stdout);
    for (const struct parameter *p = parameters; p < parameters + PARAMETER_COUNT; p++) {
        printf("  --%s %-*s%s", p->name, 21 - (int)strlen(p->name), kinds[p->kind], p->help);
        for (size_t i = 0; p->choices && p->choices[i]; i++) {
            printf("%s%s", i > 0 ? ", " : ": ", p->choices[i]);
        }
        putchar('\n');
    }
}

static void list_workloads(void)
{
    for (const struct family *family = families; family->name; family++) {
        printf("%s%s\n", family->name, family->on_request ? " (only when asked for)" : "");
        for (const struct workload *workload = family->workloads; workload->name; workload++) {
            printf("  %-18s %s\n", workload->name, workload->summary);
        }
    }
}

static struct sweep parse_sweep(const struct parameter *parameter, char *list)
{
    struct sweep sweep = {0};
    for (; list; sweep.count++) {
        if (sweep.count == MAX_SWEEP) {
            errx(EXIT_USAGE, "--%s takes at most %d values", parameter->name, MAX_SWEEP);
        }
        sweep.labels[sweep.count] = strsep(&list, ",");
        sweep.values[sweep.count] = parameter_parse(parameter, sweep.labels[sweep.count]);
    }
    return sweep;
}

static size_t parse_count(const char *option, const char *text)
{
    return parameter_parse(&(struct parameter){.name = option, .least = 1, .most = 1000}, text);
}

static void take_option(struct options *options, int option)
{
    switch (option) {
    case 'h':
        print_help();
        exit(EXIT_SUCCESS);
    case 'l':
        list_workloads();
        exit(EXIT_SUCCESS);
    case 'a':
        options->all = true;
        break;
    case 'r':
        options->repeats = parse_count("repeat", optarg);
        break;
    case 'R':
        options->rounds = parse_count("rounds", optarg);
        break;
    case 'n':
        options->verify = false;
        break;
    case 't':
        options->trace = optarg ? optarg : "/dev/null";
        break;
    case 'p':
        options->peers = optarg;
        break;
    case 'y':
        options->latency_ms = parameter_parse(&latency_parameter, optarg ? optarg : "10s");
        break;
    case 'j':
        options->format = JSON;
        break;
    case 'c':
        options->format = CSV;
        break;
    case 's':
        options->chart = optarg;
        break;
    default:
        errx(EXIT_USAGE, "--help lists the options");
    }
}

static void check_together(const struct options *options)
{
    if (options->all && options->name_count > 0) {
        errx(EXIT_USAGE, "give --all or the names of workloads, not both");
    }
    bool about_workloads =
        options->all || options->name_count > 0 || options->chart || options->trace;
    for (size_t id = 0; id < PARAMETER_COUNT; id++) {
        about_workloads |= options->sweeps[id].count > (id == WORKERS ? 1 : 0);
    }
    if (options->latency_ms > 0 && about_workloads) {
        errx(EXIT_USAGE, "--latency[=TIME] takes only --json, --csv and one number of --workers");
    }
}

struct options parse_options(int argc, char **argv)
{
    struct option known[PARAMETER_COUNT + sizeof plain_options / sizeof plain_options[0]];
    for (int id = 0; id < PARAMETER_COUNT; id++) {
        known[id] =
            (struct option){parameters[id].name, required_argument, NULL, FIRST_PARAMETER + id};
    }
    memcpy(known + PARAMETER_COUNT, plain_options, sizeof plain_options);

    struct options options = {.repeats = 3, .rounds = 1, .verify = true};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option >= FIRST_PARAMETER) {
            int id = option - FIRST_PARAMETER;
            options.sweeps[id] = parse_sweep(&parameters[id], optarg);
        } else {
            take_option(&options, option);
        }
    }
    options.names = argv + optind;
    options.name_count = (size_t)(argc - optind);
    check_together(&options);
    return options;
}
