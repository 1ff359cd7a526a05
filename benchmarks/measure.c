#include "measure.h"

#include <err.h>
#include <inttypes.h>

#include "engine.h"

static void add_run(struct row *row, struct outcome outcome)
{
    size_t place = row->runs++;
    for (; place > 0 && row->seconds[place - 1] > outcome.seconds; place--) {
        row->seconds[place] = row->seconds[place - 1];
    }
    row->seconds[place] = outcome.seconds;

    struct outcome *worst = &row->worst;
    if (row->runs == 1) {
        *worst = outcome;
    }
    worst->peak_bytes = fmax(worst->peak_bytes, outcome.peak_bytes);
    if (outcome.longest_pause > worst->longest_pause) {
        worst->longest_pause = outcome.longest_pause;
        worst->checkpoints = outcome.checkpoints;
    }
}

static bool is_right(const struct setup *setup, struct tally got, struct tally expected)
{
    if (workload_tallies_agree(setup->workload, got, expected)) {
        return true;
    }
    warnx("%s on %s is wrong: %" PRIu64 " results, checksum %" PRIu64
          ", reals %.17g; expected %" PRIu64 ", %" PRIu64 ", %.17g",
          setup->workload->name, parameters[ENGINE].choices[setup->engine], got.results,
          got.checksum, got.reals, expected.results, expected.checksum, expected.reals);
    return false;
}

static struct tally ask_reference(struct bench *bench, const struct setup *setup)
{
    if (!bench->reference.events) {
        bench->reference = reference_sort(&bench->dataset);
    }
    return workload_expect(setup, &bench->reference);
}

static void warm_up(struct trial trial)
{
    struct setup one_lap = *trial.setup;
    one_lap.recipe.laps = 1;
    trial.setup = &one_lap;
    engine_run(&trial);
}

void measure_row(struct bench *bench, const struct options *options, struct row *row)
{
    const struct setup *setup = &row->setup;
    const struct workload *workload = setup->workload;
    if (dataset_load(&bench->dataset, &setup->recipe)) {
        reference_free(&bench->reference);
    }

    struct trial trial = {.setup = setup, .dataset = &bench->dataset};
    trial.prepared = workload->prepare ? workload->prepare(trial.dataset) : NULL;
    warm_up(trial);
    for (size_t i = 0; i < options->repeats && !row->wrong; i++) {
        struct outcome outcome = engine_run(&trial);
        if (row->runs > 0) {
            row->wrong = !is_right(setup, outcome.tally, row->worst.tally);
        } else if (options->verify) {
            row->wrong = !is_right(setup, outcome.tally, ask_reference(bench, setup));
        }
        add_run(row, outcome);
    }
    if (workload->release) {
        workload->release(trial.prepared);
    }
}

void bench_free(struct bench *bench)
{
    dataset_free(&bench->dataset);
    reference_free(&bench->reference);
}
