/* A source's task: reads its splits, and reports how far they have got. */
#include "operators/source/source.h"
#include "runtime/job.h"

/* ---- Splits ---- */

static void start_split(struct split *split)
{
    split->activity = ACTIVE;
    split->watermark = split->latest = split->vouched_for = split->quiet_since = WEIR_TIME_MIN;
    split->position = 0;
    split->bookmark.has_position = false;
    split->waiting = split->is_orphan = false;
    split->wake_at = WEIR_TIME_MAX;
}

static struct split *new_split(struct reader *reader, size_t number)
{
    struct memory *memory = &reader->stage.memory;
    struct split **items = memory_try_grow(memory, reader->splits.items, sizeof(struct split *),
                                           &reader->splits.capacity, reader->splits.count + 1);
    if (!items) {
        return NULL;
    }
    reader->splits.items = items;
    struct split *split = memory_try(memory, sizeof *split);
    if (split) {
        split->waker.wake = ready_signal;
        split->reader = reader;
        split->slot = reader->splits.count;
        split->number = number;
        items[reader->splits.count++] = split;
    }
    return split;
}

static struct split *first_ended_split(struct reader *reader)
{
    for (; reader->least_ended < reader->splits.count; reader->least_ended++) {
        if (reader->splits.items[reader->least_ended]->activity == ENDED) {
            return reader->splits.items[reader->least_ended];
        }
    }
    return NULL;
}

struct split *reader_add_split(struct reader *reader)
{
    struct split *split = reader->stage.task->frontier.ended > 0 ? first_ended_split(reader) : NULL;
    size_t number =
        reader->stage.task->index + reader->splits.count * reader->stage.node->parallelism;
    if (!split && number < WEIR_MAX_SPLITS) {
        split = new_split(reader, number);
    }
    if (split) {
        start_split(split);
        ready_enqueue(reader, split);
        split->next_new = NULL;
        *(reader->first_new ? &reader->last_new->next_new : &reader->first_new) = split;
        reader->last_new = split;
    }
    return split;
}

void reader_observe(struct reader *reader, const struct split *split)
{
    struct mark mark = {split_progress(split), split->activity, WEIR_TIME_MIN};
    if (split->activity == ENDED) {
        mark = (struct mark){STAMP_LAST, ENDED, max_time(split->latest, split->watermark)};
        reader->least_ended = min_size(reader->least_ended, split->slot);
    }
    struct task *task = reader->stage.task;
    task_observe(task, split->slot, mark);
    reader->stage.incoming = task->frontier.mark;
}

void reader_enrol_new_splits(struct reader *reader)
{
    struct frontier *frontier = &reader->stage.task->frontier;
    while (frontier->count < reader->splits.count) {
        frontier_add(frontier);
    }
    for (; reader->first_new; reader->first_new = reader->first_new->next_new) {
        reader_observe(reader, reader->first_new);
    }
}

void reader_send_progress(struct reader *reader, struct split *split)
{
    reader_observe(reader, split);
    stage_emit_mark(&reader->stage, reader->stage.incoming);
}

static void open_reader(struct stage *stage)
{
    struct reader *reader = (struct reader *)stage;
    reader->ready.alarm = WEIR_TIME_MAX;
    reader->source = (const struct source *)stage->node;
    reader->times = stage_batch_array(stage, sizeof(weir_time));
    weir_time *no_times = stage_batch_array(stage, sizeof(weir_time));
    for (size_t i = 0; i < stage->batch_size; i++) {
        no_times[i] = WEIR_TIME_MIN;
    }
    reader->no_times = no_times;

    while (reader->splits.count < stage->task->input_count) {
        if (!reader_add_split(reader)) {
            memory_escape(&stage->memory);
        }
    }
    reader_enrol_new_splits(reader);
    if (reader->splits.count == 0) {
        stage->incoming = (struct mark){STAMP_LAST, ENDED, WEIR_TIME_MIN};
    }
    if (reader->source->pacer) {
        pacer_join(reader->source->pacer, &reader->pace, stage);
    }
}

static void close_reader(struct stage *stage)
{
    struct source *source = (struct source *)stage->node;
    atomic_fetch_add(&source->closed_tasks, 1);
    node_wake(source->assistant);
}

/* ---- Reading ---- */

void reader_emit_aside(struct reader *reader, weir_side_kind side, const void *records,
                       size_t count)
{
    struct stage *stage = &reader->stage;
    size_t size = stage->node->ports[SIDE_PORT(side)].schema->type.size;
    for (size_t first = 0; first < count; first += stage->batch_size) {
        struct batch batch = {.records = (const char *)records + first * size,
                              .times = reader->no_times,
                              .count = min_size(stage->batch_size, count - first),
                              .earliest = WEIR_TIME_MIN,
                              .latest = WEIR_TIME_MIN};
        stage_emit(stage, SIDE_PORT(side), &batch);
    }
    stage_count(stage, side == WEIR_REJECTED ? WEIR_STAT_REJECTED : WEIR_STAT_FUTURE, count);
}

static void forward_lent_batch(struct reader *reader, struct split *split)
{
    size_t count = min_size(split->lent_count, reader->stage.batch_size);
    stage_count(&reader->stage, WEIR_STAT_IN, count);
    split->bookmark.records.given += count;
    bool wakes = split->activity == IDLE;
    split->activity = ACTIVE;
    split->quiet_since = WEIR_TIME_MIN;
    if (reader->source->max_jump == UNSET) {
        stamp_records(reader, split, split->lent, count);
    } else {
        guard_records(reader, split, split->lent, count);
    }
    if (wakes) {
        reader_send_progress(reader, split);
    }
    split->lent += count * reader->stage.node->ports[PORT_MAIN].schema->type.size;
    split->lent_count -= count;
    arena_reset(&reader->stage.scratch, &reader->stage.memory);
}

static void read_split(struct reader *reader, struct split *split)
{
    const struct source *source = reader->source;
    split->waiting = false;
    split->wake_at = WEIR_TIME_MAX;
    split->then = (struct sequel){.watermark = WEIR_TIME_MIN};

    reader->in_read = true;
    weir_context *context = context_enter(&reader->stage, NULL);
    weir_read_result result = source->read(context, split->number, source->read_user);
    reader->in_read = false;
    context_leave(context);

    split->then.waits = result == WEIR_READ_WAIT;
    if (result == WEIR_READ_END) {
        bool cut_short = source->self_draining && weir_draining(context) && !split->then.complete;
        split->then.end = cut_short ? DRAINED : ENDED;
    }
    reader_enrol_new_splits(reader);
    bool produced = reader->produced.count > 0;
    if (produced) {
        split->lent = reader->produced.records;
        split->lent_count = reader->produced.count;
        reader->produced.count = 0;
    }
    size_t dropped = repeats_take(&split->bookmark.records,
                                  min_size(split->lent_count, split->bookmark.records.to_drop));
    if (dropped > 0) {
        split->lent += dropped * source->node.ports[PORT_MAIN].schema->type.size;
        split->lent_count -= dropped;
    }
    /* All splits share the buffer and the scratch, so these must be free before the next read. */
    while ((produced || context->text.used > 0) && split->lent_count > 0) {
        forward_lent_batch(reader, split);
    }
}

/* ---- After the records ---- */

static void raise_watermark(struct reader *reader, struct split *split, weir_time watermark)
{
    if (watermark > split->watermark) {
        split->vouched_for = watermark;
        guard_judge(reader, split, WATERMARK_RISING);
        split->watermark = max_time(split->watermark, watermark);
    }
}

static void go_idle(struct reader *reader, struct split *split)
{
    guard_judge(reader, split, GOING_IDLE);
    reader_send_progress(reader, split);
    split->activity = IDLE;
}

/* The split has nothing to read, which is the only time that the clock may act on it. An idle one
 * still follows the clock, so that time goes on when all are idle. */
static void start_waiting(struct reader *reader, struct split *split)
{
    const struct source *source = reader->source;
    bool silent = !split->then.has_backlog;
    weir_time now = stage_now(&reader->stage);
    split->waiting = true;
    if (source->time_origin == FROM_CLOCK || (source->max_lag != UNSET && silent)) {
        raise_watermark(reader, split, time_add(now, -max_time(source->max_lag, 0)));
        split->wake_at = min_time(split->wake_at, stage_next_tick(&reader->stage, now));
    }
    if (!silent) {
        split->quiet_since = WEIR_TIME_MIN;
    }
    if (source->idle_timeout != UNSET && silent && split->activity == ACTIVE) {
        weir_time unstalled_now = now - reader->stage.task->time_stalled;
        if (split->quiet_since == WEIR_TIME_MIN) {
            split->quiet_since = unstalled_now;
        }
        int64_t remaining = source->idle_timeout - (unstalled_now - split->quiet_since);
        if (remaining <= 0) {
            go_idle(reader, split);
        } else {
            split->wake_at = min_time(split->wake_at, time_add(now, remaining));
        }
    }
}

static void act_on_sequel(struct reader *reader, struct split *split)
{
    if (split->then.has_position) {
        bookmark_commit(&split->bookmark);
    }
    if (split->then.wakes) {
        split->activity = ACTIVE;
        split->quiet_since = WEIR_TIME_MIN;
        raise_watermark(reader, split, split->then.watermark);
    }
    if (split->then.idles) {
        go_idle(reader, split);
    }
    if (split->then.end != ACTIVE) {
        enum pressure drain = reader->stage.node->job->checkpoints ? NO_PRESSURE : DRAINING;
        guard_judge(reader, split, split->then.end == DRAINED ? drain : ENDING);
        if (!reader->source->finite) {
            reader_send_progress(reader, split);
        }
        split->activity = split->then.end;
    } else if (split->then.waits) {
        start_waiting(reader, split);
    }
}

static void serve_split(struct reader *reader, struct split *split)
{
    enum activity before = split->activity;
    reader->current = split;
    if (split->is_orphan) {
        split->then = (struct sequel){.end = ENDED};
    } else if (reader->draining && !reader->source->self_draining &&
               (reader->source->finite || split->lent_count == 0)) {
        split->lent_count = 0; /* What a finite source has not got to is not lost. */
        split->then = (struct sequel){.end = DRAINED};
    } else if (split->lent_count == 0) {
        read_split(reader, split);
    }
    if (split->lent_count > 0) {
        forward_lent_batch(reader, split);
    }
    if (split->lent_count == 0) {
        act_on_sequel(reader, split);
    }
    reader->current = NULL;
    ready_served(reader, split);

    reader_emit_aside(reader, WEIR_REJECTED, reader->rejected.records, reader->rejected.count);
    reader->rejected.count = 0;
    arena_reset(&reader->stage.context.text, &reader->stage.memory);

    if (split->activity == before) {
        reader_observe(reader, split);
    } else {
        reader_send_progress(reader, split);
    }
}

/* ---- Turns ---- */

/* Every turn ends by waking the receivers with a mark. A replay is in no hurry for that, so where
 * batches are quick it takes more of them. */
static bool turn_is_over(const struct reader *reader, size_t served, weir_time started)
{
    enum { REPLAY_TURN = 400 * WEIR_MICROSECONDS, MOST_BATCHES = 8 * TURN_BATCHES };
    const struct stage *stage = &reader->stage;
    if (served > 0 && reader->source->pacer &&
        pacer_ends_turn(&reader->pace, stage->outgoing.progress.watermark,
                        stage->incoming.progress.watermark)) {
        return true;
    }
    if (served == 0 || served % TURN_BATCHES != 0) {
        return stage_must_yield(stage);
    }
    return !reader->source->finite || stage->node->job->driven || served == MOST_BATCHES ||
           stage_now(stage) - started >= REPLAY_TURN;
}

static bool poll_reader(struct stage *stage)
{
    struct reader *reader = (struct reader *)stage;
    struct pacer *pacer = reader->source->pacer;
    weir_time now = stage_now(stage);
    ready_refresh(reader, now);
    if (pacer && !reader->draining && pacer_is_paused(&reader->pace)) {
        return false;
    }
    struct split *split = ready_first(reader);
    for (size_t served = 0; split && !turn_is_over(reader, served, now); served++) {
        serve_split(reader, split);
        split = ready_first(reader);
        if (stage->node->blocking && split && split->lent_count == 0) {
            break; /* What has been read must be on its way before the next read blocks. */
        }
    }
    stage_emit_mark(stage, stage->incoming);
    if (pacer) {
        pacer_report(pacer, &reader->pace, stage->incoming);
    }
    if (!split) {
        stage_wake_at(stage, reader->ready.alarm);
    }
    return split != NULL;
}

/* A live source cannot be read again, so what it has lent must be in the checkpoint. */
static void flush_reader(struct stage *stage)
{
    struct reader *reader = (struct reader *)stage;
    for (size_t slot = 0; !reader->source->finite && slot < reader->splits.count; slot++) {
        while (reader->splits.items[slot]->lent_count > 0) {
            serve_split(reader, reader->splits.items[slot]);
        }
    }
    stage_emit_mark(stage, stage->incoming);
}

const struct stage_class reader_class = {
    .size = sizeof(struct reader),
    .open = open_reader,
    .poll = poll_reader,
    .flush = flush_reader,
    .save = reader_save,
    .restore = reader_restore,
    .close = close_reader,
};
