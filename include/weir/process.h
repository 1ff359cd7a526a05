/* Keyed process functions: your own code, with state and timers per key. */
#ifndef WEIR_PROCESS_H
#define WEIR_PROCESS_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

/* `states[i]` is the state of the key of `records[i]`: plain bytes, zero at first, aligned to 8.
 * Work through the batch in order, because a key may recur in it. Output with weir_emit. */
typedef void weir_process_fn(weir_context *context, const void *records, void *const *states,
                             size_t count, void *user);

/* Records come in order of arrival, however far behind the watermark they are. Even in a replay,
 * timing and the batch size decide that order and where event-time timers fall in it. */
WEIR_API weir_stream *weir_process(weir_stream *keyed, const weir_type *result_type,
                                   size_t state_size, weir_process_fn *process, void *user);

/* Holds records until the watermark has passed them, and delivers each key's records and
 * event-time timers in order of time, a timer before a record of the same time. A record behind
 * the watermark goes to the WEIR_LATE side stream. */
WEIR_API void weir_set_event_time_order(weir_stream *process);

typedef enum { WEIR_EVENT_TIME, WEIR_PROCESSING_TIME } weir_time_domain;

/* Forgets a key's state once it has had no record for this long and has no timer set. */
WEIR_API void weir_set_state_expiry(weir_stream *process, weir_time_domain domain,
                                    weir_duration expiry);

typedef void weir_destroy_fn(void *state, void *user);

/* For a state that owns memory: has `destroy` called before Weir lets go of any that is not all
 * zero. That is when it expires or is cleared, and as its task closes, before the hook of
 * weir_on_close. Such a state cannot be saved, so a job with checkpoints is refused. */
WEIR_API void weir_set_state_destructor(weir_stream *process, weir_destroy_fn *destroy);

/* Zeroes the state of the key of record `index` and cancels its timers, freeing their memory. */
WEIR_API void weir_clear_state(weir_context *context, size_t index);

#define WEIR_MAX_TIMERS 8

/* Gives every key a timer, which weir_set_timer calls `timer`. When timers go off, `ring` is given
 * records in which only the key fields are set, and weir_time_of gives the time of each. */
WEIR_API void weir_add_timer(weir_stream *process, unsigned timer, weir_time_domain domain,
                             weir_process_fn *ring);

/* Sets a timer of the key of record `index`, replacing its earlier setting. It goes off when the
 * watermark or the clock reaches `time`. */
WEIR_API void weir_set_timer(weir_context *context, size_t index, unsigned timer, weir_time time);
WEIR_API void weir_cancel_timer(weir_context *context, size_t index, unsigned timer);

/* When the input ends, event time has reached the latest time in it, and timers set beyond that
 * are dropped: silence after the end is no timeout. This has those that are set go off as well. */
WEIR_API void weir_set_ring_at_end(weir_stream *process);

WEIR_END_DECLS

#endif
