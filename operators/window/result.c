#include "operators/window/result.h"

#include "operators/window/window.h"
#include "runtime/trace.h"

const char *weir_firing_name(weir_firing firing)
{
    static const char *const names[] = {"on-time", "late", "early", "cut-short"};
    return (unsigned)firing <= WEIR_FIRED_CUT_SHORT ? names[firing] : "unknown";
}

/* ---- Conversions, all of which the plan has found to lose nothing ---- */

static bool has_same_form(const weir_field *a, const weir_field *b)
{
    bool integers = (a->kind == WEIR_KIND_INT || a->kind == WEIR_KIND_UINT) &&
                    (b->kind == WEIR_KIND_INT || b->kind == WEIR_KIND_UINT);
    return (integers || a->kind == b->kind) && a->size == b->size && a->unit == b->unit;
}

static weir_time convert_time(weir_time time, weir_unit from, weir_unit to)
{
    assert(from != WEIR_NO_UNIT && to != WEIR_NO_UNIT);

    return from > to ? clamp_time((wide_int)time * (from / to)) : time / (to / from);
}

static void convert_number(weir_number number, const weir_field *to, char *value)
{
    if (to->kind == WEIR_KIND_NUMBER) {
        memcpy(value, &number, sizeof number);
    } else if (to->kind != WEIR_KIND_REAL) {
        memcpy(value, &number.integer, to->size);
    } else if (to->size == sizeof(float)) {
        store_float(value, (float)number_as_real(number));
    } else {
        store_double(value, number_as_real(number));
    }
}

static void convert(struct stage *stage, const weir_field *from, const char *source,
                    const weir_field *to, char *value)
{
    if (to->kind == WEIR_KIND_TIME) {
        store_i64(value, convert_time(load_i64(source), from->unit, to->unit));
    } else if (to->kind == WEIR_KIND_CSTRING) {
        const char *string =
            text_terminate(weir_field_text(from, source), &stage->scratch, &stage->memory);
        memcpy(value, &string, sizeof string);
    } else if (to->kind == WEIR_KIND_CHARS) {
        memcpy(value, source, from->size);
    } else {
        convert_number(weir_field_number(from, source), to, value);
    }
}

/* ---- Columns ---- */

static void write_times(struct column times, weir_unit unit, size_t count, struct output output)
{
    weir_time shared = convert_time(load_i64(times.first), WEIR_NANOSECONDS, unit);
    for (size_t i = 0; i < count; i++) {
        store_i64(output_at(output, i),
                  times.stride ? convert_time(load_i64(column_at(times, i)), WEIR_NANOSECONDS, unit)
                               : shared);
    }
}

/* For a key or an aggregate. */
static void write_values(struct stage *stage, const struct result_column *column,
                         const struct results *results, struct output output)
{
    const weir_field *written = &column->written;
    struct output direct = output;
    if (!has_same_form(written, column->target)) {
        direct =
            (struct output){stage_scratch(stage, results->count * written->size), written->size};
    }
    if (column->aggregate) {
        column->aggregate->finish(column->aggregate, stage, results->blocks, results->count,
                                  direct);
    } else {
        keys_unpack(window_key(window_of(stage)), column->key_field, results->keys, results->count,
                    direct.first, direct.stride);
    }
    for (size_t i = 0; direct.first != output.first && i < results->count; i++) {
        convert(stage, written, output_at(direct, i), column->target, output_at(output, i));
    }
}

static void write_column(struct stage *stage, const struct result_column *column,
                         const struct results *results, struct output output)
{
    switch (column->source) {
    case FROM_START:
        write_times(results->starts, column->target->unit, results->count, output);
        break;
    case FROM_END:
        write_times(results->ends, column->target->unit, results->count, output);
        break;
    case FROM_FIRING:
        for (size_t i = 0; i < results->count; i++) {
            store_u32(output_at(output, i), results->firing);
        }
        break;
    case FROM_KEY:
    case FROM_AGGREGATE:
        write_values(stage, column, results, output);
        break;
    }
}

static void set_last_instants(struct batch *batch, struct column ends, weir_time *times)
{
    for (size_t i = 0; i < batch->count; i++) {
        times[i] = load_i64(column_at(ends, i)) - 1;
    }
    batch->times = times;
    batch->earliest = batch->latest = times[0];
    if (ends.stride) {
        batch_measure(batch);
    }
}

static void trace_firing(struct stage *stage, const struct results *results, const char *records)
{
    weir_trace_fire fire = {results->firing, results->count, records, results->ends.stride == 0};
    trace_emit(stage, &(struct trace_event){{.kind = WEIR_TRACE_FIRE, .fire = fire},
                                            window_key(window_of(stage)),
                                            results->keys,
                                            results->starts,
                                            results->ends});
}

void results_emit(struct stage *stage, const struct results *results)
{
    if (results->count == 0) {
        return;
    }
    const struct result_plan *plan = &window_of(stage)->results;
    size_t size = stage->node->ports[PORT_MAIN].schema->type.size;
    struct arena before = stage->scratch;
    char *records = memset(stage_scratch(stage, results->count * size), 0, results->count * size);
    for (const struct result_column *column = plan->columns; column < plan->columns + plan->count;
         column++) {
        if (column->target) {
            write_column(stage, column, results,
                         (struct output){records + column->target->offset, size});
        }
    }
    struct batch batch = {.records = records, .count = results->count};
    set_last_instants(&batch, results->ends, stage_scratch(stage, batch.count * sizeof(weir_time)));

    if (task_traces(stage->task, WEIR_TRACE_FIRE)) {
        trace_firing(stage, results, records);
    }
    stage_emit(stage, PORT_MAIN, &batch);
    if (results->firing == WEIR_FIRED_ON_TIME || results->firing == WEIR_FIRED_CUT_SHORT) {
        stage_emit(stage, SIDE_PORT(WEIR_FINAL), &batch);
    }
    arena_rewind(&stage->scratch, before);
}
