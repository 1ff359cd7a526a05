/* The tumble job, with events that arrive in other orders, or from other numbers of sources. */
#include <stdlib.h>

#include "memory.h"
#include "stages.h"

/* The watermark of its own source as the event comes, if it is behind that. */
static int64_t watermark_met(const struct span *window, const struct sorted_event *event)
{
    return event->ts + event->behind_ms - window->reference->recipe.disorder_ms;
}

/* The order in which a replay takes events that are behind. */
static int compare_arrivals(const void *first, const void *second)
{
    const struct sorted_event *a = first;
    const struct sorted_event *b = second;
    if (a->ts + a->behind_ms != b->ts + b->behind_ms) {
        return COMPARE(a->ts + a->behind_ms, b->ts + b->behind_ms);
    }
    return a->source != b->source ? COMPARE(a->source, b->source)
                                  : COMPARE(a->position, b->position);
}

/* A window fires with the events that came before its end, and again for each that comes within
 * the lateness. Only those near its end can have missed it. */
static void measure_firings(const struct span *window, struct tally *tally)
{
    int64_t end_ms = window->start_ms + window->shape->size_ms;
    const struct sorted_event *last = window->events + window->count;
    const struct sorted_event *near = last;
    while (near > window->events && near[-1].ts + window->reference->most_behind_ms >= end_ms) {
        near--;
    }

    struct sorted_event *stragglers = allocate((size_t)(last - near), sizeof *stragglers);
    size_t straggler_count = 0;
    int64_t count = (int64_t)window->count;
    int64_t sum = span_sum(window);
    for (; near < last; near++) {
        if (watermark_met(window, near) >= end_ms) {
            stragglers[straggler_count++] = *near;
            count--;
            sum -= near->value;
        }
    }
    if (count > 0) {
        tally_result(tally, window->key, window->start_ms, count, sum);
    }

    qsort(stragglers, straggler_count, sizeof *stragglers, compare_arrivals);
    for (size_t i = 0; i < straggler_count; i++) {
        if (watermark_met(window, &stragglers[i]) < end_ms + window->shape->lateness_ms) {
            sum += stragglers[i].value;
            tally_result(tally, window->key, window->start_ms, ++count, sum);
        }
    }
    free(stragglers);
}

/* clang-format off */
const struct workload arrival_workloads[] = {
    {"many-sources", "tumble, from 64 sources",
     TUMBLE, .recipe.sources = 64, SUM},
    {"uneven-sources", "tumble, from a source with 1,000 times the rate of three others",
     TUMBLE, .recipe = {.sources = 4, .imbalance = 1000}, SUM},
    {"sorted", "tumble, with events in order and a bound of zero",
     TUMBLE, .recipe.order = SORTED, SUM},
    {"reversed", "tumble, with the newest events first and no bound",
     TUMBLE, .recipe.order = REVERSED, SUM},
    {"reversed-late", "reversed, with a bound and a day's lateness: nearly every event fires",
     .recipe = {.events = 2000000, .order = REVERSED},
     .shape = {.size_ms = 100, .slide_ms = 100, .lateness_ms = 86400000},
     SUM_JOB, .measure = measure_firings},
    {"late", "tumble, with 5% of the events up to 2 s behind the bound, and 1 s of lateness",
     .recipe.straggle_ms = 2000, .shape = {.size_ms = 1000, .slide_ms = 1000, .lateness_ms = 1000},
     SUM_JOB, .measure = measure_firings},
    {"late-slide", "slide, with the same events and lateness",
     .recipe.straggle_ms = 2000, .shape = {.size_ms = 60000, .slide_ms = 1000, .lateness_ms = 1000},
     SUM_JOB, .measure = measure_firings},
    {"late-fine-slide", "fine-slide, with 5% up to 40 ms behind the bound, and 20 ms of lateness",
     .recipe = {.keys = 100, .straggle_ms = 40},
     .shape = {.size_ms = 36000, .slide_ms = 10, .lateness_ms = 20},
     SUM_JOB, .measure = measure_firings},
    {0},
};
/* clang-format on */
