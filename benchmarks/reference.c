#include "reference.h"

#include <stdlib.h>

static int compare_events(const void *first, const void *second)
{
    const struct sorted_event *a = first;
    const struct sorted_event *b = second;
    if (a->event.key != b->event.key) {
        return COMPARE(a->event.key, b->event.key);
    }
    if (a->event.ts != b->event.ts) {
        return COMPARE(a->event.ts, b->event.ts);
    }
    if (a->source != b->source) {
        return COMPARE(a->source, b->source);
    }
    return COMPARE(a->position, b->position);
}

static struct sorted_event *sort_events(const struct dataset *dataset)
{
    struct sorted_event *sorted = allocate(SOURCES * dataset->count, sizeof *sorted);
    struct sorted_event *next = sorted;
    for (uint32_t source = 0; source < SOURCES; source++) {
        for (uint32_t position = 0; position < dataset->count; position++) {
            *next++ = (struct sorted_event){dataset->events[source][position], source, position};
        }
    }
    qsort(sorted, SOURCES * dataset->count, sizeof *sorted, compare_events);
    return sorted;
}

static void each_session(struct span all, int64_t gap_ms, measure_fn *measure, struct tally *tally)
{
    const struct sorted_event *events = all.events;
    size_t first = 0;
    for (size_t end = 1; end <= all.count; end++) {
        if (end == all.count || events[end].event.ts > events[end - 1].event.ts + gap_ms) {
            measure((struct span){all.key, events[first].event.ts, events + first, end - first},
                    tally);
            first = end;
        }
    }
}

static void each_aligned(struct span all, struct shape shape, measure_fn *measure,
                         struct tally *tally)
{
    const struct sorted_event *events = all.events;
    int64_t start = (events[0].event.ts - shape.size_ms) / shape.slide_ms * shape.slide_ms;
    for (size_t first = 0, end = 0; first < all.count; start += shape.slide_ms) {
        while (first < all.count && events[first].event.ts < start) {
            first++;
        }
        while (end < all.count && events[end].event.ts < start + shape.size_ms) {
            end++;
        }
        if (first < end) {
            measure((struct span){all.key, start, events + first, end - first}, tally);
        }
    }
}

void each_window(const struct dataset *dataset, struct shape shape, measure_fn *measure,
                 struct tally *tally)
{
    struct sorted_event *sorted = sort_events(dataset);
    size_t count = SOURCES * dataset->count;
    for (size_t first = 0; first < count;) {
        struct span all = {.key = sorted[first].event.key, .events = sorted + first};
        for (; first < count && sorted[first].event.key == all.key; first++) {
            all.count++;
        }
        if (shape.gap_ms > 0) {
            each_session(all, shape.gap_ms, measure, tally);
        } else if (shape.slide_ms > 0) {
            each_aligned(all, shape, measure, tally);
        } else {
            measure(all, tally);
        }
    }
    free(sorted);
}

int64_t span_sum(struct span span)
{
    int64_t sum = 0;
    for (size_t i = 0; i < span.count; i++) {
        sum += span.events[i].event.value;
    }
    return sum;
}

int64_t span_sum_of_squares(struct span span)
{
    int64_t sum = 0;
    for (size_t i = 0; i < span.count; i++) {
        sum += span.events[i].event.value * span.events[i].event.value;
    }
    return sum;
}

void measure_squares(struct span window, struct tally *tally)
{
    tally_result(tally, window.key, window.start_ms, (int64_t)window.count,
                 span_sum_of_squares(window));
}

void measure_sum(struct span window, struct tally *tally)
{
    tally_result(tally, window.key, window.start_ms, (int64_t)window.count, span_sum(window));
}

void measure_share(struct span window, struct tally *tally)
{
    tally_share(tally, window.key, (int64_t)window.count, span_sum(window));
}
