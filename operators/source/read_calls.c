/* What a read callback may call. Each only takes a note, which the reader acts on afterwards. */
#include <inttypes.h>

#include "operators/source/source.h"
#include "runtime/job.h"
#include "runtime/trace.h"

struct reader *reader_of(const weir_context *context, const char *call)
{
    struct reader *reader = (struct reader *)context->stage;
    if (context->stage->class != &reader_class || !reader->in_read) {
        return context_misused(context, call, "is for a source's read callback");
    }
    return reader;
}

static const char one_way_only[] = "was called in a read that had already lent or produced records";

void weir_produce(weir_context *context, const void *records, size_t count)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && reader->current->lent_count > 0) {
        context_misused(context, __func__, one_way_only);
    } else if (reader && count > 0) {
        record_list_add(&reader->produced, reader->stage.node->ports[PORT_MAIN].schema, records,
                        count, &context->text, &reader->stage.memory);
    }
}

void weir_lend(weir_context *context, const void *records, size_t count)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && (reader->current->lent_count > 0 || reader->produced.count > 0)) {
        context_misused(context, __func__, one_way_only);
    } else if (reader) {
        reader->current->lent = records;
        reader->current->lent_count = count;
    }
}

static int printed_length(weir_str text)
{
    return text.data ? (int)min_size(text.length, JOB_ERROR_SIZE) : 0;
}

bool reader_reject(struct reader *reader, const weir_rejection *rejection)
{
    struct stage *stage = &reader->stage;
    const struct port *port = &stage->node->ports[SIDE_PORT(WEIR_REJECTED)];
    if (!port->taken) {
        weir_str origin = rejection->origin;
        weir_str reason = rejection->reason;
        weir_job_fail(stage->node->job, WEIR_FAILED, "%.*s:%" PRId64 ": %.*s",
                      printed_length(origin), origin.data ? origin.data : "", rejection->line,
                      printed_length(reason), reason.data ? reason.data : "");
        return false;
    }
    return record_list_add(&reader->rejected, port->schema, rejection, 1, &stage->context.text,
                           &stage->memory);
}

bool weir_reject(weir_context *context, const weir_rejection *rejection)
{
    struct reader *reader = reader_of(context, __func__);
    if (!reader) {
        return false;
    }
    if (repeats_take(&reader->current->bookmark.rejections, 1) > 0) {
        return true;
    }
    stage_count(&reader->stage, WEIR_STAT_IN, 1);
    return reader_reject(reader, rejection);
}

size_t weir_split_index(const weir_context *context)
{
    const struct reader *reader = (const struct reader *)context->stage;
    if (context->stage->class != &reader_class || !reader->current) {
        context_misused(context, __func__, "is for a read callback or a watermark generator");
        return 0;
    }
    return reader->current->number;
}

void weir_note_line(weir_context *context, size_t index, int64_t line)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && task_traces(reader->stage.task, WEIR_TRACE_LINE) &&
        index >= reader->current->bookmark.records.to_drop) {
        const struct split *split = reader->current;
        weir_trace_line shown = {
            split->number,
            split->position + split->held.count + index - split->bookmark.records.to_drop, line};
        trace_emit(&reader->stage,
                   &(struct trace_event){.shown = {.kind = WEIR_TRACE_LINE, .line = shown}});
    }
}

void weir_produce_watermark(weir_context *context, weir_time watermark)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && !source_takes_watermarks(reader->source)) {
        context_misused(context, "an explicit watermark",
                        "needs event time, and a bound or weir_set_explicit_watermarks");
    } else if (reader) {
        struct sequel *then = &reader->current->then;
        then->watermark = max_time(then->watermark, watermark);
        then->wakes = true;
        then->idles = false;
    }
}

void weir_produce_idle(weir_context *context)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && !reader->source->may_idle) {
        context_misused(context, "going idle", "needs weir_allow_idle or weir_set_idle_timeout");
    } else if (reader) {
        reader->current->then.idles = true;
    }
}

void weir_note_backlog(weir_context *context)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader) {
        reader->current->then.has_backlog = true;
    }
}

size_t weir_add_split(weir_context *context)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && reader->source->finite) {
        reader = context_misused(context, __func__, "is for a live source");
    }
    struct split *split = reader ? reader_add_split(reader) : NULL;
    return split ? split->number : SIZE_MAX;
}

bool weir_draining(const weir_context *context)
{
    return atomic_load(&context->stage->node->job->draining);
}

void weir_wake_after(weir_context *context, weir_duration delay)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader) {
        struct split *split = reader->current;
        split->wake_at = min_time(split->wake_at, weir_after(weir_now(context), delay));
    }
}

void weir_wake_on_readable(weir_context *context, int fd)
{
    if (!reader_of(context, __func__)) {
        return;
    }
    int error =
        watcher_wake_on_readable(&weir_context_job(context)->watcher, fd, read_waker(context));
    if (error != 0) {
        weir_fail(context, "%s: descriptor %d: %s", __func__, fd, strerrordesc_np(error));
    }
}

struct waker *read_waker(weir_context *context)
{
    return &((struct reader *)context->stage)->current->waker;
}

void read_note_true_end(weir_context *context)
{
    ((struct reader *)context->stage)->current->then.complete = true;
}

void weir_wake(weir_stream *stream)
{
    struct source *source = source_behind(stream);
    if (!source) {
        return;
    }
    atomic_fetch_add(&source->wakes, 1);
    node_wake(&source->node);
    node_wake(source->assistant);
}
