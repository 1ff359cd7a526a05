/* What the survey does with each row. */
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <weir/weir.h>

#include "survey.h"

/* 1980 and 2100: the years between which the readers take a number for a time. */
#define PLAUSIBLE_FROM (INT64_C(315532800) * WEIR_SECONDS)
#define PLAUSIBLE_UNTIL (INT64_C(4102444800) * WEIR_SECONDS)

/* Records of one split, and room for their sightings. */
struct run {
    struct survey *survey;
    struct split *split;
    weir_context *context;
    const char *records;
    char *sightings;
    size_t count;
};

static const void *member(const struct run *run, size_t index, size_t offset)
{
    return run->records + index * run->survey->record_size + offset;
}

static weir_time time_of(const struct run *run, size_t index)
{
    return *(const weir_time *)member(run, index, run->survey->time_offset);
}

static const weir_place *place_of(const struct run *run, size_t index)
{
    return member(run, index, run->survey->place_offset);
}

static weir_str key_of(const struct run *run, size_t index, size_t column)
{
    return *(const weir_str *)member(run, index, run->survey->key_offsets[column]);
}

static struct sighting *sighting_of(const struct run *run, size_t index)
{
    return (struct sighting *)(run->sightings + index * run->survey->sighting_size);
}

/* WEIR_TIME_MIN if there is none. */
static weir_time arrival_of(const struct run *run, size_t index, weir_time now)
{
    if (run->survey->arrival == ARRIVAL_FROM_COLUMN) {
        return *(const weir_time *)member(run, index, run->survey->arrival_offset);
    }
    return run->survey->arrival == ARRIVAL_FROM_CLOCK ? now : WEIR_TIME_MIN;
}

/* ---- Disorder ---- */

static void refine_resolution(struct split *split, weir_time time)
{
    if (split->resolution > WEIR_NANOSECONDS) {
        split->resolution = time % WEIR_MICROSECONDS == 0 ? WEIR_MICROSECONDS : WEIR_NANOSECONDS;
    }
}

/* A count of seconds that is read as milliseconds lands in January 1970. */
static void check_unit(const struct run *run, size_t index)
{
    struct split *split = run->split;
    weir_time time = time_of(run, index);
    int64_t count = time / run->survey->unit;
    for (int64_t unit = WEIR_MICROSECONDS; unit <= WEIR_SECONDS; unit *= 1000) {
        if (count >= PLAUSIBLE_FROM / unit && count < PLAUSIBLE_UNTIL / unit) {
            if (split->misread.count == 0) {
                split->first_misread = time;
                split->likelier_unit = (weir_unit)unit;
            }
            suspects_add(&split->misread, place_of(run, index)->line, 0);
        }
    }
}

static bool measure_delays(struct run run)
{
    struct split *split = run.split;
    weir_time latest = split->latest;
    for (size_t i = 0; i < run.count; i++) {
        weir_time time = time_of(&run, i);
        int64_t line = place_of(&run, i)->line;
        int64_t delay = lead_over(latest, time);
        if (!histogram_add(&split->measures.delays, delay)) {
            return false;
        }
        if (delay > split->largest_delay) {
            split->largest_delay = delay;
            split->largest_delay_line = line;
        }
        if (time % WEIR_MILLISECONDS != 0) {
            refine_resolution(split, time);
        }
        if (time < PLAUSIBLE_FROM && run.survey->unit != WEIR_NO_UNIT) {
            check_unit(&run, i);
        }
        order_add(&split->order, time, line);
        struct sighting *sighting = sighting_of(&run, i);
        sighting->latest = latest;
        sighting->split = split;
        latest = time > latest ? time : latest;
    }
    split->latest = latest;
    return true;
}

/* ---- Transport ---- */

static void note_fast_clock(const struct run *run, size_t index, int64_t lead)
{
    struct suspect *kept = suspects_add(&run->split->fast_clocks, place_of(run, index)->line, lead);
    weir_str key = kept && run->survey->key_count > 0 ? key_of(run, index, 0) : (weir_str){0};
    if (key.data) {
        snprintf(kept->key, sizeof kept->key, "%.*s", (int)key.length, key.data);
    }
}

static bool measure_transport(struct run run, weir_time now)
{
    struct measures *measures = &run.split->measures;
    bool fits = true;
    for (size_t i = 0; fits && i < run.count; i++) {
        weir_time time = time_of(&run, i);
        weir_time arrival = arrival_of(&run, i, now);
        if (arrival == WEIR_TIME_MIN) {
            suspects_add(&run.split->undated, place_of(&run, i)->line, 0);
        } else if (arrival >= time) {
            fits = histogram_add(&measures->transport, lead_over(arrival, time));
        } else {
            fits = histogram_add(&measures->early, lead_over(time, arrival));
            note_fast_clock(&run, i, lead_over(time, arrival));
        }
    }
    return fits;
}

/* ---- Keys, the spool and the database ---- */

static uint64_t hash_key(const struct run *run, size_t index)
{
    uint64_t hash = 0;
    for (size_t column = 0; column < run->survey->key_count; column++) {
        weir_str key = key_of(run, index, column);
        hash = XXH3_64bits_withSeed(key.data ? key.data : "", key.length, hash);
    }
    return hash;
}

static void follow_keys(struct run run, bool spools)
{
    struct split *split = run.split;
    for (size_t i = 0; i < run.count; i++) {
        struct spooled row = {.time = time_of(&run, i), .key = hash_key(&run, i)};
        split->key_changes += row.key != split->key;
        split->key = row.key;
        if (spools && !spool_add(&run.survey->spool, &split->lane, row, run.context)) {
            return;
        }
    }
}

static void spool_rows_behind(struct run run)
{
    for (size_t i = 0; i < run.count; i++) {
        struct spooled row = {.time = time_of(&run, i), .latest = sighting_of(&run, i)->latest};
        if (row.time < row.latest &&
            !spool_add(&run.survey->spool, &run.split->lane, row, run.context)) {
            return;
        }
    }
}

static weir_number in_milliseconds(int64_t nanoseconds)
{
    int64_t whole = nanoseconds / WEIR_MILLISECONDS;
    double rest = (double)(nanoseconds % WEIR_MILLISECONDS) / WEIR_MILLISECONDS;
    return rest == 0 ? (weir_number){.integer = whole, .form = WEIR_INTEGER}
                     : (weir_number){.real = (double)whole + rest, .form = WEIR_REAL};
}

static void fill_columns(struct run run, weir_time now)
{
    weir_str origin = {run.split->name, strlen(run.split->name)};
    for (size_t i = 0; i < run.count; i++) {
        struct sighting *row = sighting_of(&run, i);
        weir_time time = time_of(&run, i);
        weir_time arrival = arrival_of(&run, i, now);
        row->origin = origin;
        row->line = place_of(&run, i)->line;
        row->event_time_ms = in_milliseconds(time);
        row->delay_ms = in_milliseconds(lead_over(row->latest, time));
        row->arrival_time_ms = row->transport_ms = (weir_number){.form = WEIR_MISSING};
        if (arrival != WEIR_TIME_MIN) {
            row->arrival_time_ms = in_milliseconds(arrival);
            row->transport_ms =
                in_milliseconds(lead_over(arrival, time) - lead_over(time, arrival));
        }
        for (size_t column = 0; column < run.survey->key_count; column++) {
            row->keys[column] = key_of(&run, i, column);
        }
    }
}

/* Fails when out of memory. */
static bool measure_run(struct run run)
{
    const struct survey *survey = run.survey;
    weir_time now = weir_now(run.context);
    if (!measure_delays(run) || (survey->arrival != NO_ARRIVAL && !measure_transport(run, now))) {
        return false;
    }
    if (survey->key_count > 0 || survey->keeps == KEEP_ALL_KEYED) {
        follow_keys(run, survey->keeps == KEEP_ALL_KEYED);
    }
    if (survey->keeps == KEEP_BEHIND) {
        spool_rows_behind(run);
    }
    if (survey->options->text[OPTION_SQLITE]) {
        fill_columns(run, now);
    }
    return true;
}

void measure_rows(weir_context *context, const void *records, void *results, size_t count,
                  void *user)
{
    /* The map runs in the source's own task, where a batch comes from one split. */
    struct run run = {user, NULL, context, records, results, count};
    uint64_t input = place_of(&run, 0)->input;
    if (input >= WEIR_MAX_SPLITS) {
        weir_fail(context, "weir advise measures at most %d connections", WEIR_MAX_SPLITS);
    } else if (!(run.split = survey_split(run.survey, input)) || !measure_run(run)) {
        weir_job_fail(weir_context_job(context), WEIR_NO_MEMORY, "out of memory");
    }
}
