#include "aggregates.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../command.h"
#include "../options/values.h"

enum shape {
    OF_NUMBERS,
    OF_VALUES, /* Text will do as well. */
    QUANTILE,
    WEIGHTED,
};

struct function {
    const char *name;
    enum shape shape;
    weir_aggregate_kind kind;
};

static const struct function functions[] = {
    {"count", OF_VALUES, WEIR_COUNT},      {"sum", OF_NUMBERS, WEIR_SUM},
    {"min", OF_NUMBERS, WEIR_MIN},         {"max", OF_NUMBERS, WEIR_MAX},
    {"mean", OF_NUMBERS, WEIR_MEAN},       {"avg", OF_NUMBERS, WEIR_MEAN},
    {"first", OF_VALUES, WEIR_FIRST},      {"last", OF_VALUES, WEIR_LAST},
    {"stddev", OF_NUMBERS, WEIR_STDDEV},   {"distinct", OF_VALUES, WEIR_DISTINCT},
    {.name = "median", .shape = QUANTILE}, {.name = "wmean", .shape = WEIGHTED},
};

static const struct function percentile = {.name = "p", .shape = QUANTILE};

static bool parse_function(weir_job *job, const char *name, struct aggregate *aggregate)
{
    struct guess guess = {.typed = name};
    aggregate->quantile = 0.5;
    for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++) {
        if (strcasecmp(name, functions[i].name) == 0) {
            aggregate->function = &functions[i];
            return true;
        }
        guess_consider(&guess, functions[i].name);
    }
    if (name[0] == 'p' && name[1] && !name[1 + strspn(name + 1, "0123456789.")]) {
        char *end = NULL;
        aggregate->function = &percentile;
        aggregate->quantile = strtod(name + 1, &end) / 100;
        if (!*end && aggregate->quantile <= 1) {
            return true;
        }
    }
    weir_job_fail(job, WEIR_INVALID, "--agg: unknown aggregate \"%s\"%s", name,
                  guess.best ? value_printf(job, "; did you mean \"%s\"?", guess.best)
                             : " (there are count, sum, min, max, mean, first, last, stddev, "
                               "distinct, median, p0 to p100 and wmean, as in sum:price; a comma "
                               "in a name is written \\,)");
    return false;
}

static bool parse_aggregate(weir_job *job, char *text, struct aggregate *aggregate)
{
    const char *function = strsep(&text, ":");
    if (!parse_function(job, function, aggregate)) {
        return false;
    }
    char *weight = text && aggregate->function->shape == WEIGHTED ? strrchr(text, ':') : NULL;
    if (weight) {
        *weight++ = '\0';
    }
    bool counts_rows = !text && aggregate->function == &functions[0];
    bool weighted = aggregate->function->shape == WEIGHTED;
    if ((!counts_rows && (!text || !*text)) || (weighted && (!weight || !*weight))) {
        weir_job_fail(job, WEIR_INVALID, "--agg: %s needs %s, as in %s:price%s", function,
                      weighted ? "two columns" : "a column", function, weighted ? ":volume" : "");
        return false;
    }
    aggregate->column = text;
    aggregate->weight = weight;
    aggregate->name = text ? value_printf(job, "%s_%s", function, text) : function;
    return true;
}

/* Where one aggregate needs a column to be numbers, the others share that field. */
static void choose_fields(struct record *record, struct aggregate *aggregates)
{
    for (struct aggregate *each = aggregates; each->name; each++) {
        if (each->function->shape != OF_VALUES) {
            each->field = record_use(record, each->column, USE_NUMBER, false);
        }
        if (each->weight) {
            each->weight_field = record_use(record, each->weight, USE_NUMBER, false);
        }
    }
    for (struct aggregate *each = aggregates; each->name; each++) {
        if (each->column && !each->field) {
            bool numeric = record_uses(record, each->column, USE_NUMBER);
            weir_aggregate_kind kind = each->function->kind;
            each->field = record_use(record, each->column, numeric ? USE_NUMBER : USE_VALUE, false);
            each->gives_text = !numeric && (kind == WEIR_FIRST || kind == WEIR_LAST);
        }
    }
}

const struct aggregate *aggregates_parse(struct record *record, const char *text)
{
    static const struct aggregate none = {0};
    char **parts = value_list(record->job, OPTION_AGG, text, ',');
    size_t count = 0;
    while (parts[count]) {
        count++;
    }
    struct aggregate *aggregates = weir_job_alloc(record->job, (count + 1) * sizeof *aggregates);
    for (size_t i = 0; i < count; i++) {
        if (!aggregates || !parse_aggregate(record->job, parts[i], &aggregates[i])) {
            return &none;
        }
    }
    if (!aggregates) {
        return &none;
    }
    choose_fields(record, aggregates);
    return aggregates;
}

void aggregates_add(const struct aggregate *aggregates, weir_stream *window)
{
    for (const struct aggregate *each = aggregates; each->name; each++) {
        if (each->function->shape == QUANTILE) {
            weir_aggregate_quantile(window, each->name, each->field, each->quantile);
        } else if (each->function->shape == WEIGHTED) {
            weir_aggregate_weighted_mean(window, each->name, each->field, each->weight_field);
        } else {
            weir_aggregate(window, each->name, each->function->kind, each->field);
        }
    }
}
