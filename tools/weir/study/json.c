#include "json.h"

#include <inttypes.h>

#include <weir/text.h>

static int64_t to_ms(weir_time time)
{
    return time / WEIR_MILLISECONDS;
}

static void json_open(const struct study *study, const char *type)
{
    printf("{\"line\":%zu,\"type\":\"%s\"", study->step->line, type);
}

static void json_key(weir_str key)
{
    fputs(",\"key\":", stdout);
    weir_write_json_string(stdout, key);
}

static void json_integer(const char *name, int64_t value)
{
    printf(",\"%s\":%" PRId64, name, value);
}

static void json_watermark(struct study *study, size_t task, weir_time watermark)
{
    json_open(study, "watermark");
    json_integer("task", (int64_t)task);
    if (watermark == WEIR_TIME_MAX) {
        fputs(",\"time\":null", stdout);
    } else {
        json_integer("time", to_ms(watermark));
    }
    puts("}");
}

static void json_result(struct study *study, size_t task, const struct study_result *result)
{
    (void)task;
    json_open(study, "result");
    json_key(result->key);
    json_integer("start", to_ms(result->window_start));
    json_integer("end", to_ms(result->window_end));
    json_integer("count", result->count);
    json_integer("sum", result->sum);
    json_integer("min", result->min);
    json_integer("max", result->max);
    printf(",\"firing\":\"%s\"}\n", weir_firing_name(result->firing));
}

static void json_event(const struct study *study, const char *type, const struct study_event *event)
{
    json_open(study, type);
    json_key(event->key);
    json_integer("time", to_ms(event->time));
    json_integer("value", event->value);
    puts("}");
}

static void json_late(struct study *study, const struct study_event *event)
{
    json_event(study, "late", event);
}

static void json_future(struct study *study, const struct study_event *event)
{
    json_event(study, "future", event);
}

const struct study_view json_view = {
    .watermark = json_watermark,
    .result = json_result,
    .late = json_late,
    .future = json_future,
};
