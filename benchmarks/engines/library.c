/* A job in this process, through the public API. */
#include <err.h>
#include <stdlib.h>

#include "check/output.h"
#include "engine.h"
#include "memory.h"
#include "system.h"

struct feeder {
    pthread_t thread;
    const struct trial *trial;
    size_t source;
};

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
    size_t count = trial->setup->recipe.sources;
    for (size_t i = 0; i < count; i++) {
        feeders[i] = (struct feeder){.trial = trial, .source = i};
        feeders[i].thread = start_thread(feed_source, &feeders[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(feeders[i].thread, NULL);
    }
}

static void set_up_job(struct trial *trial)
{
    const struct setup *setup = trial->setup;
    if (setup->workers > 0) {
        weir_job_set_workers(trial->job, setup->workers);
    }
    if (setup->batch > 0) {
        weir_job_set_batch_size(trial->job, setup->batch);
    }
    if (setup->checkpoint_ms > 0) {
        char *directory = format_text("%s/checkpoints", trial->directory);
        weir_job_set_checkpoints(trial->job, directory, weir_milliseconds(setup->checkpoint_ms));
        free(directory);
    }
    if (setup->trace) {
        weir_record_trace(trial->job, setup->trace);
    }
}

/* The time includes building the graph, and starting and stopping the workers. */
static struct outcome run_job(struct trial *trial)
{
    const struct workload *workload = trial->setup->workload;
    double started = seconds_now();
    trial->job = weir_job_new();
    set_up_job(trial);
    workload->build(trial);
    weir_status status = weir_job_start(trial->job);
    if (status == WEIR_OK && workload->feed) {
        feed_job(trial);
    }
    if (status != WEIR_OK || weir_job_wait(trial->job) != WEIR_OK) {
        warnx("%s: %s", workload->name, weir_job_error(trial->job));
        weir_job_free(trial->job);
        exit(EXIT_FAILURE);
    }

    struct outcome outcome = {.seconds = seconds_now() - started};
    outcome.checkpoints = weir_checkpoint_stat(trial->job, WEIR_CHECKPOINT_LATEST);
    outcome.longest_pause =
        (double)weir_checkpoint_stat(trial->job, WEIR_CHECKPOINT_LONGEST_PAUSE) / 1e9;
    weir_job_free(trial->job);
    for (size_t task = 0; task < WEIR_MAX_PARALLELISM; task++) {
        tally_merge(&outcome.tally, trial->tallies[task]);
    }
    return outcome;
}

static struct outcome run(struct trial *trial)
{
    const struct setup *setup = trial->setup;
    double resident = restart_peak_memory();
    struct outcome outcome = setup->workload->run ? setup->workload->run(trial) : run_job(trial);
    outcome.peak_bytes = growth_of_peak_memory(resident);
    if (setup->output != TO_DEFAULT) {
        char *path = output_path(trial);
        outcome.tally = tally_output(setup, path);
        free(path);
    }
    return outcome;
}

static const char *obstacle(const struct setup *setup)
{
    const struct workload *workload = setup->workload;
    bool from_files = setup->input != FROM_MEMORY;
    if ((!workload->build && !workload->run) || workload->reads_files != from_files) {
        return "it reads only files";
    }
    if (setup->recipe.laps > 1 &&
        (from_files || workload->one_lap || workload->prepare || workload->feed)) {
        return "its source cannot take --laps";
    }
    if (setup->checkpoint_ms > 0 && workload->run) {
        return "it cannot take --checkpoint-every";
    }
    return setup->output != TO_DEFAULT && !workload->command ? "it cannot take --output" : NULL;
}

const struct engine library_engine = {.obstacle = obstacle, .run = run};
