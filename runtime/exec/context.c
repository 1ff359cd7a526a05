#include "runtime/exec/context.h"

#include <stdarg.h>

#include "runtime/exec/task.h"
#include "runtime/job.h"

static unsigned outbox_port(size_t outbox)
{
    return outbox == 0 ? PORT_MAIN : PORT_FIRST_USER + (unsigned)outbox - 1;
}

void context_open_outboxes(weir_context *context)
{
    for (size_t i = 0; i <= WEIR_MAX_SIDES; i++) {
        context->outboxes[i].schema = context->stage->node->ports[outbox_port(i)].schema;
    }
    context->each = stage_batch_array(context->stage, context->outboxes[0].schema->type.size);
}

weir_context *context_enter(struct stage *stage, const struct batch *batch)
{
    stage->context.batch = batch;
    return &stage->context;
}

void context_leave(weir_context *context)
{
    context->batch = NULL;
    if (job_has_stopped(context->stage->node->job)) {
        memory_escape(&context->stage->memory);
    }
}

static void flush_outbox(struct stage *stage, struct outbox *outbox, unsigned port,
                         const struct batch *causes)
{
    weir_time *times = arena_get(&stage->context.text, &stage->memory,
                                 stage->batch_size * (sizeof *times + sizeof(struct stamp)));
    struct stamp *stamps = causes->stamps ? (struct stamp *)(times + stage->batch_size) : NULL;
    for (size_t first = 0; first < outbox->list.count; first += stage->batch_size) {
        struct selection from = {outbox->causes + first,
                                 min_size(stage->batch_size, outbox->list.count - first)};
        column_gather(times, array_column(causes->times, sizeof *times), sizeof *times, from);
        if (stamps) {
            column_gather(stamps, array_column(causes->stamps, sizeof *stamps), sizeof *stamps,
                          from);
        }
        const char *records = outbox->list.records + first * outbox->schema->type.size;
        stage_emit(
            stage, port,
            &(struct batch){records, times, stamps, from.count, causes->earliest, causes->latest});
    }
    outbox->list.count = 0;
}

void context_flush(weir_context *context, const struct batch *batch)
{
    if (context->emits_each) {
        struct batch each = *batch;
        each.records = context->each;
        context->emits_each = false;
        stage_emit(context->stage, PORT_MAIN, &each);
    }
    for (size_t i = 0; i <= WEIR_MAX_SIDES; i++) {
        if (context->outboxes[i].list.count > 0) {
            flush_outbox(context->stage, &context->outboxes[i], outbox_port(i), batch);
        }
    }
    arena_reset(&context->text, &context->stage->memory);
}

void *context_misused(const weir_context *context, const char *call, const char *rule)
{
    node_refuse(context->stage->node, "%s %s", call, rule);
    return NULL;
}

bool context_check_index(const weir_context *context, size_t index, const char *call)
{
    if (UNLIKELY(!context->batch || index >= context->batch->count)) {
        return node_refuse(context->stage->node, "%s: there is no record %zu in this batch", call,
                           index);
    }
    return true;
}

/* ---- The public calls ---- */

void *weir_local(const weir_context *context)
{
    return context->local;
}

void weir_set_local(weir_context *context, void *local)
{
    context->local = local;
}

size_t weir_task_index(const weir_context *context)
{
    return context->stage->task->index;
}

weir_job *weir_context_job(const weir_context *context)
{
    return context->stage->node->job;
}

weir_time weir_now(const weir_context *context)
{
    return stage_now(context->stage);
}

weir_time weir_watermark(const weir_context *context)
{
    return context->stage->incoming.progress.watermark;
}

weir_time weir_time_of(const weir_context *context, size_t index)
{
    return context_check_index(context, index, __func__) ? context->batch->times[index]
                                                         : WEIR_TIME_MIN;
}

void *weir_scratch(weir_context *context, size_t size)
{
    return arena_try(&context->text, &context->stage->memory, size);
}

void weir_fail(weir_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    job_fail(weir_context_job(context), WEIR_FAILED, NULL, format, arguments);
    va_end(arguments);
}

static bool may_emit(const weir_context *context, const char *call)
{
    return (context->batch && context->outboxes[0].schema) ||
           context_misused(context, call, "is for flat-maps and process functions");
}

static void emit_to(weir_context *context, struct outbox *outbox, size_t cause, const void *record)
{
    struct memory *memory = &context->stage->memory;
    size_t position = outbox->list.count;
    uint32_t *causes = memory_try_grow(memory, outbox->causes, sizeof *causes,
                                       &outbox->cause_capacity, position + 1);
    if (!causes) {
        return;
    }
    outbox->causes = causes;
    causes[position] = (uint32_t)cause;
    record_list_add(&outbox->list, outbox->schema, record, 1, &context->text, memory);
    if (outbox->schema->pointer_count == 0) {
        outbox->plain_room = min_size(outbox->cause_capacity, outbox->list.capacity);
    }
}

/* Out of line, so that weir_emit has no registers to save. */
__attribute__((noinline)) static void emit_checking(weir_context *context, size_t cause,
                                                    const void *record)
{
    if (may_emit(context, "weir_emit") && context_check_index(context, cause, "weir_emit")) {
        emit_to(context, &context->outboxes[0], cause, record);
    }
}

void weir_emit(weir_context *context, size_t cause, const void *record)
{
    struct outbox *outbox = &context->outboxes[0];
    size_t position = outbox->list.count;
    if (UNLIKELY(position >= outbox->plain_room || !context->batch ||
                 cause >= context->batch->count)) {
        emit_checking(context, cause, record);
        return;
    }
    size_t size = outbox->schema->type.size;
    outbox->list.count = position + 1;
    outbox->causes[position] = (uint32_t)cause;
    copy_small(outbox->list.records + position * size, record, size);
}

void *weir_emit_each(weir_context *context)
{
    context->emits_each = may_emit(context, __func__);
    return context->emits_each ? context->each : NULL;
}

void weir_emit_side(weir_context *context, unsigned side, size_t cause, const void *record)
{
    if (side >= WEIR_MAX_SIDES || !context->outboxes[1 + side].schema) {
        context_misused(context, __func__, "needs a side from weir_add_side");
    } else if (context_check_index(context, cause, __func__)) {
        emit_to(context, &context->outboxes[1 + side], cause, record);
    }
}
