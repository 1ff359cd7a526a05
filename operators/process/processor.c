/* Delivers a process function's records, on arrival or in event-time order. */
#include "operators/process/process.h"

static void open_processor(struct stage *stage)
{
    struct processor *processor = (struct processor *)stage;
    const struct process *process = processor->process = (const struct process *)stage->node;
    size_t size = round_up(process->state_size, 8);
    if (process_has_alarms(process)) {
        size += sizeof(struct alarms) + process->timer_count * sizeof(weir_time);
    }
    table_init(&processor->table, &stage->memory, stage->node->inputs[0]->key, size);
    for (size_t domain = 0; domain < DOMAINS; domain++) {
        timers_init(&processor->queues[domain], &stage->memory);
    }
    processor->latest = WEIR_TIME_MIN;
    processor->states = stage_batch_array(stage, sizeof *processor->states);
    processor->unsettled = stage_batch_array(stage, sizeof *processor->unsettled);
    waiting_init(&processor->waiting, &stage->memory, node_input_schema(stage->node, 0), BY_TIME,
                 stage->batch_size);
    context_open_outboxes(&stage->context);
}

void processor_call(struct processor *processor, weir_process_fn *fn, const struct batch *batch,
                    const struct batch *causes)
{
    struct stage *stage = &processor->stage;
    weir_context *context = context_enter(stage, batch);
    fn(context, batch->records, (void *const *)processor->states, batch->count, stage->node->user);
    context_leave(context);
    context_flush(context, causes);
    alarms_settle(processor, batch->count);
}

/* The batch's states have been looked up. */
static void deliver(struct processor *processor, const struct batch *batch)
{
    processor->latest = max_time(processor->latest, batch->latest);
    alarms_renew(processor, batch);
    processor_call(processor, processor->process->process, batch, batch);
}

/* A lookup fetches only the cache line that holds the key, and the user's loop is too long for the
 * misses on the rest to overlap. */
static void prefetch_states(const struct processor *processor, size_t count)
{
    size_t last = processor->table.entry_size - key_size(processor->table.key) - 1;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(processor->states[i] + last);
    }
}

static void deliver_whole(struct processor *processor, const struct batch *batch)
{
    struct column keys = stage_keys(&processor->stage, 0, batch);
    size_t added = table_upsert(&processor->table, keys, batch->count, processor->states);
    if (processor->table.entry_size > CACHE_LINE / 2) {
        prefetch_states(processor, batch->count);
    }
    if (added > 0) {
        alarms_watch_new_keys(processor, batch->count);
    }
    deliver(processor, batch);
}

static void consume(struct stage *stage, size_t input, const struct batch *batch)
{
    struct processor *processor = (struct processor *)stage;
    (void)input;
    if (process_uses(processor->process, WEIR_PROCESSING_TIME)) {
        alarms_ring(processor, WEIR_PROCESSING_TIME, stage_now(stage), false);
    }
    if (processor->process->ordered) {
        waiting_add(&processor->waiting, batch, stage_divert_late(stage, WEIR_LATE, batch));
    } else {
        deliver_whole(processor, batch);
        alarms_ring(processor, WEIR_EVENT_TIME, WEIR_TIME_MIN, false); /* Any set in the past. */
    }
}

/* ---- Event-time order ---- */

/* After a drain, held records are delivered although slower inputs never reached them. The silence
 * before one may not be real, so it rings nothing. */
static weir_time time_reached_by(const struct processor *processor, weir_time record_time)
{
    return min_time(record_time, processor->stage.incoming.progress.watermark);
}

/* Looks up the records from `first` on for as long as no timer can come between them: until a key
 * recurs, or has a timer that is due. Returns how many. */
static size_t gather_run(struct processor *processor, const struct batch *batch, struct column keys,
                         size_t first)
{
    struct table *table = &processor->table;
    uint32_t *handles = stage_scratch(&processor->stage, (batch->count - first) * sizeof *handles);
    size_t count = 0;
    for (size_t i = first; i < batch->count; i++) {
        char *state = table_upsert_one(table, column_at(keys, i));
        struct alarms *alarms = alarms_of(processor, state);
        if (alarms->in_run ||
            (alarms->queued[WEIR_EVENT_TIME] &&
             alarms->queued_for[WEIR_EVENT_TIME] <= time_reached_by(processor, batch->times[i]))) {
            break;
        }
        alarms->in_run = true;
        handles[count++] = table_handle_of(table, state);
    }
    for (size_t i = 0; i < count; i++) {
        processor->states[i] = table_value_of(table, handles[i]);
        alarms_of(processor, processor->states[i])->in_run = false;
    }
    alarms_watch_new_keys(processor, count);
    return count;
}

/* Leaves in `released` whatever it had to yield before. */
static bool deliver_between_timers(struct processor *processor)
{
    struct stage *stage = &processor->stage;
    const struct schema *schema = node_input_schema(stage->node, 0);
    const struct batch batch = processor->released;
    struct column keys = stage_keys(stage, 0, &batch);
    size_t first = 0;
    while (first < batch.count &&
           alarms_ring(processor, WEIR_EVENT_TIME, time_reached_by(processor, batch.times[first]),
                       true)) {
        struct arena before = stage->scratch;
        struct batch run =
            batch_slice(&batch, schema, first, gather_run(processor, &batch, keys, first));
        deliver(processor, &run);
        first += run.count;
        arena_rewind(&stage->scratch, before);
    }
    processor->released = batch_slice(&batch, schema, first, batch.count - first);
    return processor->released.count == 0;
}

/* The order in which records leave is now that of their times, and their stamps must say so. */
static struct batch release_batch(struct processor *processor, struct stamp limit)
{
    struct batch batch = waiting_take(&processor->waiting, limit);
    for (size_t i = 0; i < batch.count; i++) {
        processor->waiting.stamps[i].watermark = batch.times[i];
    }
    batch.stamps = processor->stage.node->downstream.stamps ? batch.stamps : NULL;
    return batch;
}

static bool deliver_in_order(struct processor *processor, struct stamp limit)
{
    struct stage *stage = &processor->stage;
    while (!stage_must_yield(stage)) {
        if (processor->released.count == 0) {
            processor->released = release_batch(processor, limit);
        }
        if (processor->released.count == 0) {
            return true;
        }
        if (!process_uses(processor->process, WEIR_EVENT_TIME)) {
            deliver_whole(processor, &processor->released);
            processor->released.count = 0;
        } else if (!deliver_between_timers(processor)) {
            return false;
        }
        arena_reset(&stage->scratch, &stage->memory);
    }
    return false;
}

/* ---- Time ---- */

static bool ring_remaining(struct processor *processor)
{
    processor->closing = true;
    return alarms_ring(processor, WEIR_EVENT_TIME, WEIR_TIME_MAX, true) &&
           alarms_ring(processor, WEIR_PROCESSING_TIME, WEIR_TIME_MAX, true);
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct processor *processor = (struct processor *)stage;
    const struct process *process = processor->process;
    bool last = mark_is_last(mark);
    if (process->ordered) {
        mark.progress.origin = 0;
        if (!deliver_in_order(processor, last ? STAMP_LAST : mark.progress)) {
            return false;
        }
    }
    /* The end of time is no time that has passed: a timer that sets itself would ring for ever. */
    weir_time now = mark.activity == ENDED ? mark.reached : mark.progress.watermark;
    if (!alarms_ring(processor, WEIR_EVENT_TIME, now == WEIR_TIME_MAX ? processor->latest : now,
                     true)) {
        return false;
    }
    if (last && !alarms_ring(processor, WEIR_PROCESSING_TIME, stage_now(stage), true)) {
        return false;
    }
    if (last && process->rings_at_end && !ring_remaining(processor)) {
        return false;
    }
    stage_emit_mark(stage, mark);
    return true;
}

static bool poll_clock(struct stage *stage)
{
    struct processor *processor = (struct processor *)stage;
    if (!process_uses(processor->process, WEIR_PROCESSING_TIME)) {
        return false;
    }
    bool done = alarms_ring(processor, WEIR_PROCESSING_TIME, stage_now(stage), true) &&
                alarms_ring(processor, WEIR_EVENT_TIME, WEIR_TIME_MIN, true);
    const struct timers *queue = &processor->queues[WEIR_PROCESSING_TIME];
    stage_wake_at(stage, timers_next(queue));
    return !done || queue->due.count > 0;
}

static void save(struct stage *stage, struct archive *archive)
{
    struct processor *processor = (struct processor *)stage;
    archive_time(archive, processor->latest);
    save_table(stage, archive, &processor->table, alarms_save_key);
    save_waiting(archive, &processor->waiting);
}

static void restore(struct stage *stage, struct cursor *cursor)
{
    struct processor *processor = (struct processor *)stage;
    processor->latest = max_time(processor->latest, cursor_time(cursor));
    load_table(stage, cursor, alarms_load_key, 0);
    load_waiting(stage, cursor, &processor->waiting);
}

static void close_processor(struct stage *stage)
{
    const struct processor *processor = (const struct processor *)stage;
    for (size_t i = 0; processor->process->destroy && i < processor->table.count; i++) {
        alarms_destroy_state(processor, table_value_at(&processor->table, i));
    }
}

const struct stage_class processor_class = {
    .size = sizeof(struct processor),
    .open = open_processor,
    .consume = consume,
    .advance = advance,
    .poll = poll_clock,
    .save = save,
    .restore = restore,
    .close = close_processor,
};
