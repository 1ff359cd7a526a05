#include "survey.h"

#include <stdlib.h>

#include <weir/weir.h>

#include "../options/values.h"
#include "../run/aggregates.h"
#include "../run/plan.h"
#include "../run/source.h"

bool only_improves(const struct options *options)
{
    return !options->text[OPTION_SLIDING] || !options->text[OPTION_LATENESS];
}

/* ---- The source ---- */

static size_t offset_of(const struct record *record, const char *name)
{
    const weir_field *field = record->type ? weir_type_field(record->type, name) : NULL;
    return field ? field->offset : 0;
}

static void use_keys(struct survey *survey, struct record *record)
{
    char **keys = value_list(record->job, OPTION_KEY, survey->options->text[OPTION_KEY], ',');
    size_t count = 0;
    while (keys[count]) {
        count++;
    }
    survey->key_offsets = weir_job_alloc(record->job, (count + 1) * sizeof(size_t));
    for (size_t i = 0; survey->key_offsets && i < count; i++) {
        survey->key_offsets[survey->key_count++] =
            offset_of(record, record_use(record, keys[i], USE_NAME, false));
    }
}

/* It reads the columns that weir run would, so that the same rows are bad. */
static void open_source(struct survey *survey, weir_job *job)
{
    struct options options = *survey->options;
    char *const *text = options.text;
    struct record record = record_new(job);
    const char *time = record_use(&record, text[OPTION_TIME], USE_TIME, false);
    aggregates_parse(&record, text[OPTION_AGG] ? text[OPTION_AGG] : "count");
    use_keys(survey, &record);
    const char *arrival =
        text[OPTION_ARRIVAL] ? record_use(&record, text[OPTION_ARRIVAL], USE_TIME, false) : time;
    survey->time_offset = offset_of(&record, time);
    survey->arrival_offset = offset_of(&record, arrival);
    survey->place_offset = weir_type_add_place(record.type);
    survey->record_size = record.type ? record.type->size : 0;

    char no_delay[] = "0";
    options.text[OPTION_BOUND] = no_delay;
    survey->source = source_open(&options, &record, time);
    if (survey->arrival_offset != survey->time_offset) {
        weir_set_optional_time(survey->source, arrival);
    }
    survey->arrival = text[OPTION_ARRIVAL]           ? ARRIVAL_FROM_COLUMN
                      : weir_is_live(survey->source) ? ARRIVAL_FROM_CLOCK
                                                     : NO_ARRIVAL;
    if (text[OPTION_TIME_UNIT]) {
        survey->unit = value_unit(job, OPTION_TIME_UNIT, text[OPTION_TIME_UNIT]);
    }
    if (text[OPTION_MAX_JUMP]) {
        weir_discard(weir_side(survey->source, WEIR_FUTURE));
    }
}

/* ---- Sightings ---- */

WEIR_TYPE(brief_type, struct sighting, WEIR_FIELD(struct sighting, latest));

/* Only listed fields become columns. The other members travel with them. */
WEIR_TYPE(stored_type, struct sighting, WEIR_FIELD(struct sighting, origin),
          WEIR_FIELD(struct sighting, line), WEIR_FIELD(struct sighting, event_time_ms),
          WEIR_FIELD(struct sighting, arrival_time_ms), WEIR_FIELD(struct sighting, delay_ms),
          WEIR_FIELD(struct sighting, transport_ms));

static weir_type sighting_type(const struct survey *survey, weir_job *job)
{
    size_t fixed = stored_type.field_count;
    weir_field *fields = weir_job_alloc(job, (fixed + survey->key_count) * sizeof *fields);
    if (!survey->options->text[OPTION_SQLITE] || !fields) {
        return (weir_type){"sighting", offsetof(struct sighting, origin), brief_type.fields, 1};
    }
    weir_type type = {"sighting", sizeof(struct sighting), fields, 0};
    for (; type.field_count < fixed; type.field_count++) {
        fields[type.field_count] = stored_type.fields[type.field_count];
    }
    for (size_t i = 0; i < survey->key_count; i++, type.size += sizeof(weir_str)) {
        fields[type.field_count++] =
            (weir_field){i == 0 ? "key" : value_printf(job, "key_%zu", i + 1), WEIR_KIND_STR,
                         WEIR_NO_UNIT, type.size, sizeof(weir_str)};
    }
    return type;
}

static void spool_late_rows(weir_context *context, const void *records, size_t count, void *user)
{
    struct survey *survey = user;
    for (size_t i = 0; i < count; i++) {
        const struct sighting *late =
            (const struct sighting *)((const char *)records + i * survey->sighting_size);
        struct spooled row = {.time = weir_time_of(context, i), .latest = late->latest};
        if (!spool_add(&survey->spool, &late->split->lane, row, context)) {
            return;
        }
    }
}

/* Most rows that are behind are still in time for their window at any bound. The window itself
 * picks out the others, which spares every trial the rest. */
static void plan_sieve(struct survey *survey, weir_stream *sightings)
{
    struct options strict = *survey->options;
    strict.text[OPTION_LATENESS] = NULL;
    weir_stream *window = plan_bare_window(&strict, sightings);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_discard(window);
    weir_to_callback(weir_side(window, WEIR_LATE), spool_late_rows, survey);
}

static void choose_what_to_keep(struct survey *survey)
{
    const struct options *options = survey->options;
    if (!options_have_window(options)) {
        survey->keeps = KEEP_NONE;
    } else if (options->text[OPTION_SESSION]) {
        survey->keeps = KEEP_ALL_KEYED;
    } else {
        /* A listener's rows meet the watermarks of other connections, as timing has it. */
        bool can_sieve = only_improves(options) && !options->text[OPTION_LISTEN];
        survey->keeps = can_sieve ? KEEP_LATE : KEEP_BEHIND;
    }
}

void survey_plan(struct survey *survey, weir_job *job, struct report *report)
{
    *survey = (struct survey){.options = report->options, .spool = EMPTY_SPOOL};
    survey->splits = calloc(WEIR_MAX_SPLITS, sizeof(struct split *));
    if (!survey->splits) {
        weir_job_fail(job, WEIR_NO_MEMORY, "out of memory");
    }
    choose_what_to_keep(survey);
    plan_threads(job, survey->options);
    open_source(survey, job);
    if (weir_job_status(job) != WEIR_OK) {
        return;
    }
    report_watch(report, survey->source, NULL);
    plan_bad_rows(report);

    weir_type type = sighting_type(survey, job);
    survey->sighting_size = type.size;
    weir_stream *sightings = weir_map(survey->source, &type, measure_rows, survey);
    const char *database = survey->options->text[OPTION_SQLITE];
    if (database) {
        plan_file(report, sightings, database, WEIR_SQLITE, "delays");
    }
    if (survey->keeps == KEEP_LATE) {
        plan_sieve(survey, sightings);
    } else if (!database) {
        weir_discard(sightings);
    }
}

/* ---- Splits ---- */

struct split *survey_split(struct survey *survey, size_t input)
{
    struct split *split = survey->splits[input];
    if (!split && (split = survey->splits[input] = calloc(1, sizeof *split))) {
        split->name = weir_place_name(survey->source, input);
        split->latest = WEIR_TIME_MIN;
        split->resolution = WEIR_MILLISECONDS;
        order_init(&split->order);
    }
    return split;
}

bool survey_finish(struct survey *survey)
{
    struct measures *total = &survey->total;
    survey->resolution = WEIR_MILLISECONDS;
    while (survey->split_count < WEIR_MAX_SPLITS &&
           weir_place_name(survey->source, survey->split_count)) {
        struct split *split = survey_split(survey, survey->split_count++);
        if (!split || !histogram_merge(&total->delays, &split->measures.delays) ||
            !histogram_merge(&total->transport, &split->measures.transport) ||
            !histogram_merge(&total->early, &split->measures.early)) {
            return false;
        }
        order_judge(&split->order, 0);
        if (split->resolution < survey->resolution) {
            survey->resolution = split->resolution;
        }
    }
    return true;
}

static void measures_free(struct measures *measures)
{
    histogram_free(&measures->delays);
    histogram_free(&measures->transport);
    histogram_free(&measures->early);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; survey->splits && i < WEIR_MAX_SPLITS; i++) {
        if (survey->splits[i]) {
            measures_free(&survey->splits[i]->measures);
            lane_free(&survey->splits[i]->lane);
            free(survey->splits[i]);
        }
    }
    free((void *)survey->splits);
    measures_free(&survey->total);
    spool_free(&survey->spool);
}
