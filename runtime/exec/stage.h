/* The interface between the runtime and operators.
 *
 * A stage is one task's instance of a node. The first stage of a task, its head, takes what comes
 * from the channels or reads a source. The others are fused to it, and are called directly with its
 * output. A stage that feeds the channels of a further node is a sender of that node. */
#ifndef RUNTIME_STAGE_H
#define RUNTIME_STAGE_H

#include <weir/trace.h>

#include "runtime/exec/batch.h"
#include "runtime/exec/context.h"
#include "runtime/graph/graph.h"

struct archive;
struct cursor;
struct frame;
struct stage;

/* The statistics before this one count records. It is read from the stage's memory instead. */
enum { COUNTED_STATS = WEIR_STAT_STATE_BYTES };

/* Every call is optional, and may leave by memory_escape. */
struct stage_class {
    size_t size; /* Of the operator's own struct, which begins with a struct stage. */
    void (*open)(struct stage *stage);

    /* Takes records from the node's input number `input`. Never given an empty batch. */
    void (*consume)(struct stage *stage, size_t input, const struct batch *batch);

    /* Takes a frame of a kind that the node's own sender made. */
    void (*receive)(struct stage *stage, const struct frame *frame);

    /* Acts on the inputs' new mark and then passes it on, which is all that the default does. A
     * head may return false if stage_must_yield, and is given the same mark again before anything
     * else. */
    bool (*advance)(struct stage *stage, struct mark mark);

    /* Heads only, once a turn: reads a source, or acts on the clock. Returns whether it has more to
     * do at once. */
    bool (*poll)(struct stage *stage);

    /* At the end of each turn, upstream stages first. */
    void (*rest)(struct stage *stage);

    /* Before a barrier: sends on whatever it holds that it will not save. */
    void (*flush)(struct stage *stage);

    /* Heads only. A keyed one restores what each of the old tasks saved, in turn. */
    void (*save)(struct stage *stage, struct archive *archive);
    void (*restore)(struct stage *stage, struct cursor *cursor);

    /* For tracers: adds the record's windows and its deadline to a verdict. */
    void (*explain)(struct stage *stage, weir_trace_verdict *verdict);

    /* When the task stops for any reason, before the user's hook. It must not allocate or emit. */
    void (*close)(struct stage *stage);
};

struct stage {
    const struct stage_class *class;
    struct node *node;
    struct task *task;
    struct stage *next, *previous; /* In the task, in flow order. */

    struct stage *consumers, *next_consumer;
    unsigned port; /* Which output of the stage above it consumes. */

    /* Senders only. */
    struct outlet *outlet;
    size_t input;
    struct stage *next_sender;

    struct memory memory;
    struct arena scratch; /* Reset each time that the runtime's call to the stage returns. */
    size_t batch_size;
    bool opened;

    struct mark incoming, outgoing;
    gauge watermark;
    gauge stats[COUNTED_STATS];
    struct weir_context context;
};

/* An array with an element of `size` bytes for each record of the largest batch. */
static inline void *stage_batch_array(struct stage *stage, size_t size)
{
    return memory_get(&stage->memory, stage->batch_size * size);
}

/* Aligned for any record. */
void *stage_scratch(struct stage *stage, size_t size);

/* The packed keys of a batch from the node's input number `input`. They may be in the scratch. */
static inline struct column stage_keys(struct stage *stage, size_t input, const struct batch *batch)
{
    return keys_pack(stage->node->inputs[input]->key, batch->records, batch->count, &stage->scratch,
                     &stage->memory);
}

/* The selected records, which are copied to the scratch unless they are all of them. */
struct batch stage_select(struct stage *stage, const struct schema *schema,
                          const struct batch *batch, struct selection selection);

static inline void stage_count(struct stage *stage, weir_stat_kind kind, size_t records)
{
    gauge_add(&stage->stats[kind], (int64_t)records);
}

/* Hands a batch to each consumer of `port`. It never refuses, so watch stage_must_yield. */
void stage_emit(struct stage *stage, unsigned port, const struct batch *batch);
void stage_emit_selected(struct stage *stage, unsigned port, const struct batch *batch,
                         struct selection selection);

/* Counts the records and sends them to a late side stream. Fails the job if nothing takes it. */
void stage_emit_late(struct stage *stage, weir_side_kind side, const struct batch *batch,
                     struct selection selection);

/* The watermark that record `index` meets here: its stamp's in a replay, or else the task's. */
static inline weir_time stage_watermark_met(const struct stage *stage, const struct batch *batch,
                                            size_t index)
{
    if (!stage->node->input.replayed) {
        return stage->incoming.progress.watermark;
    }
    return batch->stamps ? batch->stamps[index].watermark : WEIR_TIME_MIN;
}

/* Sends the records that are behind the watermark to a late side stream, and selects the rest. */
struct selection stage_divert_late(struct stage *stage, weir_side_kind side,
                                   const struct batch *batch);

/* Passes a mark on, behind everything emitted so far. */
void stage_emit_mark(struct stage *stage, struct mark mark);

/* Whether output is backing up, or the job has stopped. */
bool stage_must_yield(const struct stage *stage);

/* For a head that must yield in the middle of a batch: has `advance` called before anything
 * else. */
void stage_continue_in_advance(struct stage *stage);

/* Fails the job, with the node's label before the message, and abandons the turn. */
noreturn void stage_fail(struct stage *stage, const char *format, ...) WEIR_PRINTF(2);

weir_time stage_now(const struct stage *stage);

/* Asks for a turn once the clock reaches `time`, in place of any earlier request. */
void stage_wake_at(struct stage *stage, weir_time time);

/* The next instant after `now` at which a watermark that follows the clock should move. */
weir_time stage_next_tick(const struct stage *stage, weir_time now);

/* ---- For the task ---- */

void stage_consume(struct stage *stage, size_t input, const struct batch *batch);
void stage_receive(struct stage *stage, const struct frame *frame);
bool stage_advance(struct stage *stage, struct mark mark);

#endif
