#include "workload.h"

extern const struct workload headline_workloads[], key_workloads[], record_workloads[],
    arrival_workloads[], window_workloads[], time_workloads[], aggregate_workloads[],
    transform_workloads[], source_workloads[], process_workloads[], join_workloads[],
    file_workloads[], output_workloads[], overhead_workloads[], yahoo_workloads[],
    nexmark_workloads[], kafka_workloads[];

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
    {.name = "files", .workloads = file_workloads},
    {.name = "outputs", .workloads = output_workloads},
    {.name = "overheads", .workloads = overhead_workloads},
    {.name = "nexmark", .workloads = nexmark_workloads},
    {.name = "yahoo", .workloads = yahoo_workloads},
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

bool is_headline(const struct workload *workload)
{
    const struct workload *headline = headline_workloads;
    while (headline->name && headline != workload) {
        headline++;
    }
    return headline == workload;
}

bool has_bound(const struct setup *setup)
{
    return setup->recipe.order != REVERSED || setup->shape.lateness_ms > 0;
}

struct tally workload_expect(const struct trial *trial, const struct reference *reference)
{
    const struct setup *setup = trial->setup;
    if (setup->workload->expect) {
        return setup->workload->expect(trial, reference);
    }
    struct tally tally = {0};
    each_window(reference, &setup->shape, setup->workload->measure, &tally);
    return tally;
}

static void measure_fields(const struct span *all, struct tally *tally)
{
    tally->results += all->count;
    for (size_t i = 0; i < all->count; i++) {
        tally->checksum += (uint64_t)(all->events[i].ts + all->events[i].value) + all->key;
    }
}

struct tally expect_fields(const struct trial *trial, const struct reference *reference)
{
    (void)trial;
    struct tally tally = {0};
    each_window(reference, &(struct shape){0}, measure_fields, &tally);
    return tally;
}

bool workload_tallies_agree(const struct workload *workload, struct tally a, struct tally b)
{
    return a.checksum == b.checksum &&
           (a.results == b.results || workload->timing_decides_results) &&
           fabs(a.reals - b.reals) <= workload->tolerance * fabs(b.reals);
}
