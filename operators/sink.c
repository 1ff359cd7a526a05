/* The callback, discarding and collecting sinks. */
#include <weir/sink.h>

#include "runtime/job.h"

/* ---- Callback ---- */

struct sink {
    struct node node;
    weir_batch_fn *write;
};

static void write_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    (void)input;
    weir_context *context = context_enter(stage, batch);
    ((const struct sink *)stage->node)
        ->write(context, batch->records, batch->count, stage->node->user);
    context_leave(context);
    context_flush(context, batch);
}

static const struct stage_class sink_stage = {.size = sizeof(struct stage), .consume = write_batch};

static const struct node_class sink_class = {
    .name = "callback sink", .size = sizeof(struct sink), .stage = &sink_stage, .has_hooks = true};

weir_stream *weir_to_callback(weir_stream *stream, weir_batch_fn *write, void *user)
{
    struct sink *sink = node_after(stream, &sink_class);
    if (!sink || !NODE_NEEDS(&sink->node, write)) {
        return NULL;
    }
    sink->write = write;
    sink->node.user = user;
    sink->node.serial = true;
    return node_stream(&sink->node, PORT_MAIN);
}

void weir_set_concurrent(weir_stream *stream)
{
    struct node *node = node_of(stream, &sink_class, __func__);
    if (node) {
        node->serial = false;
    }
}

/* ---- Discard ---- */

static const struct stage_class discard_stage = {.size = sizeof(struct stage)};

static const struct node_class discard_class = {
    .name = "discarding sink", .size = sizeof(struct node), .stage = &discard_stage};

weir_stream *weir_discard(weir_stream *stream)
{
    struct node *node = node_after(stream, &discard_class);
    return node ? node_stream(node, PORT_MAIN) : NULL;
}

/* ---- Collect ---- */

struct collector {
    struct stage stage;
    struct record_list list;
    struct arena text;
};

static void collect_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    struct collector *collector = (struct collector *)stage;
    if (collector->list.count == 0) {
        arena_reset(&collector->text, &stage->memory);
    }
    record_list_add(&collector->list, node_input_schema(stage->node, input), batch->records,
                    batch->count, &collector->text, &stage->memory);
}

static const struct stage_class collect_stage = {.size = sizeof(struct collector),
                                                 .consume = collect_batch};

static const struct node_class collect_class = {
    .name = "collecting sink", .size = sizeof(struct node), .stage = &collect_stage};

weir_stream *weir_collect(weir_stream *stream)
{
    struct node *node = node_after(stream, &collect_class);
    if (!node) {
        return NULL;
    }
    node->serial = true;
    node->cannot_checkpoint = "what it collects is in memory (use a callback or a file)";
    return node_stream(node, PORT_MAIN);
}

const void *weir_collected(weir_stream *sink, size_t *count)
{
    *count = 0;
    if (!sink || !sink->job->started) {
        return NULL;
    }
    struct node *node = sink->taps[0].node;
    if (node->class != &collect_class) {
        node_refuse(node, "weir_collected applies to a sink from weir_collect");
        return NULL;
    }
    if (!sink->job->driven && weir_job_running(sink->job)) {
        node_refuse(node, "weir_collected must wait for the job to end (or use the test driver)");
        return NULL;
    }
    struct record_list *list = &((struct collector *)node->stages[0])->list;
    *count = list->count;
    list->count = 0;
    return list->records;
}
