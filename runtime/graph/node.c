/* Making nodes and wiring them together. */
#include <stdarg.h>

#include "runtime/graph/graph.h"
#include "runtime/job.h"

bool graph_is_open(weir_job *job, const char *call)
{
    if (job && job->started) {
        weir_job_fail(job, WEIR_INVALID, "%s: the job has already started", call);
    }
    return weir_job_status(job) == WEIR_OK;
}

void *node_new(weir_job *job, const struct node_class *class)
{
    struct node *node = graph_is_open(job, class->name) ? weir_job_alloc(job, class->size) : NULL;
    if (!node) {
        return NULL;
    }
    node->class = class;
    node->job = job;
    node->label = class->name;
    node->previous = job->last_node;
    *(job->last_node ? &job->last_node->next : &job->first_node) = node;
    job->last_node = node;
    return node;
}

bool stream_seal(weir_stream *stream)
{
    for (size_t i = 0; i < stream->tap_count; i++) {
        struct node *node = stream->taps[i].node;
        if (weir_job_status(stream->job) != WEIR_OK) {
            break;
        }
        if (node->ports[stream->taps[i].port].schema) {
            continue;
        }
        if (!node->class->seal) {
            return node_refuse(node, "it has no output");
        }
        node->sealed = true;
        node->class->seal(node);
    }
    return weir_job_status(stream->job) == WEIR_OK;
}

/* A keyed operator takes an unkeyed stream as one whose records all have the same key. */
static const weir_stream *with_one_key(const weir_stream *input)
{
    weir_stream *keyed = weir_job_alloc(input->job, sizeof *keyed);
    if (!keyed) {
        return NULL;
    }
    *keyed = *input;
    keyed->key = key_layout_new(input->job, stream_schema(input), NULL, &input->job->hash_seed);
    return keyed->key ? keyed : NULL;
}

bool node_add_input(struct node *node, weir_stream *input)
{
    if (!input || input->job != node->job) {
        return node_refuse(node, "its input is NULL or belongs to another job");
    }
    if (!stream_seal(input)) {
        return false;
    }
    if (input->key && !node->class->keyed) {
        return node_refuse(node, "its input is keyed, but only windows, joins and process "
                                 "functions use a key (move weir_key_by after it)");
    }
    const weir_stream *taken = input;
    if (node->class->keyed && !input->key) {
        node->serial = true;
        taken = with_one_key(input);
        if (!taken) {
            return false;
        }
    }
    for (size_t i = 0; i < input->tap_count; i++) {
        input->taps[i].node->ports[input->taps[i].port].taken = true;
    }
    node->inputs[node->input_count++] = taken;
    return true;
}

void *node_after(weir_stream *input, const struct node_class *class)
{
    struct node *node = node_new(weir_stream_job(input), class);
    return node && node_add_input(node, input) ? node : NULL;
}

bool node_set_type(struct node *node, unsigned port, const weir_type *type)
{
    node->ports[port].schema = schema_new(node->job, type);
    return node->ports[port].schema != NULL;
}

weir_stream *node_stream(struct node *node, unsigned port)
{
    struct {
        weir_stream stream;
        struct tap tap;
    } *view = weir_job_alloc(node->job, sizeof *view);
    if (!view || weir_job_status(node->job) != WEIR_OK) {
        return NULL;
    }
    view->tap = (struct tap){node, port};
    view->stream = (weir_stream){.job = node->job, .taps = &view->tap, .tap_count = 1};
    return &view->stream;
}

void *node_of(weir_stream *stream, const struct node_class *class, const char *call)
{
    if (!graph_is_open(weir_stream_job(stream), call)) {
        return NULL;
    }
    if (stream->tap_count > 1) {
        weir_job_fail(stream->job, WEIR_INVALID,
                      "%s: does not apply to a union (call it on each stream, before weir_union)",
                      call);
        return NULL;
    }
    struct node *node = stream->taps[0].node;
    if (class && node->class != class) {
        weir_job_fail(stream->job, WEIR_INVALID, "%s: applies to a %s, not to this %s", call,
                      class->name, node->label);
        return NULL;
    }
    return node;
}

void node_wake(const struct node *node)
{
    for (size_t i = 0; node && atomic_load(&node->job->started) && i < node->parallelism; i++) {
        task_wake(node->stages[i]->task);
    }
}

bool node_refuse(struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    job_fail(node->job, WEIR_INVALID, node->label, format, arguments);
    va_end(arguments);
    return false;
}
