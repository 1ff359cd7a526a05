#include "operators/window/window.h"

enum verdict { PROMPT, LATE, STRAGGLER, BETWEEN, VERDICT_COUNT };

/* `cell` caches the last one looked up. */
static enum verdict judge_fixed(const struct window *window, struct cell *cell, weir_time time,
                                weir_time watermark)
{
    if (!cell_holds(cell, time)) {
        *cell = grid_locate(&window->grid, time);
    }
    wide_int reach = watermark_reach(watermark);
    if (cell_is_gap(cell)) {
        return (wide_int)time + window->lateness < reach ? LATE : BETWEEN;
    }
    if (cell->first_end > reach) {
        return PROMPT;
    }
    return cell->last_end + window->lateness <= reach ? LATE : STRAGGLER;
}

static bool has_gaps(const struct window *window)
{
    return window->kind == FIXED_WINDOWS && grid_has_gaps(&window->grid);
}

static bool is_all_prompt(const struct window *window, const struct batch *batch,
                          weir_time watermark)
{
    if (has_gaps(window)) {
        return false;
    }
    return window_replays(window) ? !batch->stamps : batch->earliest > watermark;
}

struct triage triage_batch(struct stage *stage, const struct batch *batch, weir_time watermark)
{
    const struct window *window = window_of(stage);
    if (is_all_prompt(window, batch, watermark)) {
        return (struct triage){.prompt = select_all(batch->count),
                               .prompt_span = {batch->earliest, batch->latest}};
    }
    const struct stamp *stamps = window_replays(window) ? batch->stamps : NULL;
    if (window_replays(window)) {
        watermark = WEIR_TIME_MIN;
    }
    uint32_t *positions = stage_scratch(stage, VERDICT_COUNT * batch->count * sizeof *positions);
    size_t prompt = 0;
    size_t counts[VERDICT_COUNT] = {0};
    struct span span = {WEIR_TIME_MAX, WEIR_TIME_MIN};
    struct cell cell = {0};
    const bool gaps = has_gaps(window);
    for (size_t i = 0; i < batch->count; i++) {
        weir_time time = batch->times[i];
        weir_time met = stamps ? stamps[i].watermark : watermark;
        enum verdict verdict = PROMPT;
        if (UNLIKELY(time <= met || gaps)) {
            verdict =
                window->kind == FIXED_WINDOWS ? judge_fixed(window, &cell, time, met) : STRAGGLER;
        }
        if (verdict == LATE && stage->outlet) {
            verdict = STRAGGLER; /* Only the receiver can say, and it needs them all in order. */
        }
        if (verdict == PROMPT) {
            positions[prompt++] = (uint32_t)i;
            span = (struct span){min_time(span.earliest, time), max_time(span.latest, time)};
        } else {
            positions[verdict * batch->count + counts[verdict]++] = (uint32_t)i;
        }
    }
    return (struct triage){
        .prompt = {positions, prompt},
        .prompt_span = span,
        .late = {positions + LATE * batch->count, counts[LATE]},
        .stragglers = {positions + STRAGGLER * batch->count, counts[STRAGGLER]},
        .between = {positions + BETWEEN * batch->count, counts[BETWEEN]},
    };
}

struct batch triage_copy_prompt(struct stage *stage, const struct batch *batch,
                                const struct triage *triage)
{
    struct batch whole = *batch;
    whole.stamps = window_of(stage)->aggregation.needs_records ? batch->stamps : NULL;
    whole.earliest = triage->prompt_span.earliest;
    whole.latest = triage->prompt_span.latest;
    return stage_select(stage, node_input_schema(stage->node, 0), &whole, triage->prompt);
}
