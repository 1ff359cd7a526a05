/* Gives records their times, and makes a split's watermark.
 *
 * The watermark is exact as of every record, but it matters only to a record that is behind it. So
 * a batch with none goes out whole, and the watermark follows at the end of the turn. Otherwise a
 * replay stamps each record with the watermark that it meets, and a live source cuts the batch to
 * send that watermark first. */
#include <inttypes.h>
#include <stdio.h>

#include "operators/source/source.h"
#include "operators/source/time_scan.h"
#include "runtime/trace.h"

static uint64_t next_origin(const struct split *split)
{
    uint64_t number = split->reader->source->node.first_split + split->number;
    return (number << POSITION_BITS) + split->position;
}

struct stamp split_progress(const struct split *split)
{
    return (struct stamp){split->watermark,
                          source_is_replayed(split->reader->source) ? next_origin(split) : 0};
}

static weir_time bounded_watermark(const struct source *source, weir_time time)
{
    return source->bound == UNSET ? WEIR_TIME_MIN : time_add(time, -source->bound);
}

static bool is_behind(const struct source *source, weir_time time, weir_time watermark)
{
    return source->node.demand.ties ? time <= watermark : time < watermark;
}

/* ---- Record by record ---- */

/* The watermark that the generator proposes after each record, or NULL. */
static const weir_time *generate_watermarks(struct reader *reader, const struct batch *batch)
{
    const struct source *source = reader->source;
    if (!source->generate) {
        return NULL;
    }
    size_t size = batch->count * sizeof(weir_time);
    weir_time *watermarks = memcpy(stage_scratch(&reader->stage, size), reader->no_times, size);
    weir_context *context = context_enter(&reader->stage, batch);
    source->generate(context, batch->records, watermarks, batch->count, source->generate_user);
    context_leave(context);
    return watermarks;
}

/* Returns the stamps, and sets `*after` to the watermark after the last record. */
static const struct stamp *make_stamps(struct reader *reader, const struct split *split,
                                       const struct batch *batch, const weir_time *generated,
                                       weir_time *after)
{
    const struct source *source = reader->source;
    struct stamp *restrict stamps = stage_scratch(&reader->stage, batch->count * sizeof *stamps);
    struct column records =
        array_column(batch->records, source->node.ports[PORT_MAIN].schema->type.size);
    struct stamp next = {split->watermark, next_origin(split)};
    size_t behind = 0;
    for (size_t i = 0; i < batch->count; i++, next.origin++) {
        prefetch_next_batch(column_at(records, i), records, batch->count);
        stamps[i] = next;
        behind += is_behind(source, batch->times[i], next.watermark);
        next.watermark = max_time(next.watermark, bounded_watermark(source, batch->times[i]));
        next.watermark = max_time(next.watermark, generated ? generated[i] : WEIR_TIME_MIN);
    }
    reader->pace.waiting_records += source->node.demand.waits ? batch->count : behind;
    *after = next.watermark;
    return stamps;
}

static void emit_run(struct reader *reader, const struct batch *batch, size_t first, size_t end)
{
    const struct node *node = reader->stage.node;
    struct batch run = batch_slice(batch, node->ports[PORT_MAIN].schema, first, end - first);
    run.stamps = node->demand.stamps ? run.stamps : NULL;
    stage_emit(&reader->stage, PORT_MAIN, &run);
}

static void emit_in_runs(struct reader *reader, struct split *split, const struct batch *batch)
{
    size_t first = 0;
    weir_time sent = WEIR_TIME_MIN;
    for (size_t i = 0; i < batch->count; i++) {
        weir_time watermark = batch->stamps[i].watermark;
        if (watermark > sent && is_behind(reader->source, batch->times[i], watermark)) {
            /* A record that wakes its split is judged before the waking can move anything. */
            if (i == 0 && reader->stage.task->frontier.inputs[split->slot].mark.activity == IDLE) {
                continue;
            }
            emit_run(reader, batch, first, i);
            first = i;
            split->watermark = sent = watermark;
            reader_send_progress(reader, split);
        }
    }
    emit_run(reader, batch, first, batch->count);
}

/* ---- Batch by batch ---- */

static void emit_batch(struct reader *reader, struct split *split, struct batch *batch,
                       bool may_be_behind)
{
    const struct source *source = reader->source;
    const struct demand *demand = &source->node.demand;
    bool replayed = source_is_replayed(source);
    bool judged = may_be_behind && (replayed ? demand->lead : demand->tick) > 0;

    weir_time after = max_time(split->watermark, bounded_watermark(source, batch->latest));
    const weir_time *generated = generate_watermarks(reader, batch);
    if (judged || demand->stamps || generated) {
        batch->stamps = make_stamps(reader, split, batch, generated, &after);
    }
    if (task_traces(reader->stage.task, WEIR_TRACE_READ)) {
        weir_trace_read read = {split->number,  split->position,  batch->count,
                                batch->records, batch->times,     generated,
                                batch->latest,  split->watermark, after};
        trace_emit(&reader->stage,
                   &(struct trace_event){.shown = {.kind = WEIR_TRACE_READ, .read = read}});
    }
    if (judged && !replayed) {
        emit_in_runs(reader, split, batch);
    } else {
        stage_emit(&reader->stage, PORT_MAIN, batch);
    }
    split->watermark = after;
    split->latest = max_time(split->latest, batch->latest);
    split->position += batch->count;
    reader->pace.records += batch->count;
}

static bool time_fits(int64_t time, weir_unit unit)
{
    wide_int nanoseconds = (wide_int)time * unit;
    return nanoseconds > WEIR_TIME_MIN && nanoseconds < WEIR_TIME_MAX;
}

/* Emits nothing and returns false if some time does not fit. */
static bool emit_by_field(struct reader *reader, struct split *split, const char *records,
                          size_t count)
{
    const struct source *source = reader->source;
    const weir_field *field = source->time_field;
    struct column column = field_column(field, source->node.ports[PORT_MAIN].schema, records);
    struct time_span span = scan_times(best_vectors(), column, field->unit, count, reader->times);
    if (!time_fits(span.earliest, field->unit) || !time_fits(span.latest, field->unit)) {
        return false;
    }
    struct batch batch = {records,
                          reader->times,
                          NULL,
                          count,
                          span.earliest * field->unit,
                          span.latest * field->unit};
    bool may_be_behind =
        source->generate || is_behind(source, batch.earliest, split->watermark) ||
        (source->bound != UNSET &&
         is_behind(source, source->bound, clamp_time((wide_int)span.disorder * field->unit)));
    emit_batch(reader, split, &batch, may_be_behind);
    return true;
}

static void reject_time(struct reader *reader, struct split *split, int64_t time)
{
    char origin[256];
    char reason[256];
    char text[32];
    (void)snprintf(origin, sizeof origin, "%s, split %zu", reader->stage.node->label,
                   split->number);
    (void)snprintf(text, sizeof text, "%" PRId64, time);
    (void)snprintf(
        reason, sizeof reason,
        "field \"%.100s\": time %s is outside the years 1677 to 2262 (is its unit right?)",
        reader->source->time_field->name, text);
    split->position++;
    weir_rejection rejection = {{origin, strlen(origin)},
                                (int64_t)split->position,
                                {reason, strlen(reason)},
                                {text, strlen(text)}};
    if (!reader_reject(reader, &rejection)) {
        memory_escape(&reader->stage.memory);
    }
}

static void emit_or_reject_each(struct reader *reader, struct split *split, const char *records,
                                size_t count)
{
    size_t size = reader->stage.node->ports[PORT_MAIN].schema->type.size;
    for (const char *record = records; count > 0; count--, record += size) {
        if (!emit_by_field(reader, split, record, 1)) {
            reject_time(reader, split, load_i64(record + reader->source->time_field->offset));
        }
    }
}

void stamp_records(struct reader *reader, struct split *split, const char *records, size_t count)
{
    struct batch batch = {records, reader->no_times, NULL, count, WEIR_TIME_MIN, WEIR_TIME_MIN};
    switch (reader->source->time_origin) {
    case FROM_FIELD:
        if (!emit_by_field(reader, split, records, count)) {
            emit_or_reject_each(reader, split, records, count);
        }
        return;
    case FROM_CLOCK:
        split->watermark = batch.earliest = batch.latest = stage_now(&reader->stage);
        for (size_t i = 0; i < count; i++) {
            reader->times[i] = batch.latest;
        }
        batch.times = reader->times;
        break;
    case NO_TIME:
        break;
    }
    emit_batch(reader, split, &batch, false);
}
