/* Takes the arrivals through one branch of a job. */
#include "reference.h"

/* By key, then in order of arrival. */
static int compare_keys(const void *first, const void *second)
{
    arrival_ref a = *(const arrival_ref *)first;
    arrival_ref b = *(const arrival_ref *)second;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a, b);
}

static void model_key(const operator_plan *op, const schedule *order, const group *records,
                      outcome *result)
{
    if (op->kind == TUMBLING || op->kind == SLIDING) {
        model_aligned_window(op, records, result);
    } else if (op->kind == SESSION) {
        model_session(op, records, result);
    } else if (op->kind == COUNT_WINDOW) {
        model_count_window(op, records, order->reached, result);
    } else if (op->kind == PROCESS) {
        model_process(records, order->orderly, result);
    } else if (op->kind == ORDERED_PROCESS) {
        model_ordered_process(op, records, order->reached, result);
    } else if (is_join(op)) {
        model_join(op, records, result);
    } else {
        for (size_t i = 0; i < records->count; i++) {
            set_aside(result, RESULTS, records->items[i]);
        }
    }
}

static outcome model_operator(const operator_plan *op, const schedule *order)
{
    group all = {0};
    for (size_t i = 0; i < order->arrivals.count; i++) {
        APPEND(&all, &order->arrivals.items[i]);
    }
    SORT(&all, compare_keys);

    outcome result = {.in = all.count};
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        while (next < all.count && all.items[next]->key == all.items[first]->key) {
            next++;
        }
        model_key(op, order, &(group){&all.items[first], next - first}, &result);
    }
    free((void *)all.items);
    return result;
}

/* Results precede their watermark, so a further window gives what it would with no watermarks. */
static rows model_second_window(const operator_plan *window, const rows *results)
{
    schedule order = {0};
    for (size_t i = 0; i < results->count; i++) {
        const row *result = &results->items[i];
        if (result->firing != WEIR_FIRED_LATE) {
            APPEND(&order.arrivals, (arrival){.record.whole = result->values[0].integer,
                                              .time = result->time,
                                              .watermark = WEIR_TIME_MIN,
                                              .key = window->key[0] != '\0' ? result->key : 0});
        }
    }
    rows second = model_operator(window, &order).outputs[RESULTS];
    free_schedule(&order);
    return second;
}

/* By window, then from the largest count down. */
static int compare_ranks(const void *first, const void *second)
{
    const row *a = first;
    const row *b = second;
    return a->end != b->end ? ORDER(a->end, b->end)
                            : ORDER(b->values[0].integer, a->values[0].integer);
}

/* Which key wins a tie is left open, so these rows hold only the window's end and the count.
 * Windows whose ends saturate are ranked together. */
static rows model_top(size_t places, const rows *results)
{
    rows ranked = {0};
    for (size_t i = 0; i < results->count; i++) {
        const row *result = &results->items[i];
        if (result->firing == WEIR_FIRED_ON_TIME) {
            APPEND(&ranked,
                   (row){.end = result->end, .time = result->time, .values = {result->values[0]}});
        }
    }
    SORT(&ranked, compare_ranks);

    rows top = {0};
    for (size_t i = 0; i < ranked.count; i++) {
        const row *next = &ranked.items[i];
        if (i < places || (next - places)->end != next->end) {
            APPEND(&top, *next);
        }
    }
    free(ranked.items);
    return top;
}

/* Processing time is event time with the clock for both a record's time and its watermark. */
static outcome model_by_clock(const operator_plan *window, const schedule *order)
{
    schedule by_clock = {0};
    for (size_t i = 0; i < order->arrivals.count; i++) {
        arrival next = order->arrivals.items[i];
        next.time = next.watermark = next.clock;
        APPEND(&by_clock.arrivals, next);
    }
    outcome result = model_operator(window, &by_clock);
    free_schedule(&by_clock);
    return result;
}

outcome expected_outcome(const branch_plan *branch, schedule *order)
{
    for (size_t i = 0; i < order->arrivals.count; i++) {
        arrival *next = &order->arrivals.items[i];
        next->key = hash_fields(&event_type, branch->first.key, &next->record);
    }
    outcome result =
        (branch->first.by_clock ? model_by_clock : model_operator)(&branch->first, order);
    const rows *results = &result.outputs[RESULTS];
    if (branch->second.kind == TOP) {
        result.outputs[SECOND_RESULTS] = model_top((size_t)branch->second.size, results);
    } else if (branch->second.kind != NO_OPERATOR) {
        result.outputs[SECOND_RESULTS] = model_second_window(&branch->second, results);
    }
    return result;
}
