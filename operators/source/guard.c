/* The guard against far-future records. A suspect holds up the records behind it, so that all leave
 * in the order they came. */
#include "operators/source/source.h"

static const struct schema *record_schema(const struct reader *reader)
{
    return reader->stage.node->ports[PORT_MAIN].schema;
}

static weir_time time_of(const struct reader *reader, const void *record)
{
    const weir_field *field = reader->source->time_field;
    return clamp_time((wide_int)load_i64((const char *)record + field->offset) * field->unit);
}

static bool is_far_ahead(const struct reader *reader, weir_time time, weir_time of)
{
    return of == WEIR_TIME_MIN || time > time_add(of, reader->source->max_jump);
}

static bool witnesses_condemn(const struct reader *reader, const struct held_records *held)
{
    weir_time suspect = time_of(reader, held->records[0]);
    size_t against = 0;
    for (size_t i = 1; i < held->count; i++) {
        against += is_far_ahead(reader, suspect, time_of(reader, held->records[i]));
    }
    return 2 * against > held->count - 1;
}

/* The latest time that is known to be real. */
static weir_time trusted_time(const struct reader *reader, const struct split *split)
{
    weir_time clock = reader->source->max_lag == UNSET ? WEIR_TIME_MIN : stage_now(&reader->stage);
    return max_time(max_time(split->latest, split->vouched_for), clock);
}

enum ruling { HOLD, ACCEPT, SET_ASIDE };

static enum ruling rule_on_first(const struct reader *reader, const struct split *split,
                                 enum pressure pressure)
{
    const struct held_records *held = &split->held;
    weir_time trusted = trusted_time(reader, split);
    weir_time time = time_of(reader, held->records[0]);
    if (!is_far_ahead(reader, time, trusted)) {
        return ACCEPT;
    }
    bool condemned = witnesses_condemn(reader, held);
    if (held->count > WEIR_JUMP_WITNESSES || pressure == ENDING || pressure == DRAINING) {
        return condemned ? SET_ASIDE : ACCEPT;
    }
    /* No more witnesses are coming for now, but a time that the clock has reached is not in the
     * future. */
    if (pressure == GOING_IDLE &&
        (condemned || !is_far_ahead(reader, time, stage_now(&reader->stage)))) {
        return condemned ? SET_ASIDE : ACCEPT;
    }
    /* It can wait, being far ahead, but not if that would make a sound record behind it late. */
    for (size_t i = 1; pressure != NO_PRESSURE && i < held->count; i++) {
        if (!is_far_ahead(reader, time_of(reader, held->records[i]), trusted)) {
            return SET_ASIDE;
        }
    }
    return HOLD;
}

void guard_judge(struct reader *reader, struct split *split, enum pressure pressure)
{
    struct held_records *held = &split->held;
    const weir_time watermark = split->watermark;
    while (held->count > 0) {
        void *record = held->records[0];
        enum ruling ruling = rule_on_first(reader, split, pressure);
        if (ruling == HOLD) {
            return;
        }
        if (ruling == SET_ASIDE) {
            reader_emit_aside(reader, WEIR_FUTURE, record, 1);
            split->position++;
        } else {
            stamp_records(reader, split, record, 1);
        }
        /* A drain cuts the witnesses short, so the record is kept but closes no window. */
        split->watermark = pressure == DRAINING ? watermark : split->watermark;
        record_forget(&reader->stage.memory, record_schema(reader), record, 0);
        held->count--;
        memmove(held->records, held->records + 1, held->count * sizeof *held->records);
    }
}

static size_t count_innocent(const struct reader *reader, weir_time latest, struct column records,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weir_time time = time_of(reader, column_at(records, i));
        if (is_far_ahead(reader, time, latest)) {
            return i;
        }
        latest = max_time(latest, time);
    }
    return count;
}

void guard_records(struct reader *reader, struct split *split, const char *records, size_t count)
{
    const struct schema *schema = record_schema(reader);
    struct held_records *held = &split->held;
    while (count > 0) {
        struct column rest = {records, schema->type.size};
        size_t taken =
            held->count > 0 ? 0 : count_innocent(reader, trusted_time(reader, split), rest, count);
        if (taken > 0) {
            stamp_records(reader, split, records, taken);
        } else {
            held->records[held->count++] = record_keep(&reader->stage.memory, schema, records, 0);
            guard_judge(reader, split, NO_PRESSURE);
            taken = 1;
        }
        records = column_at(rest, taken);
        count -= taken;
    }
}
