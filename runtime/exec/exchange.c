#include "runtime/exec/exchange.h"

#include "runtime/exec/partition.h"
#include "runtime/job.h"
#include "runtime/trace.h"

struct records_header {
    alignas(WEIR_MAX_ALIGNMENT) weir_time earliest;
    weir_time latest;
    bool stamped;
};

bool outlet_connect(struct stage *sender, size_t ordinal)
{
    const struct node *node = sender->node;
    size_t count = node->parallelism;
    struct task *task = sender->task;
    bool shuffled = task->inlet_count > 0;
    struct memory *memory = &task->memory;
    struct outlet *outlet = memory_try(memory, sizeof *outlet + count * sizeof *outlet->routes);
    if (!outlet) {
        return false;
    }
    outlet->sender = sender;
    outlet->ordinal = ordinal;
    outlet->count = count;
    sender->outlet = outlet;
    for (size_t to = 0; to < count; to++) {
        struct task *receiver = node->stages[to]->task;
        struct channel *channel =
            channel_new(memory, node->job->channel_capacity, job_packet_size(node->job, count));
        if (!channel) {
            return false;
        }
        outlet->routes[to] = (struct route){channel, receiver, &receiver->has_news[ordinal], false};
        receiver->inlets[ordinal] =
            (struct inlet){.channel = channel,
                           .sender = task,
                           .input = sender->input,
                           .bundle_size = shuffled ? task->head->node->parallelism : 1,
                           .member = shuffled ? task->index : 0};
    }
    return true;
}

static bool publish_route(struct route *route)
{
    if (route->unpublished) {
        route->unpublished = !channel_publish(route->channel);
        atomic_store_explicit(route->has_news, true, memory_order_release);
        task_wake(route->receiver);
    }
    return !route->unpublished;
}

bool outlet_publish(struct outlet *outlet)
{
    bool within_bounds = true;
    for (size_t to = 0; to < outlet->count; to++) {
        within_bounds &= publish_route(&outlet->routes[to]);
    }
    return within_bounds;
}

void *outlet_frame(struct outlet *outlet, size_t to, uint32_t kind, size_t count, size_t size)
{
    struct route *route = &outlet->routes[to];
    struct task *task = outlet->sender->task;
    if (!channel_fits(route->channel, size)) {
        channel_seal(route->channel);
        route->unpublished = true; /* The receiver must see the seal to give the packet back. */
        task->congested |= !publish_route(route);
    }
    void *payload = channel_write(route->channel, kind, count, size);
    if (!payload) {
        memory_escape(&task->memory);
    }
    route->unpublished = true;
    return payload;
}

static void send_records(struct outlet *outlet, size_t to, uint32_t kind, const struct batch *batch,
                         struct selection selection)
{
    if (selection.count == 0) {
        return;
    }
    const struct schema *schema = node_input_schema(outlet->sender->node, outlet->sender->input);
    size_t copy_size = batch_copy_size(batch, schema, selection.count);
    size_t text_size = records_text_size(schema, batch->records, selection);
    struct records_header *header =
        outlet_frame(outlet, to, kind, selection.count, sizeof *header + copy_size + text_size);
    *header = (struct records_header){batch->earliest, batch->latest, batch->stamps != NULL};
    char *copy = (char *)(header + 1);
    batch_copy(batch, schema, selection, copy);
    records_move_text(schema, copy, selection.count, copy + copy_size);
    if (task_traces(outlet->sender->task, WEIR_TRACE_SHIP)) {
        weir_trace_ship ship = {outlet->ordinal, to, selection.count, copy};
        trace_emit(outlet->sender,
                   &(struct trace_event){.shown = {.kind = WEIR_TRACE_SHIP, .ship = ship}});
    }
}

struct batch frame_batch(const struct frame *frame, const struct schema *schema)
{
    const struct records_header *header = frame_payload(frame);
    struct batch batch = batch_in(header + 1, schema, frame->count, header->stamped);
    batch.earliest = header->earliest;
    batch.latest = header->latest;
    return batch;
}

void outlet_send_mark(struct outlet *outlet, struct mark mark)
{
    for (size_t to = 0; to < outlet->count; to++) {
        *(struct mark *)outlet_frame(outlet, to, FRAME_MARK, 0, sizeof mark) = mark;
    }
}

void outlet_send_barrier(struct outlet *outlet)
{
    for (size_t to = 0; to < outlet->count; to++) {
        outlet_frame(outlet, to, FRAME_BARRIER, 0, 0);
    }
    outlet_publish(outlet); /* The receivers can then save while this task does. */
}

/* ---- The shuffle ---- */

const struct selection *outlet_partition(struct outlet *outlet, struct column keys,
                                         struct selection selection)
{
    struct stage *sender = outlet->sender;
    struct partitioning partitioning = {sender->node->inputs[sender->input]->key, outlet->count,
                                        &sender->scratch, &sender->memory, best_vectors()};
    return partition_keys(&partitioning, keys, selection);
}

void outlet_shuffle(struct outlet *outlet, uint32_t kind, const struct batch *batch,
                    struct selection selection)
{
    if (selection.count == 0) {
        return;
    }
    struct column keys = stage_keys(outlet->sender, outlet->sender->input, batch);
    const struct selection *parts = outlet_partition(outlet, keys, selection);
    for (size_t to = 0; to < outlet->count; to++) {
        send_records(outlet, to, kind, batch, parts[to]);
    }
}

/* ---- The default sender ---- */

struct router {
    struct stage stage;
    size_t sent;
};

static void route_batch(struct stage *stage, size_t input, const struct batch *batch)
{
    struct outlet *outlet = stage->outlet;
    const weir_stream *stream = stage->node->inputs[input];
    struct selection all = select_all(batch->count);
    if (stream->key) {
        outlet_shuffle(outlet, FRAME_RECORDS, batch, all);
        return;
    }
    /* A fixed receiver keeps each split in order, but serves only if no task is left without. */
    struct router *router = (struct router *)stage;
    if (stream->rebalanced || outlet->count > outlet->routes[0].receiver->inlet_count) {
        router->sent++;
    }
    send_records(outlet, (outlet->ordinal + router->sent) % outlet->count, FRAME_RECORDS, batch,
                 all);
}

const struct stage_class router_class = {.size = sizeof(struct router), .consume = route_batch};
