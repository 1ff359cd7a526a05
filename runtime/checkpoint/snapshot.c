/* One task's share of a checkpoint. */
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/exec/exchange.h"
#include "runtime/job.h"

/* ---- Saving ---- */

void weir_on_save(weir_stream *stream, weir_save_fn *save)
{
    struct node *node = node_with_hooks(stream, __func__);
    if (node) {
        node->on_save = save;
    }
}

void weir_save_state(weir_context *context, const void *bytes, size_t size)
{
    if (context->saving) {
        archive_try_put(context->saving, bytes, size);
    } else {
        context_misused(context, __func__, "is for the hook of weir_on_save");
    }
}

static void save_user_state(struct stage *stage, struct archive *archive, uint64_t number)
{
    size_t begun = archive_begin_text(archive);
    if (stage->node->on_save && !stage->outlet) {
        weir_context *context = context_enter(stage, NULL);
        context->saving = archive;
        stage->node->on_save(context, number, stage->node->user);
        context->saving = NULL;
        context_leave(context);
    }
    archive_end_text(archive, begun);
}

static void save_stage(struct stage *stage, struct archive *archive, uint64_t number)
{
    bool ended = stage->outgoing.activity == ENDED;
    archive_number(archive, stage->node->saved_as);
    archive_number(archive, stage->outlet != NULL);
    archive_number(archive, stage->task->index);
    archive_number(archive, ended);
    archive_stamp(archive, stage->incoming.progress);
    archive_time(archive, stage->outgoing.progress.watermark);
    archive_number(archive, COUNTED_STATS);
    for (size_t kind = 0; kind < COUNTED_STATS; kind++) {
        archive_number(archive, (uint64_t)gauge_get(&stage->stats[kind]));
    }
    save_user_state(stage, archive, number);

    /* What an operator still holds once its input has ended will never be needed. */
    size_t begun = archive_begin_text(archive);
    if (stage->class->save && !stage->outlet && !(ended && stage->node->input_count > 0)) {
        stage->class->save(stage, archive);
        arena_reset(&stage->scratch, &stage->memory);
    }
    archive_end_text(archive, begun);
}

struct part part_read(struct cursor *cursor)
{
    struct part part;
    part.node = cursor_number(cursor);
    part.is_sender = cursor_number(cursor) != 0;
    part.task = cursor_number(cursor);
    part.ended = cursor_number(cursor) != 0;
    part.progress = cursor_stamp(cursor);
    part.sent = cursor_time(cursor);
    cursor->overrun |= cursor_number(cursor) != COUNTED_STATS;
    cursor_read(cursor, part.stats, sizeof part.stats);
    part.user = cursor_text(cursor);
    part.state = cursor_text(cursor);
    return part;
}

static void save_stages(struct task *task, struct archive *archive, uint64_t number)
{
    weir_time started = stage_now(task->head);
    archive->memory = &task->memory;
    archive->size = 0;
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        save_stage(stage, archive, number);
    }
    uint64_t pause = (uint64_t)(stage_now(task->head) - started);
    _Atomic uint64_t *longest = &task->job->checkpoints->figures[WEIR_CHECKPOINT_LONGEST_PAUSE];
    uint64_t seen = atomic_load(longest);
    while (pause > seen && !atomic_compare_exchange_weak(longest, &seen, pause)) {
    }
}

static bool takes_part(const struct task *task)
{
    return task->job->checkpoints && node_takes_part(task->head->node);
}

/* Only one checkpoint is under way at a time, so a barrier needs no number. */
static bool is_due(const struct task *task)
{
    if (task->inlet_count == 0) {
        return atomic_load(&task->job->checkpoints->requested) >
               atomic_load(&task->snapshots.number);
    }
    bool barred = false;
    for (size_t i = 0; i < task->inlet_count; i++) {
        if (!task->inlets[i].barred && !task->inlets[i].ended) {
            return false;
        }
        barred |= task->inlets[i].barred;
    }
    return barred;
}

static void flush_stages(struct stage *stage)
{
    do {
        if (stage->class->flush) {
            stage->class->flush(stage);
            arena_reset(&stage->scratch, &stage->memory);
        }
    } while ((stage = stage->next));
}

bool snapshot_if_due(struct task *task)
{
    if (!takes_part(task) || !is_due(task)) {
        return false;
    }
    flush_stages(task->head);
    if (mark_is_last(task->head->outgoing)) {
        return true; /* That finished it, and its end serves as the barrier. */
    }
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        if (stage->outlet) {
            outlet_send_barrier(stage->outlet);
        }
    }
    uint64_t number = atomic_load(&task->snapshots.number) + 1;
    save_stages(task, &task->snapshots.latest, number);
    for (size_t i = 0; i < task->inlet_count; i++) {
        task->inlets[i].barred = false;
    }
    atomic_store(&task->snapshots.number, number);
    node_wake(&task->job->checkpoints->node);
    return true;
}

void snapshot_last(struct task *task)
{
    if (takes_part(task)) {
        save_stages(task, &task->snapshots.last, atomic_load(&task->snapshots.number) + 1);
        atomic_store(&task->snapshots.has_last, true);
        node_wake(&task->job->checkpoints->node);
    }
}

/* ---- Restoring ---- */

/* Moves the task to where an old one was, as if every input had said so. */
static void advance_to(struct task *task, struct stamp progress)
{
    if (stamp_before(task->frontier.mark.progress, progress)) {
        for (size_t input = 0; input < task->frontier.count; input++) {
            frontier_observe(&task->frontier, input,
                             (struct mark){progress, ACTIVE, WEIR_TIME_MIN});
        }
        stage_advance(task->head, task->frontier.mark);
    }
}

static void load_state(struct stage *stage, weir_str state)
{
    struct cursor cursor = cursor_over(state);
    stage->class->restore(stage, &cursor);
    arena_reset(&stage->scratch, &stage->memory);
    if (cursor.overrun) {
        stage_fail(stage, "its state in the checkpoint is malformed");
    }
}

/* With idleness, the old tasks can have been at different watermarks. So their parts are loaded
 * from the lowest up, each once the stage has got to where that task was. */
static void restore_keyed(struct task *task, const struct saved_node *saved)
{
    for (size_t i = 0; i < saved->count; i++) {
        if (!saved->parts[i].ended) {
            advance_to(task, saved->parts[i].progress);
            load_state(task->head, saved->parts[i].state);
        }
    }
}

static void restore_unkeyed(struct task *task, const struct saved_node *saved)
{
    const struct part *slowest = NULL;
    for (const struct part *part = saved->parts; part < saved->parts + saved->count; part++) {
        if (!part->ended && (!slowest || stamp_before(part->progress, slowest->progress))) {
            slowest = part;
        }
    }
    if (slowest) {
        advance_to(task, slowest->progress);
    }
    if (task->head->class->restore) {
        /* A source reads no part here: source_resume has indexed them all by split. */
        load_state(task->head, (weir_str){NULL, 0});
    }
}

/* An operator's first task carries on the totals of all its old tasks and senders. */
static void restore_stats(struct task *task)
{
    for (struct stage *stage = task->head; stage; stage = stage->next) {
        const struct saved_node *saved = stage->outlet ? NULL : stage->node->saved;
        for (size_t kind = 0; saved && kind < COUNTED_STATS; kind++) {
            gauge_add(&stage->stats[kind], saved->stats[kind]);
        }
    }
}

void snapshot_restore(struct task *task)
{
    const struct node *node = task->head->node;
    if (!node->saved) {
        return;
    }
    if (task->index == 0) {
        restore_stats(task);
    }
    for (size_t i = 0; i < task->inlet_count; i++) {
        task->inlets[i].unheard = true;
    }
    task->unheard = task->inlet_count;
    task->restoring = task->resuming = true;
    if (node->class->keyed) {
        restore_keyed(task, node->saved);
    } else {
        restore_unkeyed(task, node->saved);
    }
    task->restoring = false;
    task_finish_resuming(task);
}
