/* What the runtime costs when a job has next to nothing to do. */
#include "stages.h"

static void read_fields(weir_context *context, const void *records, size_t count, void *trial)
{
    struct tally tally = {0};
    tally_fields(&tally, records, count);
    add_tally(context, trial, tally);
}

/* A planner that fused the sink with the source would leave nothing to measure. */
static void require_channel(weir_job *job, void *user)
{
    (void)user;
    if (weir_job_plan(job)->channel_count == 0) {
        weir_job_fail(job, WEIR_INVALID, "the job has no channel");
    }
}

/* Channels are not public, so this is the least job that has one. */
static void build_channel(struct trial *trial)
{
    weir_to_callback(weir_rebalance(from_untimed_events(trial)), read_fields, trial);
    weir_job_on(trial->job, WEIR_JOB_STARTING, require_channel, NULL);
}

/* clang-format off */
const struct workload overhead_workloads[] = {
    {"channel", "one array, through one channel, to a sink that adds up the fields",
     .recipe.sources = 1, .build = build_channel, .expect = expect_fields},
    {"tiny-job", "tumble on ten events, from making the job to its end",
     TUMBLE, .recipe.events = 10, SUM, .is_tiny = true},
    {"tiny-command", "csv on ten events, from the start of the process to its exit",
     TUMBLE, .recipe.events = 10, .input = FROM_CSV, SUM, .is_tiny = true},
    {0},
};
/* clang-format on */
