#include "workload.h"

extern const struct workload headline_workloads[], key_workloads[], record_workloads[],
    arrival_workloads[], window_workloads[], time_workloads[], aggregate_workloads[],
    transform_workloads[], source_workloads[], process_workloads[], join_workloads[],
    kafka_workloads[];

const struct family families[] = {
    {.name = "headline", .workloads = headline_workloads},
    {.name = "times", .workloads = time_workloads},
    {.name = "aggregates", .workloads = aggregate_workloads},
    {.name = "records", .workloads = record_workloads},
    {.name = "transforms", .workloads = transform_workloads},
    {.name = "sources", .workloads = source_workloads},
    {.name = "windows", .workloads = window_workloads},
    {.name = "keys", .workloads = key_workloads},
    {.name = "arrivals", .workloads = arrival_workloads},
    {.name = "functions", .workloads = process_workloads},
    {.name = "joins", .workloads = join_workloads},
#ifdef WEIR_HAS_KAFKA
    {.name = "topics", .workloads = kafka_workloads, .on_request = true},
#endif
    {0},
};

struct setup workload_setup(const struct workload *workload)
{
    return (struct setup){
        .workload = workload,
        .recipe = recipe_with_defaults(workload->recipe),
        .shape = workload->shape,
        .input = workload->input,
        .output = workload->output,
    };
}

struct tally workload_expect(const struct setup *setup, const struct reference *reference)
{
    if (setup->workload->expect) {
        return setup->workload->expect(reference, &setup->shape);
    }
    struct tally tally = {0};
    each_window(reference, &setup->shape, setup->workload->measure, &tally);
    return tally;
}

bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b)
{
    return a.checksum == b.checksum &&
           (a.results == b.results || workload->timing_decides_results) &&
           fabs(a.reals - b.reals) <= workload->tolerance * fabs(b.reals);
}
