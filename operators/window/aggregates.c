/* The calls that say what a window's results hold. */
#include "operators/aggregate/builtin.h"
#include "operators/window/window.h"

enum { LARGEST_ACCUMULATOR = 1 << 20 };

static struct window *unsealed_window(weir_stream *stream, const char *call)
{
    struct window *window = node_of(stream, &window_class, call);
    if (window && window->node.sealed) {
        node_refuse(&window->node, "%s must come before the window's results are used", call);
        return NULL;
    }
    return window;
}

void weir_set_result_type(weir_stream *stream, const weir_type *type)
{
    struct window *window = unsealed_window(stream, __func__);
    if (!window ||
        (window->result_schema && !node_refuse(&window->node, "its result type is set twice"))) {
        return;
    }
    window->result_schema = schema_new(window->node.job, type);

    /* To the macros an enum is just an integer. */
    for (size_t f = 0; window->result_schema && f < type->field_count; f++) {
        weir_field *field = &window->result_schema->fields[f];
        if (strcmp(field->name, "firing") == 0 && field->size == sizeof(weir_firing) &&
            (field->kind == WEIR_KIND_INT || field->kind == WEIR_KIND_UINT)) {
            field->kind = WEIR_KIND_FIRING;
        }
    }
}

/* ---- Built-in aggregates ---- */

static const weir_field *input_field(struct window *window, const char *aggregate, const char *name,
                                     bool numeric)
{
    struct node *node = &window->node;
    if (!name) {
        node_refuse(node, "the aggregate \"%s\" needs a field", aggregate);
        return NULL;
    }
    const weir_field *field =
        schema_field(node->job, node_input_schema(node, 0), name, node->label);
    if (field && numeric && (field_is_text(field) || field->kind == WEIR_KIND_TIME)) {
        node_refuse(node, "the aggregate \"%s\" needs a number, but field \"%s\" is a %s",
                    aggregate, name, field_type_name(field));
        return NULL;
    }
    return field;
}

void weir_aggregate(weir_stream *stream, const char *name, weir_aggregate_kind kind,
                    const char *field)
{
    static const struct {
        choose_fn *choose;
        bool numeric;
    } kinds[] = {
        [WEIR_COUNT] = {choose_count, false},       [WEIR_SUM] = {choose_sum, true},
        [WEIR_MIN] = {choose_min, false},           [WEIR_MAX] = {choose_max, false},
        [WEIR_MEAN] = {choose_mean, true},          [WEIR_FIRST] = {choose_first, false},
        [WEIR_LAST] = {choose_last, false},         [WEIR_STDDEV] = {choose_stddev, true},
        [WEIR_DISTINCT] = {choose_distinct, false},
    };
    struct window *window = unsealed_window(stream, __func__);
    struct aggregate *aggregate = window ? aggregation_declare(&window->aggregation, name) : NULL;
    if (!aggregate) {
        return;
    }
    node_describe(&window->node, "%s is aggregate %d of %s", name, kind, field ? field : "records");
    if ((unsigned)kind > WEIR_DISTINCT) {
        node_refuse(&window->node, "the aggregate \"%s\" is of no known kind", name);
    } else if (kind == WEIR_COUNT && !field) {
        choose_count(&window->aggregation, aggregate, NULL);
    } else {
        const weir_field *input = input_field(window, name, field, kinds[kind].numeric);
        if (input) {
            kinds[kind].choose(&window->aggregation, aggregate, input);
        }
    }
}

void weir_aggregate_weighted_mean(weir_stream *stream, const char *name, const char *field,
                                  const char *weight)
{
    struct window *window = unsealed_window(stream, __func__);
    struct aggregate *aggregate = window ? aggregation_declare(&window->aggregation, name) : NULL;
    const weir_field *values = aggregate ? input_field(window, name, field, true) : NULL;
    const weir_field *weights = values ? input_field(window, name, weight, true) : NULL;
    if (weights) {
        node_describe(&window->node, "%s is the mean of %s by %s", name, field, weight);
        choose_weighted_mean(&window->aggregation, aggregate, values, weights);
    }
}

void weir_aggregate_quantile(weir_stream *stream, const char *name, const char *field,
                             double quantile)
{
    struct window *window = unsealed_window(stream, __func__);
    struct aggregate *aggregate = window ? aggregation_declare(&window->aggregation, name) : NULL;
    const weir_field *values = aggregate ? input_field(window, name, field, true) : NULL;
    if (values && !(quantile >= 0 && quantile <= 1)) {
        node_refuse(&window->node, "the quantile of \"%s\" is %g, not from 0 to 1", name, quantile);
    } else if (values) {
        node_describe(&window->node, "%s is the quantile at %.0f billionths of %s", name,
                      quantile * 1e9, field);
        aggregate->quantile = quantile;
        choose_quantile(&window->aggregation, aggregate, values);
    }
}

/* ---- The user's own ---- */

static const weir_field *result_field(struct window *window, const char *name)
{
    struct node *node = &window->node;
    if (!window->result_schema) {
        node_refuse(node,
                    "the aggregate \"%s\" needs a field to write (call weir_set_result_type first)",
                    name);
        return NULL;
    }
    return schema_field(node->job, window->result_schema, name, node->label);
}

void weir_aggregate_with(weir_stream *stream, const char *name, size_t accumulator_size,
                         weir_add_fn *add, weir_merge_fn *merge, weir_finish_fn *finish, void *user)
{
    struct window *window = unsealed_window(stream, __func__);
    struct aggregate *aggregate = window ? aggregation_declare(&window->aggregation, name) : NULL;
    const weir_field *field = aggregate ? result_field(window, name) : NULL;
    if (!field || !NODE_NEEDS(&window->node, add && merge && finish)) {
        return;
    }
    if (accumulator_size > LARGEST_ACCUMULATOR) {
        node_refuse(&window->node, "an accumulator of %zu bytes is over the limit of %d",
                    accumulator_size, LARGEST_ACCUMULATOR);
        return;
    }
    node_describe(&window->node, "%s has an accumulator of %zu bytes", name, accumulator_size);
    aggregate->user_finish = finish;
    aggregate->user = user;
    choose_custom(
        &window->aggregation, aggregate, field,
        (struct accumulator){.size = accumulator_size, .add = add, .merge = merge, .user = user});
}

void weir_aggregate_all(weir_stream *stream, const char *name, weir_window_fn *apply, void *user)
{
    struct window *window = unsealed_window(stream, __func__);
    struct aggregate *aggregate = window ? aggregation_declare(&window->aggregation, name) : NULL;
    const weir_field *field = aggregate ? result_field(window, name) : NULL;
    if (field && NODE_NEEDS(&window->node, apply)) {
        node_describe(&window->node, "%s is a function of all records", name);
        aggregate->user_apply = apply;
        aggregate->user = user;
        choose_all_records(&window->aggregation, aggregate, field);
    }
}
