/* Follows each split.
 *
 * To name the record that raised a watermark past a window, it is enough to remember the records
 * that carried it over the end or the expiry of some window. With tumbling and sliding windows
 * those are few, and a batch that has none is not looked into. */
#include <stdlib.h>

#include <weir/checkpoint.h>

#include "operators/formats/registry.h"
#include "operators/formats/trace/recording.h"

/* Shared by the histories of one kind, each of which may always have the least. */
#define HISTORY_BYTES ((size_t)16 << 20)
#define LEAST_HISTORY 16

struct line_start {
    uint64_t position;
    int64_t line;
};

void history_add(weir_recorder *recorder, struct history *history, const void *item, size_t size)
{
    size_t count = history->items.length / size;
    if (count >= LEAST_HISTORY && history->items.length * track_count(recorder) > HISTORY_BYTES) {
        bytes_drop(&history->items, count / 2 * size);
        history->has_forgotten = true;
    }
    bytes_add(&history->items, item, size);
    recorder_check(recorder, &history->items);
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

/* A batch brings several events of one split, and track_find divides. */
static struct track *own_track(weir_recorder *recorder, const weir_trace_event *event, size_t split)
{
    struct task_lane *lane = &recorder->lanes[event->task];
    if (!lane->recent || lane->recent->split != split) {
        lane->recent = track_find(recorder, event->op, split);
    }
    return lane->recent;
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
    struct track *track = aligned_alloc(alignof(struct track), sizeof *track);
    size_t size = sizeof(struct track *);
    if (!track || !bytes_room(slots, size) || !bytes_room(&recorder->tracks, size) ||
        !bytes_room(&recorder->gauges, size)) {
        free(track);
        job_out_of_memory(recorder->job);
        return NULL;
    }
    *track = (struct track){.id = track_count(recorder), .source = event->op, .split = split};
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
    history_add(recorder, &track->milestones, &milestone, sizeof milestone);
    track->next_latest = next_boundary(recorder->plan, track->latest);
    track->next_watermark = next_boundary(recorder->plan, track->watermark);
}

/* In a resumed job, a split's first watermark comes before any record, from the checkpoint. */
static bool is_restored(const weir_recorder *recorder, const struct track *track, weir_mark mark)
{
    return track->records == 0 && track->watermark == WEIR_TIME_MIN &&
           mark.activity == WEIR_ACTIVE &&
           weir_checkpoint_stat(recorder->job, WEIR_CHECKPOINT_RESUMED) > 0;
}

void track_mark(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_trace_input *input = &event->input;
    struct track *track = own_track(recorder, event, input->number);
    if (!track || input->mark.activity != track->activity ||
        input->mark.watermark >= track->next_watermark) {
        pthread_mutex_lock(&recorder->lock);
        if (!track) {
            track = add_track(recorder, event, input->number);
        } else if (track->activity == WEIR_ENDED && input->mark.activity != WEIR_ENDED) {
            start_track(track); /* A new connection has taken its number. */
        }
        if (track) {
            bool restored = is_restored(recorder, track, input->mark);
            track->activity = input->mark.activity;
            track->watermark = later(track->watermark, input->mark.watermark);
            add_milestone(recorder, track,
                          (struct milestone){.moment = moment_now(recorder), .restored = restored});
        }
        pthread_mutex_unlock(&recorder->lock);
    }
    if (!track) {
        return;
    }
    struct task_lane *lane = &recorder->lanes[event->task];
    gauge_write(&track->gauge, input->mark, input->counts, WEIR_NONE);
    gauge_write(&lane->gauge, input->minimum, true, input->holder);
    struct track *holder =
        input->holder == WEIR_NONE ? NULL : own_track(recorder, event, input->holder);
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
        history_add(recorder, &track->line_starts, &start, sizeof start);
        pthread_mutex_unlock(&recorder->lock);
    }
}

void track_line(weir_recorder *recorder, const weir_trace_event *event)
{
    set_line(recorder, own_track(recorder, event, event->line.split),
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

weir_time watermark_from(const weir_trace_read *read, weir_duration bound, size_t index)
{
    weir_time watermark =
        later(read->before, read->generated ? read->generated[index] : WEIR_TIME_MIN);
    if (bound.nanoseconds == weir_no_bound().nanoseconds) {
        return watermark;
    }
    return later(watermark, weir_after(read->times[index], weir_nanoseconds(-bound.nanoseconds)));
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
                (struct milestone){.moment = {count_in_batch(recorder, start.count, i), start.clock,
                                              later(start.front, track->latest)},
                                   .row = (int64_t)(read->position + i) + 1,
                                   .line = track_line_of(track, read->position + i),
                                   .time = read->times[i]});
            notable = next_notable(track, read, bound);
        }
    }
}

void track_read(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_trace_read *read = &event->read;
    struct task_lane *lane = &recorder->lanes[event->task];
    struct track *track = own_track(recorder, event, read->split);
    if (!track) {
        return;
    }
    if (recorder->step_line > 0) {
        set_line(recorder, track, (struct line_start){read->position, recorder->step_line});
    }
    bool has_milestones =
        read->latest >= track->next_latest || read->after >= track->next_watermark;
    if (has_milestones || points_are_due(lane, read)) {
        struct moment start = moment_now(recorder);
        points_add(recorder, event, track, start);
        if (has_milestones) {
            pthread_mutex_lock(&recorder->lock);
            track->activity = WEIR_ACTIVE;
            find_milestones(recorder, track, read, start);
            pthread_mutex_unlock(&recorder->lock);
        }
    }
    track->records += read->count;
    atomic_store_explicit(&lane->records, lane->records + (int64_t)read->count,
                          memory_order_relaxed);
    atomic_store_explicit(&lane->front, later(lane->front, read->latest), memory_order_relaxed);
}
