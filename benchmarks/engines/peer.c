/* DuckDB and Flink, through peers/measure. It knows the headline workloads as they are. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"
#include "memory.h"
#include "system.h"

/* Flink's sessions are slow enough that the usual comparison would take minutes. */
#define MOST_FLINK_SESSION_EVENTS 4000000

bool shorten_for_peer(struct setup *setup)
{
    bool too_long = setup->runner == FLINK && setup->shape.gap_ms > 0 &&
                    setup->recipe.events > MOST_FLINK_SESSION_EVENTS;
    if (too_long) {
        setup->recipe.events = MOST_FLINK_SESSION_EVENTS;
    }
    return too_long;
}

static struct outcome run(struct trial *trial)
{
    const struct setup *setup = trial->setup;
    char *arguments[] = {
        format_text("%s", setup->peers),
        format_text("%s", setup->runner == FLINK ? "flink" : "duckdb"),
        format_text("%s", setup->workload->name),
        format_text("--events=%zu", setup->recipe.events / 2),
        format_text("--seed=%" PRIu64, setup->recipe.seed),
        NULL,
    };
    FILE *output = temporary_file();
    run_program(arguments, output);
    struct outcome outcome = {.peak_bytes = NAN}; /* A peer's input is inside its process. */
    outcome.seconds = strtod(json_member(output, "seconds"), NULL);
    outcome.tally.results = strtoull(json_member(output, "results"), NULL, 10);
    outcome.tally.checksum = strtoull(json_member(output, "checksum"), NULL, 10);
    fclose(output);
    for (char **argument = arguments; *argument; argument++) {
        free(*argument);
    }
    return outcome;
}

static const char *obstacle(const struct setup *setup)
{
    struct setup usual = workload_setup(setup->workload);
    usual.recipe.events = setup->recipe.events / 2 * 2;
    usual.recipe.seed = setup->recipe.seed;
    if (!setup->peers) {
        return "the peers are run by benchmarks/compare";
    }
    if (!is_headline(setup->workload) ||
        (setup->runner == FLINK ? usual.input != FROM_MEMORY : !setup->workload->command)) {
        return "that peer does not have it";
    }
    if (!same_recipe(&usual.recipe, &setup->recipe) || usual.input != setup->input ||
        usual.output != setup->output ||
        memcmp(&usual.shape, &setup->shape, sizeof usual.shape) != 0) {
        return "a peer takes only --seed and an even number of --events";
    }
    return NULL;
}

const struct engine peer_engine = {.obstacle = obstacle, .run = run, .is_peer = true};
