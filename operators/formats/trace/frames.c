/* Snapshots of every watermark that the page draws. The tasks go on meanwhile, so the cells of one
 * frame can be an event apart. */
#include "operators/formats/trace/recording.h"

static void watch(weir_recorder *recorder, struct gauge *gauge)
{
    bytes_add(&recorder->gauges, &gauge, sizeof(struct gauge *));
}

bool frames_prepare(weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    for (size_t task = 0; task < plan->task_count; task++) {
        if (task_is_shown(plan, task)) {
            watch(recorder, &recorder->lanes[task].gauge);
        }
    }
    for (size_t channel = 0; channel < plan->channel_count; channel++) {
        struct wire *wire = &recorder->wires[channel];
        gauge_init(&wire->received);
        gauge_init(&wire->sent);
        if (channel_is_shown(plan, channel)) {
            watch(recorder, &wire->received); /* First, so that it is never ahead of the other. */
            watch(recorder, &wire->sent);
        }
    }
    size_t cells = recorder->gauges.length / sizeof(struct gauge *) + SHOWN_SPLITS;
    size_t limit = MOST_CELLS / cells < MOST_FRAMES ? MOST_CELLS / cells : MOST_FRAMES;
    size_t size = sizeof(struct trace_frame) + cells * sizeof(struct frame_cell);
    recorder->frames = sample_of(size, limit < 2 ? 2 : limit - limit % 2);
    recorder->last_frame = weir_job_alloc(recorder->job, size);
    return recorder->last_frame && !recorder->gauges.failed;
}

static void take_frame(const weir_recorder *recorder, struct trace_frame *frame)
{
    struct gauge *const *gauges = (struct gauge *const *)recorder->gauges.data;
    frame->moment = moment_now(recorder);
    frame->minimum = recorder->minimum;
    frame->holder = recorder->holder ? recorder->holder->id : WEIR_NONE;
    frame->cell_count = recorder->gauges.length / sizeof(struct gauge *);
    memcpy(frame->label, recorder->step_label, sizeof frame->label);
    for (size_t i = 0; i < frame->cell_count; i++) {
        frame->cells[i] =
            (struct frame_cell){gauges[i]->watermark, gauges[i]->state, gauges[i]->holder};
    }
}

void frames_offer(weir_recorder *recorder)
{
    struct trace_frame *frame = sample_offer(&recorder->frames);
    if (frame) {
        take_frame(recorder, frame);
    }
    recorder_check(recorder, &recorder->frames.items);
}

/* Each task counts its own events, so the ones that the sample would pass over take no lock. */
void frames_tick(weir_recorder *recorder, size_t task)
{
    uint64_t stride = atomic_load_explicit(&recorder->frame_stride, memory_order_relaxed);
    if (recorder->step > 0 || (++recorder->lanes[task].events & (stride - 1)) != 0) {
        return;
    }
    pthread_mutex_lock(&recorder->lock);
    struct sample *frames = &recorder->frames;
    frames->seen = sample_count(frames) * frames->stride;
    frames_offer(recorder);
    atomic_store_explicit(&recorder->frame_stride, frames->stride, memory_order_relaxed);
    pthread_mutex_unlock(&recorder->lock);
}

void frames_finish(weir_recorder *recorder)
{
    take_frame(recorder, recorder->last_frame);
}
