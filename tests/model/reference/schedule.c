/* The order in which records arrive, and the watermark that each meets. */
#include "reference.h"

typedef struct {
    weir_time watermark;
    weir_activity activity;
    size_t position;
} split_state;

typedef struct {
    const job_plan *plan;
    split_state splits[MAX_SPLITS];
    weir_time watermark;
    schedule order;
} simulation;

static void raise_to(weir_time *watermark, weir_time time)
{
    *watermark = time > *watermark ? time : *watermark;
}

/* Inputs that woke behind the watermark hold nothing back. If all are idle, the highest counts. */
static void merge_watermarks(simulation *run)
{
    weir_time lowest_counting = WEIR_TIME_MAX;
    weir_time highest_idle = WEIR_TIME_MIN;
    size_t counts[WEIR_ENDED + 1] = {0};
    for (size_t i = 0; i < run->plan->split_count; i++) {
        const split_state *split = &run->splits[i];
        counts[split->activity]++;
        if (split->activity == WEIR_IDLE) {
            raise_to(&highest_idle, split->watermark);
        } else if (split->activity == WEIR_ACTIVE && split->watermark >= run->watermark &&
                   split->watermark < lowest_counting) {
            lowest_counting = split->watermark;
        }
    }
    if (counts[WEIR_ENDED] == run->plan->split_count) {
        run->watermark = WEIR_TIME_MAX;
        return;
    }
    if (counts[WEIR_ACTIVE] == 0) {
        raise_to(&run->watermark, highest_idle);
    } else if (lowest_counting != WEIR_TIME_MAX) {
        run->watermark = lowest_counting;
    }
}

/* Passes a record through its source's transforms, and returns how many copies come out. */
static size_t transform(const source_plan *source, event *record)
{
    size_t copies = 1;
    for (size_t i = 0; i < source->transform_count; i++) {
        if (source->transforms[i] == MAP) {
            *record = mapped(record);
        } else if (source->transforms[i] == FILTER) {
            copies *= is_kept(record);
        } else if (source->transforms[i] == FLAT_MAP) {
            copies *= copies_of(record);
        }
    }
    return copies;
}

static void read_record(simulation *run, size_t split)
{
    const job_plan *plan = run->plan;
    const source_plan *source = &plan->sources[plan->splits[split].source];
    split_state *state = &run->splits[split];
    arrival next = {.watermark = run->watermark, .split = split, .position = state->position++};
    next.record = plan->splits[split].events.items[next.position];
    next.time = next.record.time * plan->unit;
    next.right_hand =
        plan->source_count == 1 ? is_right_hand(&next.record) : source != plan->sources;
    for (size_t copies = transform(source, &next.record); copies > 0; copies--) {
        APPEND(&run->order.arrivals, next);
    }
    raise_to(&run->order.reached, next.time);
    state->activity = WEIR_ACTIVE;
    if (source->bound != NO_BOUND) {
        raise_to(&state->watermark, saturated((wide_time)next.time - source->bound));
    }
    merge_watermarks(run);
}

/* The next record always comes from the split with the lowest watermark, ties to the first. */
static void replay(simulation *run)
{
    for (;;) {
        split_state *lowest = NULL;
        for (size_t i = 0; i < run->plan->split_count; i++) {
            split_state *split = &run->splits[i];
            if (split->position == run->plan->splits[i].events.count) {
                split->activity = WEIR_ENDED;
            } else if (lowest == NULL || split->watermark < lowest->watermark) {
                lowest = split;
            }
        }
        if (lowest == NULL) {
            return;
        }
        merge_watermarks(run);
        read_record(run, (size_t)(lowest - run->splits));
    }
}

static void follow_script(simulation *run)
{
    for (size_t i = 0; i < run->plan->script.count; i++) {
        const step *next = &run->plan->script.items[i];
        split_state *split = &run->splits[next->split];
        if (next->kind == PUSH) {
            for (size_t left = next->count; left > 0; left--) {
                read_record(run, next->split);
            }
        } else if (next->kind == WATERMARK) {
            split->activity = WEIR_ACTIVE;
            raise_to(&split->watermark, next->watermark);
            raise_to(&run->order.reached, next->watermark);
        } else {
            split->activity = next->kind == IDLE ? WEIR_IDLE : WEIR_ENDED;
        }
        merge_watermarks(run);
        APPEND(&run->order.watermarks, run->watermark);
    }
}

schedule make_schedule(const job_plan *plan)
{
    simulation run = {.plan = plan, .watermark = WEIR_TIME_MIN};
    run.order.reached = WEIR_TIME_MIN;
    run.order.orderly = is_orderly(plan);
    for (size_t i = 0; i < plan->split_count; i++) {
        run.splits[i].watermark = WEIR_TIME_MIN;
    }
    if (plan->kind == LIVE_JOB) {
        follow_script(&run);
    } else {
        replay(&run);
    }
    return run.order;
}

void free_schedule(schedule *order)
{
    free(order->arrivals.items);
    free(order->watermarks.items);
}
