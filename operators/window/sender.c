/* The half of a window that runs in each task that feeds it.
 *
 * It combines prompt records by key and slice, so that a channel carries one partial result in
 * place of many records. A partial goes out ahead of any watermark that could fire it. Combining is
 * given up for a while, longer each time, whenever too few records turn out to share a key. */
#include "operators/window/window.h"
#include "runtime/exec/exchange.h"
#include "runtime/state/slices.h"
#include "runtime/trace.h"

/* In batches, so that small batches exercise all this with little input. */
enum {
    MOST_HELD = 32,      /* Entries. Beyond this the tables fall out of the cache. */
    LEAST_EVIDENCE = 16, /* Records sent as partials, before their worth is judged. */
    FIRST_PAUSE = 2048,
    LONGEST_PAUSE = 64 * FIRST_PAUSE,
};

/* A partial costs both tasks about as much as this many records sent as they are. */
enum { BREAK_EVEN = 6 };

struct sender {
    struct stage stage;
    struct slices slices;
    char **values;
    size_t held;

    /* Once this task has been idle, its receivers may be ahead of its watermark, and it can no
     * longer tell which records are prompt. */
    bool has_been_idle;

    bool may_combine;
    size_t records_combined, partials_sent; /* Since the last judgement. */
    size_t pause_left, next_pause;
};

/* In processing time a partial takes the time of its arrival, which does not suit sessions, gaps
 * between windows, or aggregates that go by their records' times. */
static bool can_combine(const struct window *window)
{
    if (window->processing_time) {
        return window->kind == FIXED_WINDOWS && !grid_has_gaps(&window->grid) &&
               !window->aggregation.needs_records;
    }
    return window->kind != COUNT_WINDOWS;
}

static void open_sender(struct stage *stage)
{
    struct sender *sender = (struct sender *)stage;
    const struct window *window = window_of(stage);
    sender->may_combine = window->combining != WEIR_COMBINE_NEVER && can_combine(window) &&
                          !window->aggregation.owns_memory;
    sender->next_pause = FIRST_PAUSE;
    sender->has_been_idle = stage->node->saved && stage->node->input.may_idle;
    if (sender->may_combine) {
        slices_init(&sender->slices, stage, window->grid, partial_value_size(window));
        sender->values = stage_batch_array(stage, sizeof *sender->values);
    }
}

/* ---- Sending partials ---- */

static void send_slice(struct sender *sender, struct slice *slice)
{
    struct stage *stage = &sender->stage;
    const struct table *table = &slice->table;
    for (size_t first = 0; first < table->count; first += stage->batch_size) {
        struct arena before = stage->scratch;
        send_partials(stage, &(struct partials){slice->cell.start, table_keys(table, first),
                                                min_size(stage->batch_size, table->count - first)});
        arena_rewind(&stage->scratch, before);
    }
    for (size_t i = 0; i < table->count; i++) {
        sender->records_combined += (size_t)block_count(table_value_at(table, i));
    }
    sender->partials_sent += table->count;
    sender->held -= table->count;
    slices_recycle(&sender->slices, slice);
}

/* A session can be joined by any record that is not behind the watermark. So all that matters of a
 * partial one is that it arrives before the watermark reaches its first record. */
static void send_slices_reached(struct sender *sender, weir_time watermark)
{
    bool sessions = window_of(&sender->stage)->kind == SESSION_WINDOWS;
    for (const struct slice *slice = slices_first(&sender->slices);
         slice &&
         (sessions ? slice->cell.start : slice->cell.first_end) <= watermark_reach(watermark);
         slice = slices_first(&sender->slices)) {
        send_slice(sender, slices_close_first(&sender->slices));
    }
}

static void judge_combining(struct sender *sender)
{
    size_t batch_size = sender->stage.batch_size;
    if (window_of(&sender->stage)->combining == WEIR_COMBINE_ALWAYS ||
        sender->records_combined < LEAST_EVIDENCE * batch_size) {
        return;
    }
    if (sender->records_combined < BREAK_EVEN * sender->partials_sent) {
        send_slices_reached(sender, WEIR_TIME_MAX);
        sender->pause_left = sender->next_pause * batch_size;
        sender->next_pause = min_size(2 * sender->next_pause, LONGEST_PAUSE);
    } else {
        sender->next_pause = FIRST_PAUSE;
    }
    sender->records_combined = sender->partials_sent = 0;
}

static void flush(struct sender *sender, weir_time watermark)
{
    send_slices_reached(sender, watermark);
    judge_combining(sender);
}

/* ---- Taking records ---- */

static void widen_reaches(struct sender *sender, const struct batch *batch)
{
    size_t offset = window_of(&sender->stage)->aggregation.block_size;
    for (size_t i = 0; i < batch->count; i++) {
        reach_widen((struct reach *)(sender->values[i] + offset), batch->times[i]);
    }
}

static void combine(struct sender *sender, const struct batch *batch)
{
    struct stage *stage = &sender->stage;
    const struct window *window = window_of(stage);
    struct feed feed = aggregation_feed(&window->aggregation, stage, batch);
    const struct batch untimed = {.count = batch->count};
    sender->held += slices_upsert(&sender->slices, window->processing_time ? &untimed : batch,
                                  feed.keys, sender->values);
    aggregation_add(&window->aggregation, stage, sender->values, &feed, 0, batch->count);
    if (window->kind == SESSION_WINDOWS) {
        widen_reaches(sender, batch);
    }
    stage_count(stage, WEIR_STAT_COMBINED, batch->count);

    /* A slice with one key in it takes as much room as a handful of entries. */
    if (sender->held + 8 * sender->slices.open.count > MOST_HELD * stage->batch_size) {
        flush(sender, WEIR_TIME_MAX);
    }
}

static void take_prompt(struct sender *sender, const struct batch *batch)
{
    if (sender->may_combine && sender->pause_left == 0) {
        combine(sender, batch);
    } else {
        send_prompt(&sender->stage, batch);
        sender->pause_left -= min_size(sender->pause_left, batch->count);
    }
}

static void consume(struct stage *stage, size_t input, const struct batch *batch)
{
    (void)input;
    struct sender *sender = (struct sender *)stage;
    const struct window *window = window_of(stage);
    if (window->processing_time) {
        take_prompt(sender, batch);
        return;
    }
    if (window->kind == COUNT_WINDOWS || sender->has_been_idle ||
        task_traces(stage->task, WEIR_TRACE_EVERY_VERDICT)) {
        outlet_shuffle(stage->outlet, FRAME_RECORDS, batch, select_all(batch->count));
        return;
    }
    struct triage triage = triage_batch(stage, batch, stage->incoming.progress.watermark);
    if (triage.prompt.count > 0) {
        struct batch prompt = triage_copy_prompt(stage, batch, &triage);
        take_prompt(sender, &prompt);
    }

    outlet_shuffle(stage->outlet, FRAME_RECORDS, batch, triage.stragglers);
    stage_count(stage, WEIR_STAT_BETWEEN_WINDOWS, triage.between.count);
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct sender *sender = (struct sender *)stage;
    sender->has_been_idle |= mark.activity == IDLE;
    flush(sender, mark.activity == ACTIVE ? mark.progress.watermark : WEIR_TIME_MAX);
    stage_emit_mark(stage, mark);
    return true;
}

static void flush_all(struct stage *stage)
{
    flush((struct sender *)stage, WEIR_TIME_MAX);
}

/* A firing by the clock should show all that has been read. */
static void rest(struct stage *stage)
{
    if (window_of(stage)->early_interval > 0 || window_of(stage)->processing_time) {
        flush_all(stage);
    }
}

const struct stage_class window_sender_class = {
    .size = sizeof(struct sender),
    .open = open_sender,
    .consume = consume,
    .advance = advance,
    .rest = rest,
    .flush = flush_all,
};
