#include "operators/process/process.h"

#include <inttypes.h>

enum { LARGEST_STATE = 1 << 20, TIMER_SPAN = WEIR_SECONDS };

static void plan_process(struct node *node)
{
    const struct process *process = (const struct process *)node;
    if (process->ordered || process_uses(process, WEIR_EVENT_TIME)) {
        node_use_event_time(node, TIMER_SPAN);
    }
    node_describe(
        node,
        "state of %zu bytes, ordered %d, timers %#x and %#x, expiry %" PRId64 " ns in domain %d",
        process->state_size, process->ordered, process->timers_in[WEIR_EVENT_TIME],
        process->timers_in[WEIR_PROCESSING_TIME], process->expiry, process->expiry_domain);
    struct traits results = node->input;
    results.gridded = false;
    results.replayed &= !process_uses(process, WEIR_PROCESSING_TIME);
    if (process->timer_count > 0) {
        results.windowed = true;
        results.resolution = 1;
    }
    if (process->ordered) {
        node_check_late(node, WEIR_LATE, node->input.may_be_behind);
        node->demand.stamps = true;
        results.windowed = true;
        results.may_be_behind = false;
    }
    node->ports[PORT_MAIN].traits = results;
    for (unsigned port = PORT_FIRST_USER; port < PORT_COUNT; port++) {
        node->ports[port].traits = results;
    }
}

static const struct node_class process_class = {
    .name = "process function",
    .size = sizeof(struct process),
    .stage = &processor_class,
    .keyed = true,
    .has_hooks = true,
    .has_sides = true,
    .plan = plan_process,
};

weir_stream *weir_process(weir_stream *keyed, const weir_type *result_type, size_t state_size,
                          weir_process_fn *fn, void *user)
{
    struct process *process = node_after(keyed, &process_class);
    if (!process || !NODE_NEEDS(&process->node, fn) ||
        !node_set_type(&process->node, PORT_MAIN, result_type)) {
        return NULL;
    }
    if (state_size > LARGEST_STATE) {
        node_refuse(&process->node, "a state of %zu bytes is over the limit of %d", state_size,
                    LARGEST_STATE);
    }
    process->node.ports[SIDE_PORT(WEIR_LATE)].schema = stream_schema(keyed);
    process->node.user = user;
    process->process = fn;
    process->state_size = state_size;
    return node_stream(&process->node, PORT_MAIN);
}

void weir_set_event_time_order(weir_stream *stream)
{
    struct process *process = node_of(stream, &process_class, __func__);
    if (process) {
        process->ordered = true;
    }
}

void weir_set_ring_at_end(weir_stream *stream)
{
    struct process *process = node_of(stream, &process_class, __func__);
    if (process) {
        process->rings_at_end = true;
    }
}

void weir_set_state_destructor(weir_stream *stream, weir_destroy_fn *destroy)
{
    struct process *process = node_of(stream, &process_class, __func__);
    if (process && NODE_NEEDS(&process->node, destroy)) {
        process->destroy = destroy;
        process->node.cannot_checkpoint = "its state has a destructor, so it is not plain bytes";
    }
}

static bool check_domain(struct process *process, weir_time_domain domain)
{
    return (unsigned)domain < DOMAINS ||
           node_refuse(&process->node, "%u is not a time domain", domain);
}

void weir_set_state_expiry(weir_stream *stream, weir_time_domain domain, weir_duration expiry)
{
    struct process *process = node_of(stream, &process_class, __func__);
    if (process && check_domain(process, domain) &&
        node_check_duration(&process->node, "expiry", expiry, 1)) {
        process->expiry = expiry.nanoseconds;
        process->expiry_domain = domain;
    }
}

void weir_add_timer(weir_stream *stream, unsigned timer, weir_time_domain domain,
                    weir_process_fn *ring)
{
    struct process *process = node_of(stream, &process_class, __func__);
    if (!process || !check_domain(process, domain) || !NODE_NEEDS(&process->node, ring)) {
        return;
    }
    if (timer >= WEIR_MAX_TIMERS) {
        node_refuse(&process->node, "timer %u is not below the limit of %d", timer,
                    WEIR_MAX_TIMERS);
    } else if (process->rings[timer]) {
        node_refuse(&process->node, "timer %u is added twice", timer);
    } else {
        process->rings[timer] = ring;
        process->timers_in[domain] |= 1U << timer;
        process->timer_count = (unsigned)max_size(process->timer_count, timer + 1);
    }
}
