/* Building and planning a window. */
#include "operators/window/window.h"

#include <inttypes.h>

enum { MOST_PANES = 1 << 16 };

/* ---- Planning ---- */

static void seal_window(struct node *node)
{
    results_seal((struct window *)node);
}

static void plan_event_time(struct window *window)
{
    struct node *node = &window->node;
    if (node_use_event_time(node, window->grid.slide)) {
        node_check_late(node, WEIR_LATE, node->input.may_be_behind);
    }
    node->demand.ties = window->kind == SESSION_WINDOWS;
}

/* The order of a replay decides what each window holds, so every record waits for its turn. */
static void plan_counts(struct node *node)
{
    if (node->input.replayed) {
        node->demand = (struct demand){.lead = 1, .stamps = true, .waits = true};
    } else if (node->input.may_be_behind) {
        node->demand.tick = WEIR_SECONDS; /* A result's time can be the watermark. */
    }
}

static int64_t bound_resolution(const struct window *window)
{
    const struct grid *grid = &window->grid;
    if (window->kind == FIXED_WINDOWS) {
        return gcd(gcd(grid->size, grid->slide), grid->offset);
    }
    return window->processing_time ? 1 : gcd(grid->size, window->node.input.resolution);
}

static void plan_window(struct node *node)
{
    struct window *window = (struct window *)node;
    node_describe(node,
                  "%s, size %" PRId64 ", slide %" PRId64 ", offset %" PRId64 ", lateness %" PRId64
                  ", in %s time",
                  window->kind == FIXED_WINDOWS     ? "fixed"
                  : window->kind == SESSION_WINDOWS ? "session"
                                                    : "count",
                  window->grid.size, window->grid.slide, window->grid.offset, window->lateness,
                  window->processing_time ? "processing" : "event");
    node_check_no_repeats(node);
    if (window->processing_time && window->lateness > 0) {
        node_refuse(node,
                    "allowed lateness makes no sense in processing time, where nothing is late");
    }
    struct traits results = {.timed = true, .windowed = true, .resolution = 1};
    if (window->kind == COUNT_WINDOWS) {
        plan_counts(node);
        results.timed = node->input.timed;
        results.stalls = node->input.stalls;
    } else if (!window->processing_time) {
        plan_event_time(window);
    }
    node->demand.stamps |= window->aggregation.needs_stamps;
    results_bind(window, bound_resolution(window));

    results.gridded = window->kind == FIXED_WINDOWS;
    results.replayed = window_replays(window);
    results.may_idle = node->input.may_idle && !window->processing_time;
    node->ports[SIDE_PORT(WEIR_FINAL)].traits = results;
    results.repeats = window->lateness > 0 || window->early_interval > 0;
    node->ports[PORT_MAIN].traits = results;
}

const struct node_class window_class = {
    .name = "window",
    .size = sizeof(struct window),
    .stage = &window_receiver_class,
    .sender = &window_sender_class,
    .keyed = true,
    .regroups = true,
    .seal = seal_window,
    .plan = plan_window,
    .show = window_show,
};

/* ---- Building ---- */

static struct window *new_window(weir_stream *stream, enum window_kind kind, int64_t size,
                                 int64_t slide)
{
    struct window *window = node_after(stream, &window_class);
    if (window) {
        window->kind = kind;
        window->grid = (struct grid){size, slide, 0};
        window->node.ports[SIDE_PORT(WEIR_LATE)].schema = stream_schema(stream);
        aggregation_init(&window->aggregation, &window->node);
    }
    return window;
}

weir_stream *weir_sliding(weir_stream *stream, weir_duration size, weir_duration slide)
{
    struct window *window = new_window(stream, FIXED_WINDOWS, size.nanoseconds, slide.nanoseconds);
    return window && node_check_grid(&window->node, size, slide)
               ? node_stream(&window->node, PORT_MAIN)
               : NULL;
}

weir_stream *weir_tumbling(weir_stream *stream, weir_duration size)
{
    return weir_sliding(stream, size, size);
}

weir_stream *weir_session(weir_stream *stream, weir_duration gap)
{
    struct window *window = new_window(stream, SESSION_WINDOWS, gap.nanoseconds, gap.nanoseconds);
    return window && node_check_duration(&window->node, "gap", gap, 1)
               ? node_stream(&window->node, PORT_MAIN)
               : NULL;
}

weir_stream *weir_count_window(weir_stream *stream, size_t size, size_t slide)
{
    struct window *window = new_window(stream, COUNT_WINDOWS, (int64_t)size, (int64_t)slide);
    if (!window) {
        return NULL;
    }
    const struct grid *grid = &window->grid;
    if (grid->size < 1 || grid->slide < 1) {
        node_refuse(&window->node, "the size and the slide must be positive");
    } else if (grid->size / gcd(grid->size, grid->slide) > MOST_PANES) {
        node_refuse(
            &window->node,
            "the size may be at most %d times the greatest divisor that it shares with the slide",
            MOST_PANES);
    }
    return node_stream(&window->node, PORT_MAIN);
}

static struct window *time_window_of(weir_stream *stream, const char *call)
{
    struct window *window = node_of(stream, &window_class, call);
    if (window && window->kind == COUNT_WINDOWS) {
        node_refuse(&window->node, "%s does not apply to a count window", call);
        return NULL;
    }
    return window;
}

void weir_set_offset(weir_stream *stream, weir_duration offset)
{
    struct window *window = time_window_of(stream, __func__);
    if (!window) {
        return;
    }
    int64_t slide = window->grid.slide;
    if (window->kind == SESSION_WINDOWS) {
        node_refuse(&window->node, "a session window has no offset");
    } else if (offset.nanoseconds <= -slide || offset.nanoseconds >= slide) {
        node_refuse(&window->node, "the offset must be smaller than the %s",
                    slide == window->grid.size ? "size" : "slide");
    } else {
        window->grid.offset = floor_mod(offset.nanoseconds, slide);
    }
}

void weir_set_lateness(weir_stream *stream, weir_duration lateness)
{
    struct window *window = time_window_of(stream, __func__);
    if (window && node_check_duration(&window->node, "allowed lateness", lateness, 0)) {
        window->lateness = lateness.nanoseconds;
    }
}

void weir_set_processing_time(weir_stream *stream)
{
    struct window *window = time_window_of(stream, __func__);
    if (window) {
        window->processing_time = true;
    }
}

void weir_set_early_firing(weir_stream *stream, weir_duration interval)
{
    struct window *window = time_window_of(stream, __func__);
    if (window && node_check_duration(&window->node, "early firing interval", interval, 1)) {
        window->early_interval = interval.nanoseconds;
    }
}

void weir_set_combining(weir_stream *stream, weir_combining combining)
{
    struct window *window = node_of(stream, &window_class, __func__);
    if (window) {
        window->combining = combining;
    }
}
