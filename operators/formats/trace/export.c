/* A running job's statistics for Prometheus, and its plan for Graphviz. */
#include "operators/formats/trace/export.h"

#include <inttypes.h>

#include <weir/stats.h>

#include "operators/formats/trace/quote.h"

/* ---- Prometheus ---- */

static const struct family {
    weir_stat_kind stat;
    const char *name, *help;
} families[] = {
    {WEIR_STAT_IN, "records_in_total", "Records that the operator has taken."},
    {WEIR_STAT_OUT, "records_out_total", "Records on its main output."},
    {WEIR_STAT_LATE, "records_late_total", "Records that came too late."},
    {WEIR_STAT_REJECTED, "records_rejected_total", "Rows that could not be read."},
    {WEIR_STAT_FUTURE, "records_future_total", "Records set aside as too far ahead."},
    {WEIR_STAT_AGGREGATED, "records_aggregated_total", "Records that windows have accepted."},
    {WEIR_STAT_BETWEEN_WINDOWS, "records_between_windows_total", "Records in no window."},
    {WEIR_STAT_UNMATCHED, "records_unmatched_total", "Records that met no partner in a join."},
    {WEIR_STAT_COMBINED, "records_combined_total", "Records aggregated ahead of the shuffle."},
    {WEIR_STAT_STATE_BYTES, "state_bytes", "The memory that the operator holds."},
};

static void begin_family(struct bytes *out, const char *name, bool counts, const char *help)
{
    add_format(out, "# HELP weir_%s %s\n", name, help);
    add_format(out, "# TYPE weir_%s %s\n", name, counts ? "counter" : "gauge");
}

/* Leaves the labels open. */
static void begin_series(struct bytes *out, const char *name, const weir_plan *plan, size_t id)
{
    const weir_plan_operator *op = &plan->operators[id];
    add_format(out, "weir_%s{operator=\"%zu\",kind=\"%s\",name=\"", name, id, op->kind);
    add_escaped(out, PROMETHEUS, op->name ? op->name : "");
    bytes_add_char(out, '"');
}

/* By integers, so that the locale's decimal mark plays no part. */
static void end_with_time(struct bytes *out, weir_time time)
{
    uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;
    if (time == WEIR_TIME_MIN || time == WEIR_TIME_MAX) {
        add_format(out, "} %cInf\n", time < 0 ? '-' : '+');
    } else {
        add_format(out, "} %s%" PRIu64 ".%09" PRIu64 "\n", time < 0 ? "-" : "", size / WEIR_SECONDS,
                   size % WEIR_SECONDS);
    }
}

static void add_watermarks(struct bytes *out, const weir_plan *plan)
{
    begin_family(out, "watermark_seconds", false, "The watermark that a task has passed on.");
    for (size_t id = 0; id < plan->operator_count; id++) {
        for (size_t task = 0; task < plan->operators[id].task_count; task++) {
            begin_series(out, "watermark_seconds", plan, id);
            add_format(out, ",task=\"%zu\"", task);
            end_with_time(out, weir_task_watermark(plan->operators[id].stream, task));
        }
    }
    begin_family(out, "holdup_watermark_seconds", false,
                 "The watermark of the split that holds a keyed operator back.");
    for (size_t id = 0; id < plan->operator_count; id++) {
        weir_holdup holdup;
        if (plan->operators[id].keyed && weir_find_holdup(plan->operators[id].stream, &holdup)) {
            begin_series(out, "holdup_watermark_seconds", plan, id);
            bytes_add_cstring(out, ",split=\"");
            add_escaped(out, PROMETHEUS, holdup.name);
            bytes_add_char(out, '"');
            end_with_time(out, holdup.watermark);
        }
    }
}

void export_metrics(struct bytes *out, const weir_plan *plan)
{
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++) {
        const struct family *family = &families[i];
        begin_family(out, family->name, family->stat != WEIR_STAT_STATE_BYTES, family->help);
        for (size_t id = 0; id < plan->operator_count; id++) {
            begin_series(out, family->name, plan, id);
            add_format(out, "} %" PRIu64 "\n", weir_stat(plan->operators[id].stream, family->stat));
        }
    }
    add_watermarks(out, plan);
}

/* ---- Graphviz ---- */

static void add_operator(struct bytes *out, const weir_plan_operator *op, size_t id)
{
    add_format(out, "    n%zu [label=\"%s", id, op->kind);
    if (op->name) {
        bytes_add_cstring(out, "\\n");
        add_escaped(out, DOT, op->name);
    }
    if (op->split_count > 0) {
        add_format(out, "\\n%zu split%s", op->split_count, op->split_count == 1 ? "" : "s");
    }
    bytes_add_cstring(out, "\"];\n");
}

/* A box around the operators that are fused into the tasks of `head`. */
static void add_chain(struct bytes *out, const weir_plan *plan, size_t head)
{
    size_t tasks = plan->operators[head].task_count;
    add_format(out, "  subgraph cluster_%zu {\n    label=\"%zu task%s\"; color=gray;\n", head,
               tasks, tasks == 1 ? "" : "s");
    for (size_t id = head; id < plan->operator_count; id++) {
        if (plan->operators[id].first_task == plan->operators[head].first_task) {
            add_operator(out, &plan->operators[id], id);
        }
    }
    bytes_add_cstring(out, "  }\n");
}

static void add_edge(struct bytes *out, const weir_plan *plan, const weir_plan_edge *edge)
{
    const weir_plan_operator *to = &plan->operators[edge->to];
    const char *route = to->keyed ? "by key" : edge->rebalanced ? "rebalanced" : "";
    add_format(out, "  n%zu -> n%zu [label=\"%s%s%s\", style=%s];\n", edge->from, edge->to,
               edge->side ? edge->side : "", edge->side && route[0] ? ", " : "", route,
               to->fused ? "solid" : "bold");
}

void export_dot(struct bytes *out, const weir_plan *plan)
{
    bytes_add_cstring(out, "digraph weir {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
    for (size_t id = 0; id < plan->operator_count; id++) {
        if (!plan->operators[id].fused) {
            add_chain(out, plan, id);
        }
    }
    for (size_t i = 0; i < plan->edge_count; i++) {
        add_edge(out, plan, &plan->edges[i]);
    }
    bytes_add_cstring(out, "}\n");
}
