#include "runtime/trace.h"

#include "runtime/exec/exchange.h"
#include "runtime/job.h"

struct tracer {
    struct tracer *next;
    unsigned kinds;
    weir_trace_fn *trace;
    void *user;
};

void weir_trace(weir_job *job, unsigned kinds, weir_trace_fn *trace, void *user)
{
    if (!trace) {
        weir_job_fail(job, WEIR_INVALID, "%s: the callback is NULL", __func__);
    }
    struct tracer *tracer =
        graph_is_open(job, __func__) ? weir_job_alloc(job, sizeof *tracer) : NULL;
    if (tracer) {
        *tracer = (struct tracer){job->tracers, kinds, trace, user};
        job->tracers = tracer;
        job->traced |= kinds;
    }
}

void trace_emit(const struct stage *stage, struct trace_event *event)
{
    event->shown.op = stage->node->number;
    event->shown.task = stage->task->number;
    for (const struct tracer *tracer = stage->node->job->tracers; tracer; tracer = tracer->next) {
        if (tracer->kinds & event->shown.kind) {
            tracer->trace(&event->shown, tracer->user);
        }
    }
}

weir_mark mark_shown(struct mark mark)
{
    return (weir_mark){mark.progress.watermark, mark_is_last(mark)      ? WEIR_ENDED
                                                : mark.activity == IDLE ? WEIR_IDLE
                                                                        : WEIR_ACTIVE};
}

void trace_input(const struct task *task, size_t input, struct mark mark)
{
    bool is_split = task->inlet_count == 0;
    bool counts = task->frontier.inputs[is_split ? input : task->inlets[input].bundle].counts;
    weir_trace_input shown = {task_input_number(task, input), mark_shown(mark),
                              counts && !mark_is_last(mark), mark_shown(task->frontier.mark),
                              (size_t)gauge_get(&task->holder)};
    trace_emit(task->head, &(struct trace_event){
                               .shown = {.kind = is_split ? WEIR_TRACE_SPLIT : WEIR_TRACE_RECEIVE,
                                         .input = shown}});
}

void trace_mark(const struct stage *stage, struct mark mark)
{
    struct trace_event event = {.shown = {.kind = WEIR_TRACE_MARK, .mark = mark_shown(mark)}};
    if (stage->outlet) {
        event.shown.kind = WEIR_TRACE_SEND;
        event.shown.send = (weir_trace_send){stage->outlet->ordinal, mark_shown(mark)};
    }
    trace_emit(stage, &event);
}

static void find_origin(const weir_job *job, uint64_t origin, weir_trace_verdict *verdict)
{
    size_t split = origin >> POSITION_BITS;
    for (const struct node *node = job->first_node; node; node = node->next) {
        if (node->input_count == 0 && !node->background && node->first_split <= split) {
            verdict->source = node->number;
            verdict->split = split - node->first_split;
        }
    }
    verdict->position = origin & ((UINT64_C(1) << POSITION_BITS) - 1);
}

void trace_verdicts(struct stage *stage, size_t input, const struct batch *batch,
                    struct selection selection, weir_verdict verdict)
{
    const struct schema *schema = node_input_schema(stage->node, input);
    for (size_t i = 0; i < selection.count; i++) {
        size_t index = selection_at(selection, i);
        struct trace_event event = {.shown.kind = WEIR_TRACE_VERDICT,
                                    .key = stage->node->inputs[input]->key};
        weir_trace_verdict *shown = &event.shown.verdict;
        *shown = (weir_trace_verdict){.verdict = verdict,
                                      .record = batch_record(batch, schema, index),
                                      .type = &schema->type,
                                      .time = batch->times[index],
                                      .watermark = stage_watermark_met(stage, batch, index),
                                      .deadline = time_add(batch->times[index], 1),
                                      .source = WEIR_NONE};
        shown->first_start = shown->first_end = shown->last_start = shown->last_end = WEIR_TIME_MIN;
        if (verdict == WEIR_VERDICT_ON_TIME && shown->time < shown->watermark) {
            shown->verdict = WEIR_VERDICT_BEHIND;
        }
        if (batch->stamps && !(batch->stamps[index].origin & ORIGIN_DERIVED)) {
            find_origin(stage->node->job, batch->stamps[index].origin, shown);
        }
        if (stage->class->explain) {
            stage->class->explain(stage, shown);
        }
        trace_emit(stage, &event);
    }
}

weir_span weir_trace_window(const weir_trace_event *event, size_t index)
{
    const struct trace_event *whole = (const struct trace_event *)event;
    if (event->kind != WEIR_TRACE_FIRE || index >= event->fire.count) {
        return (weir_span){WEIR_TIME_MIN, WEIR_TIME_MIN};
    }
    return (weir_span){load_i64(column_at(whole->starts, index)),
                       load_i64(column_at(whole->ends, index))};
}
