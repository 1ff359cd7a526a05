/* What can run a setup: Weir's library or command, a baseline or a peer. */
#ifndef WEIR_BENCH_ENGINE_H
#define WEIR_BENCH_ENGINE_H

#include "workload.h"

struct engine {
    /* Why the setup cannot run, or NULL if it can. */
    const char *(*obstacle)(const struct setup *setup);

    /* Runs it once. Exits if that fails. */
    struct outcome (*run)(struct trial *trial);

    /* In place of the workload's, for an engine that does not do the workload's job. */
    expect_fn *expect;

    /* It makes its own input and warms itself up, and it is slow, so it runs once in a round. */
    bool is_peer;
};

extern const struct engine library_engine, command_engine, read_engine, loop_engine, peer_engine;

const struct engine *engine_of(const struct setup *setup);

/* Where in the trial's directory its results go, if they go to a file. The caller frees it. */
char *output_path(const struct trial *trial);

/* Gives the setup fewer events if its peer would take minutes, and says whether it did. */
bool shorten_for_peer(struct setup *setup);

#endif
