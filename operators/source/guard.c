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

void guard_judge(struct reader *reader, struct split *split, size_t witnesses)
{
    struct held_records *held = &split->held;
    while (held->count > 0) {
        void *record = held->records[0];
        bool suspect = is_far_ahead(reader, time_of(reader, record), split->latest);
        if (suspect && held->count <= witnesses) {
            return;
        }
        if (suspect && witnesses_condemn(reader, held)) {
            reader_emit_aside(reader, WEIR_FUTURE, record, 1);
            split->position++;
        } else {
            stamp_records(reader, split, record, 1);
        }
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
        size_t taken = held->count > 0 ? 0 : count_innocent(reader, split->latest, rest, count);
        if (taken > 0) {
            stamp_records(reader, split, records, taken);
        } else {
            held->records[held->count++] = record_keep(&reader->stage.memory, schema, records, 0);
            guard_judge(reader, split, WEIR_JUMP_WITNESSES);
            taken = 1;
        }
        records = column_at(rest, taken);
        count -= taken;
    }
}
