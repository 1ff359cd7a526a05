#include "runtime/exec/frontier.h"

static void play(struct frontier *frontier, size_t node)
{
    uint32_t left = frontier->winners[2 * node];
    uint32_t right = frontier->winners[2 * node + 1];
    const struct frontier_input *first = &frontier->inputs[left];
    const struct frontier_input *second = &frontier->inputs[right];
    bool second_wins = second->counts && (!first->counts || stamp_before(second->mark.progress,
                                                                         first->mark.progress));
    frontier->winners[node] = second_wins ? right : left;
}

static void grow(struct frontier *frontier, size_t capacity)
{
    struct memory *memory = frontier->memory;
    memory_put(memory, frontier->winners, 2 * frontier->capacity * sizeof *frontier->winners);
    frontier->inputs = memory_grow(memory, frontier->inputs, sizeof *frontier->inputs,
                                   &frontier->capacity, capacity);
    frontier->winners = memory_get(memory, 2 * capacity * sizeof *frontier->winners);
    for (size_t input = 0; input < capacity; input++) {
        frontier->winners[capacity + input] = (uint32_t)input;
    }
    for (size_t node = capacity - 1; node > 0; node--) {
        play(frontier, node);
    }
}

static void tally(struct frontier *frontier, const struct frontier_input *input, size_t sign)
{
    frontier->awake += sign * (input->mark.activity == ACTIVE);
    frontier->ended += sign * (input->mark.activity == ENDED);
    frontier->drained += sign * input->drained;
}

static void set_input(struct frontier *frontier, size_t number, struct mark mark)
{
    struct frontier_input *input = &frontier->inputs[number];
    tally(frontier, input, (size_t)-1);
    input->drained = mark.activity == DRAINED;
    if (input->drained) {
        mark.activity = input->mark.activity;
    }
    input->mark = mark;
    input->counts =
        mark.activity == ACTIVE && mark.progress.watermark >= frontier->mark.progress.watermark;
    tally(frontier, input, 1);
    for (size_t node = (frontier->capacity + number) / 2; node > 0; node /= 2) {
        play(frontier, node);
    }
}

void frontier_init(struct frontier *frontier, struct memory *memory, size_t inputs)
{
    *frontier = (struct frontier){.mark = MARK_FIRST, .memory = memory};
    grow(frontier, (size_t)1 << ceil_log2(inputs));
    while (frontier->count < inputs) {
        frontier_add(frontier);
    }
}

size_t frontier_add(struct frontier *frontier)
{
    if (frontier->count == frontier->capacity) {
        grow(frontier, 2 * frontier->capacity);
    }
    size_t number = frontier->count++;
    frontier->inputs[number].mark.activity = IDLE; /* Which no tally includes. */
    set_input(frontier, number, MARK_FIRST);
    return number;
}

static struct stamp greatest_idle(const struct frontier *frontier)
{
    struct stamp greatest = STAMP_FIRST;
    for (size_t i = 0; i < frontier->count; i++) {
        struct mark mark = frontier->inputs[i].mark;
        if (mark.activity == IDLE && stamp_before(greatest, mark.progress)) {
            greatest = mark.progress;
        }
    }
    return greatest;
}

static struct mark work_out(const struct frontier *frontier)
{
    if (frontier->ended == frontier->count) {
        return (struct mark){STAMP_LAST, ENDED, frontier->mark.reached};
    }
    struct mark mark = {STAMP_FIRST, frontier->awake > 0 ? ACTIVE : IDLE, frontier->mark.reached};
    const struct frontier_input *slowest = &frontier->inputs[frontier_slowest(frontier)];
    if (mark.activity == IDLE) {
        mark.progress = greatest_idle(frontier);
    } else if (slowest->counts) {
        mark.progress = slowest->mark.progress;
    }
    if (stamp_before(mark.progress, frontier->mark.progress)) {
        mark.progress = frontier->mark.progress;
    }
    if (frontier->ended + frontier->drained == frontier->count) {
        mark.activity = DRAINED;
    }
    return mark;
}

bool frontier_observe(struct frontier *frontier, size_t input, struct mark mark)
{
    struct mark before = frontier->mark;
    set_input(frontier, input, mark);
    frontier->mark.reached = max_time(before.reached, mark.reached);
    frontier->mark = work_out(frontier);
    return !mark_equal(frontier->mark, before);
}
