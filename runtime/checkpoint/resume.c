/* Reading a checkpoint as the job starts. The tasks load their own state later, in parallel. */
#include <stdlib.h>

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/job.h"

static struct saved_node *saved_node(weir_job *job, size_t number)
{
    for (struct node *node = job->first_node; node; node = node->next) {
        if (node_takes_part(node) && node->saved_as == number) {
            node->saved = node->saved ? node->saved : weir_job_alloc(job, sizeof *node->saved);
            return node->saved;
        }
    }
    return NULL;
}

/* Gives the next part to its node, unless that is numbered `fresh` or higher and so starts with
 * nothing. Returns false if the part is malformed. */
static bool deal_part(weir_job *job, struct cursor *cursor, size_t fresh)
{
    struct part part = part_read(cursor);
    if (part.node >= fresh) {
        return !cursor->overrun;
    }
    struct saved_node *saved = saved_node(job, part.node);
    if (!saved || cursor->overrun) {
        return false;
    }
    for (size_t kind = 0; kind < COUNTED_STATS; kind++) {
        saved->stats[kind] += part.stats[kind];
    }
    if (part.is_sender) {
        return true;
    }
    struct part *parts = memory_try_grow(&job->memory, saved->parts, sizeof part, &saved->capacity,
                                         saved->count + 1);
    if (parts) {
        parts[saved->count++] = part;
        saved->parts = parts;
    }
    return parts != NULL;
}

static int compare_parts(const void *first, const void *second)
{
    const struct part *a = first;
    const struct part *b = second;
    return a->sent != b->sent ? (a->sent > b->sent) - (a->sent < b->sent)
                              : (a->task > b->task) - (a->task < b->task);
}

static bool deal_parts(weir_job *job, struct cursor *cursor, size_t fresh)
{
    while (cursor->left > 0) {
        if (!deal_part(job, cursor, fresh)) {
            return false;
        }
    }
    for (struct node *node = job->first_node; node; node = node->next) {
        if (!node_takes_part(node) || node->saved_as >= fresh) {
            continue;
        }
        if (!node->saved || node->saved->count == 0) {
            return false;
        }
        qsort(node->saved->parts, node->saved->count, sizeof(struct part), compare_parts);
        if (node->class->resume && !node->class->resume(node)) {
            return false;
        }
    }
    return !cursor->overrun;
}

static bool has_had_records(struct cursor parts, size_t from_number)
{
    while (parts.left > 0 && !parts.overrun) {
        struct part part = part_read(&parts);
        if (part.node >= from_number && part.stats[WEIR_STAT_IN] > 0) {
            return true;
        }
    }
    return false;
}

static bool resume_from(struct checkpoints *checkpoints, weir_str body)
{
    weir_job *job = checkpoints->node.job;
    struct cursor cursor = cursor_over(body);
    job->hash_seed = cursor_number(&cursor); /* Long keys were saved with their hashes. */
    checkpoints->saved_clock = cursor_time(&cursor);
    bool finished = cursor_number(&cursor) != 0;
    weir_str identity = cursor_text(&cursor);
    bool has_new_tail = !finished && identity_has_new_tail(checkpoints, identity) &&
                        !has_had_records(cursor, checkpoints->tail);
    if (!has_new_tail && !identity_check(checkpoints, identity)) {
        return false;
    }
    if (!deal_parts(job, &cursor, has_new_tail ? checkpoints->tail : SIZE_MAX)) {
        weir_job_fail(job, WEIR_FAILED, "the checkpoint in %s is malformed",
                      checkpoints->shelf.path);
        return false;
    }
    checkpoints->figures[WEIR_CHECKPOINT_FINISHED] = finished;
    checkpoints->figures[WEIR_CHECKPOINT_RESUMED] = checkpoints->shelf.latest;
    checkpoints->figures[WEIR_CHECKPOINT_LATEST] = checkpoints->shelf.latest;
    checkpoints->figures[WEIR_CHECKPOINT_BYTES] = checkpoints->shelf.mapping_size;
    return true;
}

bool checkpoints_open(struct checkpoints *checkpoints)
{
    weir_str body;
    if (!identity_build(checkpoints) || !shelf_open(&checkpoints->shelf, &body) ||
        (body.data && !resume_from(checkpoints, body))) {
        shelf_close(&checkpoints->shelf);
        return false;
    }
    checkpoints->requested = checkpoints->shelf.highest;
    for (struct task *task = checkpoints->node.job->first_task; task; task = task->next) {
        task->snapshots.number = checkpoints->shelf.highest;
    }
    return true;
}

/* ---- What the user saved ---- */

static const struct saved_node *saved_for(const weir_stream *stream)
{
    return stream && stream->tap_count == 1 ? stream->taps[0].node->saved : NULL;
}

size_t weir_saved_tasks(const weir_stream *stream)
{
    return saved_for(stream) ? saved_for(stream)->count : 0;
}

weir_str weir_saved_state(const weir_stream *stream, size_t task)
{
    for (size_t i = 0; i < weir_saved_tasks(stream); i++) {
        if (saved_for(stream)->parts[i].task == task) {
            return saved_for(stream)->parts[i].user;
        }
    }
    return (weir_str){NULL, 0};
}
