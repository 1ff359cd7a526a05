#include "operators/window/window.h"

enum verdict { PROMPT, LATE, STRAGGLER, BETWEEN, VERDICT_COUNT };

/* `cell` caches the last one looked up. */
static enum verdict judge_fixed(const struct window *window, struct cell *cell, weir_time time,
                                weir_time watermark)
{
    if (time >= watermark && !grid_has_gaps(&window->grid)) {
        return PROMPT;
    }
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

static bool is_all_prompt(const struct window *window, const struct batch *batch,
                          weir_time watermark)
{
    if (window->kind == FIXED_WINDOWS && grid_has_gaps(&window->grid)) {
        return false;
    }
    return window_replays(window) ? !batch->stamps : batch->earliest > watermark;
}

struct triage triage_batch(struct stage *stage, const struct batch *batch, weir_time watermark)
{
    const struct window *window = window_of(stage);
    if (is_all_prompt(window, batch, watermark)) {
        return (struct triage){.prompt = select_all(batch->count)};
    }
    const struct stamp *stamps = window_replays(window) ? batch->stamps : NULL;
    if (window_replays(window)) {
        watermark = WEIR_TIME_MIN;
    }
    uint32_t *positions = stage_scratch(stage, VERDICT_COUNT * batch->count * sizeof *positions);
    size_t prompt = 0;
    size_t counts[VERDICT_COUNT] = {0};
    struct cell cell = {0};
    for (size_t i = 0; i < batch->count; i++) {
        weir_time time = batch->times[i];
        weir_time met = stamps ? stamps[i].watermark : watermark;
        enum verdict verdict = window->kind == FIXED_WINDOWS ? judge_fixed(window, &cell, time, met)
                               : time > met                  ? PROMPT
                                                             : STRAGGLER;
        if (verdict == LATE && stage->outlet) {
            verdict = STRAGGLER; /* Only the receiver can say, and it needs them all in order. */
        }
        if (verdict == PROMPT) {
            positions[prompt++] = (uint32_t)i;
        } else {
            positions[verdict * batch->count + counts[verdict]++] = (uint32_t)i;
        }
    }
    return (struct triage){
        .prompt = {positions, prompt},
        .late = {positions + LATE * batch->count, counts[LATE]},
        .stragglers = {positions + STRAGGLER * batch->count, counts[STRAGGLER]},
        .between = {positions + BETWEEN * batch->count, counts[BETWEEN]},
    };
}
