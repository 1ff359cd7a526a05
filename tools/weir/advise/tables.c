#include "tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#define APPEND(array, ...) append(array, sizeof(array), __VA_ARGS__)

static void append(char *text, size_t size, const char *format, ...) WEIR_PRINTF(3);

static void append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

double on_log_scale(uint64_t count, uint64_t rows)
{
    return count == 0 ? 0 : log1p((double)count) / log1p((double)rows);
}

/* ---- A row for each split ---- */

/* `split` is NULL in the row for all of them. */
typedef struct table_row row_fn(const struct measures *measures, const struct split *split);

static bool is_worse(const struct survey *survey, size_t first, size_t second)
{
    int64_t delay = survey->splits[first]->largest_delay;
    int64_t other = survey->splits[second]->largest_delay;
    return delay > other || (delay == other && first < second);
}

/* The split that is last among the worst SHOWN_SPLITS. */
static size_t last_shown(const struct survey *survey)
{
    size_t last = SIZE_MAX;
    for (size_t rank = 0; rank < SHOWN_SPLITS && rank < survey->split_count; rank++) {
        size_t next = SIZE_MAX;
        for (size_t i = 0; i < survey->split_count; i++) {
            if ((rank == 0 || is_worse(survey, last, i)) &&
                (next == SIZE_MAX || is_worse(survey, i, next))) {
                next = i;
            }
        }
        last = next;
    }
    return last;
}

static void add_splits(const struct survey *survey, struct table *table, row_fn *make_row)
{
    size_t last = last_shown(survey);
    table->label_heading = "input";
    for (size_t i = 0; i < survey->split_count; i++) {
        if (!is_worse(survey, last, i)) {
            table->rows[table->row_count] =
                make_row(&survey->splits[i]->measures, survey->splits[i]);
            table->rows[table->row_count++].label = survey->splits[i]->name;
        }
    }
    if (survey->split_count > 1) {
        table->rows[table->row_count] = make_row(&survey->total, NULL);
        table->rows[table->row_count++].label = "(all)";
    }
    if (survey->split_count > SHOWN_SPLITS) {
        APPEND(table->note, " Of %zu inputs, these have the largest delays; --json lists all.",
               survey->split_count);
    }
}

static struct table_row disorder_row(const struct measures *measures, const struct split *split)
{
    struct spread all = spread_of_delays(measures);
    uint64_t behind = histogram_count_above(&measures->delays, 0);
    return (struct table_row){
        .cells = {spell_count(all.count), spell_count(behind), spell_share(behind, all.count),
                  spell_duration(all.p50), spell_duration(all.p90), spell_duration(all.p99),
                  spell_duration(all.max),
                  split && behind > 0 ? spell_count((uint64_t)split->largest_delay_line)
                                      : (struct spelt){"-"}}};
}

void tabulate_disorder(const struct advice *advice, struct table *table)
{
    *table = (struct table){
        .title = "Disorder",
        .note =
            "A row's delay is how far it is behind the largest time before it in its own input. "
            "Only this decides the bound.",
        .headings = {"rows", "behind", "share", "p50", "p90", "p99", "max", "at line"}};
    add_splits(advice->survey, table, disorder_row);
}

static struct table_row transport_row(const struct measures *measures, const struct split *split)
{
    (void)split;
    struct spread all = spread_of_transport(measures);
    return (struct table_row){.cells = {spell_count(all.count), spell_duration(all.min),
                                        spell_duration(all.p50), spell_duration(all.p90),
                                        spell_duration(all.p99), spell_duration(all.max)}};
}

void tabulate_transport(const struct advice *advice, struct table *table)
{
    *table = (struct table){.title = "Transport delay",
                            .headings = {"rows", "min", "p50", "p90", "p99", "max"}};
    APPEND(table->note, "%s minus event time. A delay that all rows share needs no bound.",
           advice->survey->arrival == ARRIVAL_FROM_CLOCK ? "The clock as each row was read,"
                                                         : "Arrival");
    if (spread_of_transport(&advice->survey->total).count > 0) {
        add_splits(advice->survey, table, transport_row);
    }
}

/* ---- Bounds ---- */

static void describe_window(const struct options *options, struct table *table)
{
    if (!options_have_window(options)) {
        APPEND(table->note, "With no window chosen, every row behind the watermark counts as late, "
                            "which is the most that any window loses. --tumbling, --sliding or "
                            "--session gives the figures for yours.");
        return;
    }
    APPEND(table->note, "What weir run gives with");
    const enum option_id shown[] = {options_window(options), OPTION_OFFSET, OPTION_LATENESS};
    for (size_t i = 0; i < sizeof shown / sizeof shown[0]; i++) {
        if (options->text[shown[i]]) {
            APPEND(table->note, " --%s %.60s", option_name(shown[i]), options->text[shown[i]]);
        }
    }
    APPEND(table->note, ".%s%s%s",
           options->text[OPTION_SLIDING]
               ? " A row that misses only some of its windows is not late."
               : "",
           options->text[OPTION_LATENESS] ? "" : " Only --lateness makes a window fire again.",
           options->text[OPTION_LISTEN] ? " Each connection is judged as a file would be." : "");
}

void tabulate_bounds(const struct advice *advice, struct table *table)
{
    *table =
        (struct table){.title = "Bounds",
                       .headings = {"bound", "late rows", "share", "re-firings", "added latency"}};
    describe_window(advice->survey->options, table);
    for (size_t i = 0; i < advice->outcome_count; i++) {
        struct outcome outcome = advice->outcomes[i];
        struct spelt latency = {""};
        APPEND(latency.text, "+%s", spell_duration(outcome.bound).text);
        table->rows[table->row_count++] =
            (struct table_row){.cells = {spell_duration(outcome.bound), spell_count(outcome.late),
                                         spell_share(outcome.late, advice->rows),
                                         spell_count(outcome.refirings), latency},
                               .marked = outcome.bound == advice->recommended.bound,
                               .bar = on_log_scale(outcome.late, advice->rows)};
    }
}

/* ---- Sentences ---- */

struct sentence verdict(const struct advice *advice)
{
    struct sentence sentence = {""};
    struct outcome best = advice->recommended;
    if (advice->rows == 0) {
        return (struct sentence){"The input has no rows, so there is no evidence for any bound."};
    }
    APPEND(sentence.text,
           "%s --max-late %g%%. It leaves %" PRIu64 " of %" PRIu64 " row%s late (%s)",
           best.late <= advice->allowed ? "Within 1%, this is the smallest bound that meets"
                                        : "Even the largest bound there is does not meet",
           advice->max_late_percent, best.late, advice->rows, plural(advice->rows),
           spell_share(best.late, advice->rows).text);
    if (advice->survey->options->text[OPTION_LATENESS]) {
        APPEND(sentence.text, ", causes %" PRIu64 " re-firing%s", best.refirings,
               plural(best.refirings));
    }
    if (best.bound > 0) {
        APPEND(sentence.text, " and holds each result back by %s", spell_duration(best.bound).text);
    }
    APPEND(sentence.text, ".%s",
           advice->finding_count > 0 ? " Deal with what no bound can fix first, and ask again."
                                     : "");
    return sentence;
}

struct sentence list_suspects(const struct finding *finding)
{
    struct sentence sentence = {""};
    uint64_t count = finding->suspects ? finding->suspects->count : 0;
    for (size_t i = 0; i < count && i < SHOWN_SUSPECTS; i++) {
        const struct suspect *suspect = &finding->suspects->worst[i];
        APPEND(sentence.text, "%s %" PRId64,
               i > 0       ? ","
               : count > 1 ? "Lines"
                           : "Line",
               suspect->line);
        if (suspect->lead > 0) {
            APPEND(sentence.text, " (+%s%s%s)", spell_duration(suspect->lead).text,
                   *suspect->key ? ", key " : "", suspect->key);
        }
    }
    if (count > SHOWN_SUSPECTS) {
        APPEND(sentence.text, " and %" PRIu64 " more", count - SHOWN_SUSPECTS);
    }
    APPEND(sentence.text, "%s", count > 0 ? "." : "");
    return sentence;
}
