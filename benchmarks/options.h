/* weir-bench's command line. */
#ifndef WEIR_BENCH_OPTIONS_H
#define WEIR_BENCH_OPTIONS_H

#include "parameters.h"
#include "report/sheet.h"

#define MAX_SWEEP 32

/* The values that an option was given, if any. */
struct sweep {
    size_t count;
    uint64_t values[MAX_SWEEP];
    const char *labels[MAX_SWEEP]; /* As they were typed. */
};

struct options {
    char **names; /* Of workloads and families. */
    size_t name_count;
    bool all;
    struct sweep sweeps[PARAMETER_COUNT];
    size_t repeats;
    size_t rounds;
    bool verify;
    const char *trace;
    const char *peers;
    enum format format;
    const char *chart;
    size_t latency_ms; /* If not 0, how long to measure latency at each rate, and nothing else. */
};

/* Exits after --help or --list, and on a mistake. */
struct options parse_options(int argc, char **argv);

#endif
