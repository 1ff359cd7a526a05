/* Checkpoints, by aligned barriers.
 *
 * The writer (writer.c) is a task that asks the sources for a barrier. A task that has had it on
 * every input, or seen that input end, saves its stages and sends it on (snapshot.c). A task also
 * saves itself as it finishes, and that stands for it in every later checkpoint. So the checkpoint
 * at the end of a job needs no barrier, and a drain is just an end at which nothing fires. */
#ifndef RUNTIME_CHECKPOINT_H
#define RUNTIME_CHECKPOINT_H

#include <weir/checkpoint.h>

#include "runtime/checkpoint/shelf.h"
#include "runtime/exec/task.h"

struct checkpoints {
    struct node node; /* Of the writer. */
    struct shelf shelf;
    int64_t interval;
    struct archive identity;

    /* The operators at the end of the graph that take only rejected rows. They may change between
     * runs until they have had one, so that a job that stopped at a bad row can go on. */
    size_t tail;        /* The number of the first, or 0 if there are none. */
    size_t tail_offset; /* Where their lines start in the identity. */

    _Atomic uint64_t requested;
    _Atomic bool wanted;
    _Atomic uint64_t figures[WEIR_CHECKPOINT_LONGEST_PAUSE + 1];
    weir_time saved_clock;
};

/* What one stage saved. */
struct part {
    size_t node; /* As its `saved_as`. */
    size_t task;
    bool is_sender, ended;
    struct stamp progress; /* That had reached it. */
    weir_time sent;        /* The watermark that it had sent on. */
    int64_t stats[COUNTED_STATS];
    weir_str user, state;
};

/* A node's share of the checkpoint that the job resumes from. */
struct saved_node {
    struct part *parts; /* By the watermark sent. Those of senders are left out. */
    size_t count, capacity;
    int64_t stats[COUNTED_STATS];
};

/* Assistants, and the writer itself, have no state and no streams. */
static inline bool node_takes_part(const struct node *node)
{
    return node->input_count > 0 || node->ports[PORT_MAIN].schema;
}

/* ---- identity.c ---- */

/* Describes the planned job, or refuses it if some operator cannot take part. */
bool identity_build(struct checkpoints *checkpoints);

/* Whether the job differs from the one that `saved` describes, but only in its tail. */
bool identity_has_new_tail(const struct checkpoints *checkpoints, weir_str saved);

/* Fails the job unless it is the one that `saved` describes. */
bool identity_check(struct checkpoints *checkpoints, weir_str saved);

/* ---- resume.c ---- */

/* Before any task runs: locks the directory, and deals its checkpoint out to the nodes. */
bool checkpoints_open(struct checkpoints *checkpoints);

/* ---- snapshot.c ---- */

/* Once the task's stages are open. */
void snapshot_restore(struct task *task);

/* Saves the task and sends the barrier on, if one is due and its inputs are aligned. */
bool snapshot_if_due(struct task *task);

/* Saves a task that has finished. */
void snapshot_last(struct task *task);

/* Reads one stage's part as the two above wrote it. */
struct part part_read(struct cursor *cursor);

#endif
