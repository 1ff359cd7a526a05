/* The least watermark of all the job's splits that have time, and who is to blame for it. */
#include "operators/formats/trace/recording.h"

/* ---- Boundaries ---- */

/* The first time after `time` that is `delay` past the end of a window. */
static weir_time next_on_grid(const weir_plan_operator *op, weir_time time, int64_t delay)
{
    __extension__ __int128 past =
        ((__int128)time - op->offset.nanoseconds - op->size.nanoseconds - delay) %
        op->slide.nanoseconds;
    return weir_after(time,
                      weir_nanoseconds((int64_t)(past < 0 ? -past : op->slide.nanoseconds - past)));
}

weir_time next_boundary(const weir_plan *plan, weir_time time)
{
    weir_time next = WEIR_TIME_MAX;
    for (const weir_plan_operator *op = plan->operators;
         op < plan->operators + plan->operator_count; op++) {
        if (op->windows == WEIR_FIXED_WINDOWS && op->size.nanoseconds >= op->slide.nanoseconds) {
            next = earlier(next, next_on_grid(op, time, 0));
            next = earlier(next, next_on_grid(op, time, op->lateness.nanoseconds));
        } else if (op->keyed) {
            return weir_after(time, weir_nanoseconds(1));
        }
    }
    return next;
}

/* ---- The minimum ---- */

void minimum_settle_blame(weir_recorder *recorder, struct moment now)
{
    if (recorder->holder) {
        recorder->holder->held_count += now.count - recorder->held_since.count;
        recorder->holder->held_clock += now.clock - recorder->held_since.clock;
    }
    recorder->held_since = now;
}

/* By the rule of a task's inputs: those that are awake and not behind count, or else the idle one
 * that got furthest. */
static void find_minimum(weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    const struct task_lane *slowest = NULL;
    weir_time furthest_idle = WEIR_TIME_MIN;
    bool any_awake = false;
    bool all_ended = true;
    for (size_t i = 0; i < recorder->reader_count; i++) {
        size_t task = recorder->readers[i];
        const struct task_lane *lane = &recorder->lanes[task];
        if (!plan->operators[plan->tasks[task].head].timed) {
            continue;
        }
        weir_mark mark = lane->mark;
        all_ended &= mark.watermark == WEIR_TIME_MAX;
        any_awake |= mark.activity == WEIR_ACTIVE;
        if (mark.activity == WEIR_IDLE) {
            furthest_idle = later(furthest_idle, mark.watermark);
        } else if (mark.watermark >= recorder->minimum && mark.watermark < WEIR_TIME_MAX &&
                   (!slowest || mark.watermark < slowest->mark.watermark)) {
            slowest = lane;
        }
    }
    recorder->holder = slowest ? slowest->holder : NULL;
    recorder->minimum = later(recorder->minimum, slowest     ? slowest->mark.watermark
                                                 : all_ended ? WEIR_TIME_MAX
                                                 : any_awake ? WEIR_TIME_MIN
                                                             : furthest_idle);
}

void minimum_update(weir_recorder *recorder, size_t task, weir_mark mark, struct track *holder)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->lanes[task].mark = mark;
    recorder->lanes[task].holder = holder;
    minimum_settle_blame(recorder, moment_now(recorder));
    find_minimum(recorder);
    if (recorder->minimum >= recorder->next_minimum) {
        struct milestone pass = {.order = ++recorder->order, .watermark = recorder->minimum};
        history_add(recorder, &recorder->passes, &pass, sizeof pass);
        recorder->next_minimum = next_boundary(recorder->plan, recorder->minimum);
    }
    pthread_mutex_unlock(&recorder->lock);
}
