/* A baseline that no engine can beat: as many threads as Weir has only read the input. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "engine.h"
#include "system.h"

#define BUFFER_SIZE (128 * 1024)

struct reader {
    pthread_t thread;
    const struct trial *trial;
    size_t first_source, step;
    struct tally tally;
};

static uint64_t count_lines(const char *path)
{
    char buffer[BUFFER_SIZE];
    uint64_t lines = 0;
    int file = open(path, O_RDONLY);
    for (ssize_t length; (length = read(file, buffer, sizeof buffer)) != 0;) {
        if (length < 0) {
            err(EXIT_FAILURE, "%s", path);
        }
        /* A count of one byte lets the compiler compare a vector of bytes at a time. */
        for (ssize_t first = 0; first < length; first += 240) {
            uint8_t some = 0;
            for (ssize_t i = first; i < MIN(first + 240, length); i++) {
                some += buffer[i] == '\n';
            }
            lines += some;
        }
    }
    close(file);
    return lines;
}

static void *read_sources(void *argument)
{
    struct reader *reader = argument;
    const struct trial *trial = reader->trial;
    const struct setup *setup = trial->setup;
    for (size_t i = reader->first_source; i < setup->recipe.sources; i += reader->step) {
        if (setup->input == FROM_MEMORY) {
            const struct source *source = &trial->dataset->sources[i];
            tally_fields(&reader->tally, source->events, source->count);
        } else {
            size_t headings = setup->input == FROM_CSV;
            reader->tally.results += count_lines(trial->files->paths[i]) - headings;
        }
    }
    return NULL;
}

static size_t default_workers(void)
{
    weir_job *job = weir_job_new();
    size_t workers = weir_job_workers(job);
    weir_job_free(job);
    return workers;
}

static struct outcome run(struct trial *trial)
{
    struct reader readers[WEIR_MAX_PARALLELISM];
    size_t count = trial->setup->workers > 0 ? trial->setup->workers : default_workers();
    struct outcome outcome = {.peak_bytes = NAN};
    double started = seconds_now();
    for (size_t i = 0; i < count; i++) {
        readers[i] = (struct reader){.trial = trial, .first_source = i, .step = count};
        readers[i].thread = start_thread(read_sources, &readers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(readers[i].thread, NULL);
        tally_merge(&outcome.tally, readers[i].tally);
    }
    outcome.seconds = seconds_now() - started;
    return outcome;
}

static struct tally expect(const struct trial *trial, const struct reference *reference)
{
    if (trial->setup->input == FROM_MEMORY) {
        return expect_fields(trial, reference);
    }
    return (struct tally){.results = reference->recipe.events};
}

static const char *obstacle(const struct setup *setup)
{
    if (setup->recipe.laps > 1 || setup->input == FROM_GZIP ||
        (setup->input == FROM_MEMORY && setup->workload->prepare)) {
        return "that baseline reads one lap of the plain events, or of plain files";
    }
    return NULL;
}

const struct engine read_engine = {.obstacle = obstacle, .run = run, .expect = expect};
