/* Timers and state expiry. A callback only writes to its key's alarms; the queues catch up after it
 * returns, and not at all if a timer was merely put off. */
#include "operators/process/process.h"

enum { NO_TIMER = WEIR_MAX_TIMERS };

static void unsettle(struct processor *processor, size_t index)
{
    processor->unsettled[index] = processor->any_unsettled = true;
}

/* The key's earliest timer in the domain, or NO_TIMER. The lowest number wins a tie. */
static unsigned next_timer(const struct process *process, const struct alarms *alarms,
                           weir_time_domain domain)
{
    unsigned next = NO_TIMER;
    for (unsigned rest = alarms->set & process->timers_in[domain]; rest != 0; rest &= rest - 1) {
        unsigned timer = (unsigned)__builtin_ctz(rest);
        next = next == NO_TIMER || alarms->times[timer] < alarms->times[next] ? timer : next;
    }
    return next;
}

static bool awaits_expiry(const struct process *process, const struct alarms *alarms,
                          weir_time_domain domain)
{
    return process->expiry > 0 && process->expiry_domain == domain && alarms->set == 0;
}

/* ---- Settling ---- */

static void queue_by(struct processor *processor, char *state, weir_time_domain domain,
                     weir_time time)
{
    struct alarms *alarms = alarms_of(processor, state);
    if (!alarms->queued[domain] || time < alarms->queued_for[domain]) {
        alarms->queued[domain] = true;
        alarms->queued_for[domain] = time;
        processor->queued_lately++;
        timers_add(&processor->queues[domain], time,
                   (union timer_handle){table_handle_of(&processor->table, state)});
    }
}

/* A state is padded with zeros to whole words. */
static bool is_all_zero(const char *state, size_t size)
{
    size_t zeros = 0;
    while (zeros < size && load_u64(state + zeros) == 0) {
        zeros += sizeof(uint64_t);
    }
    return zeros >= size;
}

void alarms_destroy_state(const struct processor *processor, char *state)
{
    const struct process *process = processor->process;
    if (process->destroy && !is_all_zero(state, process->state_size)) {
        process->destroy(state, process->node.user);
    }
}

/* A key with no timer whose state is zero is the same as one never seen, so it is removed. */
static void settle_key(struct processor *processor, char *state)
{
    const struct process *process = processor->process;
    struct table *table = &processor->table;
    const struct alarms *alarms = process_has_alarms(process) ? alarms_of(processor, state) : NULL;
    if (!(alarms && alarms->set) && is_all_zero(state, process->state_size)) {
        if (table_is_live(table, state)) { /* It may be in the batch more than once. */
            table_remove(table, state);
        }
        return;
    }
    for (weir_time_domain domain = 0; alarms && domain < (unsigned)DOMAINS; domain++) {
        unsigned timer = next_timer(process, alarms, domain);
        if (timer != NO_TIMER) {
            queue_by(processor, state, domain, alarms->times[timer]);
        } else if (awaits_expiry(process, alarms, domain)) {
            queue_by(processor, state, domain, alarms->expires);
        }
    }
}

void alarms_watch_new_keys(struct processor *processor, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        processor->unsettled[i] |=
            is_all_zero(processor->states[i], processor->process->state_size);
    }
    processor->any_unsettled = true;
}

/* A key that was cleared, or whose timer was brought forward, leaves a stale entry in its queue. */
static void drop_stale_entries(struct processor *processor)
{
    const struct table *table = &processor->table;
    processor->queued_lately = 0;
    for (size_t domain = 0; domain < DOMAINS; domain++) {
        timers_clear(&processor->queues[domain]);
        for (size_t i = 0; i < table->count; i++) {
            char *state = table_value_at(table, i);
            const struct alarms *alarms = alarms_of(processor, state);
            if (alarms->queued[domain]) {
                timers_add(&processor->queues[domain], alarms->queued_for[domain],
                           (union timer_handle){table_handle_of(table, state)});
            }
        }
    }
}

void alarms_settle(struct processor *processor, size_t count)
{
    for (size_t i = 0; processor->any_unsettled && i < count; i++) {
        if (processor->unsettled[i]) {
            processor->unsettled[i] = false;
            settle_key(processor, processor->states[i]);
        }
    }
    processor->any_unsettled = false;
    if (processor->queued_lately > 8 * (processor->table.count + processor->stage.batch_size)) {
        drop_stale_entries(processor);
    }
}

void alarms_renew(struct processor *processor, const struct batch *batch)
{
    const struct process *process = processor->process;
    if (process->expiry == 0) {
        return;
    }
    bool by_clock = process->expiry_domain == WEIR_PROCESSING_TIME;
    weir_time now = by_clock ? stage_now(&processor->stage) : 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct alarms *alarms = alarms_of(processor, processor->states[i]);
        weir_time expires = time_add(by_clock ? now : batch->times[i], process->expiry);
        alarms->expires = alarms->seen ? max_time(alarms->expires, expires) : expires;
        if (!alarms->seen) {
            alarms->seen = true;
            unsettle(processor, i);
        }
    }
}

/* ---- Ringing ---- */

/* An output must not be behind the watermark, and one set off by the clock has no time of its
 * own. */
static weir_time output_time(const struct processor *processor, weir_time_domain domain,
                             weir_time time)
{
    if (!processor->stage.node->input.timed) {
        return WEIR_TIME_MIN;
    }
    weir_time least = max_time(processor->stage.outgoing.progress.watermark, WEIR_TIME_MIN + 1);
    return min_time(max_time(domain == WEIR_EVENT_TIME ? time : processor->latest, least),
                    WEIR_TIME_MAX - 1);
}

/* Rings one timer of the keys in `processor->states`. */
static void ring_keys(struct processor *processor, weir_time_domain domain, unsigned timer,
                      size_t count)
{
    struct stage *stage = &processor->stage;
    const struct key_layout *key = processor->table.key;
    size_t size = key->schema->type.size;
    char *records = memset(stage_scratch(stage, count * size), 0, count * size);
    weir_time *times = stage_scratch(stage, 2 * count * sizeof *times);
    for (size_t i = 0; i < count; i++) {
        struct alarms *alarms = alarms_of(processor, processor->states[i]);
        alarms->set &= (uint8_t) ~(1U << timer);
        times[i] = alarms->times[timer];
        times[count + i] = output_time(processor, domain, times[i]);
        key_to_record(key, table_key_of(&processor->table, processor->states[i]),
                      records + i * size, &stage->scratch, &stage->memory);
        unsettle(processor, i);
    }
    struct batch batch = {.records = records, .times = times, .count = count};
    struct batch causes = {.times = times + count, .count = count};
    batch_measure(&causes);
    processor_call(processor, processor->process->rings[timer], &batch, &causes);
}

/* Acts on a key that the queue says is due, and returns the timer to ring, if any. */
static unsigned check_key(struct processor *processor, weir_time_domain domain, struct timer due)
{
    const struct process *process = processor->process;
    char *state = table_value_of(&processor->table, due.handle.entry);
    struct alarms *alarms = alarms_of(processor, state);
    if (!alarms->queued[domain] || alarms->queued_for[domain] != due.time) {
        return NO_TIMER;
    }
    alarms->queued[domain] = false;
    weir_time now = processor->queues[domain].now;
    unsigned timer = next_timer(process, alarms, domain);
    if (timer != NO_TIMER && alarms->times[timer] <= now) {
        return timer;
    }
    if (awaits_expiry(process, alarms, domain) && alarms->expires <= now) {
        alarms_destroy_state(processor, state);
        table_remove(&processor->table, state);
    } else {
        settle_key(processor, state);
    }
    return NO_TIMER;
}

/* Rings at most one timer of each of up to a batch of keys. One with more due is queued again. */
static void ring_some(struct processor *processor, weir_time_domain domain)
{
    struct stage *stage = &processor->stage;
    struct timer_list *due = &processor->queues[domain].due;
    size_t room = min_size(due->count, stage->batch_size);
    struct ringing {
        char *state;
        unsigned timer;
    } *ringing = stage_scratch(stage, room * sizeof *ringing);
    for (size_t i = due->count - room; i < due->count; i++) {
        const struct alarms *alarms =
            alarms_of(processor, table_value_of(&processor->table, due->items[i].handle.entry));
        __builtin_prefetch(alarms);
        __builtin_prefetch(alarms->times);
    }
    size_t count = 0;
    for (size_t taken = 0; taken < room; taken++) {
        struct timer next = due->items[--due->count];
        ringing[count] = (struct ringing){table_value_of(&processor->table, next.handle.entry),
                                          check_key(processor, domain, next)};
        count += ringing[count].timer != NO_TIMER;
    }
    for (unsigned timer = 0; timer < processor->process->timer_count; timer++) {
        size_t keys = 0;
        for (size_t i = count; i-- > 0;) {
            if (ringing[i].timer == timer) {
                processor->states[keys++] = ringing[i].state;
            }
        }
        if (keys > 0) {
            ring_keys(processor, domain, timer, keys);
        }
    }
}

bool alarms_ring(struct processor *processor, weir_time_domain domain, weir_time now,
                 bool may_pause)
{
    struct stage *stage = &processor->stage;
    timers_advance(&processor->queues[domain], now);
    while (processor->queues[domain].due.count > 0) {
        if (may_pause && stage_must_yield(stage)) {
            return false;
        }
        struct arena before = stage->scratch;
        ring_some(processor, domain);
        arena_rewind(&stage->scratch, before);
    }
    return true;
}

/* ---- Checkpoints ---- */

void alarms_save_key(struct stage *stage, struct archive *archive, char *state)
{
    const struct processor *processor = (const struct processor *)stage;
    archive_put(archive, state, processor->process->state_size);
    if (process_has_alarms(processor->process)) {
        const struct alarms *alarms = alarms_of(processor, state);
        archive_number(archive, alarms->set);
        archive_time(archive, alarms->expires);
        archive_put(archive, alarms->times,
                    processor->process->timer_count * sizeof *alarms->times);
    }
}

void alarms_load_key(struct stage *stage, struct cursor *saved, const char *key, weir_time unused)
{
    struct processor *processor = (struct processor *)stage;
    char *state = table_upsert_one(&processor->table, key);
    (void)unused;
    cursor_read(saved, state, processor->process->state_size);
    if (process_has_alarms(processor->process)) {
        struct alarms *alarms = alarms_of(processor, state);
        alarms->seen = true;
        alarms->set = (uint8_t)cursor_number(saved);
        alarms->expires = cursor_time(saved);
        cursor_read(saved, alarms->times, processor->process->timer_count * sizeof *alarms->times);
    }
    settle_key(processor, state);
}

/* ---- The public calls ---- */

static struct processor *processor_of(weir_context *context, size_t index, const char *call)
{
    if (UNLIKELY(context->stage->class != &processor_class)) {
        return context_misused(context, call, "is for a process function");
    }
    return context_check_index(context, index, call) ? (struct processor *)context->stage : NULL;
}

static struct processor *processor_with_timer(weir_context *context, size_t index, unsigned timer,
                                              const char *call)
{
    struct processor *processor = processor_of(context, index, call);
    if (UNLIKELY(processor && (timer >= WEIR_MAX_TIMERS || !processor->process->rings[timer]))) {
        return context_misused(context, call, "needs a timer from weir_add_timer");
    }
    return processor;
}

void weir_set_timer(weir_context *context, size_t index, unsigned timer, weir_time time)
{
    struct processor *processor = processor_with_timer(context, index, timer, __func__);
    if (!processor || processor->closing) {
        return;
    }
    struct alarms *alarms = alarms_of(processor, processor->states[index]);
    unsigned domain = processor->process->timers_in[WEIR_PROCESSING_TIME] >> timer & 1;
    alarms->set |= (uint8_t)(1U << timer);
    alarms->times[timer] = time;
    if (!alarms->queued[domain] || time < alarms->queued_for[domain]) {
        unsettle(processor, index);
    }
}

void weir_cancel_timer(weir_context *context, size_t index, unsigned timer)
{
    struct processor *processor = processor_with_timer(context, index, timer, __func__);
    if (processor) {
        alarms_of(processor, processor->states[index])->set &= (uint8_t) ~(1U << timer);
        unsettle(processor, index);
    }
}

void weir_clear_state(weir_context *context, size_t index)
{
    struct processor *processor = processor_of(context, index, __func__);
    if (!processor) {
        return;
    }
    alarms_destroy_state(processor, processor->states[index]);
    memset(processor->states[index], 0, processor->process->state_size);
    if (process_has_alarms(processor->process)) {
        alarms_of(processor, processor->states[index])->set = 0;
    }
    unsettle(processor, index);
}
