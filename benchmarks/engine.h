/* Running a setup once, on whatever it names: the library, the command, a baseline or a peer. */
#ifndef WEIR_BENCH_ENGINE_H
#define WEIR_BENCH_ENGINE_H

#include "workload.h"

/* Why the setup cannot run, or NULL if it can. */
const char *engine_obstacle(const struct setup *setup);

/* Exits if the run fails. */
struct outcome engine_run(const struct trial *trial);

double seconds_now(void);

#endif
