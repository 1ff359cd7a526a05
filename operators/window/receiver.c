/* The keyed half of a window: judges stragglers, and moves its store through time. */
#include "operators/window/store.h"
#include "runtime/state/waiting.h"
#include "runtime/trace.h"

struct receiver {
    struct stage stage;
    struct store *store;

    /* In a replay: stragglers whose turn has not come, and those whose turn it is. */
    struct waiting waiting;
    struct batch released;
    size_t next_released;

    bool has_news; /* Since the last early firing. */
    weir_time next_early;
};

static void open_receiver(struct stage *stage)
{
    static const struct store_class *const classes[] = {[FIXED_WINDOWS] = &fixed_store_class,
                                                        [SESSION_WINDOWS] = &session_store_class,
                                                        [COUNT_WINDOWS] = &count_store_class};
    struct receiver *receiver = (struct receiver *)stage;
    const struct window *window = window_of(stage);
    const struct store_class *class = classes[window->kind];
    receiver->store = memory_get(&stage->memory, class->size);
    *receiver->store = (struct store){class,
                                      stage,
                                      window,
                                      WEIR_TIME_MIN,
                                      WEIR_FIRED_ON_TIME,
                                      stage_batch_array(stage, sizeof(char *))};
    class->open(receiver->store);
    waiting_init(&receiver->waiting, &stage->memory, node_input_schema(stage->node, 0), BY_STAMP,
                 stage->batch_size);
    receiver->next_early = WEIR_TIME_MAX;
}

struct store *receiver_store(struct stage *receiver)
{
    return ((struct receiver *)receiver)->store;
}

static bool fire_up_to(struct store *store, weir_time watermark)
{
    if (watermark > store->watermark) {
        if (!store->class->fire(store, watermark)) {
            return false;
        }
        store->watermark = watermark;
    }
    return true;
}

/* ---- Prompt records ---- */

static void note_aggregated(struct receiver *receiver, size_t records)
{
    stage_count(&receiver->stage, WEIR_STAT_AGGREGATED, records);
    receiver->has_news = true;
}

static void add_feed(struct receiver *receiver, const struct feed *feed)
{
    note_aggregated(receiver, feed->batch.count);
    receiver->store->class->add(receiver->store, feed);
}

static void add_batch(struct receiver *receiver, const struct batch *batch)
{
    if (batch->count > 0) {
        struct feed feed =
            aggregation_feed(&receiver->store->window->aggregation, &receiver->stage, batch);
        add_feed(receiver, &feed);
    }
}

/* In processing time, whatever arrives has the time of its arrival. */
static weir_time arrive_now(struct receiver *receiver)
{
    weir_time now = stage_now(&receiver->stage);
    fire_up_to(receiver->store, now);
    return now;
}

static void add_by_clock(struct receiver *receiver, struct feed *feed)
{
    struct stage *stage = &receiver->stage;
    weir_time now = arrive_now(receiver);
    struct cell cell = grid_locate(&window_of(stage)->grid, now);
    if (cell_is_gap(&cell)) {
        stage_count(stage, WEIR_STAT_BETWEEN_WINDOWS, feed->batch.count);
        return;
    }
    weir_time *times = stage_scratch(stage, feed->batch.count * sizeof *times);
    for (size_t i = 0; i < feed->batch.count; i++) {
        times[i] = now;
    }
    feed->batch.times = times;
    feed->batch.earliest = feed->batch.latest = now;
    add_feed(receiver, feed);
}

static void add_partials(struct receiver *receiver, struct partials *partials)
{
    const struct window *window = window_of(&receiver->stage);
    size_t key_bytes = key_size(window_key(window));
    size_t records = 0;
    for (size_t i = 0; i < partials->count; i++) {
        records += (size_t)block_count(column_at(partials->entries, i) + key_bytes);
    }
    if (window->processing_time) {
        partials->time = arrive_now(receiver);
    }
    note_aggregated(receiver, records);
    receiver->store->class->merge(receiver->store, partials);
}

static void receive(struct stage *stage, const struct frame *frame)
{
    struct receiver *receiver = (struct receiver *)stage;
    struct feed feed;
    struct partials partials;
    if (read_window_frame(stage, frame, &feed, &partials)) {
        add_partials(receiver, &partials);
    } else if (window_of(stage)->processing_time) {
        add_by_clock(receiver, &feed);
    } else {
        add_feed(receiver, &feed);
    }
}

/* ---- Stragglers ---- */

static void add_straggler(struct receiver *receiver, const struct feed *feed, size_t index)
{
    struct stage *stage = &receiver->stage;
    struct arena before = stage->scratch;
    struct selection only = {&(uint32_t){(uint32_t)index}, 1};
    int64_t results = gauge_get(&stage->stats[WEIR_STAT_OUT]);
    if (receiver->store->class->add_straggler(receiver->store, feed, index)) {
        note_aggregated(receiver, 1);
        if (task_traces(stage->task, WEIR_TRACE_VERDICT)) {
            bool fired = gauge_get(&stage->stats[WEIR_STAT_OUT]) > results;
            trace_verdicts(stage, 0, &feed->batch, only,
                           fired ? WEIR_VERDICT_REFIRES : WEIR_VERDICT_ON_TIME);
        }
    } else {
        stage_emit_late(stage, WEIR_LATE, &feed->batch, only);
    }
    arena_rewind(&stage->scratch, before);
}

static void consume(struct stage *stage, size_t input, const struct batch *batch)
{
    struct receiver *receiver = (struct receiver *)stage;
    const struct window *window = window_of(stage);
    if (window->kind == COUNT_WINDOWS) {
        if (window_replays(window)) {
            waiting_add(&receiver->waiting, batch, select_all(batch->count));
        } else {
            add_batch(receiver, batch);
        }
        return;
    }
    struct triage triage = triage_batch(stage, batch, receiver->store->watermark);
    stage_count(stage, WEIR_STAT_BETWEEN_WINDOWS, triage.between.count);
    stage_emit_late(stage, WEIR_LATE, batch, triage.late);
    struct batch prompt = triage_copy_prompt(stage, batch, &triage);
    add_batch(receiver, &prompt);
    if (task_traces(stage->task, WEIR_TRACE_EVERY_VERDICT)) {
        trace_verdicts(stage, input, batch, triage.prompt, WEIR_VERDICT_ON_TIME);
        trace_verdicts(stage, input, batch, triage.between, WEIR_VERDICT_BETWEEN_WINDOWS);
    }

    if (window_replays(window)) {
        waiting_add(&receiver->waiting, batch, triage.stragglers);
    } else if (triage.stragglers.count > 0) {
        struct feed feed = aggregation_feed(&window->aggregation, stage, batch);
        for (size_t i = 0; i < triage.stragglers.count; i++) {
            add_straggler(receiver, &feed, selection_at(triage.stragglers, i));
        }
    }
}

/* Each meets the store as the schedule would have left it: fired up to the record's watermark. */
static bool replay_released(struct receiver *receiver)
{
    const struct window *window = receiver->store->window;
    const struct batch *batch = &receiver->released;
    struct feed feed = aggregation_feed(&window->aggregation, &receiver->stage, batch);
    if (window->kind == COUNT_WINDOWS) {
        add_feed(receiver, &feed);
        receiver->next_released = batch->count;
    }
    for (; receiver->next_released < batch->count; receiver->next_released++) {
        weir_time watermark = batch->stamps[receiver->next_released].watermark;
        if (!fire_up_to(receiver->store, window_watermark(window, watermark))) {
            return false;
        }
        add_straggler(receiver, &feed, receiver->next_released);
    }
    return true;
}

static bool replay_until(struct receiver *receiver, struct stamp progress)
{
    struct stage *stage = &receiver->stage;
    for (;;) {
        if (receiver->next_released == receiver->released.count) {
            receiver->released = waiting_take(&receiver->waiting, progress);
            receiver->next_released = 0;
        }
        if (receiver->released.count == 0) {
            return true;
        }
        if (!replay_released(receiver) || stage_must_yield(stage)) {
            return false;
        }
        arena_reset(&stage->scratch, &stage->memory);
    }
}

/* ---- Time ---- */

static void follow_clock(struct stage *stage, weir_time now)
{
    fire_up_to(((struct receiver *)stage)->store, now);
    stage_emit_mark(stage, (struct mark){{now, 0}, ACTIVE, WEIR_TIME_MIN});
}

static bool advance(struct stage *stage, struct mark mark)
{
    struct receiver *receiver = (struct receiver *)stage;
    struct store *store = receiver->store;
    const struct window *window = store->window;
    weir_time watermark = window_watermark(window, mark.progress.watermark);
    if (window->processing_time) {
        if (!mark_is_last(mark)) {
            follow_clock(stage,
                         store->watermark); /* So that a checkpoint finds the two the same. */
            return true;
        }
        mark.reached = stage_now(stage);
        watermark = mark.activity == DRAINED ? mark.reached : WEIR_TIME_MAX;
    }
    if (window->kind == COUNT_WINDOWS && !mark_is_last(mark)) {
        watermark = min_time(watermark, WEIR_TIME_MAX - 1); /* More records may come even then. */
    }
    if (!replay_until(receiver, mark.progress) || !fire_up_to(store, watermark)) {
        return false;
    }
    if (mark.activity == DRAINED) {
        store->firing = WEIR_FIRED_CUT_SHORT;
        if (!replay_until(receiver, STAMP_LAST) || !fire_up_to(store, WEIR_TIME_MAX)) {
            return false;
        }
    }
    mark.progress.watermark = watermark;
    stage_emit_mark(stage, mark);
    return true;
}

static void fire_early_if_due(struct receiver *receiver, weir_time now)
{
    int64_t interval = receiver->store->window->early_interval;
    if (now >= receiver->next_early) {
        receiver->store->class->fire_early(receiver->store);
        receiver->next_early = WEIR_TIME_MAX;
        receiver->has_news = false;
    } else if (receiver->has_news && receiver->next_early == WEIR_TIME_MAX) {
        receiver->next_early = time_add(now, interval - floor_mod(now, interval));
    }
}

static bool poll_clock(struct stage *stage)
{
    struct receiver *receiver = (struct receiver *)stage;
    struct store *store = receiver->store;
    if (!store->window->processing_time && store->window->early_interval == 0) {
        return false;
    }
    weir_time now = stage_now(stage);
    weir_time alarm = WEIR_TIME_MAX;
    if (store->window->processing_time) {
        follow_clock(stage, now);
        alarm = min_time(store->class->next_due(store), stage_next_tick(stage, now));
    }
    if (store->window->early_interval > 0) {
        fire_early_if_due(receiver, now);
    }
    stage_wake_at(stage, min_time(alarm, receiver->next_early));
    return false;
}

/* ---- Checkpoints ---- */

static void flush(struct stage *stage)
{
    if (window_of(stage)->processing_time) {
        follow_clock(stage, ((struct receiver *)stage)->store->watermark);
    }
}

static void save(struct stage *stage, struct archive *archive)
{
    struct receiver *receiver = (struct receiver *)stage;
    archive_time(archive, receiver->store->watermark);
    receiver->store->class->save(receiver->store, archive);
    save_waiting(archive, &receiver->waiting);
}

static void restore(struct stage *stage, struct cursor *cursor)
{
    struct receiver *receiver = (struct receiver *)stage;
    fire_up_to(receiver->store, cursor_time(cursor));
    receiver->store->class->restore(receiver->store, cursor);
    load_waiting(stage, cursor, &receiver->waiting);
    receiver->has_news = true;
}

const struct stage_class window_receiver_class = {
    .size = sizeof(struct receiver),
    .open = open_receiver,
    .consume = consume,
    .receive = receive,
    .advance = advance,
    .poll = poll_clock,
    .flush = flush,
    .save = save,
    .restore = restore,
    .explain = window_explain,
};
