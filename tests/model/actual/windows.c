/* Windows and their aggregates. */
#include "actual.h"

static void add_to_bags(void *const *accumulators, const void *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        uint64_t *bag = accumulators[i];
        *bag = add_to_bag(*bag, (const event *)records + i);
    }
}

static void merge_bags(void *into, const void *from, void *user)
{
    (void)user;
    *(uint64_t *)into += *(const uint64_t *)from;
}

static void finish_bag(const void *accumulator, void *result, void *user)
{
    (void)user;
    *(uint64_t *)result = *(const uint64_t *)accumulator;
}

static void chain_records(const void *records, size_t count, void *result, void *user)
{
    uint64_t chain = 0;
    for (size_t i = 0; i < count; i++) {
        chain = add_to_chain(chain, (const event *)records + i);
    }
    finish_bag(&chain, result, user);
}

static void add_result_field(weir_type *type, const char *name, const aggregate_plan *aggregate)
{
    const weir_field *field = aggregate->field;
    switch (aggregate->kind) {
    case WEIR_SUM:
        weir_type_add(type, name, field->kind, 0);
        break;
    case WEIR_MIN:
    case WEIR_MAX:
    case WEIR_FIRST:
    case WEIR_LAST:
        weir_type_add(type, name, field->kind, field->size);
        break;
    case WEIR_MEAN:
    case WEIR_STDDEV:
    case WEIGHTED_MEAN:
    case QUANTILE:
        weir_type_add(type, name, WEIR_KIND_REAL, 0);
        break;
    default:
        weir_type_add(type, name, WEIR_KIND_INT, 0);
        break;
    }
}

/* The usual fields in another order. */
static void set_result_type(weir_stream *stream, const operator_plan *window)
{
    weir_type *type = weir_type_new(weir_stream_job(stream), "result");
    weir_type_add(type, "firing", WEIR_KIND_FIRING, 0);
    for (size_t i = window->aggregate_count; i-- > 0;) {
        add_result_field(type, aggregate_names[i], &window->aggregates[i]);
    }
    for (const char *names = window->key; *names != '\0';) {
        const weir_field *field = next_field(&event_type, &names);
        weir_type_add(type, field->name, field->kind, field->size);
    }
    if (window->kind != COUNT_WINDOW) {
        weir_type_add(type, "window_end", WEIR_KIND_TIME, 0);
        weir_type_add(type, "window_start", WEIR_KIND_TIME, 0);
    }
    weir_set_result_type(stream, type);
}

static void add_aggregate(weir_stream *stream, const char *name, const aggregate_plan *aggregate)
{
    const char *field = aggregate->field ? aggregate->field->name : NULL;
    if (aggregate->kind == WEIGHTED_MEAN) {
        weir_aggregate_weighted_mean(stream, name, field, "weight");
    } else if (aggregate->kind == QUANTILE) {
        weir_aggregate_quantile(stream, name, field, aggregate->quantile);
    } else if (aggregate->kind == USER_BAG) {
        weir_aggregate_with(stream, name, sizeof(uint64_t), add_to_bags, merge_bags, finish_bag,
                            NULL);
    } else if (aggregate->kind == USER_CHAIN) {
        weir_aggregate_all(stream, name, chain_records, NULL);
    } else {
        weir_aggregate(stream, name, (weir_aggregate_kind)aggregate->kind, field);
    }
}

static void add_aggregates(built_job *built, weir_stream *stream, const operator_plan *window)
{
    bool own_type = one_in(&built->shape, 4);
    for (size_t i = 0; i < window->aggregate_count; i++) {
        own_type |= window->aggregates[i].kind >= USER_BAG;
    }
    if (own_type) {
        set_result_type(stream, window);
    }
    for (size_t i = 0; i < window->aggregate_count; i++) {
        add_aggregate(stream, aggregate_names[i], &window->aggregates[i]);
    }
}

static weir_stream *open_window(weir_stream *input, const operator_plan *window)
{
    weir_duration size = weir_nanoseconds(window->size);
    switch (window->kind) {
    case TUMBLING:
        return weir_tumbling(input, size);
    case SLIDING:
        return weir_sliding(input, size, weir_nanoseconds(window->slide));
    case SESSION:
        return weir_session(input, size);
    default:
        return weir_count_window(input, (size_t)window->size, (size_t)window->slide);
    }
}

weir_stream *build_window(built_job *built, weir_stream *input, const operator_plan *window)
{
    bool keyed = window->key[0] != '\0';
    weir_stream *stream = open_window(keyed ? weir_key_by(input, window->key) : input, window);
    if (keyed) {
        vary_parallelism(built, stream);
    }
    if (window->offset != 0) {
        weir_set_offset(stream, weir_nanoseconds(window->offset));
    }
    if (window->lateness != 0) {
        weir_set_lateness(stream, weir_nanoseconds(window->lateness));
    }
    if (window->by_clock) {
        weir_set_processing_time(stream);
    }
    if (window->fires_early) {
        weir_set_early_firing(stream, weir_milliseconds(1));
    }
    if (window->kind != COUNT_WINDOW) {
        weir_set_combining(stream, built->how.combining);
    }
    add_aggregates(built, stream, window);
    return stream;
}
