#include "runtime/exec/batch.h"

struct batch batch_slice(const struct batch *batch, const struct schema *schema, size_t first,
                         size_t count)
{
    struct batch slice = *batch;
    slice.records = batch_record(batch, schema, first);
    slice.times += first;
    slice.stamps = batch->stamps ? batch->stamps + first : NULL;
    slice.count = count;
    return slice;
}

void batch_measure(struct batch *batch)
{
    weir_time earliest = WEIR_TIME_MAX;
    weir_time latest = WEIR_TIME_MIN;
    for (size_t i = 0; i < batch->count; i++) {
        earliest = min_time(earliest, batch->times[i]);
        latest = max_time(latest, batch->times[i]);
    }
    batch->earliest = earliest;
    batch->latest = latest;
}

/* A copy is the records, then the times, then any stamps. */
static size_t times_offset(const struct schema *schema, size_t count)
{
    return round_up(count * schema->type.size, sizeof(weir_time));
}

size_t batch_copy_size(const struct batch *batch, const struct schema *schema, size_t count)
{
    return times_offset(schema, count) +
           count * (sizeof(weir_time) + (batch->stamps ? sizeof(struct stamp) : 0));
}

struct batch batch_in(const void *room, const struct schema *schema, size_t count, bool stamped)
{
    const weir_time *times = (const weir_time *)((const char *)room + times_offset(schema, count));
    const struct stamp *stamps = stamped ? (const struct stamp *)(times + count) : NULL;
    return (struct batch){room, times, stamps, count, WEIR_TIME_MIN, WEIR_TIME_MAX};
}

static char *gather_array(void *to, const void *array, size_t size, struct selection selection)
{
    return column_gather(to, array_column(array, size), size, selection);
}

struct batch batch_copy(const struct batch *batch, const struct schema *schema,
                        struct selection selection, void *room)
{
    gather_array(room, batch->records, schema->type.size, selection);
    char *times = (char *)room + times_offset(schema, selection.count);
    char *stamps = gather_array(times, batch->times, sizeof *batch->times, selection);
    if (batch->stamps) {
        gather_array(stamps, batch->stamps, sizeof *batch->stamps, selection);
    }
    struct batch copy = batch_in(room, schema, selection.count, batch->stamps != NULL);
    copy.earliest = batch->earliest;
    copy.latest = batch->latest;
    return copy;
}

struct stamp batch_stamp(const struct batch *batch, const struct schema *schema, size_t index)
{
    if (batch->stamps) {
        return batch->stamps[index];
    }
    uint64_t hash = 0;
    for (size_t f = 0; f < schema->type.field_count; f++) {
        hash = 31 * hash + field_hash(&schema->fields[f], batch_record(batch, schema, index));
    }
    return (struct stamp){batch->times[index], ORIGIN_DERIVED | hash >> 2};
}
