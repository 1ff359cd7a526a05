/* The records that the chart shows: of each split, those whose row is a multiple of a stride. Each
 * task has a stride and a share of the room to itself, so it takes no lock. */
#include "operators/formats/trace/recording.h"

static size_t first_point(const struct task_lane *lane, const weir_trace_read *read)
{
    return (size_t)(~read->position & (lane->point_stride - 1));
}

bool points_are_due(const struct task_lane *lane, const weir_trace_read *read)
{
    return first_point(lane, read) < read->count && read->latest != WEIR_TIME_MIN;
}

static void thin(struct task_lane *lane)
{
    struct point *points = (struct point *)lane->points.data;
    size_t kept = 0;
    lane->point_stride *= 2;
    for (size_t i = 0; i < lane->points.length / sizeof *points; i++) {
        points[kept] = points[i];
        kept += ((points[i].position + 1) & (lane->point_stride - 1)) == 0;
    }
    lane->points.length = kept * sizeof *points;
}

static bool is_full(const weir_recorder *recorder, const struct task_lane *lane)
{
    size_t most = lane->point_stride == 1 ? MOST_POINTS : MOST_POINTS / 2;
    return lane->points.length / sizeof(struct point) * recorder->reader_count > most;
}

void points_add(weir_recorder *recorder, const weir_trace_event *event, const struct track *track,
                struct moment start)
{
    const weir_trace_read *read = &event->read;
    struct task_lane *lane = &recorder->lanes[event->task];
    weir_duration bound = recorder->plan->operators[event->op].bound;
    for (size_t i = first_point(lane, read); i < read->count; i += lane->point_stride) {
        struct point point = {
            count_in_batch(recorder, start.count, i), start.clock,        read->times[i],
            watermark_from(read, bound, i),           read->position + i, track->id};
        bytes_add(&lane->points, &point, sizeof point);
    }
    while (is_full(recorder, lane)) {
        thin(lane);
    }
    recorder_check(recorder, &lane->points);
}
