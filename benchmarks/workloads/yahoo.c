/* The Yahoo Streaming Benchmark: parse advertising events, keep the views, look up each one's
 * campaign, and count by campaign in windows of 10 s. Files stand in for its Kafka topic, and a
 * table in this process for its Redis. An event's key is its advertisement. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "stages.h"

#define ADS_PER_CAMPAIGN 10
#define UUID_LENGTH 36
#define UUID_SIZE (UUID_LENGTH + 1)

enum id_kind { USER, PAGE, AD, CAMPAIGN };
enum action { VIEW, CLICK, PURCHASE, ACTIONS };

/* Its last group of digits is the number. */
static void make_uuid(char uuid[UUID_SIZE], enum id_kind kind, uint64_t number)
{
    uint64_t bits = mix(number << 2 | kind);
    snprintf(uuid, UUID_SIZE,
             "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64, bits >> 32,
             bits >> 16 & 0xffff, bits & 0xfff, bits >> 4 & 0xfff, number & UINT32_MAX);
}

static void spell_uuid(struct speller *speller, const char *column, enum id_kind kind,
                       uint64_t number)
{
    char uuid[UUID_SIZE];
    make_uuid(uuid, kind, number);
    spell_text(speller, column, "%s", uuid);
}

static void spell_ad_event(struct speller *speller, struct event event)
{
    static const char *const actions[] = {"view", "click", "purchase"};
    static const char *const ad_types[] = {"banner", "modal", "sponsored-search", "mail", "mobile"};
    spell_uuid(speller, "user_id", USER, (uint64_t)event.value % 100);
    spell_uuid(speller, "page_id", PAGE, (uint64_t)event.value / 10);
    spell_uuid(speller, "ad_id", AD, event.key);
    spell_text(speller, "ad_type", "%s", ad_types[event.value % 5]);
    spell_text(speller, "event_type", "%s", actions[event.value % ACTIONS]);
    spell_text(speller, "event_time", "%" PRId64, event.ts);
    spell_text(speller, "ip_address", "1.2.3.4");
}

struct ad_event {
    int64_t ts;
    weir_str user_id, page_id, ad_id, ad_type, event_type, ip_address;
};
WEIR_TYPE(ad_event_type, struct ad_event, WEIR_TIME(struct ad_event, ts, WEIR_MILLISECONDS),
          WEIR_FIELD(struct ad_event, user_id), WEIR_FIELD(struct ad_event, page_id),
          WEIR_FIELD(struct ad_event, ad_id), WEIR_FIELD(struct ad_event, ad_type),
          WEIR_FIELD(struct ad_event, event_type), WEIR_FIELD(struct ad_event, ip_address));

struct view {
    const char *key; /* The campaign. */
};
WEIR_TYPE(view_type, struct view, WEIR_FIELD(struct view, key));

struct campaign_views {
    weir_time window_start;
    const char *key;
    int64_t count;
};
WEIR_TYPE(campaign_views_type, struct campaign_views, WINDOW_FIELDS(struct campaign_views));

struct catalogue {
    size_t count;
    struct listing {
        char ad[UUID_SIZE];
        char campaign[UUID_SIZE];
    } listings[]; /* In order of `ad`. */
};

static int compare_uuids(const void *a, const void *b)
{
    return memcmp(a, b, UUID_LENGTH);
}

static struct catalogue *list_ads(weir_job *job, size_t count)
{
    struct catalogue *catalogue =
        weir_job_alloc(job, sizeof *catalogue + count * sizeof(struct listing));
    if (catalogue) {
        catalogue->count = count;
        for (size_t ad = 0; ad < count; ad++) {
            make_uuid(catalogue->listings[ad].ad, AD, ad);
            make_uuid(catalogue->listings[ad].campaign, CAMPAIGN, ad / ADS_PER_CAMPAIGN);
        }
        qsort(catalogue->listings, count, sizeof(struct listing), compare_uuids);
    }
    return catalogue;
}

static void keep_views(weir_context *context, const void *records, bool *keep, size_t count,
                       void *user)
{
    (void)context, (void)user;
    const struct ad_event *events = records;
    for (size_t i = 0; i < count; i++) {
        weir_str type = events[i].event_type;
        keep[i] = type.length == strlen("view") && memcmp(type.data, "view", type.length) == 0;
    }
}

static void look_up_campaigns(weir_context *context, const void *records, void *results,
                              size_t count, void *user)
{
    (void)context;
    const struct catalogue *catalogue = user;
    const struct ad_event *events = records;
    struct view *views = results;
    for (size_t i = 0; i < count; i++) {
        const struct listing *listing = bsearch(events[i].ad_id.data, catalogue->listings,
                                                catalogue->count, sizeof *listing, compare_uuids);
        views[i].key = listing->campaign;
    }
}

static void tally_views(weir_context *context, const void *records, size_t count, void *user)
{
    struct trial *trial = user;
    struct tally tally = {0};
    for (const struct campaign_views *views = records; count > 0; views++, count--) {
        uint64_t campaign = strtoull(strrchr(views->key, '-') + 1, NULL, 16);
        tally_result(&tally, key_numbered(&trial->setup->recipe, campaign),
                     to_ms(views->window_start), views->count, 0);
    }
    add_tally(context, trial, tally);
}

static void build_yahoo(struct trial *trial)
{
    const struct recipe *recipe = &trial->setup->recipe;
    weir_stream *events = weir_from_files(
        trial->job, &ad_event_type, (const char *const *)trial->files->paths, recipe->sources);
    weir_set_column(events, "ts", "event_time");
    weir_stream *views =
        weir_map(weir_filter(in_event_time(trial, events), keep_views, NULL), &view_type,
                 look_up_campaigns, list_ads(trial->job, recipe->keys));
    weir_stream *window = open_window(trial, weir_key_by(views, "key"), &campaign_views_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    to_tally(trial, window, tally_views);
}

static uint64_t campaign_viewed(const struct recipe *recipe, size_t source, size_t index)
{
    struct event event = draw_event(recipe, source, index);
    return event.value % ACTIONS == VIEW ? event.key / ADS_PER_CAMPAIGN : recipe->keys;
}

static struct tally expect_views(const struct trial *trial, const struct reference *reference)
{
    return tally_regrouped(trial->dataset, reference->keys, campaign_viewed, &trial->setup->shape,
                           measure_count);
}

/* clang-format off */
const struct workload yahoo_workloads[] = {
    {"yahoo-ads", "views of 100 campaigns in windows of 10 s, from JSON of 250 bytes an event",
     .recipe = {.events = 1000000, .per_second = 20000}, .shape = TUMBLING(10000),
     .input = FROM_JSON_LINES, .reads_files = true, .spell = spell_ad_event, .build = build_yahoo,
     .expect = expect_views},
    {0},
};
/* clang-format on */
