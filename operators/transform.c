/* Map, filter and flat-map. */
#include <weir/transform.h>

#include "runtime/exec/stage.h"

struct transform {
    struct node node;
    union {
        weir_map_fn *map;
        weir_filter_fn *filter;
        weir_batch_fn *flat_map;
    };
};

static const struct transform *transform_of(const struct stage *stage)
{
    return (const struct transform *)stage->node;
}

/* ---- Map ---- */

struct mapper {
    struct stage stage;
    char *results;
};

static void open_mapper(struct stage *stage)
{
    ((struct mapper *)stage)->results =
        stage_batch_array(stage, stage->node->ports[PORT_MAIN].schema->type.size);
}

static void map_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    (void)input;
    char *results = ((struct mapper *)stage)->results;
    weir_context *context = context_enter(stage, batch);
    transform_of(stage)->map(context, batch->records, results, batch->count, stage->node->user);
    context_leave(context);

    struct batch mapped = *batch;
    mapped.records = results;
    stage_emit(stage, PORT_MAIN, &mapped);
    context_flush(context, batch);
}

static const struct stage_class map_stage = {
    .size = sizeof(struct mapper), .open = open_mapper, .consume = map_batch};

static const struct node_class map_class = {
    .name = "map", .size = sizeof(struct transform), .stage = &map_stage, .has_hooks = true};

weir_stream *weir_map(weir_stream *stream, const weir_type *result_type, weir_map_fn *map,
                      void *user)
{
    struct transform *transform = node_after(stream, &map_class);
    if (!transform || !NODE_NEEDS(&transform->node, map) ||
        !node_set_type(&transform->node, PORT_MAIN, result_type)) {
        return NULL;
    }
    transform->map = map;
    transform->node.user = user;
    return node_stream(&transform->node, PORT_MAIN);
}

/* ---- Filter ---- */

static void filter_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    (void)input;
    bool *keep = memset(stage_scratch(stage, batch->count), 0, batch->count);
    weir_context *context = context_enter(stage, batch);
    transform_of(stage)->filter(context, batch->records, keep, batch->count, stage->node->user);
    context_leave(context);

    uint32_t *positions = stage_scratch(stage, batch->count * sizeof *positions);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        positions[kept] = (uint32_t)i;
        kept += keep[i];
    }
    stage_emit_selected(stage, PORT_MAIN, batch, (struct selection){positions, kept});
    context_flush(context, batch);
}

static const struct stage_class filter_stage = {.size = sizeof(struct stage),
                                                .consume = filter_batch};

static const struct node_class filter_class = {
    .name = "filter", .size = sizeof(struct transform), .stage = &filter_stage, .has_hooks = true};

weir_stream *weir_filter(weir_stream *stream, weir_filter_fn *filter, void *user)
{
    struct transform *transform = node_after(stream, &filter_class);
    if (!transform || !NODE_NEEDS(&transform->node, filter)) {
        return NULL;
    }
    transform->node.ports[PORT_MAIN].schema = stream_schema(stream);
    transform->filter = filter;
    transform->node.user = user;
    return node_stream(&transform->node, PORT_MAIN);
}

/* ---- Flat-map ---- */

static void open_flat_map(struct stage *stage)
{
    context_open_outboxes(&stage->context);
}

static void flat_map_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    (void)input;
    weir_context *context = context_enter(stage, batch);
    transform_of(stage)->flat_map(context, batch->records, batch->count, stage->node->user);
    context_leave(context);
    context_flush(context, batch);
}

static const struct stage_class flat_map_stage = {
    .size = sizeof(struct stage), .open = open_flat_map, .consume = flat_map_batch};

static const struct node_class flat_map_class = {.name = "flat-map",
                                                 .size = sizeof(struct transform),
                                                 .stage = &flat_map_stage,
                                                 .has_hooks = true,
                                                 .has_sides = true};

weir_stream *weir_flat_map(weir_stream *stream, const weir_type *result_type,
                           weir_batch_fn *flat_map, void *user)
{
    struct transform *transform = node_after(stream, &flat_map_class);
    if (!transform || !NODE_NEEDS(&transform->node, flat_map) ||
        !node_set_type(&transform->node, PORT_MAIN, result_type)) {
        return NULL;
    }
    transform->flat_map = flat_map;
    transform->node.user = user;
    return node_stream(&transform->node, PORT_MAIN);
}
