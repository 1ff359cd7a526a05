/* The order in which records arrive, and the watermark that each meets. */
#include "reference.h"

typedef struct {
    weir_time watermark;
    weir_activity activity;
    size_t given, position; /* The records between the two wait for witnesses. */
    weir_time latest;
    bool draining;
    bool frozen; /* A drain forced a decision, so its records no longer move its watermark. */
    weir_time heard_at; /* By the clock. */
} split_state;

typedef struct {
    const job_plan *plan;
    split_state splits[MAX_SPLITS];
    weir_time watermark;
    weir_time clock;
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
    next.clock = run->clock;
    bool ingested = plan->sources_clock == INGESTION_TIME;
    next.time = ingested ? run->clock : next.record.time * plan->unit;
    next.right_hand =
        plan->source_count == 1 ? is_right_hand(&next.record) : source != plan->sources;
    for (size_t copies = transform(source, &next.record); copies > 0; copies--) {
        APPEND(&run->order.arrivals, next);
    }
    raise_to(&run->order.reached, next.time);
    raise_to(&state->latest, next.time);
    run->order.taken[source - plan->sources]++;
    state->activity = WEIR_ACTIVE;
    if (source->bound != NO_BOUND && !ingested && !state->frozen) {
        raise_to(&state->watermark, saturated((wide_time)next.time - source->bound));
    }
    merge_watermarks(run);
}

/* ---- The guard against far-future records ---- */

typedef enum { SOUND, OUTLIER, UNDECIDED } finding;

static finding judge_next(simulation *run, size_t split, bool more_may_come)
{
    const job_plan *plan = run->plan;
    split_state *state = &run->splits[split];
    const event *suspect = &plan->splits[split].events.items[state->position];
    wide_time jump = plan->sources[plan->splits[split].source].max_jump;
    wide_time floor = (wide_time)suspect->time * plan->unit - jump;
    if (jump == 0 || (state->latest != WEIR_TIME_MIN && state->latest >= floor)) {
        return SOUND;
    }
    size_t witnesses = state->given - state->position - 1;
    if (witnesses < WEIR_JUMP_WITNESSES && more_may_come) {
        return UNDECIDED;
    }
    state->frozen |= witnesses < WEIR_JUMP_WITNESSES && state->draining;
    run->order.forced |= state->frozen;
    witnesses = witnesses < WEIR_JUMP_WITNESSES ? witnesses : WEIR_JUMP_WITNESSES;
    size_t behind = 0;
    for (size_t i = 1; i <= witnesses; i++) {
        behind += (wide_time)suspect[i].time * plan->unit < floor;
    }
    return behind > witnesses / 2 ? OUTLIER : SOUND;
}

/* Sets outliers aside, and returns whether the split then has a record to read. */
static bool has_sound_record(simulation *run, size_t split, bool more_may_come)
{
    split_state *state = &run->splits[split];
    for (; state->position < state->given; state->position++) {
        finding found = judge_next(run, split, more_may_come);
        if (found != OUTLIER) {
            return found == SOUND;
        }
        run->order.taken[run->plan->splits[split].source]++;
        run->order.set_aside[run->plan->splits[split].source]++;
    }
    return false;
}

/* ---- Replays ---- */

/* The next record always comes from the split with the lowest watermark, ties to the first. */
static void replay(simulation *run)
{
    for (;;) {
        split_state *lowest = NULL;
        for (size_t i = 0; i < run->plan->split_count; i++) {
            split_state *split = &run->splits[i];
            split->given = run->plan->splits[i].events.count;
            split->draining = run->plan->splits[i].drained;
            if (!has_sound_record(run, i, false)) {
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

/* ---- Live jobs ---- */

static void raise_split(simulation *run, split_state *split, weir_time watermark)
{
    raise_to(&split->watermark, watermark);
    raise_to(&run->order.reached, watermark);
}

static void move_clock(simulation *run, int64_t duration)
{
    const job_plan *plan = run->plan;
    run->clock += duration;
    for (size_t i = 0; i < plan->split_count; i++) {
        split_state *split = &run->splits[i];
        if (plan->sources_clock >= MAX_LAG && split->activity != WEIR_ENDED) {
            raise_split(run, split, run->clock - plan->clock_span);
        } else if (plan->sources_clock == IDLE_TIMEOUT && split->activity == WEIR_ACTIVE &&
                   run->clock - split->heard_at >= plan->clock_span) {
            split->activity = WEIR_IDLE;
        }
    }
    merge_watermarks(run);
}

static void read_pushed(simulation *run, size_t split, bool more_may_come)
{
    while (has_sound_record(run, split, more_may_come)) {
        read_record(run, split);
    }
}

static void take_step(simulation *run, const step *next)
{
    split_state *split = &run->splits[next->split];
    if (next->kind == PUSH) {
        split->heard_at = run->clock;
        split->given += next->count;
        read_pushed(run, next->split, true);
    } else if (next->kind == WATERMARK) {
        split->heard_at = run->clock;
        split->activity = WEIR_ACTIVE;
        raise_split(run, split, next->watermark);
    } else if (next->kind == IDLE) {
        split->activity = WEIR_IDLE;
    } else if (next->kind == END) {
        read_pushed(run, next->split, false);
        split->activity = WEIR_ENDED;
    }
    merge_watermarks(run);
}

/* A script that stops short ends in a drain. */
static void follow_script(simulation *run)
{
    for (size_t i = 0; i < run->plan->script.count; i++) {
        move_clock(run, run->plan->beat);
        take_step(run, &run->plan->script.items[i]);
        APPEND(&run->order.watermarks, run->watermark);
    }
    for (size_t i = 0; i < run->plan->split_count; i++) {
        run->splits[i].draining = true;
        read_pushed(run, i, false);
    }
}

schedule make_schedule(const job_plan *plan)
{
    simulation run = {.plan = plan, .watermark = WEIR_TIME_MIN};
    run.order.reached = WEIR_TIME_MIN;
    run.order.orderly = is_orderly(plan);
    for (size_t i = 0; i < plan->split_count; i++) {
        run.splits[i].watermark = run.splits[i].latest = WEIR_TIME_MIN;
    }
    if (is_live(plan)) {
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
