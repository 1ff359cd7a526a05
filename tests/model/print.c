/* Describes a job, for the report of a failure. */
#include <inttypes.h>

#include "plan.h"

enum { MOST_SHOWN = 40 };

static void print_setting(FILE *out, const char *name, int64_t value)
{
    if (value != 0) {
        fprintf(out, " %s=%" PRId64, name, value);
    }
}

static void print_operator(FILE *out, const char *prefix, const operator_plan *op)
{
    static const char *const kinds[] = {
        "",        "tumbling",        "sliding",       "session",     "count window", "top",
        "process", "ordered process", "interval join", "window join", "pass"};
    static const char *const aggregates[] = {
        "count",  "sum",      "min",           "max",      "mean", "first", "last",
        "stddev", "distinct", "weighted_mean", "quantile", "bag",  "chain"};
    if (op->kind == NO_OPERATOR) {
        return;
    }
    fprintf(out, "%s%s key=\"%s\"", prefix, kinds[op->kind], op->key);
    print_setting(out, "size", op->size);
    print_setting(out, "slide", op->slide);
    print_setting(out, "offset", op->offset);
    print_setting(out, "lateness", op->lateness);
    print_setting(out, "fires_early", op->fires_early);
    print_setting(out, "by_clock", op->by_clock);
    print_setting(out, "lower", op->lower);
    print_setting(out, "upper", op->upper);
    print_setting(out, "timeout", op->timeout);
    print_setting(out, "expiry", op->expiry);
    print_setting(out, "clears_on_timeout", op->clears_on_timeout);
    print_setting(out, "rings_at_end", op->rings_at_end);
    for (size_t i = 0; i < op->aggregate_count; i++) {
        const weir_field *field = op->aggregates[i].field;
        fprintf(out, " %s(%s)", aggregates[op->aggregates[i].kind], field ? field->name : "");
    }
    fputc('\n', out);
}

static void print_source(FILE *out, const job_plan *plan, const source_plan *source)
{
    static const char *const transforms[] = {"map", "filter", "flat-map", "rebalance"};
    fprintf(out, "source bound=%" PRId64, source->bound);
    print_setting(out, "max_jump", source->max_jump);
    for (size_t i = 0; i < source->transform_count; i++) {
        fprintf(out, " | %s", transforms[source->transforms[i]]);
    }
    for (size_t s = source->first_split; s < source->first_split + source->split_count; s++) {
        const split_plan *split = &plan->splits[s];
        fprintf(out, "\n  split %zu, %zu records (account@time):", s, split->events.count);
        for (size_t i = 0; i < split->events.count && i < MOST_SHOWN; i++) {
            const event *record = &split->events.items[i];
            fprintf(out, " %" PRId64 "@%" PRId64, record->account, record->time);
        }
    }
    fputc('\n', out);
}

void print_plan(FILE *out, const job_plan *plan)
{
    static const char *const steps[] = {"push", "watermark", "idle", "end", "silence"};
    static const char *const clocks[] = {"", "idle_timeout", "max_lag", "ingestion_time"};
    fprintf(out, "times in units of %d ns, %" PRId64 " keys", (int)plan->unit, plan->key_count);
    print_setting(out, "beat", plan->beat);
    fprintf(out, " %s", clocks[plan->sources_clock]);
    print_setting(out, "span", plan->clock_span);
    fputc('\n', out);
    for (size_t i = 0; i < plan->source_count; i++) {
        print_source(out, plan, &plan->sources[i]);
    }
    for (size_t i = 0; i < plan->branch_count; i++) {
        print_operator(out, "-> ", &plan->branches[i].first);
        print_operator(out, "   -> ", &plan->branches[i].second);
    }
    for (size_t i = 0; i < plan->script.count && i < MOST_SHOWN; i++) {
        const step *next = &plan->script.items[i];
        fprintf(out, "step %zu: %s split=%zu", i, steps[next->kind], next->split);
        print_setting(out, "count", (int64_t)next->count);
        print_setting(out, "to", next->watermark);
        fputc('\n', out);
    }
}
