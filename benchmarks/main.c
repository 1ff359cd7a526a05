/* weir-bench: times workloads through the public API, and reports each as it ends. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "options.h"
#include "trial.h"

static void print_json(const char *workload, size_t events, struct outcome outcome)
{
    printf("{\"engine\": \"weir\", \"workload\": \"%s\", \"events\": %zu, \"seconds\": %.6f, "
           "\"events_per_second\": %.0f, \"results\": %" PRIu64 ", \"checksum\": %" PRIu64,
           workload, events, outcome.seconds, (double)events / outcome.seconds,
           outcome.tally.results, outcome.tally.checksum);
    if (outcome.checkpoints > 0) {
        printf(", \"checkpoints\": %" PRIu64 ", \"longest_pause_seconds\": %.6f",
               outcome.checkpoints, outcome.longest_pause);
    }
    puts("}");
}

static void print_heading(void)
{
    printf("%-16s %10s %9s %11s %10s %20s\n", "workload", "events", "seconds", "M events/s",
           "results", "checksum");
}

static void print_row(const char *workload, size_t events, struct outcome outcome, bool verified)
{
    printf("%-16s %10zu %9.4f %11.1f %10" PRIu64 " %20" PRIu64, workload, events, outcome.seconds,
           (double)events / outcome.seconds / 1e6, outcome.tally.results, outcome.tally.checksum);
    if (outcome.checkpoints > 0) {
        printf("  %" PRIu64 " checkpoints, longest pause %.3f ms", outcome.checkpoints,
               outcome.longest_pause * 1e3);
    }
    puts(verified ? "  verified" : "");
}

static bool verify(const struct workload *workload, const struct dataset *dataset, struct tally got)
{
    struct tally expected = workload_expect(workload, dataset);
    if (workload_tallies_agree(workload, got, expected)) {
        return true;
    }
    warnx("%s is wrong: %" PRIu64 " results, checksum %" PRIu64 ", reals %.17g; expected %" PRIu64
          ", %" PRIu64 ", %.17g",
          workload->name, got.results, got.checksum, got.reals, expected.results, expected.checksum,
          expected.reals);
    return false;
}

/* Returns false, having reported no time, if the results are wrong. */
static bool benchmark(const struct workload *workload, const struct options *options)
{
    struct dataset dataset = dataset_generate(options->seed, workload->keys, options->events);
    dataset.laps = options->laps;
    struct outcome outcome =
        time_workload(workload, &dataset, &options->settings, options->repeats);
    bool right = !options->verify || verify(workload, &dataset, outcome.tally);
    dataset_free(&dataset);

    size_t events = SOURCES * options->events * options->laps;
    if (right && options->json) {
        print_json(workload->name, events, outcome);
    } else if (right) {
        print_row(workload->name, events, outcome, options->verify);
    }
    if (fflush(stdout) != 0) {
        err(EXIT_FAILURE, "standard output");
    }
    return right;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    if (!options.json) {
        print_heading();
    }
    bool right = true;
    for (const struct workload **workload = options.workloads; *workload; workload++) {
        right &= benchmark(*workload, &options);
    }
    free(options.workloads);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
