/* What stands behind a user's callback while it runs. Whatever it emits is gathered here and passed
 * on once it has returned, so no operator ever runs inside a callback. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include <weir/context.h>

#include "runtime/exec/batch.h"

struct outbox {
    const struct schema *schema; /* NULL if the callback may not emit here. */
    struct record_list list;
    uint32_t *causes;
    size_t cause_capacity;
    size_t plain_room; /* Below this count, a record needs only to be copied. */
};

struct weir_context {
    struct stage *stage;
    void *local;
    const struct batch *batch; /* What the callback was given, or NULL in a hook. */
    struct archive *saving;    /* During the hook of weir_on_save. */
    struct arena text;
    char *each; /* The array of weir_emit_each. */
    bool emits_each;
    struct outbox outboxes[1 + WEIR_MAX_SIDES];
};

/* Lets the stage's callbacks emit. */
void context_open_outboxes(weir_context *context);

/* Every callback is called between these two. If the job has stopped, context_leave abandons the
 * turn, because the callback may have left its output half written. */
weir_context *context_enter(struct stage *stage, const struct batch *batch);
void context_leave(weir_context *context);

/* Passes on what the callback emitted, with the times and stamps of its causes in `batch`, and then
 * frees its strings and weir_scratch. */
void context_flush(weir_context *context, const struct batch *batch);

/* Refuses the job because `call` was made from the wrong place. Returns NULL. */
void *context_misused(const weir_context *context, const char *call, const char *rule);

/* Whether `index` is in the callback's batch. If not, the job is refused. */
bool context_check_index(const weir_context *context, size_t index, const char *call);

#endif
