#include "runtime/exec/task.h"

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/exec/exchange.h"
#include "runtime/job.h"
#include "runtime/trace.h"

/* How many frames to take from one channel before trying the next. */
enum { INLET_FRAMES = 16 };

static void wake_task(struct waker *waker)
{
    task_wake(CONTAINER_OF(waker, struct task, waker));
}

void task_init(struct task *task, weir_job *job, size_t index)
{
    task->job = job;
    task->index = index;
    task->waker.wake = wake_task;
    task->memory = (struct memory){.job = job, .escape = &task->escape};
    atomic_init(&task->deadline, WEIR_TIME_MAX);
}

void task_add_stage(struct task *task, struct stage *stage)
{
    stage->task = task;
    stage->memory =
        (struct memory){.job = task->job, .owner = stage->node, .escape = &task->escape};
    stage->batch_size = task->job->batch_size;
    stage->incoming = stage->outgoing = MARK_FIRST;
    stage->context.stage = stage;
    gauge_set(&stage->watermark, WEIR_TIME_MIN);

    stage->previous = task->tail;
    *(task->tail ? &task->tail->next : &task->head) = stage;
    task->tail = stage;
    task->memory.owner = task->head->node;
    task->background = task->head->node->background;
}

bool task_set_inputs(struct task *task, size_t channels, size_t splits)
{
    task->inlet_count = channels;
    task->input_count = channels + splits;
    task->inlets = memory_try(&task->memory, channels * sizeof *task->inlets);
    /* Senders write it, so it is too large to share a cache line with anything else. */
    task->has_news = memory_try(&task->memory, max_size(channels, MEMORY_LINE_ALIGNED));
    task->input_gauges = memory_try(&task->memory, task->input_count * sizeof *task->input_gauges);
    for (size_t i = 0; task->input_gauges && i < task->input_count; i++) {
        gauge_set(&task->input_gauges[i].watermark, WEIR_TIME_MIN);
    }
    gauge_set(&task->holder,
              (int64_t)(task->input_count > 0 ? task_input_number(task, 0) : WEIR_NONE));
    gauge_set(&task->held_at, WEIR_TIME_MIN);
    return task->inlets && task->has_news && task->input_gauges;
}

void task_release(struct task *task)
{
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        memory_release(&stage->memory);
    }
    memory_release(&task->memory);
}

/* ---- Opening and closing ---- */

static void call_hook(struct stage *stage, weir_task_fn *hook)
{
    if (hook && !stage->outlet) {
        hook(context_enter(stage, NULL), stage->node->user);
    }
}

static void open_frontier(struct task *task)
{
    size_t bundles = 0;
    task->bundles = memory_get(&task->memory, task->inlet_count * sizeof *task->bundles);
    for (size_t i = 0; i < task->inlet_count; i++) {
        struct inlet *inlet = &task->inlets[i];
        if (inlet->member == 0) {
            bundle_init(&task->bundles[bundles], &task->memory, inlet->bundle_size);
            task->bundles[bundles++].first_inlet = i;
        }
        inlet->bundle = bundles - 1;
    }
    frontier_init(&task->frontier, &task->memory, bundles > 0 ? bundles : task->input_count);
}

static void open_stages(struct task *task)
{
    task->opened = true;
    open_frontier(task);
    for (struct stage *stage = task->tail; stage; stage = stage->previous) {
        if (stage->class->open) {
            stage->class->open(stage);
        }
        stage->opened = true;
        call_hook(stage, stage->node->on_open);
        context_leave(&stage->context);
    }
}

static void close_stages(struct task *task)
{
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        if (stage->opened) {
            if (stage->class->close) {
                stage->class->close(stage);
            }
            call_hook(stage, stage->node->on_close);
        }
    }
}

/* ---- Input ---- */

static void publish_holder(struct task *task)
{
    size_t slowest = frontier_slowest(&task->frontier);
    const struct frontier_input *input = &task->frontier.inputs[slowest];
    size_t holder = WEIR_NONE;
    if (input->counts && !mark_is_last(task->frontier.mark)) {
        holder = task->inlet_count == 0 ? task_input_number(task, slowest)
                                        : task->bundles[slowest].first_inlet +
                                              frontier_slowest(&task->bundles[slowest].frontier);
    }
    gauge_set(&task->holder, (int64_t)holder);
    gauge_set(&task->held_at, input->mark.progress.watermark);
}

static bool observe_inlet(struct task *task, struct inlet *inlet, struct mark mark)
{
    struct bundle *bundle = &task->bundles[inlet->bundle];
    bundle_observe(bundle, inlet->member, mark);
    if (task->unheard == 0) {
        return frontier_observe(&task->frontier, inlet->bundle, bundle->mark);
    }
    task->unheard -= inlet->unheard;
    inlet->unheard = false;
    bool changed = false;
    for (size_t i = 0; task->unheard == 0 && i < task->frontier.count; i++) {
        changed |= frontier_observe(&task->frontier, i, task->bundles[i].mark);
    }
    return changed;
}

bool task_observe(struct task *task, size_t input, struct mark mark)
{
    if (input < task->input_count) {
        gauge_set(&task->input_gauges[input].watermark, mark.progress.watermark);
        gauge_set(&task->input_gauges[input].activity, mark_shown(mark).activity);
    }
    bool changed = task->inlet_count > 0 ? observe_inlet(task, &task->inlets[input], mark)
                                         : frontier_observe(&task->frontier, input, mark);
    publish_holder(task);
    if (task_traces(task, WEIR_TRACE_SPLIT | WEIR_TRACE_RECEIVE)) {
        trace_input(task, input, mark);
    }
    return changed;
}

void task_finish_resuming(struct task *task)
{
    if (!task->resuming || task->unheard > 0) {
        return;
    }
    task->resuming = false;
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        if (stage->outlet) {
            outlet_send_mark(stage->outlet, stage->outgoing);
        }
    }
}

static void advance_head(struct task *task)
{
    task->advancing = !stage_advance(task->head, task->frontier.mark);
}

static void take_frame(struct task *task, size_t inlet, const struct frame *frame)
{
    struct stage *head = task->head;
    if (frame->kind == FRAME_MARK) {
        const struct mark *mark = frame_payload(frame);
        task->inlets[inlet].ended = mark_is_last(*mark);
        if (task_observe(task, inlet, *mark)) {
            advance_head(task);
        }
        task_finish_resuming(task);
    } else if (frame->kind == FRAME_BARRIER) {
        task->inlets[inlet].barred = true;
    } else if (frame->kind == FRAME_RECORDS) {
        size_t input = task->inlets[inlet].input;
        struct batch batch = frame_batch(frame, node_input_schema(head->node, input));
        stage_consume(head, input, &batch);
    } else {
        stage_receive(head, frame);
    }
}

static bool can_take_input(const struct task *task)
{
    return !task->advancing && !stage_must_yield(task->head);
}

static size_t read_inlet(struct task *task, size_t number, size_t most)
{
    if (!atomic_load_explicit(&task->has_news[number], memory_order_relaxed)) {
        return 0;
    }
    const struct inlet *inlet = &task->inlets[number];
    size_t taken = 0;
    bool freed = false;
    bool ran_dry = false;
    atomic_exchange(&task->has_news[number], false);
    while (taken < most && !inlet->barred && !inlet->held && can_take_input(task)) {
        const struct frame *frame = channel_peek(inlet->channel, &freed);
        ran_dry = !frame;
        if (ran_dry) {
            break;
        }
        take_frame(task, number, frame);
        channel_pop(inlet->channel, frame);
        taken++;
    }
    if (!ran_dry) {
        atomic_exchange(&task->has_news[number], true); /* A store would hide a sender's release. */
    }
    if (freed) {
        task_wake(inlet->sender);
    }
    return taken;
}

/* In a replay, the channel that is furthest behind comes first, so that few windows are open. */
static size_t read_holder(struct task *task)
{
    size_t holder = (size_t)gauge_get(&task->holder);
    return task->head->node->input.replayed && holder != WEIR_NONE ? read_inlet(task, holder, 1)
                                                                   : 0;
}

/* Goes round the channels until all are empty, or returns true if the turn ends first. */
static bool read_inlets(struct task *task)
{
    size_t taken = 0;
    for (size_t empty = 0; empty < task->inlet_count;) {
        if (empty == 0 && (taken >= (size_t)4 * TURN_BATCHES || !can_take_input(task))) {
            return true;
        }
        size_t frames = read_holder(task);
        if (frames == 0) {
            size_t number = task->next_inlet;
            task->next_inlet = number + 1 < task->inlet_count ? number + 1 : 0;
            frames = read_inlet(task, number, INLET_FRAMES);
        }
        taken += frames;
        empty = frames > 0 ? 0 : empty + 1;
    }
    return false;
}

/* ---- A turn ---- */

static bool has_finished(const struct task *task)
{
    return mark_is_last(task->head->outgoing);
}

/* Returns whether all output is on its way. If not, a receiver will wake the task. */
static bool publish(struct task *task)
{
    bool congested = false;
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        congested |= stage->outlet && !outlet_publish(stage->outlet);
    }
    task->congested = congested;
    if (congested != task->stalled) {
        /* Adds the end of each stall and takes away its start. */
        weir_time now = stage_now(task->head);
        task->time_stalled += congested ? -now : now;
        task->stalled = congested;
    }
    return !congested;
}

/* Returns whether there is more to do at once. */
static bool work(struct task *task)
{
    struct stage *head = task->head;
    if (task->advancing) {
        advance_head(task);
    }
    bool more = read_inlets(task);
    more |= !task->advancing && snapshot_if_due(task);
    if (head->class->poll && !task->advancing && !has_finished(task)) {
        more |= head->class->poll(head);
        arena_reset(&head->scratch, &head->memory);
    }
    bool next_read_may_block = head->node->blocking && task->inlet_count == 0;
    for (struct stage *stage = head; stage; stage = stage->next) {
        if (stage->class->rest) {
            stage->class->rest(stage);
        }
        if (!more || next_read_may_block) {
            call_hook(stage, stage->node->on_lull);
        }
    }
    return more;
}

static enum turn run(struct task *task)
{
    if (!task->opened) {
        open_stages(task);
        snapshot_restore(task);
    }
    if (!publish(task)) {
        return TURN_WAIT;
    }
    bool more = !has_finished(task) && work(task);
    if (!publish(task)) {
        return TURN_WAIT;
    }
    if (has_finished(task)) {
        snapshot_last(task);
        return TURN_DONE;
    }
    return more ? TURN_AGAIN : TURN_WAIT;
}

enum turn task_take_turn(struct task *task)
{
    if (setjmp(task->escape) == 0) {
        enum turn outcome = job_has_stopped(task->job) ? TURN_DONE : run(task);
        if (outcome != TURN_DONE) {
            return outcome;
        }
    }
    close_stages(task);
    return TURN_DONE;
}
