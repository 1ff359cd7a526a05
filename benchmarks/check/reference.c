#include "reference.h"

#include <stdlib.h>
#include <sys/param.h>

#include "memory.h"

/* ---- Two counting sorts, which keep the order of equals: by time, and then by key ---- */

struct place {
    uint32_t source;
    uint32_t position; /* In all the source's laps. */
    uint32_t key_number;
    int32_t behind_ms;
};

static size_t event_count(const struct recipe *recipe)
{
    return recipe->events * recipe->laps;
}

static struct event event_at(const struct dataset *dataset, uint32_t source, uint32_t position)
{
    const struct source *from = &dataset->sources[source];
    if (position < from->count) {
        return from->events[position];
    }
    struct event event = from->events[position % from->count];
    event.ts += (int64_t)(position / from->count) * lap_ms(&dataset->recipe);
    return event;
}

static void turn_counts_into_starts(uint32_t *counts, size_t length)
{
    uint32_t start = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t count = counts[i];
        counts[i] = start;
        start += count;
    }
}

static struct place *sort_by_time(const struct dataset *dataset, numbering_fn *numbering)
{
    const struct recipe *recipe = &dataset->recipe;
    int64_t earliest = FIRST_TS - recipe->disorder_ms - recipe->straggle_ms;
    size_t range = (size_t)(FIRST_TS + lap_ms(recipe) * (int64_t)recipe->laps - earliest);
    uint32_t *next = allocate(range, sizeof *next);
    for (uint32_t source = 0; source < recipe->sources; source++) {
        for (uint32_t i = 0; i < dataset->sources[source].count * recipe->laps; i++) {
            next[event_at(dataset, source, i).ts - earliest]++;
        }
    }
    turn_counts_into_starts(next, range);

    struct place *places = allocate_huge(event_count(recipe), sizeof *places);
    for (uint32_t source = 0; source < recipe->sources; source++) {
        size_t count = dataset->sources[source].count;
        int64_t latest = earliest;
        for (uint32_t i = 0; i < count * recipe->laps; i++) {
            int64_t ts = event_at(dataset, source, i).ts;
            uint32_t key_number = (uint32_t)numbering(recipe, source, i % count);
            latest = MAX(latest, ts);
            places[next[ts - earliest]++] =
                (struct place){source, i, key_number, (int32_t)(latest - ts)};
        }
    }
    free(next);
    return places;
}

struct reference reference_sort(const struct dataset *dataset, uint64_t keys,
                                numbering_fn *numbering)
{
    size_t count = event_count(&dataset->recipe);
    struct place *places = sort_by_time(dataset, numbering);
    uint32_t *next = allocate_huge(keys + 1, sizeof *next);
    for (size_t i = 0; i < count; i++) {
        next[places[i].key_number]++;
    }
    turn_counts_into_starts(next, keys + 1);

    struct sorted_event *sorted = allocate_huge(count, sizeof *sorted);
    for (const struct place *place = places; place < places + count; place++) {
        struct event event = event_at(dataset, place->source, place->position);
        sorted[next[place->key_number]++] = (struct sorted_event){
            event.ts, 0, (int32_t)event.value, place->behind_ms, place->source, place->position};
    }
    free_unshared(places, count, sizeof *places);

    struct reference reference = {
        .recipe = dataset->recipe, .events = sorted, .keys = keys, .key_ends = next};
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i].running_sum = sum += sorted[i].value;
        reference.most_behind_ms = MAX(reference.most_behind_ms, sorted[i].behind_ms);
    }
    return reference;
}

void reference_free(struct reference *reference)
{
    free_unshared(reference->events, event_count(&reference->recipe), sizeof *reference->events);
    free_unshared(reference->key_ends, reference->keys + 1, sizeof *reference->key_ends);
    *reference = (struct reference){0};
}

/* ---- Walking the windows ---- */

static void measure_part(struct span all, int64_t start_ms, size_t first, size_t end,
                         measure_fn *measure, struct tally *tally)
{
    all.start_ms = start_ms;
    all.events += first;
    all.count = end - first;
    measure(&all, tally);
}

static void each_session(struct span all, measure_fn *measure, struct tally *tally)
{
    const struct sorted_event *events = all.events;
    size_t first = 0;
    for (size_t end = 1; end <= all.count; end++) {
        if (end == all.count || events[end].ts > events[end - 1].ts + all.shape->gap_ms) {
            measure_part(all, events[first].ts, first, end, measure, tally);
            first = end;
        }
    }
}

static void each_aligned(struct span all, measure_fn *measure, struct tally *tally)
{
    const struct sorted_event *events = all.events;
    int64_t size = all.shape->size_ms;
    int64_t slide = all.shape->slide_ms;
    int64_t start = 0;
    for (size_t first = 0, end = 0; first < all.count;) {
        /* On to the next window that ends after the first event still in play. */
        start = MAX(start, (events[first].ts - size) / slide * slide) + slide;
        while (end < all.count && events[end].ts < start + size) {
            end++;
        }
        while (first < end && events[first].ts < start) {
            first++;
        }
        if (first < end) {
            measure_part(all, start, first, end, measure, tally);
        }
        while (first < end && events[first].ts < start + slide) {
            first++;
        }
    }
}

void each_window(const struct reference *reference, const struct shape *shape, measure_fn *measure,
                 struct tally *tally)
{
    size_t first = 0;
    for (uint64_t number = 0; number < reference->keys; number++) {
        struct span all = {
            .reference = reference,
            .shape = shape,
            .key = key_numbered(&reference->recipe, number),
            .events = reference->events + first,
            .count = reference->key_ends[number] - first,
        };
        first += all.count;
        if (shape->gap_ms > 0) {
            each_session(all, measure, tally);
        } else if (shape->slide_ms > 0) {
            each_aligned(all, measure, tally);
        } else if (all.count > 0) {
            measure(&all, tally);
        }
    }
}

struct tally tally_regrouped(const struct dataset *dataset, uint64_t keys, numbering_fn *numbering,
                             const struct shape *shape, measure_fn *measure)
{
    struct tally tally = {0};
    struct reference reference = reference_sort(dataset, keys, numbering);
    each_window(&reference, shape, measure, &tally);
    reference_free(&reference);
    return tally;
}

int64_t span_sum(const struct span *span)
{
    const struct sorted_event *first = span->events;
    return first[span->count - 1].running_sum - first->running_sum + first->value;
}

int64_t span_sum_of_squares(const struct span *span)
{
    int64_t sum = 0;
    for (size_t i = 0; i < span->count; i++) {
        sum += span->events[i].value * span->events[i].value;
    }
    return sum;
}

void measure_squares(const struct span *window, struct tally *tally)
{
    tally_result(tally, window->key, window->start_ms, (int64_t)window->count,
                 span_sum_of_squares(window));
}

void measure_count(const struct span *window, struct tally *tally)
{
    tally_result(tally, window->key, window->start_ms, (int64_t)window->count, 0);
}

void measure_sum(const struct span *window, struct tally *tally)
{
    tally_result(tally, window->key, window->start_ms, (int64_t)window->count, span_sum(window));
}

void measure_share(const struct span *window, struct tally *tally)
{
    tally_share(tally, window->key, (int64_t)window->count, span_sum(window));
}
