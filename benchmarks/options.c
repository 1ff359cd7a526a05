#include "options.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../tools/weir/duration.h"

#define EXIT_USAGE 2
#define MAX_LAPS 10000
#define MAX_REPEATS 1000

static const char usage[] =
    "usage: weir-bench [WORKLOAD...] [OPTION...]\n"
    "\n"
    "Times jobs on generated events, each after a run to warm up. Without a name it runs\n"
    "tumble, wide, skew, slide, session, keyed and csv.\n"
    "\n"
    "  --list            name and describe the workloads\n"
    "  --all             run every workload\n"
    "  --events N        events in each of the two sources (20000000)\n"
    "  --laps N          read the events N times over, each time later, for a long run (1)\n"
    "  --seed S          picks the events (1)\n"
    "  --workers N       threads (one for each usable core)\n"
    "  --batch N         the most records in a batch\n"
    "  --combining MODE  aggregate ahead of the shuffle: off, adaptive or always (adaptive)\n"
    "  --checkpoint-every DURATION\n"
    "                    take checkpoints, in $TMPDIR, and report their count and longest pause\n"
    "  --trace[=FILE]    record a trace of each run and write its page (to /dev/null)\n"
    "  --repeat N        report the median of N runs (1)\n"
    "  --verify          check the results against a plain implementation, which is slow\n"
    "  --json            print a line of JSON for each workload\n";

static const char *const usual_workloads[] = {"tumble",  "wide",  "skew", "slide",
                                              "session", "keyed", "csv"};

static const struct option known_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"list", no_argument, NULL, 'l'},
    {"all", no_argument, NULL, 'a'},
    {"events", required_argument, NULL, 'n'},
    {"seed", required_argument, NULL, 's'},
    {"workers", required_argument, NULL, 'w'},
    {"batch", required_argument, NULL, 'b'},
    {"combining", required_argument, NULL, 'c'},
    {"repeat", required_argument, NULL, 'r'},
    {"verify", no_argument, NULL, 'v'},
    {"json", no_argument, NULL, 'j'},
    {"laps", required_argument, NULL, 'p'},
    {"checkpoint-every", required_argument, NULL, 'k'},
    {"trace", optional_argument, NULL, 't'},
    {0},
};

static uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most) {
        errx(EXIT_USAGE, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
             option, least, most, text);
    }
    return number;
}

static weir_combining parse_combining(const char *text)
{
    static const char *const names[] = {
        [WEIR_COMBINE_ADAPTIVE] = "adaptive",
        [WEIR_COMBINE_ALWAYS] = "always",
        [WEIR_COMBINE_NEVER] = "off",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(text, names[i]) == 0) {
            return (weir_combining)i;
        }
    }
    errx(EXIT_USAGE, "--combining takes off, adaptive or always, not \"%s\"", text);
}

static weir_duration parse_interval(const char *text)
{
    weir_duration interval;
    if (!parse_duration(text, &interval) || interval.nanoseconds <= 0) {
        errx(EXIT_USAGE, "--checkpoint-every takes a duration such as 1s or 250ms, not \"%s\"",
             text);
    }
    return interval;
}

static void list_workloads(void)
{
    for (size_t i = 0; workload_at(i); i++) {
        printf("%-16s %s\n", workload_at(i)->name, workload_at(i)->summary);
    }
}

static const struct workload **all_workloads(void)
{
    size_t count = 0;
    while (workload_at(count)) {
        count++;
    }
    const struct workload **workloads = allocate(count + 1, sizeof *workloads);
    for (size_t i = 0; i < count; i++) {
        workloads[i] = workload_at(i);
    }
    return workloads;
}

static const struct workload **named_workloads(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!workload_named(names[i])) {
            errx(EXIT_USAGE, "there is no workload \"%s\" (--list names them)", names[i]);
        }
    }
    const struct workload **workloads = allocate(count + 1, sizeof *workloads);
    for (size_t i = 0; i < count; i++) {
        workloads[i] = workload_named(names[i]);
    }
    return workloads;
}

static void take_option(struct options *options, int option)
{
    switch (option) {
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    case 'l':
        list_workloads();
        exit(EXIT_SUCCESS);
    case 'n':
        options->events = parse_number("--events", optarg, 1, UINT32_MAX);
        break;
    case 'p':
        options->laps = parse_number("--laps", optarg, 1, MAX_LAPS);
        break;
    case 'k':
        options->settings.checkpoint_interval = parse_interval(optarg);
        break;
    case 's':
        options->seed = parse_number("--seed", optarg, 0, UINT64_MAX);
        break;
    case 'w':
        options->settings.workers = parse_number("--workers", optarg, 1, WEIR_MAX_PARALLELISM);
        break;
    case 'b':
        options->settings.batch = parse_number("--batch", optarg, 1, WEIR_MAX_BATCH);
        break;
    case 'c':
        options->settings.combining = parse_combining(optarg);
        break;
    case 't':
        options->settings.trace = optarg ? optarg : "/dev/null";
        break;
    case 'r':
        options->repeats = parse_number("--repeat", optarg, 1, MAX_REPEATS);
        break;
    case 'v':
        options->verify = true;
        break;
    case 'j':
        options->json = true;
        break;
    default:
        errx(EXIT_USAGE, "--help lists the options");
    }
}

struct options parse_options(int argc, char **argv)
{
    struct options options = {.events = 20000000, .laps = 1, .seed = 1, .repeats = 1};
    bool all = false;
    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) != -1;) {
        if (option == 'a') {
            all = true;
        } else {
            take_option(&options, option);
        }
    }

    size_t name_count = (size_t)(argc - optind);
    if (all && name_count > 0) {
        errx(EXIT_USAGE, "give --all or the names of workloads, not both");
    }
    if (all) {
        options.workloads = all_workloads();
    } else if (name_count > 0) {
        options.workloads = named_workloads((const char *const *)argv + optind, name_count);
    } else {
        options.workloads =
            named_workloads(usual_workloads, sizeof usual_workloads / sizeof usual_workloads[0]);
    }
    return options;
}
