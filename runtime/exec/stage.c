#include "runtime/exec/stage.h"

#include <stdarg.h>

#include "runtime/exec/exchange.h"
#include "runtime/job.h"
#include "runtime/trace.h"

void *stage_scratch(struct stage *stage, size_t size)
{
    return arena_get(&stage->scratch, &stage->memory, size);
}

void stage_consume(struct stage *stage, size_t input, const struct batch *batch)
{
    if (stage->class->consume) {
        stage->class->consume(stage, input, batch);
        arena_reset(&stage->scratch, &stage->memory);
    }
}

void stage_receive(struct stage *stage, const struct frame *frame)
{
    stage->class->receive(stage, frame);
    arena_reset(&stage->scratch, &stage->memory);
}

bool stage_advance(struct stage *stage, struct mark mark)
{
    if (!stage->class->advance) {
        stage->incoming = mark;
        stage_emit_mark(stage, mark);
        return true;
    }
    /* With checkpoints, a drain leaves everything open for the next run. */
    bool suspends = mark.activity == DRAINED && stage->node->job->checkpoints && !stage->outlet;
    stage->incoming = mark;
    stage->incoming.activity = suspends ? ACTIVE : mark.activity;
    bool done = stage->class->advance(stage, stage->incoming);
    arena_reset(&stage->scratch, &stage->memory);
    if (done && suspends) {
        stage_emit_mark(stage, (struct mark){stage->outgoing.progress, DRAINED, mark.reached});
    }
    return done;
}

void stage_emit(struct stage *stage, unsigned port, const struct batch *batch)
{
    if (batch->count == 0) {
        return;
    }
    if (port == PORT_MAIN) {
        stage_count(stage, WEIR_STAT_OUT, batch->count);
    }
    for (struct stage *consumer = stage->consumers; consumer; consumer = consumer->next_consumer) {
        if (consumer->port == port) {
            stage_count(consumer, WEIR_STAT_IN, batch->count);
            stage_consume(consumer, consumer->input, batch);
        }
    }
}

struct batch stage_select(struct stage *stage, const struct schema *schema,
                          const struct batch *batch, struct selection selection)
{
    if (selection.count == batch->count) {
        return *batch;
    }
    void *room = stage_scratch(stage, batch_copy_size(batch, schema, selection.count));
    return batch_copy(batch, schema, selection, room);
}

void stage_emit_selected(struct stage *stage, unsigned port, const struct batch *batch,
                         struct selection selection)
{
    if (selection.count > 0) {
        struct batch selected =
            stage_select(stage, stage->node->ports[port].schema, batch, selection);
        stage_emit(stage, port, &selected);
    }
}

void stage_emit_late(struct stage *stage, weir_side_kind side, const struct batch *batch,
                     struct selection selection)
{
    if (selection.count > 0 && !stage->node->ports[SIDE_PORT(side)].taken) {
        stage_fail(stage, "a record is late, and nothing takes the late side stream");
    }
    if (task_traces(stage->task, WEIR_TRACE_VERDICT)) {
        trace_verdicts(stage, side == WEIR_RIGHT_LATE, batch, selection, WEIR_VERDICT_LATE);
    }
    stage_count(stage, WEIR_STAT_LATE, selection.count);
    stage_emit_selected(stage, SIDE_PORT(side), batch, selection);
}

struct selection stage_divert_late(struct stage *stage, weir_side_kind side,
                                   const struct batch *batch)
{
    if (!batch->stamps && batch->earliest >= stage->incoming.progress.watermark) {
        return select_all(batch->count);
    }
    uint32_t *timely = stage_scratch(stage, 2 * batch->count * sizeof *timely);
    uint32_t *late = timely + batch->count;
    size_t late_count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        timely[i - late_count] = late[late_count] = (uint32_t)i;
        late_count += batch->times[i] < stage_watermark_met(stage, batch, i);
    }
    stage_emit_late(stage, side, batch, (struct selection){late, late_count});
    return (struct selection){late_count > 0 ? timely : NULL, batch->count - late_count};
}

static void report_watermark(struct stage *stage, weir_time watermark)
{
    const struct node *node = stage->node;
    if (watermark > gauge_get(&stage->watermark)) {
        gauge_set(&stage->watermark, watermark);
        if (node->observe) {
            node->observe(stage->task->index, watermark, node->observer);
        }
    }
}

void stage_emit_mark(struct stage *stage, struct mark mark)
{
    assert(mark.progress.watermark >= stage->outgoing.progress.watermark);

    if (mark_equal(mark, stage->outgoing)) {
        return;
    }
    stage->outgoing = mark;
    if (task_traces(stage->task, WEIR_TRACE_MARK | WEIR_TRACE_SEND)) {
        trace_mark(stage, mark);
    }
    if (stage->outlet) {
        if (!stage->task->resuming) {
            outlet_send_mark(stage->outlet, mark);
        }
        return;
    }
    for (struct stage *consumer = stage->consumers; consumer; consumer = consumer->next_consumer) {
        stage_advance(consumer, mark);
    }
    report_watermark(stage, mark_is_last(mark) ? WEIR_TIME_MAX : mark.progress.watermark);
}

bool stage_must_yield(const struct stage *stage)
{
    return (stage->task->congested && !stage->task->restoring) || job_has_stopped(stage->node->job);
}

void stage_continue_in_advance(struct stage *stage)
{
    stage->task->advancing = true;
}

noreturn void stage_fail(struct stage *stage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    job_fail(stage->node->job, WEIR_FAILED, stage->node->label, format, arguments);
    va_end(arguments);
    memory_escape(&stage->memory);
}

weir_time stage_now(const struct stage *stage)
{
    return watcher_now(&stage->node->job->watcher);
}

void stage_wake_at(struct stage *stage, weir_time time)
{
    watcher_wake_at(&stage->node->job->watcher, stage->task, time);
}

weir_time stage_next_tick(const struct stage *stage, weir_time now)
{
    int64_t tick = stage->node->downstream.tick;
    return tick > 0 ? time_add(now, tick - floor_mod(now, tick)) : WEIR_TIME_MAX;
}
