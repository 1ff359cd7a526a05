/* A source's assistant is a node of its own, with a background task for each worker. */
#include "operators/source/source.h"
#include "runtime/job.h"

struct assistant {
    struct node node;
    const struct source *source;
    weir_assist_fn *assist;
};

static bool poll_assistant(struct stage *stage)
{
    const struct assistant *assistant = (const struct assistant *)stage->node;
    const struct source *source = assistant->source;
    if (atomic_load(&source->closed_tasks) == source->node.parallelism) {
        stage_emit_mark(stage, (struct mark){STAMP_LAST, ENDED, WEIR_TIME_MIN});
        return false;
    }
    return assistant->assist(source->node.user);
}

static const struct stage_class assistant_stage = {.size = sizeof(struct stage),
                                                   .poll = poll_assistant};

static void plan_assistant(struct node *node)
{
    node->parallelism = node->split_count = min_size(node->job->workers, node->job->cores);
}

static const struct node_class assistant_class = {
    .name = "assistant",
    .size = sizeof(struct assistant),
    .stage = &assistant_stage,
    .plan = plan_assistant,
};

void weir_set_assistant(weir_stream *stream, weir_assist_fn *assist)
{
    struct source *source = node_of(stream, &source_class, __func__);
    if (!source || !NODE_NEEDS(&source->node, assist)) {
        return;
    }
    if (!source->assistant) {
        source->assistant = node_new(source->node.job, &assistant_class);
    }
    struct assistant *assistant = (struct assistant *)source->assistant;
    if (assistant) {
        assistant->node.background = true;
        assistant->source = source;
        assistant->assist = assist;
    }
}
