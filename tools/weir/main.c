/* The weir command: picks a subcommand. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "advise/advise.h"
#include "command.h"
#include "run/run.h"
#include "study/study.h"

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"run", run_main, "aggregate the events of files or sockets in windows"},
    {"advise", advise_main, "measure disorder, and choose a bound from the evidence"},
    {"study", study_main, "learn watermarks: step through a scenario, with each step explained"},
};

#define COMMAND_COUNT (sizeof commands / sizeof commands[0])

static void print_usage(FILE *file)
{
    fputs("Usage: weir COMMAND [ARGUMENT]...\nParallel event-time dataflow.\n\n", file);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        fprintf(file, "  %-8s%s\n", commands[i].name, commands[i].purpose);
    }
    fputs("\nFor example:\n"
          "  weir run trades.csv --time time --key symbol --tumbling 1m --agg count,max:price\n\n"
          "weir COMMAND --help describes a command, and weir --version prints the version.\n",
          file);
}

/* A file that we opened would take the number of a closed standard descriptor, and then get what
 * was meant for that. One opened the wrong way round holds the place, and fails any use. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) {
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* One write a line, so that lines from several threads or processes stay whole. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    struct guess guess = {.typed = argv[1]};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].main(argc - 1, argv + 1);
        }
        guess_consider(&guess, commands[i].name);
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("weir " WEIR_VERSION);
    } else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
    } else {
        complain_of_unknown("command", "", &guess, "weir --help lists them");
        return EXIT_USAGE;
    }
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}
