/* The frames in which prompt records cross the shuffle.
 *
 *     FRAME_COLUMNS    header | keys | each operand | times, unless one will do | spilled keys
 *     FRAME_PARTIALS   header | table entries | spilled keys
 *     FRAME_WHOLE      whole records, for aggregates that read them */
#include "operators/window/window.h"
#include "runtime/exec/exchange.h"

enum { FRAME_COLUMNS = FRAME_FIRST_CUSTOM, FRAME_PARTIALS, FRAME_WHOLE };

/* Times are left out when the receiver would put them all in one slice anyway. */
static bool needs_times(const struct window *window, struct span span)
{
    if (window->processing_time || window->kind != FIXED_WINDOWS) {
        return !window->processing_time;
    }
    struct cell cell = grid_locate(&window->grid, span.earliest);
    return !cell_holds(&cell, span.latest);
}

/* Starts a frame with the selected entries, each of which begins with its key. Returns where the
 * `rest` that follows them goes. */
static char *send_keyed(struct stage *sender, size_t to, uint32_t kind, struct span header,
                        struct column entries, size_t entry_size, struct selection selection,
                        size_t rest)
{
    const struct key_layout *key = window_key(window_of(sender));
    size_t fixed = selection.count * entry_size + rest;
    size_t size = sizeof header + fixed + keys_spilled_size(key, entries, selection);
    struct span *payload = outlet_frame(sender->outlet, to, kind, selection.count, size);
    *payload = header;
    char *copies = (char *)(payload + 1);
    char *end = column_gather(copies, entries, entry_size, selection);
    keys_move_spilled(key, copies, entry_size, selection.count, copies + fixed);
    return end;
}

void send_prompt(struct stage *sender, const struct batch *batch)
{
    const struct window *window = window_of(sender);
    const struct aggregation *aggregation = &window->aggregation;
    struct outlet *outlet = sender->outlet;
    if (aggregation->needs_records) {
        outlet_shuffle(outlet, FRAME_WHOLE, batch, select_all(batch->count));
        return;
    }
    struct feed feed = aggregation_feed(aggregation, sender, batch);
    struct span span = {batch->earliest, batch->latest};
    bool timed = needs_times(window, span);
    size_t row_size = timed ? sizeof(weir_time) : 0;
    for (size_t i = 0; i < aggregation->operands.count; i++) {
        row_size += aggregation->operands.items[i].size;
    }

    const struct selection *parts = outlet_partition(outlet, feed.keys, select_all(batch->count));
    for (size_t to = 0; to < outlet->count; to++) {
        struct selection part = parts[to];
        if (part.count == 0) {
            continue;
        }
        char *next = send_keyed(sender, to, FRAME_COLUMNS, span, feed.keys,
                                key_size(window_key(window)), part, part.count * row_size);
        for (size_t i = 0; i < aggregation->operands.count; i++) {
            next = column_gather(next, feed.operands[i], aggregation->operands.items[i].size, part);
        }
        if (timed) {
            column_gather(next, array_column(batch->times, sizeof(weir_time)), sizeof(weir_time),
                          part);
        }
    }
}

void send_partials(struct stage *sender, const struct partials *partials)
{
    struct outlet *outlet = sender->outlet;
    struct column entries = partials->entries;
    const struct selection *parts = outlet_partition(outlet, entries, select_all(partials->count));
    for (size_t to = 0; to < outlet->count; to++) {
        if (parts[to].count > 0) {
            send_keyed(sender, to, FRAME_PARTIALS, (struct span){partials->time, partials->time},
                       entries, entries.stride, parts[to], 0);
        }
    }
}

static struct feed read_columns(struct stage *receiver, const struct frame *frame)
{
    const struct window *window = window_of(receiver);
    const struct aggregation *aggregation = &window->aggregation;
    const struct span *span = frame_payload(frame);
    struct column *operands =
        stage_scratch(receiver, aggregation->operands.count * sizeof *operands);
    struct feed feed = {
        .batch = {.count = frame->count, .earliest = span->earliest, .latest = span->latest},
        .keys = array_column(span + 1, key_size(window_key(window))),
        .operands = operands,
    };
    const char *next = column_at(feed.keys, frame->count);
    for (size_t i = 0; i < aggregation->operands.count; i++) {
        operands[i] = array_column(next, aggregation->operands.items[i].size);
        next = column_at(operands[i], frame->count);
    }
    feed.batch.times = needs_times(window, *span) ? (const weir_time *)next : NULL;
    return feed;
}

bool read_window_frame(struct stage *receiver, const struct frame *frame, struct feed *feed,
                       struct partials *partials)
{
    const struct window *window = window_of(receiver);
    if (frame->kind == FRAME_PARTIALS) {
        const struct span *span = frame_payload(frame);
        size_t entry_size = key_size(window_key(window)) + partial_value_size(window);
        *partials =
            (struct partials){span->earliest, {(const char *)(span + 1), entry_size}, frame->count};
    } else if (frame->kind == FRAME_WHOLE) {
        struct batch batch = frame_batch(frame, node_input_schema(receiver->node, 0));
        *feed = aggregation_feed(&window->aggregation, receiver, &batch);
    } else {
        *feed = read_columns(receiver, frame);
    }
    return frame->kind == FRAME_PARTIALS;
}
