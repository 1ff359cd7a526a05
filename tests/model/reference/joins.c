/* Joins, by trying every pair. */
#include "reference.h"

typedef struct {
    const operator_plan *join;
    outcome *result;
    group entered; /* The records that were not late. */
    group matched; /* With repeats. */
} joining;

static int compare_addresses(const void *first, const void *second)
{
    return ORDER(*(const arrival_ref *)first, *(const arrival_ref *)second);
}

static void try_pair(joining *state, arrival_ref left, arrival_ref right, const pane *window)
{
    wide_time distance = (wide_time)right->time - left->time;
    if (window == NULL && (distance < state->join->lower || distance > state->join->upper)) {
        return;
    }
    weir_time later = distance > 0 ? right->time : left->time;
    APPEND(&state->result->outputs[RESULTS],
           pair_row(&left->record, &right->record, window ? saturated(window->end) - 1 : later));
    APPEND(&state->matched, left);
    APPEND(&state->matched, right);
}

/* `window` is NULL in an interval join. */
static void try_pairs(joining *state, const group *records, const pane *window)
{
    for (size_t i = 0; i < records->count; i++) {
        for (size_t j = 0; j < records->count && !records->items[i]->right_hand; j++) {
            if (records->items[j]->right_hand) {
                try_pair(state, records->items[i], records->items[j], window);
            }
        }
    }
}

/* Sorts records that no open window has taken. Any other record has entered. */
static void admit(joining *state, const group *records)
{
    for (size_t i = 0; i < records->count; i++) {
        arrival_ref record = records->items[i];
        if (record->time < record->watermark) {
            set_aside(state->result, record->right_hand ? RIGHT_LATE : LATE, record);
        } else {
            APPEND(&state->entered, record);
        }
    }
}

static void join_windows(joining *state, const group *records)
{
    group strays = {0};
    panes all = assign_panes(state->join, records, &strays);
    admit(state, &strays);
    for (size_t i = 0; i < all.count; i++) {
        group *members = &all.items[i].records;
        try_pairs(state, members, &all.items[i]);
        for (size_t j = 0; j < members->count; j++) {
            APPEND(&state->entered, members->items[j]);
        }
        free((void *)members->items);
    }
    free(all.items);
    free((void *)strays.items);
}

/* The last instant at which a record could have met a partner. */
static weir_time last_chance(const operator_plan *join, arrival_ref record)
{
    wide_time last = (wide_time)record->time + (record->right_hand ? -join->lower : join->upper);
    if (join->kind == WINDOW_JOIN) {
        last = last_start(join, record->time) + join->size - 1;
    }
    return saturated((last > record->time ? last : record->time) + 1) - 1;
}

static void set_unmatched_aside(joining *state)
{
    SORT(&state->entered, compare_addresses);
    SORT(&state->matched, compare_addresses);
    for (size_t i = 0; i < state->entered.count; i++) {
        const arrival_ref *record = &state->entered.items[i];
        bool repeated = i > 0 && record[-1] == *record;
        bool matched =
            state->matched.count > 0 && bsearch(record, state->matched.items, state->matched.count,
                                                sizeof(arrival_ref), compare_addresses) != NULL;
        if (!repeated && !matched) {
            rows *unmatched =
                &state->result->outputs[(*record)->right_hand ? RIGHT_UNMATCHED : LEFT_UNMATCHED];
            APPEND(unmatched, event_row(&(*record)->record, last_chance(state->join, *record)));
        }
    }
}

void model_join(const operator_plan *join, const group *records, outcome *result)
{
    joining state = {.join = join, .result = result};
    if (join->kind == WINDOW_JOIN) {
        join_windows(&state, records);
    } else {
        admit(&state, records);
        try_pairs(&state, &state.entered, NULL);
    }
    set_unmatched_aside(&state);
    free((void *)state.entered.items);
    free((void *)state.matched.items);
}
