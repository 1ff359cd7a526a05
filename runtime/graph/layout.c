/* Lays the planned graph out as tasks. A node that needs no shuffle is fused into the tasks that
 * feed it. Any other heads tasks of its own, with a channel to each from each task that feeds
 * it. */
#include "runtime/exec/exchange.h"
#include "runtime/graph/plan.h"
#include "runtime/job.h"

static struct task *new_task(struct node *node, size_t index)
{
    weir_job *job = node->job;
    struct task *task = weir_job_alloc(job, sizeof *task);
    if (task) {
        task_init(task, job, index);
        *(job->last_task ? &job->last_task->next : &job->first_task) = task;
        job->last_task = task;
    }
    return task;
}

static struct stage *new_stage(struct node *node, const struct stage_class *class,
                               struct task *task)
{
    struct stage *stage = weir_job_alloc(node->job, class->size);
    if (stage) {
        stage->class = class;
        stage->node = node;
        task_add_stage(task, stage);
    }
    return stage;
}

static void link_after(struct tap tap, size_t index, struct stage *consumer)
{
    struct stage **link = &tap.node->stages[index]->consumers;
    while (*link) {
        link = &(*link)->next_consumer;
    }
    *link = consumer;
    consumer->port = tap.port;
}

static bool can_fuse(const struct node *node)
{
    if (node->input_count != 1 || node->class->keyed || node->blocking) {
        return false;
    }
    const weir_stream *input = node->inputs[0];
    return input->tap_count == 1 && !input->rebalanced &&
           input->taps[0].node->parallelism == node->parallelism;
}

static bool fuse(struct node *node)
{
    struct tap tap = node->inputs[0]->taps[0];
    for (size_t i = 0; i < node->parallelism; i++) {
        node->stages[i] = new_stage(node, node->class->stage, tap.node->stages[i]->task);
        if (!node->stages[i]) {
            return false;
        }
        link_after(tap, i, node->stages[i]);
    }
    return true;
}

static size_t count_feeding_tasks(const struct node *node)
{
    size_t count = 0;
    for (size_t input = 0; input < node->input_count; input++) {
        for (size_t i = 0; i < node->inputs[input]->tap_count; i++) {
            count += node->inputs[input]->taps[i].node->parallelism;
        }
    }
    return count;
}

static bool make_tasks(struct node *node)
{
    size_t feeding = count_feeding_tasks(node);
    for (size_t i = 0; i < node->parallelism; i++) {
        /* Splits are dealt out in turn. */
        size_t splits = (node->split_count + node->parallelism - 1 - i) / node->parallelism;
        struct task *task = new_task(node, i);
        node->stages[i] = task ? new_stage(node, node->class->stage, task) : NULL;
        if (!node->stages[i] || !task_set_inputs(task, feeding, splits)) {
            return false;
        }
    }
    return true;
}

/* Puts a sender for the node into task `index` of `tap`, as the node's input number `ordinal`. */
static bool add_sender(struct node *node, size_t input, struct tap tap, size_t index,
                       size_t ordinal)
{
    const struct stage_class *class = node->class->sender ? node->class->sender : &router_class;
    struct stage *sender = new_stage(node, class, tap.node->stages[index]->task);
    if (!sender) {
        return false;
    }
    sender->input = input;
    sender->next_sender = node->senders;
    node->senders = sender;
    link_after(tap, index, sender);
    return outlet_connect(sender, ordinal);
}

static bool connect_inputs(struct node *node)
{
    size_t ordinal = 0;
    for (size_t input = 0; input < node->input_count; input++) {
        for (size_t t = 0; t < node->inputs[input]->tap_count; t++) {
            struct tap tap = node->inputs[input]->taps[t];
            for (size_t i = 0; i < tap.node->parallelism; i++) {
                if (!add_sender(node, input, tap, i, ordinal++)) {
                    return false;
                }
            }
        }
    }
    return true;
}

bool plan_layout(weir_job *job)
{
    for (struct node *node = job->first_node; node; node = node->next) {
        node->stages = weir_job_alloc(job, node->parallelism * sizeof(struct stage *));
        if (!node->stages ||
            !(can_fuse(node) ? fuse(node) : make_tasks(node) && connect_inputs(node))) {
            return false;
        }
    }
    return true;
}
