#include "run.h"

#include <unistd.h>

/* No run here loses power, and waiting for the disk would take most of the suite's time. */
__typeof__(fsync) __wrap_fsync, __wrap_fdatasync;

int __wrap_fsync(int fd)
{
    return fd < 0 ? -1 : 0;
}

int __wrap_fdatasync(int fd)
{
    return __wrap_fsync(fd);
}

bool start_job(const built_job *built)
{
    weir_job *job = built->job;
    if (built->how.on_threads) {
        return weir_job_start(job) == WEIR_OK;
    }
    /* Where the inputs stood must reach the operators before any one of them has its turn. */
    bool settles = built->past->next_step > 0 && built->plan->split_count > 1;
    return weir_driver_start(job, built->how.seed) == WEIR_OK &&
           (!settles || weir_driver_settle(job) == WEIR_OK);
}

/* The channels into one task from one operator. */
typedef struct {
    weir_stream *from, *to; /* NULL for none. */
    size_t task;
} jam;

static jam hold_some_channels(built_job *built)
{
    const weir_plan *plan = weir_job_plan(built->job);
    const weir_plan_edge *edge = &plan->edges[roll(&built->rng) % plan->edge_count];
    const weir_plan_operator *to = &plan->operators[edge->to];
    if (to->fused) {
        return (jam){0};
    }
    jam held = {(weir_stream *)plan->operators[edge->from].stream, (weir_stream *)to->stream,
                roll(&built->rng) % to->task_count};
    weir_driver_hold(held.from, WEIR_ALL_TASKS, held.to, held.task);
    return held;
}

static void release(jam *held)
{
    weir_driver_release(held->from, WEIR_ALL_TASKS, held->to, held->task);
    *held = (jam){0};
}

void drive(built_job *built, int64_t most_steps)
{
    bool jams = built->how.has_slow_parts && !is_live(built->plan);
    jam held = {0};
    while (most_steps-- > 0 && weir_job_running(built->job)) {
        if (jams && held.to == NULL && one_in(&built->rng, 4)) {
            held = hold_some_channels(built);
        }
        if (!weir_driver_step(built->job) || one_in(&built->rng, 100)) {
            release(&held);
        }
        weir_driver_stall(built->job, weir_microseconds(built->plan->beat == 0 ? 100 : 0));
    }
    release(&held);
}

/* Checkpoints would keep the driver busy for ever, even if the rest of the job were stuck. */
weir_status await_end(built_job *built)
{
    if (!built->how.on_threads) {
        drive(built, built->plan->kind == LARGE_JOB ? 20000000 : 500000);
        expect(built, "whether the job is stuck", weir_job_running(built->job), false);
    }
    return weir_job_wait(built->job);
}

bool run_to_end(built_job *built, const schedule *order, outcome *expected)
{
    if (!start_job(built)) {
        return false;
    }
    follow_script(built, order, built->past->next_step, built->plan->script.count);
    if (await_end(built) != WEIR_OK) {
        return false;
    }
    for (size_t i = 0; i < built->plan->branch_count; i++) {
        check_branch_outputs(built, i, &expected[i]);
        check_branch_accounts(built, i, &expected[i]);
    }
    check_sources(built, order);
    check_last_watermarks(built);
    return weir_job_status(built->job) == WEIR_OK;
}

/* ---- With checkpoints, replays can be stopped anywhere ---- */

static bool drain(built_job *built)
{
    weir_job_drain(built->job);
    return await_end(built) == WEIR_OK;
}

static void stop_now_and_then(weir_job *job, void *user)
{
    dice *rng = user;
    if (one_in(rng, 2)) {
        (one_in(rng, 2) ? weir_job_drain : weir_job_cancel)(job);
    }
}

static bool stop_replay_on_threads(built_job *built)
{
    weir_job_on(built->job, WEIR_JOB_CHECKPOINTED, stop_now_and_then, &built->rng);
    start_job(built);
    weir_status status = weir_job_wait(built->job);
    return status == WEIR_OK || status == WEIR_CANCELLED;
}

static bool stop_replay_on_driver(built_job *built)
{
    if (!start_job(built)) {
        return false;
    }
    int64_t most_steps = built->plan->kind == LARGE_JOB ? 600 : ONE_OF(&built->rng, 10, 60, 300);
    drive(built, between(&built->rng, 0, most_steps));
    if (one_in(&built->rng, 3)) {
        return drain(built);
    }
    if (one_in(&built->rng, 4)) {
        weir_job_drain(built->job);
        drive(built, between(&built->rng, 0, most_steps));
    }
    return weir_job_status(built->job) == WEIR_OK;
}

/* ---- A live job is stopped where its script can be taken up again ---- */

/* Short of the last step, whose end would bring a checkpoint of its own. */
static size_t follow_some(built_job *built, const schedule *order, size_t first)
{
    int64_t left = (int64_t)(built->plan->script.count - first) - 1;
    size_t end = first + (size_t)between(&built->rng, 0, one_in(&built->rng, 2) ? left : left / 3);
    follow_script(built, order, first, end);
    return end;
}

static bool stop_live(built_job *built, const schedule *order)
{
    weir_job *job = built->job;
    if (!start_job(built)) {
        return false;
    }
    built->past->next_step = follow_some(built, order, built->past->next_step);
    if (built->how.on_threads || one_in(&built->rng, 3)) {
        return drain(built);
    }
    uint64_t latest = weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST);
    weir_driver_settle(job);
    weir_job_request_checkpoint(job);
    weir_driver_settle(job);
    expect(built, "whether a checkpoint was taken",
           weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST) > latest, true);
    follow_some(built, order, built->past->next_step);
    return weir_job_status(job) == WEIR_OK;
}

bool run_and_suspend(built_job *built, const schedule *order, outcome *expected)
{
    (void)expected;
    if (is_live(built->plan)) {
        return stop_live(built, order);
    }
    return built->how.on_threads ? stop_replay_on_threads(built) : stop_replay_on_driver(built);
}
