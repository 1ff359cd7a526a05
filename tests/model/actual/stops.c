/* Drains or cancels a job without checkpoints, at any point, and checks what it had put out. */
#include <stdatomic.h>

#include "run.h"

/* ---- How far the job got ---- */

typedef struct {
    const built_job *built;
    void (*stop)(weir_job *job);
    atomic_long reads_to_go; /* On threads, the read that takes this to 0 stops the job. */
    size_t taken[MAX_SPLITS];
    bool ended[MAX_SPLITS];
} progress;

static void note_progress(const weir_trace_event *shown, void *user)
{
    progress *made = user;
    const built_job *built = made->built;
    const source_plan *source =
        &built->plan->sources[shown->op != weir_operator_of(built->sources[0])];
    if (shown->kind == WEIR_TRACE_SPLIT) {
        made->ended[source->first_split + shown->input.number] =
            shown->input.mark.watermark == WEIR_TIME_MAX;
        return;
    }
    made->taken[source->first_split + shown->read.split] = shown->read.position + shown->read.count;
    if (--made->reads_to_go == 0) {
        made->stop(built->job);
    }
}

/* Returns the plan with only the input that the job took in. It shares the whole one's memory. */
static job_plan run_until_stopped(built_job *built, const schedule *order, progress *made)
{
    job_plan part = *built->plan;
    if (is_live(&part)) {
        part.script.count = (size_t)between(&built->rng, 0, (int64_t)part.script.count);
        start_job(built);
        follow_script(built, order, 0, part.script.count);
        made->stop(built->job);
        await_end(built);
        return part;
    }
    int64_t point = between(&built->rng, 0, part.kind == LARGE_JOB ? 200 : 40);
    made->reads_to_go = built->how.on_threads ? point : 0;
    weir_trace(built->job, WEIR_TRACE_READ | WEIR_TRACE_SPLIT, note_progress, made);
    if (start_job(built) && !built->how.on_threads) {
        drive(built, point);
        made->stop(built->job);
    }
    await_end(built);
    for (size_t i = 0; i < part.split_count; i++) {
        part.splits[i].events.count = made->taken[i];
        part.splits[i].drained = !made->ended[i];
    }
    return part;
}

/* ---- What a cancel leaves ---- */

bool run_and_cancel(built_job *built, const schedule *order, outcome *expected)
{
    run_until_stopped(built, order, &(progress){.built = built, .stop = weir_job_cancel});
    weir_status status = weir_job_status(built->job);
    bool sound = status == WEIR_CANCELLED || (status == WEIR_OK && built->how.on_threads);
    for (size_t i = 0; i < built->plan->branch_count; i++) {
        for (output_kind output = RESULTS; sound && output < OUTPUT_COUNT; output++) {
            sound =
                rows_match(&built->plan->branches[i], output, AMONG, &expected[i].outputs[output],
                           &built->branches[i].result->outputs[output]);
        }
    }
    return sound;
}

/* ---- What a drain leaves ---- */

static bool is_timeout(const branch_plan *branch, output_kind output, const row *result)
{
    return output == RESULTS && branch->first.kind == ORDERED_PROCESS &&
           result->values[0].integer < 0;
}

/* Whether the row says that no more input could have changed it. */
static bool is_final(const branch_plan *branch, output_kind output, const row *result)
{
    const operator_plan *first = &branch->first;
    if (output == SECOND_RESULTS || (output == RESULTS && is_window(first))) {
        return result->firing == WEIR_FIRED_ON_TIME && !first->rings_at_end;
    }
    return output >= LEFT_UNMATCHED || (is_timeout(branch, output, result) && !first->rings_at_end);
}

static rows final_rows(const branch_plan *branch, output_kind output, const rows *all)
{
    rows final = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (is_final(branch, output, &all->items[i])) {
            APPEND(&final, all->items[i]);
        }
    }
    return final;
}

/* Blots out what tells a drain from the end of the input: that time stops short. */
static void disguise_ending(const branch_plan *branch, output_kind output, rows *all)
{
    operator_kind first = branch->first.kind;
    bool follows_time = first == ORDERED_PROCESS || first == COUNT_WINDOW;
    if (output >= LEFT_UNMATCHED || (output == SECOND_RESULTS && follows_time)) {
        all->count = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        row result = all->items[i];
        if (is_timeout(branch, output, &result)) {
            continue;
        }
        result.firing = result.firing == WEIR_FIRED_CUT_SHORT ? WEIR_FIRED_ON_TIME : result.firing;
        if (output == RESULTS && first == COUNT_WINDOW) {
            result.time = 0;
        } else if (output == RESULTS && first == ORDERED_PROCESS) {
            result.values[0] = integer(0);
        }
        all->items[kept++] = result;
    }
    all->count = kept;
}

/* What is final is as in the `whole` job, if that is given, and nothing that was taken in is lost.
 */
static bool output_agrees(const branch_plan *branch, output_kind output, rows *whole, rows *part,
                          rows *actual)
{
    rows final = final_rows(branch, output, actual);
    bool agrees = whole == NULL || rows_match(branch, output, AMONG, whole, &final);
    free(final.items);
    disguise_ending(branch, output, part);
    disguise_ending(branch, output, actual);
    return agrees && rows_match(branch, output, EQUAL, part, actual);
}

bool run_and_drain(built_job *built, const schedule *order, outcome *expected)
{
    job_plan part =
        run_until_stopped(built, order, &(progress){.built = built, .stop = weir_job_drain});
    schedule part_order = make_schedule(&part);
    for (size_t i = 0; i < part.branch_count && weir_job_status(built->job) == WEIR_OK; i++) {
        const built_branch *branch = &built->branches[i];
        outcome of_part = expected_outcome(&part.branches[i], &part_order);
        check_branch_accounts(built, i, &of_part);
        /* The whole job might have found late what the drain made a guard let through. Only
         * windows on a grid are then sure to have closed without it. */
        bool strays = part_order.forced && part.branches[i].first.kind > SLIDING;
        /* On threads, timing decides where the drain lands, so no seed could show a difference
         * again. */
        strays |= built->how.on_threads;
        for (output_kind output = RESULTS; output < OUTPUT_COUNT; output++) {
            if (branch->sinks[output] != NULL &&
                !output_agrees(&part.branches[i], output,
                               strays ? NULL : &expected[i].outputs[output],
                               &of_part.outputs[output], &branch->result->outputs[output])) {
                weir_job_fail(built->job, WEIR_FAILED, "branch %zu differs after a drain", i);
            }
        }
        free_outcome(&of_part);
    }
    check_sources(built, &part_order);
    check_last_watermarks(built);
    free_schedule(&part_order);
    return weir_job_status(built->job) == WEIR_OK;
}
