/* The hooks behind weir/trace.h. A caller tests task_traces first, and builds no event if nobody
 * wants it. */
#ifndef RUNTIME_TRACE_H
#define RUNTIME_TRACE_H

#include <weir/trace.h>

#include "runtime/exec/task.h"

/* An event, with what its accessors read. */
struct trace_event {
    weir_trace_event shown;
    const struct key_layout *key; /* Or NULL. */
    const char *const *keys;      /* Of a firing's results, as are the bounds. */
    struct column starts, ends;
};

static inline bool task_traces(const struct task *task, unsigned kinds)
{
    return UNLIKELY(task->traced & kinds);
}

/* Says whose event it is, and calls the tracers. */
void trace_emit(const struct stage *stage, struct trace_event *event);

weir_mark mark_shown(struct mark mark);

/* After the task's frontier has taken `mark` from `input`. */
void trace_input(const struct task *task, size_t input, struct mark mark);

/* As the stage passes `mark` on. */
void trace_mark(const struct stage *stage, struct mark mark);

/* `input` is the one of the stage's node that the batch came from. */
void trace_verdicts(struct stage *stage, size_t input, const struct batch *batch,
                    struct selection selection, weir_verdict verdict);

/* A packed key, as weir_trace_key writes it. */
void key_describe(const struct key_layout *layout, const char *key, char text[WEIR_NAME_SIZE]);

#endif
