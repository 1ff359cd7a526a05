#include "system.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "memory.h"

int64_t nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double seconds_now(void)
{
    return (double)nanoseconds_now() / 1e9;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, argument);
    if (errno != 0) {
        err(EXIT_FAILURE, "cannot start a thread");
    }
    return thread;
}

FILE *temporary_file(void)
{
    FILE *file = tmpfile();
    if (!file) {
        err(EXIT_FAILURE, "cannot make a temporary file");
    }
    return file;
}

char *temporary_directory(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = format_text("%s/weir-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(path)) {
        err(EXIT_FAILURE, "%s", path);
    }
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_directory(char *path)
{
    if (nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS) != 0) {
        err(EXIT_FAILURE, "cannot remove %s", path);
    }
    free(path);
}

struct cost run_program(char *const *arguments, FILE *output)
{
    FILE *messages = temporary_file();
    malloc_trim(0); /* The child's peak starts at what it inherits. */
    double started = seconds_now();

    /* After posix_spawn, which shares our memory for a moment, the child's peak would be ours. */
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(messages), STDERR_FILENO);
        execv(arguments[0], arguments);
        perror(arguments[0]);
        _exit(EXIT_FAILURE);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child) {
        err(EXIT_FAILURE, "cannot run %s", arguments[0]);
    }
    struct cost cost = {seconds_now() - started, (double)usage.ru_maxrss * 1024};

    rewind(messages);
    for (int byte; status != 0 && (byte = getc(messages)) != EOF;) {
        putc(byte, stderr);
    }
    fclose(messages);
    if (status != 0) {
        errx(EXIT_FAILURE, "%s failed", arguments[0]);
    }
    return cost;
}

const char *json_member(FILE *output, const char *name)
{
    static char start[4096];
    rewind(output);
    start[fread(start, 1, sizeof start - 1, output)] = '\0';
    char label[64];
    snprintf(label, sizeof label, "\"%s\":", name);
    const char *member = strstr(start, label);
    if (!member) {
        errx(EXIT_FAILURE, "there is no \"%s\" in the output: %s", name, start);
    }
    return member + strlen(label);
}
