#include "runtime/exec/system.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <weir/job.h>

bool thread_start(weir_job *job, pthread_t *thread, void *(*run)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0) {
        weir_job_fail(job, WEIR_FAILED, "cannot start a thread: %s", strerrordesc_np(error));
    }
    return error == 0;
}

/* Finds the first line of a file that starts with `prefix`, and returns the rest of it or NULL. */
static char *read_line(const char *path, const char *prefix, char *line, int size)
{
    FILE *file = fopen(path, "re");
    char *found = NULL;
    while (file && !found && fgets(line, size, file)) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            line[strcspn(line, "\n")] = '\0';
            found = line + strlen(prefix);
        }
    }
    if (file) {
        (void)fclose(file);
    }
    return found;
}

/* cpu.max holds a quota and a period, with "max" for no quota. */
static size_t quota_of_group(const char *group)
{
    char path[PATH_MAX + 32];
    char line[64];
    (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
    char *rest = read_line(path, "", line, sizeof line);
    size_t quota = rest ? strtoul(rest, &rest, 10) : 0;
    size_t period = quota ? strtoul(rest, NULL, 10) : 0;
    return period ? (quota + period - 1) / period : SIZE_MAX;
}

/* The tightest quota of the process's control group (version 2) and those above it. */
static size_t quota_cores(void)
{
    char line[PATH_MAX];
    char *group = read_line("/proc/self/cgroup", "0::", line, sizeof line);
    size_t cores = SIZE_MAX;
    while (group) {
        cores = min_size(cores, quota_of_group(group));
        char *slash = strrchr(group, '/');
        if (!slash) {
            break;
        }
        *slash = '\0';
    }
    return cores;
}

size_t usable_cores(void)
{
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                       : WEIR_MAX_PARALLELISM;
    return min_size(min_size(cores, quota_cores()), WEIR_MAX_PARALLELISM);
}
