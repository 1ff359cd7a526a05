/* The reference model: one thread, no slices, no combining, every record kept.
 *
 * The schedule puts all records in one order and notes the watermark that each meets. That is all
 * an operator needs to know of time, so it can then work through one key after another. */
#ifndef MODEL_REFERENCE_H
#define MODEL_REFERENCE_H

#include "../outcome.h"

/* Holds any sum of times and durations, so the model saturates only what it reports. */
__extension__ typedef __int128 wide_time;

static inline weir_time saturated(wide_time time)
{
    if (time > WEIR_TIME_MAX) {
        return WEIR_TIME_MAX;
    }
    return time < WEIR_TIME_MIN ? WEIR_TIME_MIN : (weir_time)time;
}

typedef struct {
    event record;
    weir_time time;
    weir_time watermark; /* From just before the record. */
    weir_time clock;
    size_t split;
    size_t position;
    bool right_hand; /* In a join. */
    uint64_t key;
} arrival;

typedef struct {
    LIST(arrival) arrivals;
    LIST(weir_time) watermarks; /* After each step of a live job's script. */
    weir_time reached;          /* The latest time of any record or explicit watermark. */
    uint64_t taken[MAX_SOURCES], set_aside[MAX_SOURCES];
    bool forced;  /* Whether a drain made a guard decide without all its witnesses. */
    bool orderly; /* Whether Weir must keep this order even for a process function. */
} schedule;

schedule make_schedule(const job_plan *plan);
void free_schedule(schedule *order);

outcome expected_outcome(const branch_plan *branch, schedule *order);

/* ---- Within the model ---- */

typedef const arrival *arrival_ref;
typedef LIST(arrival_ref) group;

/* For sorting a group by time, then split, then position. */
int compare_times(const void *first, const void *second);

/* Fills in a row's values from a window's records. */
void aggregate_into(row *result, const operator_plan *window, const arrival_ref *records,
                    size_t count);

/* A tumbling or sliding window, and those of its records that came before it expired. */
typedef struct {
    wide_time start;
    wide_time end;
    group records;
} pane;

typedef LIST(pane) panes;

/* The start of the last window that opens at or before `time`. */
wide_time last_start(const operator_plan *window, wide_time time);

/* Puts one key's records in their windows, and those that no window takes in `strays`. */
panes assign_panes(const operator_plan *window, const group *records, group *strays);

/* Each of these is given one key's records in order of arrival. */
void model_aligned_window(const operator_plan *window, const group *records, outcome *result);
void model_session(const operator_plan *window, const group *records, outcome *result);
void model_count_window(const operator_plan *window, const group *records, weir_time reached,
                        outcome *result);
void model_process(const group *records, bool orderly, outcome *result);
void model_ordered_process(const operator_plan *process, const group *records, weir_time reached,
                           outcome *result);
void model_join(const operator_plan *join, const group *records, outcome *result);

static inline void set_aside(outcome *result, output_kind output, arrival_ref record)
{
    APPEND(&result->outputs[output], event_row(&record->record, record->time));
}

#endif
