#include "study_view.h"

#include <inttypes.h>
#include <string.h>

#include "command.h"

static int64_t to_ms(weir_time time)
{
    return time / WEIR_MILLISECONDS;
}

/* ---- JSON Lines ---- */

static void json_open(size_t line, const char *type)
{
    printf("{\"line\":%zu,\"type\":\"%s\"", line, type);
}

static void json_key(weir_str key)
{
    fputs(",\"key\":\"", stdout);
    const unsigned char *bytes = (const unsigned char *)key.data;
    for (size_t i = 0; i < key.length; i++) {
        if (bytes[i] < 0x20 || bytes[i] == 0x7f) {
            printf("\\u%04x", bytes[i]);
        } else if (bytes[i] == 0xc2 && bytes[i + 1] < 0xa0) {
            /* U+0080 to U+009F, which a terminal may also obey. The key is valid UTF-8. */
            printf("\\u%04x", bytes[++i]);
        } else if (bytes[i] == '"' || bytes[i] == '\\') {
            printf("\\%c", bytes[i]);
        } else {
            putchar(bytes[i]);
        }
    }
    putchar('"');
}

static void json_integer(const char *name, int64_t value)
{
    printf(",\"%s\":%" PRId64, name, value);
}

static void json_watermark(size_t line, size_t task, weir_time watermark)
{
    json_open(line, "watermark");
    json_integer("task", (int64_t)task);
    if (watermark == WEIR_TIME_MAX) {
        fputs(",\"time\":null", stdout);
    } else {
        json_integer("time", to_ms(watermark));
    }
    puts("}");
}

static void json_result(size_t line, const struct study_result *result)
{
    json_open(line, "result");
    json_key(result->key);
    json_integer("start", to_ms(result->window_start));
    json_integer("end", to_ms(result->window_end));
    json_integer("count", result->count);
    json_integer("sum", result->sum);
    json_integer("min", result->min);
    json_integer("max", result->max);
    printf(",\"firing\":\"%s\"}\n", weir_firing_name(result->firing));
}

static void json_late(size_t line, const struct study_event *event)
{
    json_open(line, "late");
    json_key(event->key);
    json_integer("time", to_ms(event->time));
    json_integer("value", event->value);
    puts("}");
}

const struct study_view json_view = {NULL, json_watermark, json_result, json_late};

/* ---- Plain lines: each step, and under it what it set off ---- */

static void plain_time(const char *before, weir_time time)
{
    if (time % WEIR_SECONDS == 0) {
        printf("%s%" PRId64 "s", before, time / WEIR_SECONDS);
    } else {
        printf("%s%" PRId64 "ms", before, to_ms(time));
    }
}

static void plain_word(const char *text, size_t length)
{
    putchar(' ');
    print_inert(stdout, (weir_str){text, length});
}

static void plain_event(const struct study_event *event)
{
    plain_word(event->key.data, event->key.length);
    plain_time(" ", event->time);
    printf(" %" PRId64, event->value);
}

static void plain_step(const struct scenario *scenario, const struct step *step)
{
    const char *source = scenario->sources[step->source].name;
    printf("%zu: %s", step->line, step_name(step->kind));
    plain_word(source, strlen(source));
    if (step->kind == STEP_EVENT) {
        plain_event(&(struct study_event){step->time, {step->key, strlen(step->key)}, step->value});
    } else if (step->kind == STEP_WATERMARK) {
        plain_time(" ", step->time);
    }
    putchar('\n');
}

static void plain_watermark(size_t line, size_t task, weir_time watermark)
{
    (void)line;
    printf("    task %zu: ", task);
    if (watermark == WEIR_TIME_MAX) {
        fputs("time ends", stdout);
    } else {
        plain_time("watermark ", watermark);
    }
    putchar('\n');
}

static void plain_result(size_t line, const struct study_result *result)
{
    (void)line;
    plain_time("    [", result->window_start);
    plain_time(", ", result->window_end);
    printf(") fires %s for", weir_firing_name(result->firing));
    plain_word(result->key.data, result->key.length);
    printf(": count %" PRId64 ", sum %" PRId64 ", min %" PRId64 ", max %" PRId64 "\n",
           result->count, result->sum, result->min, result->max);
}

static void plain_late(size_t line, const struct study_event *event)
{
    (void)line;
    fputs("    too late:", stdout);
    plain_event(event);
    putchar('\n');
}

const struct study_view plain_view = {plain_step, plain_watermark, plain_result, plain_late};
