/* What the process functions of functions.c must put out. */
#include "reference.h"

/* Numbers the key's records. Where their order is fixed, it also hashes them. */
void model_process(const group *records, bool orderly, outcome *result)
{
    uint64_t chain = 0;
    for (size_t i = 0; i < records->count; i++) {
        arrival_ref record = records->items[i];
        chain = orderly ? add_to_chain(chain, &record->record) : 0;
        APPEND(&result->outputs[RESULTS],
               (row){.key = record->key,
                     .time = orderly ? record->time : 0,
                     .values = {integer((int64_t)i + 1), integer((int64_t)chain)}});
    }
}

static void report(arrival_ref record, weir_time time, int64_t count, outcome *result)
{
    APPEND(&result->outputs[RESULTS],
           (row){.key = record->key, .time = time, .values = {integer(count), integer(0)}});
}

/* Numbers the key's records in order of time, and reports each silence with the count negated. */
void model_ordered_process(const operator_plan *process, const group *records, weir_time reached,
                           outcome *result)
{
    group timely = {0};
    for (size_t i = 0; i < records->count; i++) {
        if (records->items[i]->time < records->items[i]->watermark) {
            set_aside(result, LATE, records->items[i]);
        } else {
            APPEND(&timely, records->items[i]);
        }
    }
    SORT(&timely, compare_times);

    int64_t count = 0;
    for (size_t i = 0; i < timely.count; i++) {
        arrival_ref record = timely.items[i];
        report(record, record->time, ++count, result);

        weir_time at_end = process->rings_at_end ? WEIR_TIME_MAX : reached;
        weir_time next = i + 1 < timely.count ? timely.items[i + 1]->time : at_end;
        weir_time due = timeout_after(process, record->time);
        if (process->timeout != 0 && due > next) {
            continue;
        }
        if (process->timeout != 0) {
            report(record, due, -count, result);
            count = process->clears_on_timeout ? 0 : count;
        }
        if (process->expiry != 0 && (wide_time)record->time + process->expiry <= next) {
            count = 0;
        }
    }
    free((void *)timely.items);
}
