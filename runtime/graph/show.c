/* The plan as weir/plan.h shows it. Assistants are left out: no record or mark passes them. */
#include "runtime/exec/task.h"
#include "runtime/graph/plan.h"
#include "runtime/job.h"

/* The job's plan, while it can still be written. */
struct draft {
    weir_plan_operator *operators;
    weir_plan_edge *edges;
    weir_plan_task *tasks;
    weir_plan_channel *channels;
    weir_plan plan;
};

static const char *port_name(unsigned port)
{
    static const char *const names[PORT_COUNT] = {
        NULL,         "late",           "final",           "rejected", "future", "left late",
        "right late", "left unmatched", "right unmatched", "side 0",   "side 1", "side 2",
        "side 3",     "side 4",         "side 5",          "side 6",   "side 7"};
    return names[port];
}

static bool is_fused(const struct node *node)
{
    return node->stages[0]->task->head != node->stages[0];
}

static weir_plan count_parts(const weir_job *job)
{
    weir_plan plan = {0};
    for (const struct node *node = job->first_node; node; node = node->next) {
        plan.operator_count++;
        for (size_t input = 0; input < node->input_count; input++) {
            plan.edge_count += node->inputs[input]->tap_count;
        }
    }
    for (const struct task *task = job->first_task; task; task = task->next) {
        plan.task_count++;
        plan.channel_count += task->inlet_count;
    }
    return plan;
}

static void add_edges(struct draft *draft, const struct node *node)
{
    for (size_t input = 0; input < node->input_count; input++) {
        const weir_stream *stream = node->inputs[input];
        for (const struct tap *tap = stream->taps; tap < stream->taps + stream->tap_count; tap++) {
            draft->edges[draft->plan.edge_count++] = (weir_plan_edge){
                tap->node->number, node->number, port_name(tap->port), stream->rebalanced};
        }
    }
}

/* A task's inlets are in the order of its head's edges, and then of the tasks that send. */
static void add_task(struct draft *draft, struct task *task, size_t first_edge)
{
    weir_plan *plan = &draft->plan;
    task->number = plan->task_count++;
    task->traced = task->job->traced;
    draft->tasks[task->number] = (weir_plan_task){task->head->node->number, task->index,
                                                  plan->channel_count, task->inlet_count};
    for (size_t edge = first_edge; edge < plan->edge_count; edge++) {
        const weir_plan_operator *from = &draft->operators[draft->edges[edge].from];
        for (size_t i = 0; i < from->task_count; i++) {
            draft->channels[plan->channel_count++] =
                (weir_plan_channel){from->first_task + i, task->number, edge};
        }
    }
}

static void add_node(struct draft *draft, struct node *node)
{
    size_t first_edge = draft->plan.edge_count;
    node->number = draft->plan.operator_count++;
    add_edges(draft, node);
    for (size_t i = 0; !is_fused(node) && i < node->parallelism; i++) {
        add_task(draft, node->stages[i]->task, first_edge);
    }
    weir_plan_operator *shown = &draft->operators[node->number];
    *shown = (weir_plan_operator){.kind = node->class->name,
                                  .name = node->name,
                                  .stream = node_stream(node, PORT_MAIN),
                                  .first_task = node->stages[0]->task->number,
                                  .task_count = node->parallelism,
                                  .fused = is_fused(node),
                                  .keyed = node->class->keyed,
                                  .timed = node->ports[PORT_MAIN].traits.timed,
                                  .replayed = node->ports[PORT_MAIN].traits.replayed,
                                  .split_count = node->split_count,
                                  .bound = weir_no_bound()};
    if (node->class->show) {
        node->class->show(node, shown);
    }
}

bool plan_show(weir_job *job)
{
    weir_plan most = count_parts(job);
    struct draft draft = {
        .operators = weir_job_alloc(job, most.operator_count * sizeof *draft.operators),
        .edges = weir_job_alloc(job, most.edge_count * sizeof *draft.edges),
        .tasks = weir_job_alloc(job, most.task_count * sizeof *draft.tasks),
        .channels = weir_job_alloc(job, most.channel_count * sizeof *draft.channels),
    };
    if (!draft.operators || !draft.edges || !draft.tasks || !draft.channels) {
        return false;
    }
    for (struct node *node = job->first_node; node; node = node->next) {
        if (!node->background) {
            add_node(&draft, node);
        }
    }
    job->plan = draft.plan;
    job->plan.operators = draft.operators;
    job->plan.edges = draft.edges;
    job->plan.tasks = draft.tasks;
    job->plan.channels = draft.channels;
    return weir_job_status(job) == WEIR_OK;
}

const weir_plan *weir_job_plan(const weir_job *job)
{
    return job && atomic_load(&job->started) ? &job->plan : NULL;
}

size_t weir_operator_of(const weir_stream *stream)
{
    return weir_job_plan(weir_stream_job(stream)) ? stream->taps[0].node->number : WEIR_NONE;
}
