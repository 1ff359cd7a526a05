/* The advice as one JSON object. */
#include <inttypes.h>
#include <string.h>

#include <weir/weir.h>

#include "figures.h"

static void put_string(FILE *file, const char *name, const char *text)
{
    fprintf(file, "\"%s\":", name);
    weir_write_json_string(file, (weir_str){text, strlen(text)});
}

static void put_milliseconds(FILE *file, const char *name, int64_t nanoseconds)
{
    char text[WEIR_TIME_TEXT_SIZE];
    weir_format_time(text, nanoseconds, WEIR_MILLISECONDS);
    fprintf(file, "\"%s\":%s", name, text);
}

static void put_spread(FILE *file, const char *name, struct spread spread)
{
    const char *const names[] = {"min", "p50", "p90", "p99", "max"};
    const int64_t values[] = {spread.min, spread.p50, spread.p90, spread.p99, spread.max};
    fprintf(file, ",\"%s\":", name);
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        fputc(i == 0 ? '{' : ',', file);
        put_milliseconds(file, names[i], values[i]);
    }
    fputc('}', file);
}

static void put_measures(FILE *file, const struct measures *measures)
{
    struct spread all = spread_of_delays(measures);
    struct spread behind = spread_of_rows_behind(measures);
    struct spread transport = spread_of_transport(measures);
    fprintf(file, "\"rows\":%" PRIu64 ",\"behind\":%" PRIu64, all.count, behind.count);
    put_spread(file, "delay_ms", all);
    put_spread(file, "behind_delay_ms", behind);
    if (transport.count > 0) {
        put_spread(file, "transport_ms", transport);
    }
}

static void put_finding(FILE *file, const struct finding *finding)
{
    fprintf(file, "{\"kind\":\"%s\",", finding->kind);
    put_string(file, "input", finding->split->name);
    fputc(',', file);
    put_string(file, "title", finding->title);
    fputc(',', file);
    put_string(file, "message", finding->message);
    if (finding->suspects) {
        fprintf(file, ",\"rows\":%" PRIu64 ",\"lines\":[", finding->suspects->count);
        for (size_t i = 0; i < finding->suspects->count && i < MOST_SUSPECTS; i++) {
            fprintf(file, "%s%" PRId64, i > 0 ? "," : "", finding->suspects->worst[i].line);
        }
        fputc(']', file);
    }
    fputc('}', file);
}

static void put_lists(FILE *file, const struct advice *advice)
{
    fputs(",\"findings\":[", file);
    for (size_t i = 0; i < advice->finding_count; i++) {
        fputs(i > 0 ? "," : "", file);
        put_finding(file, &advice->findings[i]);
    }
    fputs("],\"bounds\":[", file);
    for (size_t i = 0; i < advice->outcome_count; i++) {
        struct outcome outcome = advice->outcomes[i];
        fputs(i > 0 ? ",{" : "{", file);
        put_milliseconds(file, "bound_ms", outcome.bound);
        fprintf(file, ",\"late\":%" PRIu64 ",\"refirings\":%" PRIu64 ",", outcome.late,
                outcome.refirings);
        put_milliseconds(file, "added_latency_ms", outcome.bound);
        fputc('}', file);
    }
    fputs("],\"splits\":[", file);
    for (size_t i = 0; i < advice->survey->split_count; i++) {
        const struct split *split = advice->survey->splits[i];
        fputs(i > 0 ? ",{" : "{", file);
        put_string(file, "input", split->name);
        fputc(',', file);
        put_measures(file, &split->measures);
        if (split->largest_delay > 0) {
            fprintf(file, ",\"max_delay_line\":%" PRId64, split->largest_delay_line);
        }
        fputc('}', file);
    }
    fputc(']', file);
}

void print_json(const struct advice *advice, FILE *file)
{
    const struct survey *survey = advice->survey;
    fputc('{', file);
    put_measures(file, &survey->total);
    fprintf(file, ",\"rejected\":%" PRIu64 ",\"future\":%" PRIu64 ",\"late_allowed\":%" PRIu64 ",",
            weir_stat(survey->source, WEIR_STAT_REJECTED),
            weir_stat(survey->source, WEIR_STAT_FUTURE), advice->allowed);
    put_milliseconds(file, "recommended_bound_ms", advice->recommended.bound);
    fprintf(file, ",\"late_at_recommended\":%" PRIu64 ",\"refirings_at_recommended\":%" PRIu64 ",",
            advice->recommended.late, advice->recommended.refirings);
    put_string(file, "command", advice->command);
    put_lists(file, advice);
    fputs("}\n", file);
}
