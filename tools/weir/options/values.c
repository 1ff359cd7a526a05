#include "values.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct word {
    const char *name;
    int value;
};

static void refuse(weir_job *job, enum option_id id, const char *text, const char *expected)
{
    weir_job_fail(job, WEIR_INVALID, "--%s: \"%s\" is not %s", option_name(id), text, expected);
}

static const struct word *find_word(const struct word *words, const char *text)
{
    while (words->name && strcasecmp(words->name, text) != 0) {
        words++;
    }
    return words->name ? words : NULL;
}

weir_duration value_duration(weir_job *job, enum option_id id, const char *text,
                             enum sign_rule rule)
{
    weir_duration duration = {0};
    if (strcmp(text, "0") != 0 && !parse_duration(text, &duration)) {
        refuse(job, id, text, "a duration with a unit, such as 500ms, 5s, 10m, 1h or 7d");
    } else if (rule == POSITIVE && duration.nanoseconds <= 0) {
        refuse(job, id, text, "longer than zero");
    } else if (rule == NOT_NEGATIVE && duration.nanoseconds < 0) {
        refuse(job, id, text, "zero or longer");
    }
    return duration;
}

size_t value_count(weir_job *job, enum option_id id, const char *text, size_t most)
{
    char *end = NULL;
    unsigned long long count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || count == 0 || count > most) {
        refuse(job, id, text, value_printf(job, "a whole number from 1 to %zu", most));
        return 1;
    }
    return (size_t)count;
}

size_t value_bytes(weir_job *job, enum option_id id, const char *text)
{
    static const struct word shifts[] = {
        {"K", 10},  {"KB", 10},  {"KiB", 10}, {"M", 20},  {"MB", 20},  {"MiB", 20}, {"G", 30},
        {"GB", 30}, {"GiB", 30}, {"T", 40},   {"TB", 40}, {"TiB", 40}, {NULL, 0}};
    char *unit = NULL;
    double number = strtod(text, &unit);
    const struct word *shift = find_word(shifts, unit + strspn(unit, " "));
    double bytes = shift ? number * (double)(UINT64_C(1) << shift->value) : 0;
    if (!isdigit((unsigned char)*text) || bytes < 1 || bytes >= (double)SIZE_MAX) {
        refuse(job, id, text, "a size with a unit, such as 500M or 1.5G");
        return 1;
    }
    return (size_t)bytes;
}

char value_character(weir_job *job, enum option_id id, const char *text)
{
    static const struct word names[] = {{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '},
                                        {"comma", ','}, {"semicolon", ';'}, {"point", '.'},
                                        {"dot", '.'},   {NULL, 0}};
    const struct word *word = find_word(names, text);
    if (word) {
        return (char)word->value;
    }
    if (strlen(text) != 1) {
        refuse(job, id, text, "a single ASCII character");
    }
    return text[0];
}

weir_unit value_unit(weir_job *job, enum option_id id, const char *text)
{
    static const struct word units[] = {{"iso", WEIR_NO_UNIT},     {"s", WEIR_SECONDS},
                                        {"ms", WEIR_MILLISECONDS}, {"us", WEIR_MICROSECONDS},
                                        {"ns", WEIR_NANOSECONDS},  {NULL, 0}};
    bool output = id == OPTION_OUTPUT_TIME;
    const struct word *word = find_word(output ? units : units + 1, text);
    if (!word) {
        refuse(job, id, text, output ? "iso, s, ms, us or ns" : "s, ms, us or ns");
    }
    return word ? (weir_unit)word->value : WEIR_NO_UNIT;
}

weir_format value_format(weir_job *job, enum option_id id, const char *text)
{
    static const struct word formats[] = {{"table", WEIR_TABLE},       {"sqlite", WEIR_SQLITE},
                                          {"csv", WEIR_CSV},           {"tsv", WEIR_TSV},
                                          {"jsonl", WEIR_JSON_LINES},  {"json", WEIR_JSON_LINES},
                                          {"ndjson", WEIR_JSON_LINES}, {NULL, 0}};
    bool output = id == OPTION_OUTPUT_FORMAT;
    const struct word *word = find_word(output ? formats : formats + 2, text);
    if (!word) {
        refuse(job, id, text, output ? "csv, tsv, jsonl, table or sqlite" : "csv, tsv or jsonl");
    }
    return word ? (weir_format)word->value : WEIR_AUTO_FORMAT;
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--) {
        text[length - 1] = '\0';
    }
    return text;
}

/* As strsep, except that a separator after a backslash is part of the text. */
static char *take_part(char **rest, char separator)
{
    char *part = *rest;
    char *from = part;
    char *to = part;
    while (*from && *from != separator) {
        from += from[0] == '\\' && from[1] == separator;
        *to++ = *from++;
    }
    *rest = *from ? from + 1 : NULL;
    *to = '\0';
    return part;
}

char **value_list(weir_job *job, enum option_id id, const char *text, char separator)
{
    static char *none[] = {NULL};
    char *rest = text ? weir_job_strdup(job, text) : NULL;
    char **parts = rest ? weir_job_alloc(job, (strlen(text) + 2) * sizeof *parts) : NULL;
    for (size_t i = 0; parts && rest; i++) {
        parts[i] = trim(take_part(&rest, separator));
        if (!*parts[i]) {
            weir_job_fail(job, WEIR_INVALID, "--%s: \"%s\" has an empty part", option_name(id),
                          text);
        }
    }
    return parts ? parts : none;
}

const char *value_printf(weir_job *job, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        weir_job_fail(job, WEIR_NO_MEMORY, "out of memory");
        return "";
    }
    const char *kept = weir_job_strdup(job, text);
    free(text);
    return kept ? kept : "";
}
