/* Flink's rules for windows. */
#include "reference.h"

/* Fires a window over its first `count` records. */
static void fire(const operator_plan *window, const pane *open, size_t count, weir_firing firing,
                 outcome *result)
{
    row fired = {.start = saturated(open->start), .end = saturated(open->end), .firing = firing};
    fired.key = open->records.items[0]->key;
    fired.time = fired.end - 1;
    aggregate_into(&fired, window, open->records.items, count);
    APPEND(&result->outputs[RESULTS], fired);
}

/* ---- Tumbling and sliding ---- */

typedef struct {
    wide_time start;
    arrival_ref record;
} membership;

static int compare_memberships(const void *first, const void *second)
{
    const membership *a = first;
    const membership *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->record, b->record);
}

wide_time last_start(const operator_plan *window, wide_time time)
{
    wide_time into = (time - window->offset) % window->slide;
    return time - (into < 0 ? into + window->slide : into);
}

panes assign_panes(const operator_plan *window, const group *records, group *strays)
{
    LIST(membership) members = {0};
    for (size_t i = 0; i < records->count; i++) {
        arrival_ref record = records->items[i];
        size_t before = members.count;
        for (wide_time start = last_start(window, record->time);
             start + window->size > record->time; start -= window->slide) {
            if (record->watermark < start + window->size + window->lateness) {
                APPEND(&members, (membership){start, record});
            }
        }
        if (members.count == before) {
            APPEND(strays, record);
        }
    }
    SORT(&members, compare_memberships);

    panes all = {0};
    for (size_t i = 0; i < members.count; i++) {
        wide_time start = members.items[i].start;
        if (i == 0 || start != members.items[i - 1].start) {
            APPEND(&all, (pane){.start = start, .end = start + window->size});
        }
        APPEND(&all.items[all.count - 1].records, members.items[i].record);
    }
    free(members.items);
    return all;
}

/* Once over the records that came before the watermark reached its end, then once for each more. */
static void fire_pane(const operator_plan *window, const pane *open, outcome *result)
{
    size_t count = 0;
    while (count < open->records.count && open->records.items[count]->watermark < open->end) {
        count++;
    }
    if (count > 0) {
        fire(window, open, count, WEIR_FIRED_ON_TIME, result);
    }
    while (count < open->records.count) {
        fire(window, open, ++count, WEIR_FIRED_LATE, result);
    }
}

void model_aligned_window(const operator_plan *window, const group *records, outcome *result)
{
    group strays = {0};
    panes all = assign_panes(window, records, &strays);
    for (size_t i = 0; i < all.count; i++) {
        fire_pane(window, &all.items[i], result);
        free((void *)all.items[i].records.items);
    }
    for (size_t i = 0; i < strays.count; i++) {
        arrival_ref stray = strays.items[i];
        if ((wide_time)stray->time + window->lateness < stray->watermark) {
            set_aside(result, LATE, stray);
        } else {
            result->between_windows++;
        }
    }
    free(all.items);
    free((void *)strays.items);
}

/* ---- Sessions ---- */

/* Fires the sessions that end after `from` and by `to`, and forgets those that have expired. */
static void advance_sessions(const operator_plan *window, panes *live, weir_time from, weir_time to,
                             outcome *result)
{
    size_t kept = 0;
    for (size_t i = 0; i < live->count; i++) {
        pane session = live->items[i];
        if (from < session.end && session.end <= to) {
            fire(window, &session, session.records.count, WEIR_FIRED_ON_TIME, result);
        }
        if (saturated(session.end + window->lateness) <= to) {
            free((void *)session.records.items);
        } else {
            live->items[kept++] = session;
        }
    }
    live->count = kept;
}

/* Takes the sessions that overlap or touch `merged` out of `live`, and into it. */
static void absorb_sessions(panes *live, pane *merged)
{
    size_t kept = 0;
    for (size_t i = 0; i < live->count; i++) {
        pane other = live->items[i];
        if (other.start > merged->end || other.end < merged->start) {
            live->items[kept++] = other;
            continue;
        }
        merged->start = other.start < merged->start ? other.start : merged->start;
        merged->end = other.end > merged->end ? other.end : merged->end;
        for (size_t j = 0; j < merged->records.count; j++) {
            APPEND(&other.records, merged->records.items[j]);
        }
        free((void *)merged->records.items);
        merged->records = other.records;
    }
    live->count = kept;
}

void model_session(const operator_plan *window, const group *records, outcome *result)
{
    panes live = {0};
    weir_time watermark = WEIR_TIME_MIN;
    for (size_t i = 0; i < records->count; i++) {
        arrival_ref record = records->items[i];
        advance_sessions(window, &live, watermark, record->watermark, result);
        watermark = record->watermark;

        pane merged = {record->time, saturated((wide_time)record->time + window->size), {0}};
        absorb_sessions(&live, &merged);
        if (merged.records.count == 0 && merged.end + window->lateness <= watermark) {
            set_aside(result, LATE, record);
            continue;
        }
        APPEND(&merged.records, record);
        APPEND(&live, merged);
        if (merged.end <= watermark) {
            fire(window, &merged, merged.records.count, WEIR_FIRED_LATE, result);
        }
    }
    advance_sessions(window, &live, watermark, WEIR_TIME_MAX, result);
    free(live.items);
}

/* ---- Count windows ---- */

void model_count_window(const operator_plan *window, const group *records, weir_time reached,
                        outcome *result)
{
    size_t size = (size_t)window->size;
    size_t covered = 0; /* Where the last window ended. */
    for (size_t due = (size_t)window->slide; covered < records->count;
         due += (size_t)window->slide) {
        size_t end = due < records->count ? due : records->count;
        size_t start = due > size ? due - size : 0;
        start = start < end ? start : end;
        if (start < end) {
            arrival_ref last = records->items[end - 1];
            row fired = {.key = last->key, .time = reached, .firing = WEIR_FIRED_CUT_SHORT};
            if (end == due) {
                fired.time = last->time > last->watermark ? last->time : last->watermark;
                fired.firing = WEIR_FIRED_ON_TIME;
            }
            aggregate_into(&fired, window, &records->items[start], end - start);
            APPEND(&result->outputs[RESULTS], fired);
        }
        result->between_windows += start > covered ? start - covered : 0;
        covered = end;
    }
}
