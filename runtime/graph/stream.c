/* The calls that apply to a stream of any operator. */
#include <stdio.h>

#include "runtime/graph/graph.h"
#include "runtime/job.h"

weir_job *weir_stream_job(const weir_stream *stream)
{
    return stream ? stream->job : NULL;
}

const weir_type *weir_stream_type(weir_stream *stream)
{
    if (!stream || (!stream_schema(stream) && !stream_seal(stream))) {
        return NULL;
    }
    return &stream_schema(stream)->type;
}

/* ---- Views ---- */

static weir_stream *view_of(weir_stream *stream, const char *call)
{
    if (!graph_is_open(weir_stream_job(stream), call) || !stream_seal(stream)) {
        return NULL;
    }
    weir_stream *view = weir_job_alloc(stream->job, sizeof *view);
    if (view) {
        *view = *stream;
        view->key = NULL;
    }
    return view;
}

weir_stream *weir_key_by(weir_stream *stream, const char *fields)
{
    weir_stream *keyed = view_of(stream, __func__);
    if (!keyed) {
        return NULL;
    }
    weir_job *job = keyed->job;
    keyed->key = key_layout_new(job, stream_schema(keyed), fields ? fields : "", &job->hash_seed);
    return keyed->key ? keyed : NULL;
}

weir_stream *weir_rebalance(weir_stream *stream)
{
    weir_stream *dealt = view_of(stream, __func__);
    if (dealt) {
        dealt->rebalanced = true;
    }
    return dealt;
}

/* Why two streams cannot be united, or NULL. */
static const char *union_fault(const weir_stream *first, weir_stream *second)
{
    if (!second || second->job != first->job) {
        return "the second stream is NULL or belongs to another job";
    }
    if (first->key || second->key) {
        return "a stream is keyed (call weir_key_by on the union instead)";
    }
    if (!stream_seal(second) || !schema_equal(stream_schema(first), stream_schema(second))) {
        return "the streams have different types (map one to the other's)";
    }
    return NULL;
}

weir_stream *weir_union(weir_stream *first, weir_stream *second)
{
    weir_stream *united = view_of(first, __func__);
    if (!united) {
        weir_job_fail(weir_stream_job(second), WEIR_INVALID,
                      "weir_union: the first stream is NULL");
        return NULL;
    }
    const char *fault = union_fault(first, second);
    if (fault) {
        weir_job_fail(first->job, WEIR_INVALID, "weir_union: %s", fault);
        return NULL;
    }
    united->tap_count += second->tap_count;
    struct tap *taps = weir_job_alloc(first->job, united->tap_count * sizeof *taps);
    if (!taps) {
        return NULL;
    }
    memcpy(taps, first->taps, first->tap_count * sizeof *taps);
    memcpy(taps + first->tap_count, second->taps, second->tap_count * sizeof *taps);
    united->taps = taps;
    united->rebalanced |= second->rebalanced;
    return united;
}

const char *side_constant(weir_side_kind kind)
{
    static const char *const names[] = {
        "WEIR_LATE",      "WEIR_FINAL",      "WEIR_REJECTED",       "WEIR_FUTURE",
        "WEIR_LEFT_LATE", "WEIR_RIGHT_LATE", "WEIR_LEFT_UNMATCHED", "WEIR_RIGHT_UNMATCHED"};
    return names[kind];
}

weir_stream *weir_side(weir_stream *stream, weir_side_kind kind)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (!node) {
        return NULL;
    }
    bool known = (unsigned)kind <= WEIR_RIGHT_UNMATCHED;
    /* A node that seals its type is a window, whose final results have no type before then. */
    if (known &&
        (node->ports[SIDE_PORT(kind)].schema || (kind == WEIR_FINAL && node->class->seal))) {
        return node_stream(node, SIDE_PORT(kind));
    }
    node_refuse(node, "it has no side stream %s", known ? side_constant(kind) : "of that kind");
    return NULL;
}

weir_stream *weir_add_side(weir_stream *stream, unsigned side, const weir_type *type)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (!node) {
        return NULL;
    }
    if (!node->class->has_sides) {
        node_refuse(node, "weir_add_side applies to a flat-map or process function");
    } else if (side >= WEIR_MAX_SIDES) {
        node_refuse(node, "side %u is not below the limit of %d", side, WEIR_MAX_SIDES);
    } else if (node->ports[PORT_FIRST_USER + side].schema) {
        node_refuse(node, "side %u is added twice", side);
    } else if (node_set_type(node, PORT_FIRST_USER + side, type)) {
        return node_stream(node, PORT_FIRST_USER + side);
    }
    return NULL;
}

/* ---- Setters ---- */

void weir_set_name(weir_stream *stream, const char *name)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (!node || !name) {
        return;
    }
    size_t size = strlen(node->class->name) + strlen(name) + sizeof " \"\"";
    char *label = weir_job_alloc(node->job, size);
    if (label) {
        (void)snprintf(label, size, "%s \"%s\"", node->class->name, name);
        node->label = label;
        node->name = weir_job_strdup(node->job, name);
    }
}

void weir_set_parallelism(weir_stream *stream, size_t tasks)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (node && job_check_setting(node->job, __func__, tasks, WEIR_MAX_PARALLELISM)) {
        node->parallelism = tasks;
    }
}

void weir_set_blocking(weir_stream *stream)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (node) {
        node->blocking = true;
    }
}

void weir_on_watermark(weir_stream *stream, weir_observer_fn *observe, void *user)
{
    struct node *node = node_of(stream, NULL, __func__);
    if (node) {
        node->observe = observe;
        node->observer = user;
    }
}

struct node *node_with_hooks(weir_stream *stream, const char *call)
{
    struct node *node = node_of(stream, NULL, call);
    if (node && !node->class->has_hooks) {
        node_refuse(node, "%s applies to an operator that was given a callback", call);
        return NULL;
    }
    return node;
}

void weir_on_open(weir_stream *stream, weir_task_fn *open)
{
    struct node *node = node_with_hooks(stream, __func__);
    if (node) {
        node->on_open = open;
    }
}

void weir_on_close(weir_stream *stream, weir_task_fn *close)
{
    struct node *node = node_with_hooks(stream, __func__);
    if (node) {
        node->on_close = close;
    }
}

void weir_on_lull(weir_stream *stream, weir_task_fn *lull)
{
    struct node *node = node_with_hooks(stream, __func__);
    if (node) {
        node->on_lull = lull;
    }
}
