#include "outcome.h"

#include <inttypes.h>
#include <math.h>

row event_row(const event *record, weir_time time)
{
    return (row){.key = hash_event(record), .time = time, .values = {integer(record->id)}};
}

row pair_row(const event *left, const event *right, weir_time time)
{
    return (row){.key = add_to_chain(hash_event(left), right),
                 .time = time,
                 .values = {integer(left->id), integer(right->id)}};
}

static int compare_rows(const void *first, const void *second)
{
    const row *a = first;
    const row *b = second;
    const int orders[] = {
        ORDER(a->end, b->end),
        ORDER(a->start, b->start),
        ORDER(a->key, b->key),
        ORDER(a->time, b->time),
        ORDER(a->firing, b->firing),
        /* Only these two are needed to tell rows apart, and then they are exact. */
        ORDER(a->values[0].integer, b->values[0].integer),
        ORDER(a->values[1].integer, b->values[1].integer),
    };
    for (size_t i = 0; i < LENGTH(orders); i++) {
        if (orders[i] != 0) {
            return orders[i];
        }
    }
    return 0;
}

/* The error that an aggregate may have, as a fraction of the true value. */
static double tolerance(int kind, weir_number truth)
{
    switch (kind) {
    case WEIR_MEAN:
    case WEIR_STDDEV:
    case WEIGHTED_MEAN:
        return 1e-7;
    case QUANTILE:
        return 0.01 + 1e-9;
    case WEIR_DISTINCT:
        return truth.integer <= 1000 ? 0 : 6 * 0.008;
    default:
        return 0;
    }
}

static bool values_match(weir_number expected, weir_number actual, double error)
{
    if (expected.form != actual.form || expected.form == WEIR_MISSING) {
        return expected.form == actual.form;
    }
    if (expected.form == WEIR_INTEGER && error == 0) {
        return expected.integer == actual.integer;
    }
    return fabs(real_of(expected) - real_of(actual)) <= error * fmax(fabs(real_of(expected)), 0.01);
}

/* `maker` is the operator whose aggregates the values are, if they are any. */
static bool row_matches(const operator_plan *maker, const row *expected, const row *actual)
{
    bool same = expected->start == actual->start && expected->end == actual->end &&
                expected->key == actual->key && expected->time == actual->time &&
                expected->firing == actual->firing;
    for (size_t i = 0; same && i < MAX_AGGREGATES; i++) {
        double error = maker ? tolerance(maker->aggregates[i].kind, expected->values[i]) : 0;
        same = values_match(expected->values[i], actual->values[i], error);
    }
    return same;
}

static void print_row(const char *label, const rows *list, size_t index)
{
    fprintf(stderr, "  %s, row %zu of %zu:", label, index, list->count);
    if (index < list->count) {
        const row *shown = &list->items[index];
        fprintf(stderr, " [%" PRId64 ", %" PRId64 ") key %04" PRIx64 " at %" PRId64 " %s",
                shown->start, shown->end, shown->key >> 48U, shown->time,
                weir_firing_name(shown->firing));
        for (size_t i = 0; i < MAX_AGGREGATES; i++) {
            weir_number value = shown->values[i];
            if (value.form == WEIR_INTEGER) {
                fprintf(stderr, " %" PRId64, value.integer);
            } else {
                fprintf(stderr, " %#.12g", value.form == WEIR_REAL ? value.real : NAN);
            }
        }
    }
    fputc('\n', stderr);
}

bool rows_match(const branch_plan *branch, output_kind output, relation wanted, rows *expected,
                rows *actual)
{
    static const char *const names[OUTPUT_COUNT] = {
        "results", "second results", "late", "right late", "left unmatched", "right unmatched"};
    const operator_plan *makers[OUTPUT_COUNT] = {&branch->first, &branch->second};
    SORT(expected, compare_rows);
    SORT(actual, compare_rows);
    size_t same = 0;
    for (size_t i = 0; i < expected->count && same < actual->count; i++) {
        if (row_matches(makers[output], &expected->items[i], &actual->items[same])) {
            same++;
        } else if (wanted == EQUAL) {
            break;
        }
    }
    if (same == actual->count && (wanted == AMONG || same == expected->count)) {
        return true;
    }
    fprintf(stderr, "the %s %s\n", names[output], wanted == EQUAL ? "differ" : "have a stray row");
    if (wanted == EQUAL) {
        print_row("model", expected, same);
    }
    print_row("Weir ", actual, same);
    return false;
}

void free_outcome(outcome *result)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        free(result->outputs[i].items);
    }
}
