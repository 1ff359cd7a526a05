#include <weir/stats.h>

#include "runtime/job.h"

static size_t tap_count(const weir_stream *stream)
{
    return stream && atomic_load(&stream->job->started) ? stream->tap_count : 0;
}

static uint64_t stage_stat(const struct stage *stage, weir_stat_kind kind)
{
    return (uint64_t)gauge_get(kind == WEIR_STAT_STATE_BYTES ? &stage->memory.bytes
                                                             : &stage->stats[kind]);
}

uint64_t weir_stat(const weir_stream *stream, weir_stat_kind kind)
{
    uint64_t total = 0;
    for (size_t t = 0; t < tap_count(stream) && (unsigned)kind <= WEIR_STAT_STATE_BYTES; t++) {
        const struct node *node = stream->taps[t].node;
        for (size_t i = 0; i < node->parallelism; i++) {
            total += stage_stat(node->stages[i], kind);
        }
        for (const struct stage *sender = node->senders; sender; sender = sender->next_sender) {
            total += stage_stat(sender, kind);
        }
    }
    return total;
}

size_t weir_task_count(const weir_stream *stream)
{
    size_t count = 0;
    for (size_t t = 0; t < tap_count(stream); t++) {
        count += stream->taps[t].node->parallelism;
    }
    return count;
}

const struct stage *stream_stage(const weir_stream *stream, size_t task)
{
    for (size_t t = 0; t < tap_count(stream); t++) {
        const struct node *node = stream->taps[t].node;
        if (task < node->parallelism) {
            return node->stages[task];
        }
        task -= node->parallelism;
    }
    return NULL;
}

weir_time weir_task_watermark(const weir_stream *stream, size_t task)
{
    const struct stage *stage = stream_stage(stream, task);
    return stage ? gauge_get(&stage->watermark) : WEIR_TIME_MIN;
}

size_t weir_task_input_count(const weir_stream *stream, size_t task)
{
    const struct stage *stage = stream_stage(stream, task);
    return stage ? stage->task->input_count : 0;
}

static const struct input_gauges *input_at(const weir_stream *stream, size_t task, size_t input)
{
    const struct stage *stage = stream_stage(stream, task);
    return stage && input < stage->task->input_count ? &stage->task->input_gauges[input] : NULL;
}

weir_time weir_task_input_watermark(const weir_stream *stream, size_t task, size_t input)
{
    const struct input_gauges *gauges = input_at(stream, task, input);
    return gauges ? gauge_get(&gauges->watermark) : WEIR_TIME_MIN;
}

weir_activity weir_task_input_activity(const weir_stream *stream, size_t task, size_t input)
{
    const struct input_gauges *gauges = input_at(stream, task, input);
    return gauges ? (weir_activity)gauge_get(&gauges->activity) : WEIR_ENDED;
}

static const struct task *slowest_held_task(const weir_stream *stream)
{
    const struct task *slowest = NULL;
    for (size_t i = 0; i < weir_task_count(stream); i++) {
        const struct task *task = stream_stage(stream, i)->task;
        if ((size_t)gauge_get(&task->holder) != WEIR_NONE &&
            (!slowest || gauge_get(&task->held_at) < gauge_get(&slowest->held_at))) {
            slowest = task;
        }
    }
    return slowest;
}

bool weir_find_holdup(const weir_stream *stream, weir_holdup *holdup)
{
    for (const struct task *task = slowest_held_task(stream); task;) {
        size_t holder = (size_t)gauge_get(&task->holder);
        if (holder == WEIR_NONE) {
            break;
        }
        if (task->inlet_count == 0) {
            holdup->source = task->job->plan.operators[task->head->node->number].stream;
            holdup->split = holder;
            holdup->watermark = gauge_get(&task->held_at);
            weir_split_name(holdup->source, holder, holdup->name);
            return true;
        }
        task = task->inlets[holder].sender;
    }
    return false;
}
