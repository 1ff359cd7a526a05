/* Keyed process functions: process.c builds one, processor.c delivers its records, and alarms.c
 * keeps its timers and expires its state. */
#ifndef OPERATORS_PROCESS_H
#define OPERATORS_PROCESS_H

#include <weir/process.h>

#include "runtime/checkpoint/keyed.h"
#include "runtime/exec/stage.h"
#include "runtime/state/table.h"
#include "runtime/state/timers.h"
#include "runtime/state/waiting.h"

enum { DOMAINS = 2 };

struct process {
    struct node node;
    weir_process_fn *process;
    weir_destroy_fn *destroy; /* Or NULL. */
    size_t state_size;
    bool ordered, rings_at_end;

    weir_process_fn *rings[WEIR_MAX_TIMERS];
    unsigned timers_in[DOMAINS]; /* A bit for each timer. */
    unsigned timer_count;        /* One more than the highest. */

    int64_t expiry; /* 0 for none. */
    weir_time_domain expiry_domain;
};

static inline bool process_uses(const struct process *process, weir_time_domain domain)
{
    return process->timers_in[domain] != 0 ||
           (process->expiry > 0 && process->expiry_domain == domain);
}

static inline bool process_has_alarms(const struct process *process)
{
    return process->timer_count > 0 || process->expiry > 0;
}

/* Follows a key's state, if the function has timers or an expiry. A key is in each domain's queue
 * at most once, for a time no later than its next timer or its expiry. */
struct alarms {
    uint8_t set; /* A bit for each timer. */
    bool queued[DOMAINS];
    bool seen;   /* It has had a record. */
    bool in_run; /* It is among the records being gathered for one call. */
    weir_time queued_for[DOMAINS];
    weir_time expires;
    weir_time times[];
};

struct processor {
    struct stage stage;
    const struct process *process;
    struct table table;
    struct timers queues[DOMAINS];
    size_t queued_lately; /* Since the queues were last built afresh. */
    weir_time latest;     /* Of the records delivered. */
    bool closing;         /* The timers are ringing for the last time, and cannot be set again. */

    /* During a call: the batch's states, and which of them need seeing to afterwards. */
    char **states;
    bool *unsettled;
    bool any_unsettled;

    /* In event-time order. */
    struct waiting waiting;
    struct batch released;
};

extern const struct stage_class processor_class;

static inline struct alarms *alarms_of(const struct processor *processor, char *state)
{
    return (struct alarms *)(state + round_up(processor->process->state_size, 8));
}

/* Calls `fn` with the batch and `processor->states`. Its outputs take their times from `causes`. */
void processor_call(struct processor *processor, weir_process_fn *fn, const struct batch *batch,
                    const struct batch *causes);

/* Notes that the keys in `processor->states` have had these records. */
void alarms_renew(struct processor *processor, const struct batch *batch);

/* Has those of the keys in `processor->states` that are still empty after the call freed again. */
void alarms_watch_new_keys(struct processor *processor, size_t count);

/* After a call: queues the keys whose timers have come nearer, and frees those that are empty. */
void alarms_settle(struct processor *processor, size_t count);

/* Rings the timers and expires the states that `now` has reached. If it `may_pause`, it returns
 * false when the stage must yield. */
bool alarms_ring(struct processor *processor, weir_time_domain domain, weir_time now,
                 bool may_pause);

/* Calls the user's destructor, if there is one and the state is not empty. */
void alarms_destroy_state(const struct processor *processor, char *state);

/* One key's state and alarms, in a checkpoint. */
void alarms_save_key(struct stage *stage, struct archive *archive, char *state);
void alarms_load_key(struct stage *stage, struct cursor *saved, const char *key, weir_time unused);

#endif
