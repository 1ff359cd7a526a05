#include "workload.h"

#include <string.h>

static const struct workload *const families[] = {
    window_workloads,    process_workloads, file_workloads,      source_workloads,
    transform_workloads, key_workloads,     aggregate_workloads, join_workloads,
#ifdef WEIR_HAS_KAFKA
    kafka_workloads,
#endif
};

const struct workload *workload_at(size_t index)
{
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++) {
        for (const struct workload *workload = families[i]; workload->name; workload++) {
            if (index-- == 0) {
                return workload;
            }
        }
    }
    return NULL;
}

const struct workload *workload_named(const char *name)
{
    const struct workload *workload = workload_at(0);
    for (size_t i = 1; workload && strcmp(workload->name, name) != 0; i++) {
        workload = workload_at(i);
    }
    return workload;
}

struct tally workload_expect(const struct workload *workload, const struct dataset *dataset)
{
    struct dataset whole = dataset->laps > 1 ? dataset_unroll(dataset) : *dataset;
    struct tally tally = {0};
    if (workload->expect) {
        tally = workload->expect(&whole, workload->shape);
    } else {
        each_window(&whole, workload->shape, workload->measure, &tally);
    }
    if (dataset->laps > 1) {
        dataset_free(&whole);
    }
    return tally;
}

bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b)
{
    return a.checksum == b.checksum &&
           (a.results == b.results || workload->timing_decides_results) &&
           fabs(a.reals - b.reals) <= workload->tolerance * fabs(b.reals);
}
