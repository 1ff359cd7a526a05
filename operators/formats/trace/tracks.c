/* Follows each split, and the minimum of them all.
 *
 * To name the record that raised a watermark past a window, it is enough to remember the records
 * that carried it over the end or the expiry of some window. With tumbling and sliding windows
 * those are few, and a batch that has none is not looked into. */
#include <stdlib.h>

#include "operators/formats/registry.h"
#include "operators/formats/trace/recording.h"

/* Shared by the histories of one kind, each of which may always have the least. */
#define HISTORY_BYTES ((size_t)16 << 20)
#define LEAST_HISTORY 16

struct line_start {
    uint64_t position;
    int64_t line;
};

static weir_time later(weir_time a, weir_time b)
{
    return a > b ? a : b;
}

static weir_time earlier(weir_time a, weir_time b)
{
    return a < b ? a : b;
}

static void remember(weir_recorder *recorder, struct history *history, const void *item,
                     size_t size)
{
    size_t count = history->items.length / size;
    if (count >= LEAST_HISTORY && history->items.length * track_count(recorder) > HISTORY_BYTES) {
        bytes_drop(&history->items, count / 2 * size);
        history->has_forgotten = true;
    }
    bytes_add(&history->items, item, size);
    recorder_check(recorder, &history->items);
}

/* ---- Boundaries ---- */

/* The first time after `time` that is `delay` past the end of a window. */
static weir_time next_on_grid(const weir_plan_operator *op, weir_time time, int64_t delay)
{
    __extension__ __int128 past =
        ((__int128)time - op->offset.nanoseconds - op->size.nanoseconds - delay) %
        op->slide.nanoseconds;
    return weir_after(time,
                      weir_nanoseconds((int64_t)(past < 0 ? -past : op->slide.nanoseconds - past)));
}

/* The first time after `time` at which a watermark could fire a window or make a record late. */
static weir_time next_boundary(const weir_plan *plan, weir_time time)
{
    weir_time next = WEIR_TIME_MAX;
    for (const weir_plan_operator *op = plan->operators;
         op < plan->operators + plan->operator_count; op++) {
        if (op->windows == WEIR_FIXED_WINDOWS && op->size.nanoseconds >= op->slide.nanoseconds) {
            next = earlier(next, next_on_grid(op, time, 0));
            next = earlier(next, next_on_grid(op, time, op->lateness.nanoseconds));
        } else if (op->keyed) {
            return weir_after(time, weir_nanoseconds(1));
        }
    }
    return next;
}

/* ---- Splits ---- */

struct track *track_find(const weir_recorder *recorder, size_t source, size_t split)
{
    const weir_plan_operator *op = &recorder->plan->operators[source];
    const struct bytes *tracks = &recorder->lanes[op->first_task + split % op->task_count].tracks;
    size_t slot = split / op->task_count;
    return slot < tracks->length / sizeof(struct track *) ? ((struct track **)tracks->data)[slot]
                                                          : NULL;
}

static void start_track(struct track *track)
{
    track->latest = track->watermark = WEIR_TIME_MIN;
    track->next_latest = track->next_watermark = WEIR_TIME_MIN + 1;
    track->activity = WEIR_ACTIVE;
    track->line_offset = INT64_MIN;
    track->milestones.items.length = track->line_starts.items.length = 0;
    track->milestones.has_forgotten = false;
    gauge_init(&track->gauge);
}

/* A task's splits are first seen in the order of their slots. */
static struct track *add_track(weir_recorder *recorder, const weir_trace_event *event, size_t split)
{
    struct bytes *slots = &recorder->lanes[event->task].tracks;
    struct track *track = calloc(1, sizeof *track);
    size_t size = sizeof(struct track *);
    if (!track || !bytes_room(slots, size) || !bytes_room(&recorder->tracks, size) ||
        !bytes_room(&recorder->gauges, size)) {
        free(track);
        job_out_of_memory(recorder->job);
        return NULL;
    }
    track->id = track_count(recorder);
    track->source = event->op;
    track->split = split;
    start_track(track);
    if (track->id == 0) {
        recorder->began = recorder->held_since = moment_now(recorder);
    }
    if (track->id < SHOWN_SPLITS) {
        bytes_add(&recorder->gauges, &(struct gauge *){&track->gauge}, size);
    }
    bytes_add(slots, &track, size);
    bytes_add(&recorder->tracks, &track, size);
    return track;
}

static void add_milestone(weir_recorder *recorder, struct track *track, struct milestone milestone)
{
    milestone.order = ++recorder->order;
    milestone.latest = track->latest;
    milestone.watermark = track->watermark;
    milestone.activity = track->activity;
    remember(recorder, &track->milestones, &milestone, sizeof milestone);
    track->next_latest = next_boundary(recorder->plan, track->latest);
    track->next_watermark = next_boundary(recorder->plan, track->watermark);
}

void track_mark(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_trace_input *input = &event->input;
    struct track *track = track_find(recorder, event->op, input->number);
    if (!track || input->mark.activity != track->activity ||
        input->mark.watermark >= track->next_watermark) {
        pthread_mutex_lock(&recorder->lock);
        if (!track) {
            track = add_track(recorder, event, input->number);
        } else if (track->activity == WEIR_ENDED && input->mark.activity != WEIR_ENDED) {
            start_track(track); /* A new connection has taken its number. */
        }
        if (track) {
            track->activity = input->mark.activity;
            track->watermark = later(track->watermark, input->mark.watermark);
            add_milestone(recorder, track, (struct milestone){.moment = moment_now(recorder)});
        }
        pthread_mutex_unlock(&recorder->lock);
    }
    if (!track) {
        return;
    }
    struct lane *lane = &recorder->lanes[event->task];
    gauge_write(&track->gauge, input->mark, input->counts, WEIR_NONE);
    gauge_write(&lane->gauge, input->minimum, true, input->holder);
    struct track *holder =
        input->holder == WEIR_NONE ? NULL : track_find(recorder, event->op, input->holder);
    if (holder != lane->holder) {
        minimum_update(recorder, event->task, input->minimum, holder);
    }
}

/* ---- Lines ---- */

static void set_line(weir_recorder *recorder, struct track *track, struct line_start start)
{
    if (track && start.line - (int64_t)start.position != track->line_offset) {
        track->line_offset = start.line - (int64_t)start.position;
        pthread_mutex_lock(&recorder->lock);
        remember(recorder, &track->line_starts, &start, sizeof start);
        pthread_mutex_unlock(&recorder->lock);
    }
}

void track_line(weir_recorder *recorder, const weir_trace_event *event)
{
    set_line(recorder, track_find(recorder, event->op, event->line.split),
             (struct line_start){event->line.position, event->line.line});
}

int64_t track_line_of(const struct track *track, uint64_t position)
{
    const struct line_start *starts = (const struct line_start *)track->line_starts.items.data;
    size_t low = 0;
    for (size_t high = track->line_starts.items.length / sizeof *starts; low < high;) {
        size_t middle = (low + high) / 2;
        if (starts[middle].position <= position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? starts[low - 1].line + (int64_t)(position - starts[low - 1].position) : 0;
}

/* ---- Records ---- */

/* What record `index` alone does for the watermark. */
static weir_time watermark_from(const weir_trace_read *read, weir_duration bound, size_t index)
{
    weir_time watermark =
        later(read->before, read->generated ? read->generated[index] : WEIR_TIME_MIN);
    if (bound.nanoseconds == weir_no_bound().nanoseconds) {
        return watermark;
    }
    return later(watermark, weir_after(read->times[index], weir_nanoseconds(-bound.nanoseconds)));
}

/* `start` is the moment before the batch. */
static struct moment moment_in_batch(const weir_recorder *recorder, struct moment start,
                                     size_t index, weir_time latest)
{
    start.count += recorder->step > 0 ? 0 : (int64_t)index + 1;
    start.front = later(start.front, latest);
    return start;
}

/* The least time of a record that makes a milestone. */
static weir_time next_notable(const struct track *track, const weir_trace_read *read,
                              weir_duration bound)
{
    if (read->generated || read->before >= track->next_watermark) {
        return WEIR_TIME_MIN;
    }
    return bound.nanoseconds == weir_no_bound().nanoseconds
               ? track->next_latest
               : earlier(track->next_latest, weir_after(track->next_watermark, bound));
}

static void find_milestones(weir_recorder *recorder, struct track *track,
                            const weir_trace_read *read, struct moment start)
{
    weir_duration bound = recorder->plan->operators[track->source].bound;
    weir_time notable = next_notable(track, read, bound);
    for (size_t i = 0; i < read->count; i++) {
        if (read->times[i] < notable) {
            continue;
        }
        track->latest = later(track->latest, read->times[i]);
        track->watermark = later(track->watermark, watermark_from(read, bound, i));
        if (track->latest >= track->next_latest || track->watermark >= track->next_watermark) {
            add_milestone(
                recorder, track,
                (struct milestone){.moment = moment_in_batch(recorder, start, i, track->latest),
                                   .row = (int64_t)(read->position + i) + 1,
                                   .line = track_line_of(track, read->position + i),
                                   .time = read->times[i]});
            notable = next_notable(track, read, bound);
        }
    }
}

/* The points are each split's records whose row is a multiple of the stride. */
static size_t first_point(const weir_trace_read *read, uint64_t stride)
{
    return (size_t)(~read->position & (stride - 1));
}

static void thin_points(weir_recorder *recorder)
{
    uint64_t stride = recorder->point_stride * 2;
    struct point *points = (struct point *)recorder->points.data;
    size_t kept = 0;
    for (size_t i = 0; i < recorder->points.length / sizeof *points; i++) {
        points[kept] = points[i];
        kept += ((points[i].position + 1) & (stride - 1)) == 0;
    }
    recorder->points.length = kept * sizeof *points;
    recorder->point_stride = stride;
}

static void add_points(weir_recorder *recorder, const struct track *track,
                       const weir_trace_read *read, struct moment start)
{
    weir_duration bound = recorder->plan->operators[track->source].bound;
    uint64_t stride = recorder->point_stride;
    for (size_t i = first_point(read, stride); i < read->count; i += stride) {
        struct point point = {moment_in_batch(recorder, start, i, WEIR_TIME_MIN).count,
                              start.clock,
                              read->times[i],
                              watermark_from(read, bound, i),
                              read->position + i,
                              track->id};
        bytes_add(&recorder->points, &point, sizeof point);
    }
    while (recorder->points.length > MOST_POINTS * sizeof(struct point)) {
        thin_points(recorder);
    }
    recorder_check(recorder, &recorder->points);
}

/* Returns the moment before the batch, without its clock. */
static struct moment count_batch(weir_recorder *recorder, const weir_trace_read *read)
{
    int64_t records =
        atomic_fetch_add_explicit(&recorder->records, (int64_t)read->count, memory_order_relaxed);
    weir_time front = atomic_load_explicit(&recorder->front, memory_order_relaxed);
    while (front < read->latest &&
           !atomic_compare_exchange_weak(&recorder->front, &front, read->latest)) {
    }
    return (struct moment){recorder->step > 0 ? recorder->step : records, 0, front};
}

void track_read(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_trace_read *read = &event->read;
    struct track *track = track_find(recorder, event->op, read->split);
    struct moment start = count_batch(recorder, read);
    if (!track) {
        return;
    }
    track->records += read->count;
    if (recorder->step_line > 0) {
        set_line(recorder, track, (struct line_start){read->position, recorder->step_line});
    }
    uint64_t stride = atomic_load_explicit(&recorder->point_stride, memory_order_relaxed);
    bool has_points = first_point(read, stride) < read->count && read->latest != WEIR_TIME_MIN;
    bool has_milestones =
        read->latest >= track->next_latest || read->after >= track->next_watermark;
    if (has_points || has_milestones) {
        start.clock = weir_job_now(recorder->job);
        pthread_mutex_lock(&recorder->lock);
        if (has_milestones) {
            track->activity = WEIR_ACTIVE;
            find_milestones(recorder, track, read, start);
        }
        add_points(recorder, track, read, start);
        pthread_mutex_unlock(&recorder->lock);
    }
}

/* ---- The minimum ---- */

void minimum_settle_blame(weir_recorder *recorder, struct moment now)
{
    if (recorder->holder) {
        recorder->holder->held_count += now.count - recorder->held_since.count;
        recorder->holder->held_clock += now.clock - recorder->held_since.clock;
    }
    recorder->held_since = now;
}

/* By the rule of a task's inputs: those that are awake and not behind count, or else the idle one
 * that got furthest. */
static void find_minimum(weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    const struct lane *slowest = NULL;
    weir_time furthest_idle = WEIR_TIME_MIN;
    bool any_awake = false;
    bool all_ended = true;
    for (size_t task = 0; task < plan->task_count; task++) {
        const struct lane *lane = &recorder->lanes[task];
        if (plan->tasks[task].channel_count > 0 || !plan->operators[plan->tasks[task].head].timed) {
            continue;
        }
        weir_mark mark = lane->mark;
        all_ended &= mark.watermark == WEIR_TIME_MAX;
        any_awake |= mark.activity == WEIR_ACTIVE;
        if (mark.activity == WEIR_IDLE) {
            furthest_idle = later(furthest_idle, mark.watermark);
        } else if (mark.watermark >= recorder->minimum && mark.watermark < WEIR_TIME_MAX &&
                   (!slowest || mark.watermark < slowest->mark.watermark)) {
            slowest = lane;
        }
    }
    recorder->holder = slowest ? slowest->holder : NULL;
    recorder->minimum = later(recorder->minimum, slowest     ? slowest->mark.watermark
                                                 : all_ended ? WEIR_TIME_MAX
                                                 : any_awake ? WEIR_TIME_MIN
                                                             : furthest_idle);
}

void minimum_update(weir_recorder *recorder, size_t task, weir_mark mark, struct track *holder)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->lanes[task].mark = mark;
    recorder->lanes[task].holder = holder;
    minimum_settle_blame(recorder, moment_now(recorder));
    find_minimum(recorder);
    if (recorder->minimum >= recorder->next_minimum) {
        struct milestone pass = {.order = ++recorder->order, .watermark = recorder->minimum};
        remember(recorder, &recorder->passes, &pass, sizeof pass);
        recorder->next_minimum = next_boundary(recorder->plan, recorder->minimum);
    }
    pthread_mutex_unlock(&recorder->lock);
}
