/* The tumble job, on records of other types. Each stands for an event, and its key for the event's
 * own, so the results are those of tumble. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"
#include "stages.h"

#define KEY_LENGTH 16 /* Of "k" and the digits of its number. */
#define LARGE_RECORD_SIZE 200

#define EVENT_FIELDS(record) \
    WEIR_TIME(record, ts, WEIR_MILLISECONDS), WEIR_FIELD(record, key), WEIR_FIELD(record, value)

static weir_stream *open_window_on(struct trial *trial, const weir_type *records, const char *key,
                                   const weir_type *results)
{
    weir_stream *keyed = weir_key_by(from_arrays(trial, records, trial->prepared), key);
    return count_and_sum(open_window(trial, keyed, results));
}

/* ---- A string for a key ---- */

struct text_event {
    int64_t ts;
    weir_str key;
    int64_t value;
};
WEIR_TYPE(text_event_type, struct text_event, EVENT_FIELDS(struct text_event));

struct text_result {
    weir_time window_start;
    weir_str key;
    int64_t count;
    int64_t figure;
};
WEIR_TYPE(text_result_type, struct text_result, WINDOW_FIELDS(struct text_result),
          WEIR_FIELD(struct text_result, figure));

/* Every event has its own copy of its key's text, as it would after parsing. */
static void *make_text_keys(const struct dataset *dataset)
{
    const struct recipe *recipe = &dataset->recipe;
    struct text_event *records = allocate(recipe->events, sizeof *records + KEY_LENGTH);
    struct text_event *record = records;
    char *text = (char *)(records + recipe->events);
    for (size_t source = 0; source < recipe->sources; source++) {
        for (size_t i = 0; i < dataset->sources[source].count; i++, text += KEY_LENGTH) {
            struct event event = draw_event(recipe, source, i);
            text[0] = 'k';
            for (size_t place = KEY_LENGTH - 1; place > 0; place--, event.key /= 10) {
                text[place] = (char)('0' + event.key % 10);
            }
            *record++ = (struct text_event){event.ts, {text, KEY_LENGTH}, event.value};
        }
    }
    return records;
}

static void spell_long_key(struct speller *speller, struct event event)
{
    spell_number(speller, "ts", "%" PRId64, event.ts);
    spell_text(speller, "key", "k%0*" PRIu64, KEY_LENGTH - 1, event.key);
    spell_number(speller, "value", "%" PRId64, event.value);
}

static void tally_text_results(weir_context *context, const void *records, size_t count, void *user)
{
    struct trial *trial = user;
    struct tally tally = {0};
    for (const struct text_result *result = records; count > 0; result++, count--) {
        char key[KEY_LENGTH + 1] = {0};
        memcpy(key, result->key.data, KEY_LENGTH);
        tally_result(&tally, read_key(&trial->setup->recipe, key), to_ms(result->window_start),
                     result->count, result->figure);
    }
    add_tally(context, trial, tally);
}

static void build_string_key(struct trial *trial)
{
    to_tally(trial, open_window_on(trial, &text_event_type, "key", &text_result_type),
             tally_text_results);
}

/* ---- Three fields for a key ---- */

struct flow_event {
    int64_t ts;
    uint64_t key;
    uint16_t port;
    uint8_t protocol;
    int32_t value;
};
WEIR_TYPE(flow_event_type, struct flow_event, EVENT_FIELDS(struct flow_event),
          WEIR_FIELD(struct flow_event, port), WEIR_FIELD(struct flow_event, protocol));

static void *widen_keys(const struct dataset *dataset)
{
    struct flow_event *records = allocate(dataset->recipe.events, sizeof *records);
    for (size_t i = 0; i < dataset->recipe.events; i++) {
        struct event event = dataset->sources[0].events[i];
        records[i] = (struct flow_event){event.ts, event.key, (uint16_t)event.key,
                                         (uint8_t)(event.key >> 16), (int32_t)event.value};
    }
    return records;
}

static void spell_flow(struct speller *speller, struct event event)
{
    spell_event(speller, event);
    spell_number(speller, "port", "%u", (uint16_t)mix(event.key));
    spell_number(speller, "protocol", "%u", (uint8_t)(mix(event.key) >> 16));
}

static void build_composite_key(struct trial *trial)
{
    to_tally(trial, open_window_on(trial, &flow_event_type, "key,port,protocol", result_type),
             tally_results);
}

/* ---- Doubles for values ---- */

struct price_event {
    int64_t ts;
    uint64_t key;
    double value; /* The event's, in hundredths. */
};
WEIR_TYPE(price_event_type, struct price_event, EVENT_FIELDS(struct price_event));

static void *make_prices(const struct dataset *dataset)
{
    struct price_event *records = allocate(dataset->recipe.events, sizeof *records);
    for (size_t i = 0; i < dataset->recipe.events; i++) {
        struct event event = dataset->sources[0].events[i];
        records[i] = (struct price_event){event.ts, event.key, (double)event.value / 100};
    }
    return records;
}

static void spell_price(struct speller *speller, struct event event)
{
    spell_number(speller, "ts", "%" PRId64, event.ts);
    spell_text(speller, "key", "k%" PRIu64, event.key);
    spell_number(speller, "value", "%" PRId64 ".%02" PRId64, event.value / 100, event.value % 100);
}

static void build_doubles(struct trial *trial)
{
    to_tally(trial, open_window_on(trial, &price_event_type, "key", real_result_type),
             tally_real_results);
}

static void measure_prices(const struct span *window, struct tally *tally)
{
    tally_result(tally, window->key, window->start_ms, (int64_t)window->count, 0);
    tally_real(tally, window->key, window->start_ms, (double)span_sum(window) / 100);
}

/* ---- Much more than the job reads ---- */

struct large_event {
    int64_t ts;
    uint64_t key;
    int64_t value;
    char note[LARGE_RECORD_SIZE - sizeof(struct event)];
};
WEIR_TYPE(large_event_type, struct large_event, EVENT_FIELDS(struct large_event),
          WEIR_FIELD(struct large_event, note));

static void *enlarge(const struct dataset *dataset)
{
    struct large_event *records = allocate(dataset->recipe.events, sizeof *records);
    for (size_t i = 0; i < dataset->recipe.events; i++) {
        struct event event = dataset->sources[0].events[i];
        records[i] = (struct large_event){event.ts, event.key, event.value, "unread"};
    }
    return records;
}

static void spell_note(struct speller *speller, struct event event)
{
    spell_event(speller, event);
    spell_text(speller, "note", "%0*d", (int)sizeof WEIR_MEMBER(struct large_event, note), 0);
}

static void build_large_records(struct trial *trial)
{
    to_tally(trial, open_window_on(trial, &large_event_type, "key", result_type), tally_results);
}

/* clang-format off */
const struct workload record_workloads[] = {
    {"string-key", "tumble, keyed by a string of 16 bytes",
     TUMBLE, .prepare = make_text_keys, .release = free, .build = build_string_key,
     .spell = spell_long_key, .command = RUN_SUM, .measure = measure_sum},
    {"composite-key", "tumble, keyed by three fields of 11 bytes in all",
     TUMBLE, .prepare = widen_keys, .release = free, .build = build_composite_key,
     .spell = spell_flow, .command = RUN_WINDOW "--key=key,port,protocol --agg=count,sum:value",
     .measure = measure_sum},
    {"doubles", "tumble, adding up doubles",
     TUMBLE, .prepare = make_prices, .release = free, .build = build_doubles,
     .spell = spell_price, .command = RUN_SUM,
     .measure = measure_prices, .tolerance = ROUNDING_ERROR},
    {"large-records", "tumble, on records of 200 bytes",
     TUMBLE, .recipe.events = 4000000, .prepare = enlarge, .release = free,
     .build = build_large_records, .spell = spell_note, .command = RUN_SUM,
     .measure = measure_sum},
    {0},
};
/* clang-format on */
