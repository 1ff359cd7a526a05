#include "engine.h"

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "memory.h"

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
    const struct source *source = &trial->dataset->sources[feeder->source];
    trial->setup->workload->feed(input, source->events, source->count);
    weir_push_end(input);
    return NULL;
}

static void feed_job(const struct trial *trial)
{
    struct feeder feeders[MAX_SOURCES];
    for (size_t i = 0; i < trial->setup->recipe.sources; i++) {
        feeders[i] = (struct feeder){.trial = trial, .source = i};
        if (pthread_create(&feeders[i].thread, NULL, feed_source, &feeders[i]) != 0) {
            errx(EXIT_FAILURE, "cannot start a thread to feed the job");
        }
    }
    for (size_t i = 0; i < trial->setup->recipe.sources; i++) {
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
    const struct setup *setup = trial.setup;
    double started = seconds_now();
    trial.job = weir_job_new();
    if (setup->workers > 0) {
        weir_job_set_workers(trial.job, setup->workers);
    }
    if (setup->batch > 0) {
        weir_job_set_batch_size(trial.job, setup->batch);
    }
    if (setup->checkpoint_ms > 0) {
        set_checkpoints(trial.job, weir_milliseconds(setup->checkpoint_ms));
    }
    if (setup->trace) {
        weir_record_trace(trial.job, setup->trace);
    }
    setup->workload->build(&trial);
    weir_status status = weir_job_start(trial.job);
    if (status == WEIR_OK && setup->workload->feed) {
        feed_job(&trial);
    }
    if (status != WEIR_OK || weir_job_wait(trial.job) != WEIR_OK) {
        warnx("%s: %s", setup->workload->name, weir_job_error(trial.job));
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

const char *engine_obstacle(const struct setup *setup)
{
    const struct workload *workload = setup->workload;
    if (setup->recipe.laps > 1 && (workload->one_lap || workload->prepare || workload->feed)) {
        return "its source cannot take --laps";
    }
    if (setup->checkpoint_ms > 0 && workload->run) {
        return "it cannot take --checkpoint-every";
    }
    if (setup->engine != WEIR || setup->input != FROM_MEMORY || setup->output != TO_CALLBACK) {
        return "it has no such form";
    }
    return NULL;
}

struct outcome engine_run(const struct trial *trial)
{
    const struct workload *workload = trial->setup->workload;
    double resident = restart_peak_memory();
    struct outcome outcome = workload->run ? workload->run(trial) : run_job(*trial);
    outcome.peak_bytes = peak_memory() - resident;
    return outcome;
}
