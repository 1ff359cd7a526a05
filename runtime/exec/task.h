/* A task is a chain of fused stages that never blocks. It works in short turns, on whichever thread
 * the scheduler chooses, and takes no input while its output is backed up. */
#ifndef RUNTIME_TASK_H
#define RUNTIME_TASK_H

#include "runtime/checkpoint/archive.h"
#include "runtime/exec/bundle.h"
#include "runtime/exec/channel.h"
#include "runtime/exec/stage.h"
#include "runtime/exec/waker.h"

/* A turn ends after about this many batches, so that tasks share the workers. */
enum { TURN_BATCHES = 16 };

struct inlet {
    struct channel *channel;
    struct task *sender;
    size_t input; /* Which of the head's inputs it serves. */

    /* How many channels count as one with this, and where it is among them. */
    size_t bundle_size, member;
    size_t bundle; /* Its number in the task's frontier. */
    bool barred;   /* A barrier has come, and the rest must wait until the task has saved. */
    bool ended;
    bool unheard; /* The job has resumed, and its sender has yet to say where it stands. */
    bool held;    /* By the test driver. */
};

/* What weir_task_input_watermark and weir_task_input_activity read. */
struct input_gauges {
    gauge watermark, activity;
};

/* Storing `number` or `has_last` hands its archive to the checkpoint writer. The next barrier
 * cannot come until that has done with it. */
struct snapshots {
    struct archive latest, last;
    _Atomic uint64_t number;
    _Atomic bool has_last;
};

struct task {
    /* Shared with other threads. */
    alignas(CACHE_LINE) _Atomic unsigned state; /* See scheduler.c. */
    _Atomic weir_time deadline;
    struct lane *lane;
    struct waker waker;
    struct task *next;
    size_t index;
    size_t number; /* In the weir_plan. */
    bool background;

    alignas(CACHE_LINE) weir_job *job;
    jmp_buf escape;
    struct memory memory; /* Its channels and frontier. */
    struct stage *head, *tail;

    struct inlet *inlets;
    size_t inlet_count, next_inlet;
    /* For each inlet, side by side, so that a wide task need not look into every channel. A sender
     * sets it after publishing, and the task clears it before reading. */
    _Atomic bool *has_news;
    struct bundle *bundles;
    struct frontier frontier; /* Of its bundles or splits. */
    struct input_gauges *input_gauges;
    size_t input_count;
    gauge holder, held_at; /* The input that holds it back, or WEIR_NONE, and its watermark. */
    unsigned traced;       /* The kinds of event that it reports. */

    struct snapshots snapshots;

    bool opened;
    bool restoring;
    /* A task that resumes keeps its saved mark until it has heard from every input, and sends none
     * until then. Otherwise an idle input, or one that is behind, would count for a while. */
    bool resuming;
    size_t unheard;
    bool advancing; /* The head has yet to finish with the frontier's mark. */
    bool congested; /* A channel is over its bound. */
    bool stalled;   /* It is waiting for that to pass. */
    int64_t time_stalled;
};

enum turn { TURN_AGAIN, TURN_WAIT, TURN_DONE };

void task_init(struct task *task, weir_job *job, size_t index);
void task_add_stage(struct task *task, struct stage *stage);

/* A task has channels or splits for inputs. Returns false when out of memory. */
bool task_set_inputs(struct task *task, size_t channels, size_t splits);
void task_release(struct task *task);

enum turn task_take_turn(struct task *task);

/* Takes the latest mark of a channel or split, and returns whether the frontier's has changed. */
bool task_observe(struct task *task, size_t input, struct mark mark);

/* Ends `resuming`, if every input has been heard, and tells each receiver where the task stands. */
void task_finish_resuming(struct task *task);

/* What users call an input: a source's are the numbers of its splits. */
static inline size_t task_input_number(const struct task *task, size_t input)
{
    return task->inlet_count > 0 ? input : task->index + input * task->head->node->parallelism;
}

/* Has the task take another turn, which will see all that the caller wrote before. Safe in any
 * thread or signal handler. */
void task_wake(struct task *task);

#endif
