/* Draws the records of a job and, for a live one, the calls that feed them in. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "plan.h"

/* What a job's records have in common. */
typedef struct {
    int64_t name_width; /* 0 for a mix of widths. */
    int64_t account_stride;
    uint64_t missing_odds;
    int64_t whole_range;
    int64_t records_per_100_ticks;
    int64_t origin;
} habits;

static int64_t latest_time(const job_plan *plan)
{
    return (WEIR_TIME_MAX - 1) / plan->unit;
}

static int64_t earliest_time(const job_plan *plan)
{
    return (WEIR_TIME_MIN + 1) / plan->unit;
}

/* In units. */
static int64_t draw_origin(dice *rng, const job_plan *plan)
{
    int64_t this_century = INT64_C(1700000000000000000) / plan->unit;
    return ONE_OF(rng, 0, 0, -40 * plan->tick, this_century, this_century, -this_century,
                  earliest_time(plan), latest_time(plan) - 40 * plan->tick);
}

/* Times that would leave the range pile up at its end. */
static int64_t time_at(const job_plan *plan, int64_t origin, int64_t ticks)
{
    int64_t time = weir_after(origin, weir_nanoseconds(ticks * plan->tick));
    if (time > latest_time(plan)) {
        return latest_time(plan);
    }
    return time < earliest_time(plan) ? earliest_time(plan) : time;
}

/* Equal keys get their own strings, and differ after the NUL of `code` and in padding. */
static void set_key(job_plan *plan, const habits *style, int64_t key, event *record)
{
    int width = (int)(style->name_width != 0 ? style->name_width : key % 40);
    char name[MAX_NAME];
    snprintf(name, sizeof name, "%0*" PRId64, width, key);
    char *text = strdup(key == 2 ? "" : name);
    APPEND(&plan->strings, text);

    record->label = key == 1 ? NULL : text;
    record->name = (weir_str){record->label, key == 1 ? 0 : strlen(text)};
    record->account = (key - 1) * style->account_stride;
    record->port = (uint16_t)(key / 2);
    size_t digits = (size_t)snprintf(name, sizeof name, "%" PRId64, key * 7);
    memcpy(record->code, name, digits < sizeof record->code ? digits + 1 : sizeof record->code);
    memset(record->address, 0, sizeof record->address);
    memcpy(&record->address[2], &key, 3);
}

/* Reals are multiples of a quarter, so their sums are exact in any order. */
static double draw_real(dice *rng, const habits *style)
{
    return one_in(rng, style->missing_odds) ? NAN : (double)between(rng, -4000, 4000) / 4;
}

static void set_values(dice *rng, const habits *style, event *record)
{
    record->tiny = (int8_t)ONE_OF(rng, INT8_MIN, -1, 0, 1, INT8_MAX);
    record->medium = (int32_t)between(rng, INT32_MIN, INT32_MAX);
    record->whole = between(rng, -style->whole_range, style->whole_range);
    record->natural = (uint64_t)between(rng, 0, style->whole_range);
    record->single = (float)draw_real(rng, style);
    record->real = draw_real(rng, style);
    record->weight = fabs(draw_real(rng, style)) + 1;

    double number = floor(draw_real(rng, style));
    if (isnan(number)) {
        record->number = (weir_number){.form = WEIR_MISSING};
    } else if (one_in(rng, 4)) {
        record->number = (weir_number){.real = number + 0.5, .form = WEIR_REAL};
    } else {
        record->number = (weir_number){.integer = (int64_t)number, .form = WEIR_INTEGER};
    }
}

static int64_t draw_length(dice *rng, const job_plan *plan)
{
    if (plan->kind == LARGE_JOB) {
        return between(rng, 20000, 400000) / (int64_t)plan->split_count;
    }
    return between(rng, 0, ONE_OF(rng, 2, 10, 40, 40, 40, 200));
}

static void draw_split(dice *rng, job_plan *plan, const habits *style, split_plan *split)
{
    int64_t length = draw_length(rng, plan);
    int64_t origin = one_in(rng, 15) ? draw_origin(rng, plan) : style->origin;
    int64_t disorder = ONE_OF(rng, 0, 3, 10, 10, 40);
    bool reversed = one_in(rng, 10);
    int64_t leaps = 0;
    for (int64_t i = 0; i < length; i++) {
        leaps += one_in(rng, 4 * (uint64_t)length) ? 1000000 : 0;
        int64_t ticks = (reversed ? length - i : i) * 100 / style->records_per_100_ticks + leaps;
        ticks += plan->sources[split->source].max_jump != 0 && one_in(rng, 8) ? 1000 : 0;
        event record;
        memset(&record, (int)between(rng, 0, UINT8_MAX), sizeof record);
        record.id = (int64_t)plan->strings.count;
        record.time = time_at(plan, origin, ticks - between(rng, 0, disorder));
        set_key(plan, style, between(rng, 0, plan->key_count - 1), &record);
        set_values(rng, style, &record);
        APPEND(&split->events, record);
    }
}

/* The next call on a split, of which `sent` events have been pushed. */
static step draw_step(dice *rng, const job_plan *plan, size_t split, size_t sent)
{
    step next = {.kind = PUSH, .split = split, .first = sent};
    size_t left = plan->splits[split].events.count - sent;
    bool takes_watermarks = plan->sources_clock != INGESTION_TIME &&
                            plan->sources[plan->splits[split].source].max_jump == 0;
    if (plan->kind == CLOCKED_JOB && one_in(rng, 4)) {
        next.kind = SILENCE;
    } else if (plan->idles && one_in(rng, 5)) {
        next.kind = IDLE;
    } else if (left == 0) {
        next.kind = END;
    } else if (takes_watermarks && one_in(rng, 5)) {
        int64_t time = plan->splits[split].events.items[sent].time;
        next.kind = WATERMARK;
        next.watermark = time_at(plan, time, between(rng, -12, 4)) * plan->unit;
    } else {
        next.count = (size_t)ONE_OF(rng, 1, 1, 1, 2, 5, 30);
        next.count = next.count < left ? next.count : left;
    }
    return next;
}

static void draw_script(dice *rng, job_plan *plan)
{
    size_t sent[MAX_SPLITS] = {0};
    bool ended[MAX_SPLITS] = {false};
    size_t split = 0;
    for (size_t open = plan->split_count; open > 0;) {
        split = one_in(rng, 2) ? split : (size_t)between(rng, 0, (int64_t)plan->split_count - 1);
        if (!ended[split]) {
            step next = draw_step(rng, plan, split, sent[split]);
            sent[split] += next.count;
            ended[split] = next.kind == END;
            open -= ended[split];
            APPEND(&plan->script, next);
        }
    }
}

void draw_input(dice *rng, job_plan *plan)
{
    habits style;
    style.name_width = ONE_OF(rng, 0, 0, 1, 8, 16, MAX_NAME - 1);
    style.account_stride = ONE_OF(rng, 1, 1, -3, INT64_C(1) << 40);
    style.missing_odds = (uint64_t)ONE_OF(rng, 2, 5, 1000);
    style.whole_range = ONE_OF(rng, 3, 1000, INT64_C(1) << 32);
    style.records_per_100_ticks =
        plan->kind == LARGE_JOB ? ONE_OF(rng, 300, 10000) : ONE_OF(rng, 10, 40, 100, 100, 500);
    style.origin = plan->kind == CLOCKED_JOB ? 0 : draw_origin(rng, plan);
    for (size_t i = 0; i < plan->split_count; i++) {
        draw_split(rng, plan, &style, &plan->splits[i]);
    }
    if (is_live(plan)) {
        draw_script(rng, plan);
    }
}
