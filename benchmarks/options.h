/* weir-bench's command line. */
#ifndef WEIR_BENCH_OPTIONS_H
#define WEIR_BENCH_OPTIONS_H

#include "workload.h"

struct options {
    const struct workload **workloads; /* Ends with NULL. The caller frees it. */
    size_t events;                     /* In each source. */
    size_t laps;
    uint64_t seed;
    size_t repeats;
    struct settings settings;
    bool verify;
    bool json;
};

/* Exits after --help or --list, and on a mistake. */
struct options parse_options(int argc, char **argv);

#endif
