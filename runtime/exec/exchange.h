/* How records and marks cross from the tasks of one node to the tasks of the next. */
#ifndef RUNTIME_EXCHANGE_H
#define RUNTIME_EXCHANGE_H

#include "runtime/exec/task.h"

enum frame_kind {
    FRAME_MARK,
    FRAME_BARRIER,
    FRAME_RECORDS,
    FRAME_FIRST_CUSTOM, /* Operators number their own kinds from here. */
};

struct route {
    struct channel *channel;
    struct task *receiver;
    _Atomic bool *has_news; /* The receiver's. */
    bool unpublished;
};

/* A sender's channels, one to each task of its node. */
struct outlet {
    struct stage *sender;
    size_t ordinal; /* Which of the node's feeding tasks this is. */
    size_t count;
    struct route routes[];
};

/* The default sender: by key if there is one, else in turn or to a fixed task. */
extern const struct stage_class router_class;

/* Returns false when out of memory. */
bool outlet_connect(struct stage *sender, size_t ordinal);

/* Adds a frame for task `to`, and returns its payload, to be filled before the next call. */
void *outlet_frame(struct outlet *outlet, size_t to, uint32_t kind, size_t count, size_t size);

/* Sends whole records by key, with their times, stamps and strings, in frames for frame_batch. */
void outlet_shuffle(struct outlet *outlet, uint32_t kind, const struct batch *batch,
                    struct selection selection);
struct batch frame_batch(const struct frame *frame, const struct schema *schema);

void outlet_send_mark(struct outlet *outlet, struct mark mark);
void outlet_send_barrier(struct outlet *outlet);

/* Divides the selected keys among the tasks. The result, one selection per task, is in the sender's
 * scratch. */
const struct selection *outlet_partition(struct outlet *outlet, struct column keys,
                                         struct selection selection);

/* Shows the receivers what has been sent, and returns whether all of it was within their bounds. */
bool outlet_publish(struct outlet *outlet);

#endif
