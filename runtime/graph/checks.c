/* The grounds on which several operators refuse a job. */
#include <weir/window.h>

#include "runtime/graph/graph.h"

/* A watermark that follows the clock moves at least this often. */
enum { LONGEST_TICK = 100 * WEIR_MILLISECONDS, SHORTEST_TICK = WEIR_MILLISECONDS };

bool node_check_duration(struct node *node, const char *what, weir_duration duration, int64_t least)
{
    int64_t length = duration.nanoseconds;
    if (length == INT64_MAX || length <= -INT64_MAX) {
        return node_refuse(node, "the %s must be under 292 years", what);
    }
    return length >= least ||
           node_refuse(node, "the %s must %s", what, least > 0 ? "be positive" : "not be negative");
}

bool node_check_grid(struct node *node, weir_duration size, weir_duration slide)
{
    if (!node_check_duration(node, "size", size, 1) ||
        !node_check_duration(node, "slide", slide, 1)) {
        return false;
    }
    return (size.nanoseconds - 1) / slide.nanoseconds < WEIR_MAX_OVERLAP ||
           node_refuse(node, "each record would be in more than %d windows (lengthen the slide)",
                       WEIR_MAX_OVERLAP);
}

bool node_use_event_time(struct node *node, int64_t span)
{
    if (!node->input.timed) {
        return node_refuse(node, "its input has no time (call weir_set_event_time or "
                                 "weir_set_ingestion_time on each source)");
    }
    if (node->input.stalls) {
        return node_refuse(node, "a live source has no bound, so its watermark would never rise "
                                 "(give weir_set_event_time a bound, or call "
                                 "weir_set_explicit_watermarks)");
    }
    node->demand.tick = min_time(max_time(span, SHORTEST_TICK), LONGEST_TICK);
    node->demand.lead = node->input.replayed ? max_time(span / 4, 1) : 0;
    return true;
}

bool node_check_late(struct node *node, weir_side_kind side, bool possible)
{
    const char *name = side_constant(side);
    return !possible || node->ports[SIDE_PORT(side)].taken ||
           node_refuse(node,
                       "records can be late, and would be lost: send weir_side(stream, %s) to a "
                       "sink, or drop them with weir_discard(weir_side(stream, %s))",
                       name, name);
}

bool node_check_no_repeats(struct node *node)
{
    return !node->input.repeats ||
           node_refuse(node, "its input has early or late firings, so records would count twice "
                             "(take weir_side(window, WEIR_FINAL), which has each window once)");
}
