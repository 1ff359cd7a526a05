/* A recorder's life: it follows its job's events, and writes its file when the job ends. */
#include <stdlib.h>

#include <weir/checkpoint.h>

#include "operators/formats/extension.h"
#include "operators/formats/registry.h"
#include "operators/formats/text/str.h"
#include "operators/formats/trace/export.h"
#include "operators/formats/trace/recording.h"

/* The build makes these two of the files in page/. The trace goes between them. */
static const unsigned char page_head[] = {
#include "page_head.inc"
};
static const unsigned char page_tail[] = {
#include "page_tail.inc"
};

struct moment moment_now(const weir_recorder *recorder)
{
    struct moment now = {0, weir_job_now(recorder->job), WEIR_TIME_MIN};
    for (size_t i = 0; i < recorder->reader_count; i++) {
        const struct task_lane *lane = &recorder->lanes[recorder->readers[i]];
        now.count += lane->records;
        now.front = later(now.front, lane->front);
    }
    now.count = recorder->step > 0 ? recorder->step : now.count;
    return now;
}

bool recorder_check(const weir_recorder *recorder, const struct bytes *bytes)
{
    if (bytes->failed) {
        job_out_of_memory(recorder->job);
    }
    return !bytes->failed;
}

/* ---- Events ---- */

static void note_received(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_trace_input *input = &event->input;
    size_t channel = recorder->plan->tasks[event->task].first_channel + input->number;
    gauge_write(&recorder->wires[channel].received, input->mark, input->counts, WEIR_NONE);
    gauge_write(&recorder->lanes[event->task].gauge, input->minimum, true, input->holder);
}

static void note_sent(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_plan_operator *receiver = &recorder->plan->operators[event->op];
    for (size_t i = 0; i < receiver->task_count && i < SHOWN_TASKS; i++) {
        size_t first = recorder->plan->tasks[receiver->first_task + i].first_channel;
        gauge_write(&recorder->wires[first + event->send.input].sent, event->send.mark, true,
                    WEIR_NONE);
    }
}

static void note_mark(weir_recorder *recorder, const weir_trace_event *event)
{
    const weir_plan_task *task = &recorder->plan->tasks[event->task];
    if (task->channel_count == 0 && task->head == event->op) {
        minimum_update(recorder, event->task, event->mark, recorder->lanes[event->task].holder);
    }
}

static void take_event(const weir_trace_event *event, void *user)
{
    weir_recorder *recorder = user;
    switch (event->kind) {
    case WEIR_TRACE_READ:
        track_read(recorder, event);
        break;
    case WEIR_TRACE_LINE:
        track_line(recorder, event);
        break;
    case WEIR_TRACE_SPLIT:
        track_mark(recorder, event);
        frames_tick(recorder, event->task);
        break;
    case WEIR_TRACE_RECEIVE:
        note_received(recorder, event);
        frames_tick(recorder, event->task);
        break;
    case WEIR_TRACE_MARK:
        note_mark(recorder, event);
        break;
    case WEIR_TRACE_SEND:
        note_sent(recorder, event);
        frames_tick(recorder, event->task);
        break;
    case WEIR_TRACE_VERDICT:
        note_late(recorder, event);
        break;
    default:
        note_firings(recorder, event);
    }
}

/* ---- The job's life ---- */

static void find_feeders(weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    size_t count = plan->operator_count;
    for (const weir_plan_edge *edge = plan->edges; edge < plan->edges + plan->edge_count; edge++) {
        for (size_t op = 0; op < count; op++) {
            recorder->feeds[edge->to * count + op] |=
                op == edge->from || recorder->feeds[edge->from * count + op];
        }
    }
}

static bool prepare_lanes(weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    recorder->readers = weir_job_alloc(recorder->job, plan->task_count * sizeof(size_t));
    if (!recorder->readers) {
        return false;
    }
    recorder->lanes =
        aligned_alloc(alignof(struct task_lane), plan->task_count * sizeof(struct task_lane));
    for (size_t task = 0; recorder->lanes && task < plan->task_count; task++) {
        struct task_lane *lane = &recorder->lanes[task];
        *lane = (struct task_lane){.front = WEIR_TIME_MIN,
                                   .point_stride = 1,
                                   .mark.watermark = WEIR_TIME_MIN,
                                   .fired_end = WEIR_TIME_MIN};
        gauge_write(&lane->gauge, lane->mark, true, 0);
        if (plan->tasks[task].channel_count == 0) {
            recorder->readers[recorder->reader_count++] = task;
        }
    }
    return recorder->lanes != NULL;
}

static void on_starting(weir_job *job, void *user)
{
    weir_recorder *recorder = user;
    const weir_plan *plan = recorder->plan = weir_job_plan(job);
    recorder->feeds = weir_job_alloc(job, plan->operator_count * plan->operator_count);
    recorder->wires = weir_job_alloc(job, plan->channel_count * sizeof *recorder->wires);
    if (!recorder->feeds || !recorder->wires || !prepare_lanes(recorder) ||
        !frames_prepare(recorder)) {
        job_out_of_memory(job);
        return;
    }
    find_feeders(recorder);
    if (export_is_due(job)) {
        outfile_open(&recorder->file);
    }
}

static void write_part(weir_recorder *recorder, const unsigned char *part, size_t size)
{
    if (recorder->as_page) {
        outfile_write(&recorder->file, (weir_str){(const char *)part, size});
    }
}

static void on_ended(weir_job *job, void *user)
{
    weir_recorder *recorder = user;
    weir_status status = weir_job_status(job);
    if (status == WEIR_NO_MEMORY || (status != WEIR_OK && track_count(recorder) == 0) ||
        weir_checkpoint_stat(job, WEIR_CHECKPOINT_FINISHED)) {
        return; /* There is nothing that should displace an earlier trace. */
    }
    minimum_settle_blame(recorder, moment_now(recorder));
    frames_finish(recorder);
    struct bytes lines = {0};
    recording_write(recorder, &lines);
    if (recorder_check(recorder, &lines)) {
        write_part(recorder, page_head, sizeof page_head);
        outfile_write(&recorder->file, bytes_str(&lines));
        write_part(recorder, page_tail, sizeof page_tail);
        outfile_close(&recorder->file);
        if (!recorder->file.broken) {
            outfile_commit(&recorder->file);
        }
    }
    bytes_free(&lines);
}

static void on_freed(weir_job *job, void *user)
{
    (void)job;
    weir_recorder *recorder = user;
    for (size_t id = 0; id < track_count(recorder); id++) {
        bytes_free(&track_at(recorder, id)->milestones.items);
        bytes_free(&track_at(recorder, id)->line_starts.items);
        free(track_at(recorder, id));
    }
    for (size_t task = 0; recorder->lanes && task < recorder->plan->task_count; task++) {
        bytes_free(&recorder->lanes[task].tracks);
        bytes_free(&recorder->lanes[task].points);
    }
    struct bytes *lists[] = {&recorder->tracks,        &recorder->gauges,
                             &recorder->passes.items,  &recorder->late.items,
                             &recorder->firings.items, &recorder->frames.items};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        bytes_free(lists[i]);
    }
    free(recorder->lanes);
    outfile_free(&recorder->file);
    pthread_mutex_destroy(&recorder->lock);
}

weir_recorder *weir_record_trace(weir_job *job, const char *path)
{
    weir_recorder *recorder =
        export_may_begin(job, path, __func__) ? weir_job_alloc(job, sizeof *recorder) : NULL;
    if (!recorder || !outfile_init(&recorder->file, job, path) ||
        !weir_job_on(job, WEIR_JOB_FREED, on_freed, recorder)) {
        return NULL;
    }
    pthread_mutex_init(&recorder->lock, NULL);
    recorder->job = job;
    recorder->as_page = extension_of(path).format != WEIR_JSON_LINES;
    recorder->file.gzipped = extension_of(path).gzipped;
    recorder->minimum = recorder->next_minimum = WEIR_TIME_MIN;
    recorder->frame_stride = 1;
    recorder->late = sample_of(sizeof(struct late_record), MOST_LATE);
    recorder->firings = sample_of(sizeof(struct firing), MOST_FIRINGS);

    weir_job_on(job, WEIR_JOB_STARTING, on_starting, recorder);
    weir_job_on(job, WEIR_JOB_ENDED, on_ended, recorder);
    weir_trace(job, WEIR_TRACE_ALL_EVENTS & ~(unsigned)WEIR_TRACE_SHIP, take_event, recorder);
    return weir_job_status(job) == WEIR_OK ? recorder : NULL;
}

void weir_recorder_step(weir_recorder *recorder, const char *label, int64_t line)
{
    if (!recorder) {
        return;
    }
    if (recorder->last_frame && recorder->step == 0) {
        sample_clear(&recorder->frames); /* Only whole steps are shown. */
    } else if (recorder->last_frame) {
        frames_offer(recorder);
    }
    recorder->step++;
    recorder->step_line = line;
    (void)snprintf(recorder->step_label, sizeof recorder->step_label, "%s", label ? label : "");
}
