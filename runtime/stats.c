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

/* The tasks of a union are numbered through its streams in turn. NULL if there is no such task. */
static const struct stage *stage_at(const weir_stream *stream, size_t task)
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
    const struct stage *stage = stage_at(stream, task);
    return stage ? gauge_get(&stage->watermark) : WEIR_TIME_MIN;
}

size_t weir_task_input_count(const weir_stream *stream, size_t task)
{
    const struct stage *stage = stage_at(stream, task);
    return stage ? stage->task->input_count : 0;
}

static const struct input_gauges *input_at(const weir_stream *stream, size_t task, size_t input)
{
    const struct stage *stage = stage_at(stream, task);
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
