/* Each aggregate by its definition, from all of a window's records. */
#include <math.h>

#include "reference.h"

typedef LIST(weir_number) numbers;

static const weir_number missing = {.form = WEIR_MISSING};

static weir_number real(double value)
{
    return (weir_number){.real = value, .form = WEIR_REAL};
}

int compare_times(const void *first, const void *second)
{
    arrival_ref a = *(const arrival_ref *)first;
    arrival_ref b = *(const arrival_ref *)second;
    if (a->time != b->time) {
        return ORDER(a->time, b->time);
    }
    return a->split != b->split ? ORDER(a->split, b->split) : ORDER(a->position, b->position);
}

static int compare_numbers(const void *first, const void *second)
{
    const weir_number *a = first;
    const weir_number *b = second;
    if (a->form == WEIR_INTEGER && b->form == WEIR_INTEGER) {
        return ORDER(a->integer, b->integer);
    }
    return ORDER(real_of(*a), real_of(*b));
}

static weir_number sum_of(const numbers *values)
{
    weir_number sum = integer(0);
    for (size_t i = 0; i < values->count; i++) {
        weir_number value = values->items[i];
        sum = sum.form == WEIR_INTEGER && value.form == WEIR_INTEGER
                  ? integer(sum.integer + value.integer)
                  : real(real_of(sum) + real_of(value));
    }
    return sum;
}

static double mean_of(const numbers *values)
{
    return real_of(sum_of(values)) / (double)values->count;
}

static weir_number deviation_of(const numbers *values)
{
    double mean = mean_of(values);
    double squares = 0;
    for (size_t i = 0; i < values->count; i++) {
        squares += pow(real_of(values->items[i]) - mean, 2);
    }
    return values->count > 1 ? real(sqrt(squares / (double)(values->count - 1))) : missing;
}

static weir_number at_rank(numbers *values, double quantile)
{
    SORT(values, compare_numbers);
    size_t rank = (size_t)ceil(quantile * (double)values->count);
    return values->items[rank > 0 ? rank - 1 : 0];
}

static weir_number distinct_of(numbers *values)
{
    SORT(values, compare_numbers);
    int64_t distinct = 0;
    for (size_t i = 0; i < values->count; i++) {
        distinct += i == 0 || compare_numbers(&values->items[i - 1], &values->items[i]) != 0;
    }
    return integer(distinct);
}

/* `values` are in order of time, and none is missing. */
static weir_number summarise(const aggregate_plan *aggregate, numbers *values)
{
    if (aggregate->kind == WEIR_COUNT) {
        return integer((int64_t)values->count);
    }
    if (aggregate->kind == WEIR_DISTINCT) {
        return distinct_of(values);
    }
    if (values->count == 0) {
        return missing;
    }
    switch (aggregate->kind) {
    case WEIR_SUM:
        return sum_of(values);
    case WEIR_MIN:
        return at_rank(values, 0);
    case WEIR_MAX:
        return at_rank(values, 1);
    case WEIR_MEAN:
        return real(mean_of(values));
    case WEIR_FIRST:
        return values->items[0];
    case WEIR_LAST:
        return values->items[values->count - 1];
    case WEIR_STDDEV:
        return deviation_of(values);
    default:
        return real(real_of(at_rank(values, aggregate->quantile)));
    }
}

static weir_number weighted_mean_of(const weir_field *field, const group *records)
{
    double products = 0;
    double weights = 0;
    for (size_t i = 0; i < records->count; i++) {
        const event *record = &records->items[i]->record;
        weir_number value = value_of(field, record);
        if (value.form != WEIR_MISSING && !isnan(record->weight)) {
            products += real_of(value) * record->weight;
            weights += record->weight;
        }
    }
    return weights > 0 ? real(products / weights) : missing;
}

static weir_number hash_of(uint64_t (*add)(uint64_t, const event *), const group *records)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < records->count; i++) {
        hash = add(hash, &records->items[i]->record);
    }
    return integer((int64_t)hash);
}

static weir_number evaluate(const aggregate_plan *aggregate, const group *records)
{
    if (aggregate->kind == WEIGHTED_MEAN) {
        return weighted_mean_of(aggregate->field, records);
    }
    if (aggregate->kind >= USER_BAG) {
        return hash_of(aggregate->kind == USER_BAG ? add_to_bag : add_to_chain, records);
    }
    if (aggregate->field == NULL) {
        return integer((int64_t)records->count);
    }
    numbers values = {0};
    for (size_t i = 0; i < records->count; i++) {
        weir_number value = value_of(aggregate->field, &records->items[i]->record);
        if (value.form != WEIR_MISSING) {
            APPEND(&values, value);
        }
    }
    weir_number result = summarise(aggregate, &values);
    free(values.items);
    return result;
}

void aggregate_into(row *result, const operator_plan *window, const arrival_ref *records,
                    size_t count)
{
    group by_time = {0};
    for (size_t i = 0; i < count; i++) {
        APPEND(&by_time, records[i]);
    }
    SORT(&by_time, compare_times);
    for (size_t i = 0; i < window->aggregate_count; i++) {
        result->values[i] = evaluate(&window->aggregates[i], &by_time);
    }
    free((void *)by_time.items);
}
