#include "measure.h"

#include <err.h>
#include <inttypes.h>

#include "engines/engine.h"
#include "system.h"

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
          setup->workload->name, parameters[ENGINE].choices[setup->runner], got.results,
          got.checksum, got.reals, expected.results, expected.checksum, expected.reals);
    return false;
}

static struct tally ask_reference(struct bench *bench, const struct trial *trial)
{
    const struct recipe *recipe = &trial->setup->recipe;
    if (!same_recipe(&bench->reference.recipe, recipe)) {
        reference_free(&bench->reference);
        dataset_load(&bench->dataset, recipe);
        bench->reference = reference_sort(&bench->dataset, recipe->keys, draw_key_number);
    }
    expect_fn *expect = engine_of(trial->setup)->expect;
    return (expect ? expect : workload_expect)(trial, &bench->reference);
}

/* Takes a copy of the trial, so that each run starts afresh. */
static struct outcome run_once(struct trial trial)
{
    const struct setup *setup = trial.setup;
    if (setup->input != FROM_MEMORY || setup->output != TO_DEFAULT || setup->checkpoint_ms > 0) {
        trial.directory = temporary_directory();
    }
    struct outcome outcome = engine_of(setup)->run(&trial);
    if (trial.directory) {
        remove_directory(trial.directory);
    }
    return outcome;
}

static void warm_up(struct trial trial)
{
    struct setup one_lap = *trial.setup;
    one_lap.recipe.laps = 1;
    trial.setup = &one_lap;
    run_once(trial);
}

static void load_input(struct bench *bench, struct trial *trial)
{
    const struct setup *setup = trial->setup;
    const struct workload *workload = setup->workload;
    if (setup->input == FROM_MEMORY) {
        dataset_load(&bench->dataset, &setup->recipe);
        trial->prepared = workload->prepare ? workload->prepare(&bench->dataset) : NULL;
    } else {
        files_load(&bench->files, &setup->recipe, setup->input,
                   workload->spell ? workload->spell : spell_event);
    }
}

void measure_row(struct bench *bench, const struct options *options, struct row *row)
{
    const struct setup *setup = &row->setup;
    struct trial trial = {.setup = setup, .dataset = &bench->dataset, .files = &bench->files};
    bool is_peer = engine_of(setup)->is_peer;
    if (!is_peer) {
        load_input(bench, &trial);
        warm_up(trial);
    }
    for (size_t i = 0; i < (is_peer ? 1 : options->repeats) && !row->wrong; i++) {
        struct outcome outcome = run_once(trial);
        if (row->runs > 0) {
            row->wrong = !is_right(setup, outcome.tally, row->worst.tally);
        } else if (options->verify) {
            row->wrong = !is_right(setup, outcome.tally, ask_reference(bench, &trial));
        }
        add_run(row, outcome);
    }
    if (trial.prepared) {
        setup->workload->release(trial.prepared);
    }
}

void bench_free(struct bench *bench)
{
    dataset_free(&bench->dataset);
    files_close(&bench->files);
    reference_free(&bench->reference);
}
