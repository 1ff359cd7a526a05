/* Feeds a live job, and compares what any job does with the model. */
#include <inttypes.h>

#include "run.h"

void expect(const built_job *built, const char *what, int64_t actual, int64_t expected)
{
    if (actual != expected) {
        weir_job_fail(built->job, WEIR_FAILED, "%s is %" PRId64 ", not %" PRId64, what, actual,
                      expected);
    }
}

/* ---- Live jobs ---- */

static weir_status take_step(const built_job *built, const step *next)
{
    weir_input *input = built->inputs[next->split];
    switch (next->kind) {
    case PUSH:
        return weir_push(input, &built->plan->splits[next->split].events.items[next->first],
                         next->count);
    case WATERMARK:
        return weir_push_watermark(input, next->watermark);
    case IDLE:
        return weir_push_idle(input);
    case END:
        return weir_push_end(input);
    default:
        return WEIR_OK;
    }
}

static void expect_watermark(const built_job *built, const weir_stream *stream, size_t step_index,
                             weir_time expected)
{
    char what[64];
    snprintf(what, sizeof what, "after step %zu, a task's watermark", step_index);
    for (size_t task = 0; task < weir_task_count(stream); task++) {
        expect(built, what, weir_task_watermark(stream, task), expected);
    }
}

/* No result may follow its watermark, so a window whose sink has the watermark has fired. */
static void expect_watermarks(const built_job *built, size_t step_index, weir_time expected)
{
    for (size_t i = 0; i < built->plan->branch_count; i++) {
        const built_branch *branch = &built->branches[i];
        operator_kind kind = built->plan->branches[i].first.kind;
        if (built->plan->branches[i].first.by_clock) {
            continue;
        }
        if (kind != PASS) {
            expect_watermark(built, branch->stream, step_index, expected);
        }
        if (kind <= SESSION) {
            expect_watermark(built, branch->sinks[RESULTS], step_index, expected);
        }
    }
}

/* One input keeps its own order, so the job need only settle before another input's turn. */
void follow_script(built_job *built, const schedule *order, size_t first, size_t end)
{
    const step *steps = built->plan->script.items;
    size_t count = built->plan->script.count;
    bool clocked = built->plan->kind == CLOCKED_JOB;
    for (size_t i = first; i < end && weir_job_status(built->job) == WEIR_OK; i++) {
        if (clocked) {
            weir_driver_advance(built->job, weir_nanoseconds(built->plan->beat));
        }
        expect(built, "the status of a step", take_step(built, &steps[i]), WEIR_OK);
        bool same_input = i + 1 < count && steps[i + 1].split == steps[i].split;
        if (!built->how.on_threads && (clocked || !same_input || one_in(&built->rng, 3))) {
            weir_driver_advance(built->job, weir_microseconds(clocked ? 0 : 300));
            expect_watermarks(built, i, order->watermarks.items[i]);
        }
    }
}

/* ---- After the end ---- */

static void expect_stat(const built_job *built, const weir_stream *stream, weir_stat_kind kind,
                        uint64_t expected)
{
    static const char *const names[] = {
        "IN", "OUT", "LATE", "REJECTED", "FUTURE", "AGGREGATED", "BETWEEN_WINDOWS", "UNMATCHED"};
    expect(built, names[kind], (int64_t)weir_stat(stream, kind), (int64_t)expected);
}

void check_branch_accounts(const built_job *built, size_t index, const outcome *expected)
{
    const operator_plan *op = &built->plan->branches[index].first;
    const weir_stream *stream = built->branches[index].stream;
    uint64_t late = expected->outputs[LATE].count + expected->outputs[RIGHT_LATE].count;
    if (op->kind != PASS) {
        expect_stat(built, stream, WEIR_STAT_IN, expected->in);
        expect_stat(built, stream, WEIR_STAT_LATE, late);
    }
    if (is_window(op)) {
        expect_stat(built, stream, WEIR_STAT_BETWEEN_WINDOWS, expected->between_windows);
        expect_stat(built, stream, WEIR_STAT_AGGREGATED,
                    expected->in - late - expected->between_windows);
    }
}

void check_branch_outputs(const built_job *built, size_t index, outcome *expected)
{
    const branch_plan *plan = &built->plan->branches[index];
    const built_branch *branch = &built->branches[index];
    rows *outputs = expected->outputs;
    for (output_kind output = RESULTS; output < OUTPUT_COUNT; output++) {
        if (branch->sinks[output] != NULL &&
            !rows_match(plan, output, EQUAL, &outputs[output], &branch->result->outputs[output])) {
            weir_job_fail(built->job, WEIR_FAILED, "branch %zu differs from the model", index);
        }
    }
    if (plan->first.kind != PASS && !plan->first.fires_early) {
        expect_stat(built, branch->stream, WEIR_STAT_OUT, outputs[RESULTS].count);
    }
    expect_stat(built, branch->stream, WEIR_STAT_UNMATCHED,
                outputs[LEFT_UNMATCHED].count + outputs[RIGHT_UNMATCHED].count);
}

void check_sources(const built_job *built, const schedule *order)
{
    for (size_t i = 0; i < built->plan->source_count; i++) {
        expect_stat(built, built->sources[i], WEIR_STAT_IN, order->taken[i]);
        expect_stat(built, built->sources[i], WEIR_STAT_FUTURE, order->set_aside[i]);
        expect_stat(built, built->sources[i], WEIR_STAT_OUT, order->taken[i] - order->set_aside[i]);
    }
}

void check_last_watermarks(const built_job *built)
{
    bool ran = weir_checkpoint_stat(built->job, WEIR_CHECKPOINT_FINISHED) == 0;
    for (size_t i = 0; ran && i < built->observer_count; i++) {
        const observer *seen = &built->observers[i];
        for (size_t task = 0; task < weir_task_count(seen->stream); task++) {
            expect(built, "a task's last watermark", seen->latest[task], WEIR_TIME_MAX);
        }
    }
}
