/* The channels into one task of a study, in the order of their senders. */
#ifndef WEIR_TOOL_STUDY_INPUTS_H
#define WEIR_TOOL_STUDY_INPUTS_H

#include "job.h"

struct inputs {
    const struct study *study;
    enum tier senders;
    size_t receiver;
    size_t count;
};

static inline struct inputs inputs_of(const struct study *study, struct task_id task)
{
    enum tier senders = tier_before(study->scenario, task.tier);
    return (struct inputs){study, senders, task.index, study->scenario->task_counts[senders]};
}

static inline const struct study_channel *input_at(const struct inputs *inputs, size_t i)
{
    return study_channel(inputs->study, (struct task_id){inputs->senders, i}, inputs->receiver);
}

/* Maps idle and wake together, so the runtime takes theirs for one input and leaves no map out. */
static inline bool input_counts(const struct inputs *inputs, size_t i)
{
    const struct study_channel *input = input_at(inputs, i);
    return inputs->senders == MAPS ? input->received.activity != WEIR_ENDED : input->counts;
}

static inline bool any_input_counts(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (input_counts(inputs, i)) {
            return true;
        }
    }
    return false;
}

#endif
