/* Process functions and joins. A process function's results are events, with a number in `whole`
 * and a hash in `id`. */
#include "actual.h"

typedef struct {
    int64_t count;
    uint64_t chain;
} tally;

static void report(weir_context *context, const void *records, size_t index, tally values)
{
    event result = ((const event *)records)[index];
    result.whole = values.count;
    result.id = (int64_t)values.chain;
    weir_emit(context, index, &result);
}

static void number_arrivals(weir_context *context, const void *records, void *const *states,
                            size_t count, void *user)
{
    bool orderly = is_orderly(user);
    for (size_t i = 0; i < count; i++) {
        tally *state = states[i];
        state->count++;
        state->chain = orderly ? add_to_chain(state->chain, (const event *)records + i) : 0;
        report(context, records, i, *state);
    }
}

static void number_in_order(weir_context *context, const void *records, void *const *states,
                            size_t count, void *user)
{
    const operator_plan *process = user;
    for (size_t i = 0; i < count; i++) {
        tally *state = states[i];
        state->count++;
        report(context, records, i, *state);
        if (process->timeout != 0) {
            weir_set_timer(context, i, 0, timeout_after(process, weir_time_of(context, i)));
        }
    }
}

static void report_silence(weir_context *context, const void *keys, void *const *states,
                           size_t count, void *user)
{
    const operator_plan *process = user;
    for (size_t i = 0; i < count; i++) {
        const tally *state = states[i];
        report(context, keys, i, (tally){.count = -state->count});
        if (process->clears_on_timeout) {
            weir_clear_state(context, i);
        }
    }
}

weir_stream *build_process(const built_job *built, weir_stream *input, const operator_plan *op)
{
    weir_stream *keyed = weir_key_by(input, op->key);
    if (op->kind == PROCESS) {
        return weir_process(keyed, &event_type, sizeof(tally), number_arrivals,
                            (void *)built->plan);
    }
    weir_stream *stream =
        weir_process(keyed, &event_type, sizeof(tally), number_in_order, (void *)op);
    weir_set_event_time_order(stream);
    if (op->timeout != 0) {
        weir_add_timer(stream, 0, WEIR_EVENT_TIME, report_silence);
    }
    if (op->expiry != 0) {
        weir_set_state_expiry(stream, WEIR_EVENT_TIME, weir_nanoseconds(op->expiry));
    }
    if (op->rings_at_end) {
        weir_set_ring_at_end(stream);
    }
    return stream;
}

/* A window that follows finds the left `id` as its `whole`. */
WEIR_TYPE(pair_type, pair, {"whole", WEIR_KIND_INT, WEIR_NO_UNIT, offsetof(pair, left.id), 8},
          WEIR_FIELD(pair, left.name), WEIR_FIELD(pair, left.label), WEIR_FIELD(pair, right.name),
          WEIR_FIELD(pair, right.label));

static void make_pairs(weir_context *context, const void *const *lefts, const void *const *rights,
                       void *results, size_t count, void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        ((pair *)results)[i] = (pair){*(const event *)lefts[i], *(const event *)rights[i]};
    }
}

weir_stream *build_join(weir_stream *left, weir_stream *right, const operator_plan *op)
{
    left = weir_key_by(left, op->key);
    right = weir_key_by(right, op->key);
    if (op->kind == INTERVAL_JOIN) {
        return weir_interval_join(left, right, weir_nanoseconds(op->lower),
                                  weir_nanoseconds(op->upper), &pair_type, make_pairs, NULL);
    }
    return weir_window_join(left, right, weir_nanoseconds(op->size), weir_nanoseconds(op->slide),
                            &pair_type, make_pairs, NULL);
}
