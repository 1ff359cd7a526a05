/* A baseline: each headline job as one would write it by hand, for one thread. Like Weir, a loop
 * takes its sources in step and gives windows as the watermark passes them. Unlike Weir, it knows
 * its record's type, and that nothing is late. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "check/output.h"
#include "engine.h"
#include "loop_feed.h"
#include "loop_table.h"
#include "system.h"

/* Sparse enough that a thousand keys seldom collide. */
#define FIRST_TABLE_BITS 13
#define CACHED_ENTRIES 16384
#define PREFETCH_DISTANCE 16
#define INPUT_PREFETCH_DISTANCE 128

struct loop {
    const struct setup *setup;
    struct feed feeds[MAX_SOURCES];
    FILE *output; /* Or NULL, to tally the results. */
    struct tally tally;
};

/* Takes events up to the first at `horizon` or later, and returns where it stopped. */
typedef const struct event *take_fn(void *state, const struct event *next, const struct event *end,
                                    int64_t horizon);

/* Does that for each source. Returns whether any event is left. */
static bool take_until(struct loop *loop, int64_t horizon, take_fn *take, void *state)
{
    bool more = false;
    for (size_t source = 0; source < loop->setup->recipe.sources; source++) {
        struct feed *feed = &loop->feeds[source];
        while (feed_has_more(feed) && feed->next->ts < horizon) {
            feed->next = take(state, feed->next, feed->end, horizon);
        }
        more |= feed_has_more(feed);
    }
    return more;
}

static inline void look_ahead(const struct table *table, const struct event *next,
                              const struct event *end)
{
    if (end - next > INPUT_PREFETCH_DISTANCE) {
        __builtin_prefetch(next + INPUT_PREFETCH_DISTANCE);
    }
    if (table->capacity > CACHED_ENTRIES && end - next > PREFETCH_DISTANCE) {
        const char *entry = table_entry(table, table_home(table, next[PREFETCH_DISTANCE].key));
        __builtin_prefetch(entry, 1);
        __builtin_prefetch(entry + table->width * sizeof(uint64_t) - 1, 1);
    }
}

struct total {
    uint64_t key;
    int64_t count, sum;
};

static void emit(struct loop *loop, int64_t start_ms, struct total total)
{
    if (!loop->output) {
        tally_result(&loop->tally, total.key, start_ms, total.count, total.sum);
        return;
    }
    char key[sizeof total.key + 1] = {0};
    for (size_t i = 0; i < sizeof total.key; i++) {
        key[i] = (char)(total.key >> (8 * i));
    }
    fprintf(loop->output, "%" PRId64 ",%s,%" PRId64 ",%" PRId64 "\n", start_ms, key, total.count,
            total.sum);
}

/* ---- Tumbling and sliding windows ---- */

/* A pane is one slide long. A sliding window's totals gain its newest pane and lose its oldest. */
struct panes {
    struct table *tables; /* The panes that the window covers, and those after it. */
    size_t covered, count;
    struct table *newest; /* Of those covered. */
    int64_t newest_start;
    uint32_t length;
    struct table totals;
};

static const struct event *add_to_panes(void *state, const struct event *next,
                                        const struct event *end, int64_t horizon)
{
    struct panes *panes = state;
    const int64_t newest_end = panes->newest_start + panes->length;
    struct table newest = *panes->newest; /* A copy can stay in registers. */
    for (; next < end && next->ts < horizon; next++) {
        look_ahead(&newest, next, end);
        struct total *total = table_entry(&newest, table_home(&newest, next->key));
        if (next->ts >= newest_end || total->key != next->key) {
            uint32_t ahead = (uint32_t)(next->ts - panes->newest_start) / panes->length;
            total = table_find(&panes->newest[ahead], next->key);
            newest = *panes->newest;
        }
        total->count++;
        total->sum += next->value;
    }
    return next;
}

static void add_pane(struct table *totals, const struct table *pane, int64_t sign)
{
    for (size_t slot = 0; slot < pane->capacity; slot++) {
        const struct total *part = table_entry(pane, slot);
        if (part->count > 0) {
            struct total *total = table_find(totals, part->key);
            total->count += sign * part->count;
            total->sum += sign * part->sum;
        }
    }
}

static void fire_and_slide(struct loop *loop, struct panes *panes)
{
    struct table oldest = panes->tables[0];
    const struct table *totals = panes->covered > 1 ? &panes->totals : &oldest;
    int64_t start = panes->newest_start + panes->length - loop->setup->shape.size_ms;
    if (panes->covered > 1) {
        add_pane(&panes->totals, panes->newest, 1);
    }
    for (size_t slot = 0; slot < totals->capacity; slot++) {
        const struct total *total = table_entry(totals, slot);
        if (total->count > 0) {
            emit(loop, start, *total);
        }
    }
    if (panes->covered > 1) {
        add_pane(&panes->totals, &oldest, -1);
    }

    for (size_t slot = 0; slot < oldest.capacity; slot++) {
        *(struct total *)table_entry(&oldest, slot) = (struct total){.key = NO_KEY};
    }
    oldest.count = 0;
    memmove(panes->tables, panes->tables + 1, (panes->count - 1) * sizeof oldest);
    panes->tables[panes->count - 1] = oldest;
    panes->newest_start += panes->length;
}

static size_t count_panes(const struct setup *setup)
{
    return (size_t)((setup->shape.size_ms + setup->recipe.disorder_ms) / setup->shape.slide_ms) + 1;
}

static void run_windows(struct loop *loop)
{
    int64_t slide = loop->setup->shape.slide_ms;
    int64_t bound = loop->setup->recipe.disorder_ms;
    struct panes panes = {
        .covered = (size_t)(loop->setup->shape.size_ms / slide),
        .count = count_panes(loop->setup),
        .newest_start = (FIRST_TS - bound) / slide * slide,
        .length = (uint32_t)slide,
        .totals = table_new(sizeof(struct total), FIRST_TABLE_BITS),
    };
    panes.tables = allocate(panes.count, sizeof *panes.tables);
    panes.newest = &panes.tables[panes.covered - 1];
    for (size_t i = 0; i < panes.count; i++) {
        panes.tables[i] = table_new(sizeof(struct total), FIRST_TABLE_BITS);
    }
    while (take_until(loop, panes.newest_start + slide + bound, add_to_panes, &panes)) {
        fire_and_slide(loop, &panes);
    }
    for (size_t i = 0; i < panes.count; i++) {
        fire_and_slide(loop, &panes);
    }
    for (size_t i = 0; i < panes.count; i++) {
        table_free(&panes.tables[i]);
    }
    free(panes.tables);
    table_free(&panes.totals);
}

/* ---- Sessions ---- */

struct session {
    int64_t first_ms, last_ms;
    int64_t count, sum;
};

/* Events come less than a gap out of order, so only a key's last two sessions can still change.
 * To save on timers, the earlier is given out only when a third begins, or at the end. */
struct visitor {
    uint64_t key;
    struct session latest, earlier;
};

struct visitors {
    struct loop *loop;
    struct table table;
    int64_t gap_ms;
};

static void emit_session(struct loop *loop, uint64_t key, const struct session *session)
{
    if (session->count > 0) {
        emit(loop, session->first_ms, (struct total){key, session->count, session->sum});
    }
}

static void add_to_session(struct visitors *visitors, const struct event *event)
{
    struct visitor *visitor = table_find(&visitors->table, event->key);
    struct session *latest = &visitor->latest;
    struct session *earlier = &visitor->earlier;
    if (event->ts > latest->last_ms + visitors->gap_ms) {
        emit_session(visitors->loop, event->key, earlier);
        *earlier = *latest;
        *latest = (struct session){.first_ms = event->ts};
    } else if (event->ts < latest->first_ms) {
        latest->first_ms = event->ts;
        if (event->ts <= earlier->last_ms + visitors->gap_ms) {
            *latest = (struct session){earlier->first_ms, latest->last_ms,
                                       earlier->count + latest->count, earlier->sum + latest->sum};
            *earlier = (struct session){0};
        }
    }
    latest->last_ms = event->ts > latest->last_ms ? event->ts : latest->last_ms;
    latest->count++;
    latest->sum += event->value;
}

static const struct event *add_to_sessions(void *state, const struct event *next,
                                           const struct event *end, int64_t horizon)
{
    struct visitors *visitors = state;
    for (; next < end && next->ts < horizon; next++) {
        look_ahead(&visitors->table, next, end);
        add_to_session(visitors, next);
    }
    return next;
}

static void run_sessions(struct loop *loop)
{
    struct visitors visitors = {loop, table_new(sizeof(struct visitor), FIRST_TABLE_BITS),
                                loop->setup->shape.gap_ms};
    int64_t step = visitors.gap_ms - loop->setup->recipe.disorder_ms;
    int64_t horizon = FIRST_TS;
    while (take_until(loop, horizon, add_to_sessions, &visitors)) {
        horizon += step;
    }
    for (size_t slot = 0; slot < visitors.table.capacity; slot++) {
        const struct visitor *visitor = table_entry(&visitors.table, slot);
        emit_session(loop, visitor->key, &visitor->earlier);
        emit_session(loop, visitor->key, &visitor->latest);
    }
    table_free(&visitors.table);
}

/* ---- A running count ---- */

static void run_counts(struct loop *loop)
{
    struct table counts = table_new(sizeof(struct running_count), FIRST_TABLE_BITS);
    struct running_count results[256];
    size_t held = 0;
    for (size_t source = 0; source < loop->setup->recipe.sources; source++) {
        const struct event *end = loop->feeds[source].end;
        for (const struct event *next = loop->feeds[source].next; next < end; next++) {
            look_ahead(&counts, next, end);
            struct running_count *seen = table_find(&counts, next->key);
            results[held++] = (struct running_count){next->key, ++seen->count};
            if (held == sizeof results / sizeof results[0]) {
                tally_counts(&loop->tally, results, held);
                held = 0;
            }
        }
    }
    tally_counts(&loop->tally, results, held);
    table_free(&counts);
}

static void run_loop(struct loop *loop, const struct trial *trial)
{
    const struct setup *setup = loop->setup;
    for (size_t source = 0; source < setup->recipe.sources; source++) {
        loop->feeds[source] = feed_open(trial, source);
    }
    if (setup->shape.gap_ms > 0) {
        run_sessions(loop);
    } else if (setup->shape.size_ms > 0) {
        run_windows(loop);
    } else {
        run_counts(loop);
    }
    for (size_t source = 0; source < setup->recipe.sources; source++) {
        feed_close(&loop->feeds[source]);
    }
}

static struct outcome run(struct trial *trial)
{
    struct loop loop = {.setup = trial->setup};
    bool files = trial->setup->input == FROM_CSV;
    char *path = files ? output_path(trial) : NULL;
    double resident = restart_peak_memory();
    double started = seconds_now();
    if (files && (!(loop.output = fopen(path, "w")) ||
                  fputs("window_start,key,count,sum\n", loop.output) == EOF)) {
        err(EXIT_FAILURE, "%s", path);
    }
    run_loop(&loop, trial);
    if (files && fclose(loop.output) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    struct outcome outcome = {.seconds = seconds_now() - started};
    outcome.peak_bytes = growth_of_peak_memory(resident);
    outcome.tally = files ? tally_output(trial->setup, path) : loop.tally;
    free(path);
    return outcome;
}

static const char *obstacle(const struct setup *setup)
{
    const struct shape *shape = &setup->shape;
    bool parses =
        setup->input == FROM_CSV && setup->workload->command && setup->recipe.keys <= 10000000;
    if (!is_headline(setup->workload) || setup->recipe.laps > 1 || setup->output != TO_DEFAULT ||
        (setup->input != FROM_MEMORY && !parses)) {
        return "no loop has been written for that";
    }
    if (shape->gap_ms > 0 && shape->gap_ms <= setup->recipe.disorder_ms) {
        return "its loop needs a gap longer than the disorder";
    }
    if (shape->size_ms > 0 &&
        (shape->size_ms % shape->slide_ms != 0 || count_panes(setup) > 4096)) {
        return "its loop needs a size of some whole number of slides";
    }
    return NULL;
}

const struct engine loop_engine = {.obstacle = obstacle, .run = run};
