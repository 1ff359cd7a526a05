/* Traits flow down the graph, then demands flow back up. */
#include "runtime/graph/plan.h"

#include <weir/trace.h>

#include "runtime/graph/graph.h"
#include "runtime/job.h"

/* Calls `visit` with each output that feeds the node. */
static void visit_taps(struct node *node, void (*visit)(struct node *, struct tap))
{
    for (size_t input = 0; input < node->input_count; input++) {
        for (size_t i = 0; i < node->inputs[input]->tap_count; i++) {
            visit(node, node->inputs[input]->taps[i]);
        }
    }
}

static void inherit_traits(struct node *node, struct tap tap)
{
    const struct traits *from = &tap.node->ports[tap.port].traits;
    struct traits *into = &node->input;
    into->timed &= from->timed;
    into->replayed &= from->replayed;
    into->may_be_behind |= from->may_be_behind;
    into->may_idle |= from->may_idle;
    into->stalls |= from->stalls;
    into->repeats |= from->repeats;
    into->windowed |= from->windowed;
    into->gridded &= from->gridded;
    into->resolution = gcd(into->resolution, from->resolution);
}

static void join_groups(struct node *node, struct tap tap)
{
    const struct node *absorbed = tap.node->group;
    for (struct node *member = node->previous; member; member = member->previous) {
        if (member->group == absorbed) {
            member->group = node->group;
        }
    }
}

static size_t default_parallelism(const struct node *node)
{
    size_t limit = job_parallelism(node->job);
    if (node->input_count == 0 || node->class->keyed || node->inputs[0]->rebalanced) {
        return limit;
    }
    /* As many as feed it, so that it can be fused, or can at least keep each split in order. */
    const weir_stream *input = node->inputs[0];
    size_t feeding = 0;
    for (size_t i = 0; i < input->tap_count; i++) {
        feeding += input->taps[i].node->parallelism;
    }
    return input->tap_count == 1 ? feeding : min_size(feeding, limit);
}

static void choose_parallelism(struct node *node)
{
    if (node->serial && node->parallelism > 1) {
        node_refuse(node, "it runs as one task, not %zu (%s)", node->parallelism,
                    node->class->keyed ? "call weir_key_by first"
                                       : "a callback sink takes weir_set_concurrent");
    }
    if (node->parallelism == 0) {
        node->parallelism = node->serial ? 1 : default_parallelism(node);
    }
    if (node->input_count == 0) {
        node->parallelism = min_size(node->parallelism, max_size(node->split_count, 1));
    }
}

static void check_outputs_taken(struct node *node)
{
    bool has_output = node->ports[PORT_MAIN].schema || node->class->seal;
    if (has_output && !node->ports[PORT_MAIN].taken && !node->ports[SIDE_PORT(WEIR_FINAL)].taken) {
        node_refuse(node, "its output goes nowhere (give it a sink, or weir_discard it)");
    }
    for (unsigned port = PORT_FIRST_USER; port < PORT_COUNT; port++) {
        if (node->ports[port].schema && !node->ports[port].taken) {
            node_refuse(node, "its side %u goes nowhere (give it a sink, or weir_discard it)",
                        port - PORT_FIRST_USER);
        }
    }
}

static void plan_node(struct node *node)
{
    check_outputs_taken(node);
    if (weir_job_status(node->job) != WEIR_OK) {
        return;
    }
    node->group = node;
    visit_taps(node, join_groups);
    node->input = (struct traits){.timed = true, .replayed = true, .gridded = true};
    visit_taps(node, inherit_traits);
    if (node->input_count == 1 && node->inputs[0]->tap_count > 1) {
        node->input.may_be_behind |= node->input.may_idle; /* The others move on while one idles. */
    }
    for (unsigned port = 0; port < PORT_COUNT; port++) {
        node->ports[port].traits = node->input;
    }
    if (node->class->plan) {
        node->class->plan(node);
    }
    node->demand.stamps |= node->demand.tick > 0 && (node->job->traced & WEIR_TRACE_EVERY_VERDICT);
    choose_parallelism(node);
}

static void add_demand(struct demand *into, struct demand from)
{
    into->tick = least_positive(into->tick, from.tick);
    into->lead = least_positive(into->lead, from.lead);
    into->stamps |= from.stamps;
    into->ties |= from.ties;
    into->waits |= from.waits;
}

static void pass_demand(struct node *node, struct tap tap)
{
    struct node *above = tap.node;
    add_demand(&above->downstream, node->demand);
    bool made_there = above->class->regroups && tap.port != SIDE_PORT(WEIR_LATE) &&
                      tap.port != SIDE_PORT(WEIR_LEFT_LATE) &&
                      tap.port != SIDE_PORT(WEIR_RIGHT_LATE);
    add_demand(&above->demand,
               made_there ? (struct demand){.tick = node->demand.tick} : node->demand);
}

bool plan_graph(weir_job *job)
{
    if (!job->first_node) {
        weir_job_fail(job, WEIR_INVALID, "the job has no source");
    }
    for (struct node *node = job->first_node; node; node = node->next) {
        plan_node(node);
    }
    if (weir_job_status(job) != WEIR_OK) {
        return false;
    }
    for (struct node *node = job->last_node; node; node = node->previous) {
        visit_taps(node, pass_demand);
    }
    for (struct node *node = job->first_node; node; node = node->next) {
        if (node->class->prepare) {
            node->class->prepare(node);
        }
    }
    return weir_job_status(job) == WEIR_OK;
}
