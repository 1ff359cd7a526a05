/* The tumble job, with keys that are not one integer. Each stands for an event's own key, so the
 * results are those of tumble. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stages.h"

#define HEX_DIGITS 16

/* The dataset's events, in another form. */
struct converted {
    void *records[SOURCES];
    char *text[SOURCES];
};

struct text_event {
    int64_t ts;
    weir_str key;
    int64_t value;
};
WEIR_TYPE(text_event_type, struct text_event, WEIR_TIME(struct text_event, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct text_event, key), WEIR_FIELD(struct text_event, value));

struct text_result {
    weir_time window_start;
    weir_str key;
    int64_t count;
    int64_t figure;
};
WEIR_TYPE(text_result_type, struct text_result, WINDOW_FIELDS(struct text_result),
          WEIR_FIELD(struct text_result, figure));

struct flow_event {
    int64_t ts;
    uint64_t key;
    uint16_t port;
    uint8_t protocol;
    int32_t value;
};
WEIR_TYPE(flow_event_type, struct flow_event, WEIR_TIME(struct flow_event, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct flow_event, key), WEIR_FIELD(struct flow_event, port),
          WEIR_FIELD(struct flow_event, protocol), WEIR_FIELD(struct flow_event, value));

static void free_converted(void *prepared)
{
    struct converted *converted = prepared;
    for (size_t source = 0; source < SOURCES; source++) {
        free(converted->records[source]);
        free(converted->text[source]);
    }
    free(converted);
}

/* Every event has its own copy of its key's text, as it would after parsing. */
static void *spell_keys(const struct dataset *dataset)
{
    struct converted *converted = allocate(1, sizeof *converted);
    for (size_t source = 0; source < SOURCES; source++) {
        const struct event *events = dataset->events[source];
        struct text_event *records = allocate(dataset->count, sizeof *records);
        char *text = allocate(dataset->count + 1, HEX_DIGITS);
        converted->records[source] = records;
        converted->text[source] = text;
        for (size_t i = 0; i < dataset->count; i++, text += HEX_DIGITS) {
            snprintf(text, HEX_DIGITS + 1, "%016" PRIx64, events[i].key);
            records[i] = (struct text_event){events[i].ts, {text, HEX_DIGITS}, events[i].value};
        }
    }
    return converted;
}

static void tally_text_results(weir_context *context, const void *records, size_t count,
                               void *trial)
{
    struct tally tally = {0};
    for (const struct text_result *result = records; count > 0; result++, count--) {
        char digits[HEX_DIGITS + 1] = {0};
        memcpy(digits, result->key.data, HEX_DIGITS);
        tally_result(&tally, strtoull(digits, NULL, 16), to_ms(result->window_start), result->count,
                     result->figure);
    }
    add_tally(context, trial, tally);
}

static weir_stream *keyed_records(struct trial *trial, const weir_type *type, const char *fields)
{
    const struct converted *converted = trial->prepared;
    return weir_key_by(in_event_time(from_arrays(trial, type, converted->records)), fields);
}

static void build_string_key(struct trial *trial)
{
    weir_stream *keyed = keyed_records(trial, &text_event_type, "key");
    to_tally(trial, count_and_sum(open_window(trial, keyed, &text_result_type)),
             tally_text_results);
}

static void *widen_keys(const struct dataset *dataset)
{
    struct converted *converted = allocate(1, sizeof *converted);
    for (size_t source = 0; source < SOURCES; source++) {
        struct flow_event *records = allocate(dataset->count, sizeof *records);
        converted->records[source] = records;
        for (size_t i = 0; i < dataset->count; i++) {
            struct event event = dataset->events[source][i];
            records[i] = (struct flow_event){event.ts, event.key, (uint16_t)event.key,
                                             (uint8_t)(event.key >> 16), (int32_t)event.value};
        }
    }
    return converted;
}

static void build_composite_key(struct trial *trial)
{
    weir_stream *keyed = keyed_records(trial, &flow_event_type, "key,port,protocol");
    to_tally(trial, count_and_sum(open_window(trial, keyed, result_type)), tally_results);
}

/* clang-format off */
const struct workload key_workloads[] = {
    {"string-key", "tumble, keyed by a string of 16 bytes",
     TUMBLE, .prepare = spell_keys, .release = free_converted, .build = build_string_key,
     .measure = measure_sum},
    {"composite-key", "tumble, keyed by three fields of 11 bytes in all",
     TUMBLE, .prepare = widen_keys, .release = free_converted, .build = build_composite_key,
     .measure = measure_sum},
    {0},
};
/* clang-format on */
