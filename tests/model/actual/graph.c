/* Wires the operators of a plan together. */
#include <inttypes.h>

#include "actual.h"

void vary_parallelism(built_job *built, weir_stream *stream)
{
    if (one_in(&built->rng, 4)) {
        weir_set_parallelism(stream, (size_t)between(&built->rng, 1, MAX_TASKS));
    }
}

static void check_rise(size_t task, weir_time watermark, void *user)
{
    observer *seen = user;
    if (watermark <= seen->latest[task]) {
        weir_job_fail(weir_stream_job(seen->stream), WEIR_FAILED,
                      "task %zu sent watermark %" PRId64 " after %" PRId64, task, watermark,
                      seen->latest[task]);
    }
    seen->latest[task] = watermark;
}

/* Not always, because an observer may keep Weir from coalescing watermarks. */
static void observe_watermarks(built_job *built, weir_stream *stream)
{
    if (one_in(&built->shape, 2)) {
        return;
    }
    observer *seen = &built->observers[built->observer_count++];
    seen->stream = stream;
    for (size_t task = 0; task < MAX_TASKS; task++) {
        seen->latest[task] = WEIR_TIME_MIN;
    }
    weir_on_watermark(stream, check_rise, seen);
}

static void take(built_job *built, built_branch *branch, output_kind output, weir_stream *stream,
                 const operator_plan *maker)
{
    branch->sinks[output] = collect_rows(built, stream, maker, &branch->result->outputs[output]);
}

/* A discarded stream lets Weir ship fewer fields. */
static void take_side(built_job *built, built_branch *branch, output_kind output,
                      weir_side_kind side)
{
    if (one_in(&built->shape, 4)) {
        weir_discard(weir_side(branch->stream, side));
    } else {
        take(built, branch, output, weir_side(branch->stream, side), NULL);
    }
}

static void keep_hand(weir_context *context, const void *records, bool *keep, size_t count,
                      void *user)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        keep[i] = is_right_hand((const event *)records + i) == *(const bool *)user;
    }
}

/* A job with one source joins one half of it to the other. */
static weir_stream *join_input(const built_job *built, weir_stream *const *streams, size_t hand)
{
    static const bool is_right[] = {false, true};
    return built->plan->source_count == 1
               ? weir_filter(streams[0], keep_hand, (void *)&is_right[hand])
               : streams[hand];
}

static void build_join_branch(built_job *built, built_branch *branch, const operator_plan *op,
                              weir_stream *const *streams)
{
    weir_stream *left = join_input(built, streams, 0);
    branch->stream = build_join(left, join_input(built, streams, 1), op);
    vary_parallelism(built, branch->stream);
    take_side(built, branch, LATE, WEIR_LEFT_LATE);
    take_side(built, branch, RIGHT_LATE, WEIR_RIGHT_LATE);
    if (!one_in(&built->shape, 4)) {
        take_side(built, branch, LEFT_UNMATCHED, WEIR_LEFT_UNMATCHED);
        take_side(built, branch, RIGHT_UNMATCHED, WEIR_RIGHT_UNMATCHED);
    }
}

static void build_second(built_job *built, built_branch *branch, const branch_plan *plan)
{
    weir_stream *input = branch->stream;
    if (plan->first.lateness != 0 || plan->first.fires_early) {
        input = weir_side(input, WEIR_FINAL);
    }
    if (one_in(&built->shape, 4)) {
        input = weir_rebalance(input);
    }
    weir_stream *second = plan->second.kind == TOP
                              ? weir_top(input, (size_t)plan->second.size, aggregate_names[0])
                              : build_window(built, input, &plan->second);
    observe_watermarks(built, second);
    take(built, branch, SECOND_RESULTS, second, &plan->second);
}

static void build_branch(built_job *built, size_t index, weir_stream *const *streams)
{
    const branch_plan *plan = &built->plan->branches[index];
    const operator_plan *op = &plan->first;
    built_branch *branch = &built->branches[index];
    branch->result = &built->past->results[index];
    if (is_join(op)) {
        build_join_branch(built, branch, op, streams);
    } else {
        weir_stream *all = streams[1] ? weir_union(streams[0], streams[1]) : streams[0];
        if (op->kind == PASS) {
            take(built, branch, RESULTS, all, NULL);
            return;
        }
        if (is_window(op)) {
            branch->stream = build_window(built, all, op);
        } else {
            branch->stream = build_process(built, all, op);
            vary_parallelism(built, branch->stream);
        }
        if (op->kind != COUNT_WINDOW && op->kind != PROCESS) {
            take_side(built, branch, LATE, WEIR_LATE);
        }
    }
    observe_watermarks(built, branch->stream);
    take(built, branch, RESULTS, branch->stream, op);
    if (plan->second.kind != NO_OPERATOR) {
        build_second(built, branch, plan);
    }
}

/* A live job takes checkpoints only where its script can be taken up again. */
static weir_duration draw_interval(built_job *built)
{
    if (is_live(built->plan)) {
        return weir_hours(1000);
    }
    int64_t microseconds = ONE_OF(&built->rng, 1, 100, 500, 3000);
    return weir_microseconds(built->plan->kind == LARGE_JOB ? 20000 + microseconds : microseconds);
}

void build_job(built_job *built)
{
    built->job = weir_job_new();
    built->rng.state = built->how.seed;
    built->shape.state = built->past->shape_seed;
    if (built->past->directory != NULL) {
        weir_job_set_checkpoints(built->job, built->past->directory, draw_interval(built));
    }
    weir_job_set_workers(built->job, built->how.workers);
    if (built->how.batch_size != 0) {
        weir_job_set_batch_size(built->job, built->how.batch_size);
    }
    if (built->how.channel_capacity != 0) {
        weir_job_set_channel_capacity(built->job, built->how.channel_capacity);
    }
    if (one_in(&built->rng, 4)) {
        weir_job_set_parallelism(built->job, (size_t)between(&built->rng, 1, MAX_TASKS));
    }

    weir_stream *streams[MAX_SOURCES] = {NULL};
    for (size_t i = 0; i < built->plan->source_count; i++) {
        streams[i] = build_source(built, i);
        observe_watermarks(built, built->sources[i]);
    }
    for (size_t i = 0; i < built->plan->branch_count; i++) {
        build_branch(built, i, streams);
    }
}
