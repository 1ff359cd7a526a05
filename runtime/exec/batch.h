/* Records as they pass from one stage to the next. Everything in a batch is borrowed. */
#ifndef RUNTIME_BATCH_H
#define RUNTIME_BATCH_H

#include "runtime/base/records.h"
#include "runtime/base/stamp.h"

struct batch {
    const char *records;
    const weir_time *times; /* WEIR_TIME_MIN in a stream without time. */

    /* NULL promises that no record is behind the watermark that it meets in a replay. */
    const struct stamp *stamps;

    size_t count;               /* At most the job's batch size. */
    weir_time earliest, latest; /* No time is outside these, which need not be tight. */
};

static inline const char *batch_record(const struct batch *batch, const struct schema *schema,
                                       size_t index)
{
    return batch->records + index * schema->type.size;
}

/* The `count` records from `first` on. */
struct batch batch_slice(const struct batch *batch, const struct schema *schema, size_t first,
                         size_t count);

/* Sets `earliest` and `latest` from the times. */
void batch_measure(struct batch *batch);

/* The bytes that a copy of `count` of the records takes, without their strings. */
size_t batch_copy_size(const struct batch *batch, const struct schema *schema, size_t count);

/* Copies the selected records to `room`. Their strings stay where they are. */
struct batch batch_copy(const struct batch *batch, const struct schema *schema,
                        struct selection selection, void *room);

/* The batch that batch_copy laid out in `room`, with bounds that are left wide open. */
struct batch batch_in(const void *room, const struct schema *schema, size_t count, bool stamped);

/* A record's stamp. Those that operators made have none, and are ordered by time and content. */
struct stamp batch_stamp(const struct batch *batch, const struct schema *schema, size_t index);

/* A record's place in event-time order, as a stamp that holds its time for a watermark. */
static inline struct stamp batch_place(const struct batch *batch, const struct schema *schema,
                                       size_t index)
{
    struct stamp stamp = batch->stamps ? batch->stamps[index] : batch_stamp(batch, schema, index);
    return (struct stamp){batch->times[index], stamp.origin};
}

#endif
