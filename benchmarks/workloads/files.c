/* The tumble job from files to a file, as a whole `weir run` process.
 *
 * The files have no names, and the command reaches them through /dev/fd, so that an interrupted
 * benchmark leaves no gigabyte behind. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine.h"
#include "files.h"
#include "memory.h"
#include "stages.h"

struct inputs {
    FILE *files[2];
    char paths[2][32];
};

static FILE *temporary_file(void)
{
    FILE *file = tmpfile();
    if (!file) {
        err(EXIT_FAILURE, "cannot make a temporary file");
    }
    return file;
}

void *write_inputs(const struct dataset *dataset)
{
    struct inputs *inputs = allocate(1, sizeof *inputs);
    for (size_t source = 0; source < 2; source++) {
        FILE *file = inputs->files[source] = temporary_file();
        snprintf(inputs->paths[source], sizeof inputs->paths[source], "/dev/fd/%d", fileno(file));
        fputs("ts,key,value\n", file);
        for (size_t i = 0; i < dataset->sources[source].count; i++) {
            struct event event = draw_event(&dataset->recipe, source, i);
            fprintf(file, "%" PRId64 ",k%" PRIu64 ",%" PRId64 "\n", event.ts, event.key,
                    event.value);
        }
        if (fflush(file) != 0 || ferror(file)) {
            err(EXIT_FAILURE, "cannot write a temporary file");
        }
    }
    return inputs;
}

void close_inputs(void *prepared)
{
    struct inputs *inputs = prepared;
    for (size_t source = 0; source < 2; source++) {
        fclose(inputs->files[source]);
    }
    free(inputs);
}

/* The weir that is beside this program. */
static void find_command(char path[PATH_MAX])
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        err(EXIT_FAILURE, "/proc/self/exe");
    }
    snprintf(path, PATH_MAX, "%s/weir", dirname(self));
}

/* Runs a command to its end, with its output in `output`. What it says on standard error is shown
 * only if it fails. */
static void run_command(const char *const *arguments, FILE *output)
{
    FILE *messages = temporary_file();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);

    pid_t child;
    int status;
    errno = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    if (errno != 0 || waitpid(child, &status, 0) != child) {
        err(EXIT_FAILURE, "cannot run %s", arguments[0]);
    }
    if (status != 0) {
        rewind(messages);
        for (int byte; (byte = getc(messages)) != EOF;) {
            putc(byte, stderr);
        }
        errx(EXIT_FAILURE, "%s failed", arguments[0]);
    }
    posix_spawn_file_actions_destroy(&actions);
    fclose(messages);
}

/* Reads `prefix`, a number and a comma from `*text`. */
static int64_t take_number(char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) == 0) {
        char *end;
        int64_t number = strtoll(*text + length, &end, 10);
        if (*end == ',') {
            *text = end + 1;
            return number;
        }
    }
    errx(EXIT_FAILURE, "unexpected output from weir run: %s", *text);
}

static struct tally tally_output(FILE *output)
{
    static const char header[] = "window_start,window_end,key,count,sum_value,firing\n";
    char line[256];
    rewind(output);
    if (!fgets(line, sizeof line, output) || strcmp(line, header) != 0) {
        errx(EXIT_FAILURE, "the output of weir run does not have the expected header");
    }

    struct tally tally = {0};
    while (fgets(line, sizeof line, output)) {
        char *rest = line;
        int64_t start_ms = take_number(&rest, "");
        take_number(&rest, "");
        uint64_t key = mix((uint64_t)take_number(&rest, "k"));
        int64_t count = take_number(&rest, "");
        tally_result(&tally, key, start_ms, count, take_number(&rest, ""));
    }
    return tally;
}

struct outcome run_csv(const struct trial *trial)
{
    const struct setup *settings = trial->setup;
    if (settings->batch > 0 || settings->combining != WEIR_COMBINE_ADAPTIVE || settings->trace) {
        warnx("csv: --batch, --combining and --trace do not apply, so it runs with the defaults");
    }
    if (settings->recipe.sources != 2) {
        errx(EXIT_FAILURE, "csv reads two sources");
    }
    const struct inputs *inputs = trial->prepared;
    char command[PATH_MAX];
    char size[32];
    char bound[32];
    char workers[32];
    find_command(command);
    snprintf(size, sizeof size, "%" PRId64 "ms", trial->setup->shape.size_ms);
    snprintf(bound, sizeof bound, "%" PRId64 "ms", settings->recipe.disorder_ms);
    snprintf(workers, sizeof workers, "%zu", settings->workers);

    /* clang-format off */
    const char *const arguments[] = {
        command, "run", inputs->paths[0], inputs->paths[1],
        "--time", "ts", "--time-unit", "ms", "--bound", bound, "--drop-late",
        "--key", "key", "--tumbling", size, "--agg", "count,sum:value", "--output-time", "ms",
        settings->workers > 0 ? "--workers" : NULL, workers, NULL,
    };
    /* clang-format on */

    FILE *output = temporary_file();
    double started = seconds_now();
    run_command(arguments, output);
    struct outcome outcome = {.seconds = seconds_now() - started};
    outcome.tally = tally_output(output);
    fclose(output);
    return outcome;
}
