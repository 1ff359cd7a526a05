#include "trial.h"

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct feeder {
    pthread_t thread;
    const struct trial *trial;
    size_t source;
};

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *feed_source(void *argument)
{
    const struct feeder *feeder = argument;
    const struct trial *trial = feeder->trial;
    weir_input *input = trial->inputs[feeder->source];
    trial->workload->feed(input, trial->dataset->events[feeder->source], trial->dataset->count);
    weir_push_end(input);
    return NULL;
}

static void feed_job(const struct trial *trial)
{
    struct feeder feeders[SOURCES];
    for (size_t i = 0; i < SOURCES; i++) {
        feeders[i] = (struct feeder){.trial = trial, .source = i};
        if (pthread_create(&feeders[i].thread, NULL, feed_source, &feeders[i]) != 0) {
            errx(EXIT_FAILURE, "cannot start a thread to feed the job");
        }
    }
    for (size_t i = 0; i < SOURCES; i++) {
        pthread_join(feeders[i].thread, NULL);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_checkpoints(weir_job *job, void *directory)
{
    (void)job;
    if (nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS) != 0) {
        warn("cannot remove %s", (const char *)directory);
    }
}

static void set_checkpoints(weir_job *job, weir_duration interval)
{
    char path[PATH_MAX];
    const char *parent = getenv("TMPDIR");
    (void)snprintf(path, sizeof path, "%s/weir-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(path)) {
        err(EXIT_FAILURE, "%s", path);
    }
    weir_job_set_checkpoints(job, path, interval);
    weir_job_on(job, WEIR_JOB_FREED, remove_checkpoints, weir_job_strdup(job, path));
}

/* The time includes building the graph, and starting and stopping the workers. */
static struct outcome run_job(struct trial trial)
{
    double started = seconds_now();
    trial.job = weir_job_new();
    if (trial.settings->workers > 0) {
        weir_job_set_workers(trial.job, trial.settings->workers);
    }
    if (trial.settings->batch > 0) {
        weir_job_set_batch_size(trial.job, trial.settings->batch);
    }
    if (trial.settings->checkpoint_interval.nanoseconds > 0) {
        set_checkpoints(trial.job, trial.settings->checkpoint_interval);
    }
    if (trial.settings->trace) {
        weir_record_trace(trial.job, trial.settings->trace);
    }
    trial.workload->build(&trial);
    if (trial.dataset->laps > 1 && !trial.reads_laps) {
        weir_job_fail(trial.job, WEIR_INVALID, "its source cannot take --laps");
    }
    weir_status status = weir_job_start(trial.job);
    if (status == WEIR_OK && trial.workload->feed) {
        feed_job(&trial);
    }
    if (status != WEIR_OK || weir_job_wait(trial.job) != WEIR_OK) {
        warnx("%s: %s", trial.workload->name, weir_job_error(trial.job));
        weir_job_free(trial.job);
        exit(EXIT_FAILURE);
    }

    struct outcome outcome = {.seconds = seconds_now() - started};
    outcome.checkpoints = weir_checkpoint_stat(trial.job, WEIR_CHECKPOINT_LATEST);
    outcome.longest_pause =
        (double)weir_checkpoint_stat(trial.job, WEIR_CHECKPOINT_LONGEST_PAUSE) / 1e9;
    weir_job_free(trial.job);
    for (size_t task = 0; task < WEIR_MAX_PARALLELISM; task++) {
        tally_merge(&outcome.tally, trial.tallies[task]);
    }
    return outcome;
}

static struct outcome run_once(const struct trial *trial)
{
    return trial->workload->run ? trial->workload->run(trial) : run_job(*trial);
}

static int compare_seconds(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    return (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
}

struct outcome time_workload(const struct workload *workload, const struct dataset *dataset,
                             const struct settings *settings, size_t repeats)
{
    struct trial trial = {.workload = workload, .settings = settings, .dataset = dataset};
    if (workload->run && (dataset->laps > 1 || settings->checkpoint_interval.nanoseconds > 0)) {
        errx(EXIT_FAILURE, "%s takes neither --laps nor --checkpoint-every", workload->name);
    }
    if (workload->prepare) {
        trial.prepared = workload->prepare(dataset);
    }

    struct dataset one_lap = *dataset;
    one_lap.laps = 1;
    trial.dataset = &one_lap;
    struct outcome outcome = run_once(&trial);
    trial.dataset = dataset;
    double *seconds = allocate(repeats, sizeof *seconds);
    for (size_t i = 0; i < repeats; i++) {
        struct outcome again = run_once(&trial);
        bool comparable = i > 0 || dataset->laps == 1;
        if (comparable && !workload_tallies_agree(workload, again.tally, outcome.tally)) {
            errx(EXIT_FAILURE, "%s: two runs gave different results", workload->name);
        }
        seconds[i] = again.seconds;
        if (i == 0 || again.longest_pause > outcome.longest_pause) {
            outcome = again;
        }
    }
    outcome.seconds = median(seconds, repeats);

    free(seconds);
    if (workload->release) {
        workload->release(trial.prepared);
    }
    return outcome;
}
