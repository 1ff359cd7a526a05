/* Deciding which field of a result holds what, and refusing any that would lose something. */
#include <weir/job.h>

#include "operators/window/window.h"

static void add_column(struct result_plan *plan, struct result_column column)
{
    if (column.written.size == 0) {
        column.written = column.declared;
    }
    plan->columns[plan->count++] = column;
}

static void list_columns(struct window *window)
{
    struct result_plan *plan = &window->results;
    const struct key_layout *key = window_key(window);
    if (window->kind != COUNT_WINDOWS) {
        weir_field bound = {"window_start", WEIR_KIND_TIME, WEIR_NANOSECONDS, 0, sizeof(weir_time)};
        add_column(plan, (struct result_column){.source = FROM_START, .declared = bound});
        bound.name = "window_end";
        add_column(plan, (struct result_column){.source = FROM_END, .declared = bound});
    }
    for (size_t i = 0; i < key->field_count; i++) {
        add_column(plan, (struct result_column){.source = FROM_KEY,
                                                .key_field = i,
                                                .declared = field_alone(key->fields[i])});
    }
    for (const struct aggregate *at = window->aggregation.aggregates; at; at = at->next) {
        add_column(plan,
                   (struct result_column){FROM_AGGREGATE, 0, at, at->declared, at->written, NULL});
    }
    weir_field firing = {"firing", WEIR_KIND_FIRING, WEIR_NO_UNIT, 0, sizeof(weir_firing)};
    add_column(plan, (struct result_column){.source = FROM_FIRING, .declared = firing});
}

static struct result_column *column_named(const struct result_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (strcmp(plan->columns[i].declared.name, name) == 0) {
            return &plan->columns[i];
        }
    }
    return NULL;
}

static struct schema *default_schema(struct window *window)
{
    const struct result_plan *plan = &window->results;
    weir_field *fields = weir_job_alloc(window->node.job, plan->count * sizeof *fields);
    if (!fields) {
        return NULL;
    }
    weir_type type = {"window result", 0, fields, plan->count};
    for (size_t i = 0; i < plan->count; i++) {
        fields[i] = plan->columns[i].declared;
        fields[i].offset = type.size;
        type.size += round_up(fields[i].size, 8);
    }
    return schema_new(window->node.job, &type);
}

void results_seal(struct window *window)
{
    struct node *node = &window->node;
    struct result_plan *plan = &window->results;
    size_t most = 3 + KEY_MAX_FIELDS + window->aggregation.aggregate_count;
    plan->columns = weir_job_alloc(node->job, most * sizeof *plan->columns);
    if (!plan->columns) {
        return;
    }
    list_columns(window);
    for (size_t i = 0; i < plan->count; i++) {
        const char *name = plan->columns[i].declared.name;
        if (column_named(plan, name) != &plan->columns[i]) {
            node_refuse(
                node,
                "its results would have two fields called \"%s\" (rename the key or the aggregate)",
                name);
        }
    }
    const struct schema *schema =
        window->result_schema ? window->result_schema : default_schema(window);
    node->ports[PORT_MAIN].schema = node->ports[SIDE_PORT(WEIR_FINAL)].schema = schema;
}

/* The bits that an integer's magnitude takes, or that a real holds exactly. */
static size_t exact_bits(const weir_field *field)
{
    switch (field->kind) {
    case WEIR_KIND_BOOL:
        return 1;
    case WEIR_KIND_INT:
        return 8 * field->size - 1;
    case WEIR_KIND_UINT:
        return 8 * field->size;
    case WEIR_KIND_REAL:
        return field->size == sizeof(float) ? 24 : 53;
    case WEIR_KIND_NUMBER:
        return 63;
    default:
        return 0;
    }
}

static bool loses_nothing(const struct result_column *column, const weir_field *to,
                          int64_t resolution)
{
    const weir_field *from = &column->declared;
    switch (from->kind) {
    case WEIR_KIND_INT:
        if (to->kind == WEIR_KIND_UINT && !(column->aggregate && column->aggregate->is_count)) {
            return false;
        }
        return exact_bits(to) >= exact_bits(from);
    case WEIR_KIND_BOOL:
    case WEIR_KIND_UINT:
        return exact_bits(to) >= exact_bits(from);
    case WEIR_KIND_REAL:
        return to->kind == WEIR_KIND_NUMBER ||
               (to->kind == WEIR_KIND_REAL && to->size >= from->size);
    case WEIR_KIND_TIME:
        resolution =
            column->source == FROM_START || column->source == FROM_END ? resolution : from->unit;
        return to->kind == WEIR_KIND_TIME && resolution % to->unit == 0;
    case WEIR_KIND_STR:
        return field_is_pointer(to);
    case WEIR_KIND_CHARS:
        return to->kind == WEIR_KIND_CHARS && to->size >= from->size;
    default:
        return to->kind == from->kind && to->size == from->size;
    }
}

static void refuse_narrowing(struct node *node, const weir_field *from, const weir_field *to)
{
    if (from->kind == WEIR_KIND_TIME) {
        node_refuse(node,
                    "result field \"%s\" must be declared with WEIR_TIME, in a unit that is fine "
                    "enough for its values",
                    to->name);
    } else {
        node_refuse(node,
                    "result field \"%s\" is a %s of %zu bytes, which is too narrow for a %s of %zu",
                    to->name, field_type_name(to), to->size, field_type_name(from), from->size);
    }
}

void results_bind(struct window *window, int64_t resolution)
{
    struct node *node = &window->node;
    const struct result_plan *plan = &window->results;
    const weir_type *type = &node->ports[PORT_MAIN].schema->type;
    for (size_t f = 0; f < type->field_count; f++) {
        const weir_field *field = &type->fields[f];
        struct result_column *column = column_named(plan, field->name);
        if (!column) {
            node_refuse(node,
                        "nothing fills field \"%s\" of result type %s (it is not a key, an "
                        "aggregate, a window bound or \"firing\")",
                        field->name, type->name);
        } else if (!loses_nothing(column, field, resolution)) {
            refuse_narrowing(node, &column->declared, field);
        } else {
            column->target = field;
        }
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->columns[i].source == FROM_AGGREGATE && !plan->columns[i].target) {
            node_refuse(node, "result type %s has no field for the aggregate \"%s\"", type->name,
                        plan->columns[i].declared.name);
        }
    }
}
