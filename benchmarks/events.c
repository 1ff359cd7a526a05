#include "events.h"

#include <err.h>
#include <stdlib.h>

#define FIRST_TS INT64_C(1700000040000)
#define EVENTS_PER_MS 100
#define DRAWS_PER_EVENT 3

/* Output `number`, from 0, of SplitMix64. */
static uint64_t draw(uint64_t seed, uint64_t number)
{
    return mix(seed + (number + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

/* Picks one of twenty ranges, from 2 to 2^20 keys wide, and then a key in it. */
static uint64_t skewed_key(uint64_t random)
{
    return (random >> 8) % (UINT64_C(2) << ((random & 255) % 20));
}

struct event draw_event(const struct dataset *dataset, size_t source, size_t index)
{
    uint64_t seed = SOURCES * dataset->seed + source;
    uint64_t delay = draw(seed, DRAWS_PER_EVENT * index);
    uint64_t key = draw(seed, DRAWS_PER_EVENT * index + 1);
    uint64_t value = draw(seed, DRAWS_PER_EVENT * index + 2);
    return (struct event){
        .ts = FIRST_TS + (int64_t)(index / EVENTS_PER_MS) - (int64_t)(delay % BOUND_MS),
        .key = dataset->keys == SKEWED_KEYS ? skewed_key(key) : key % dataset->keys,
        .value = (int64_t)(value % VALUE_RANGE),
    };
}

struct dataset dataset_generate(uint64_t seed, uint64_t keys, size_t count)
{
    struct dataset dataset = {.seed = seed, .keys = keys, .count = count, .laps = 1};
    for (size_t source = 0; source < SOURCES; source++) {
        struct event *events = allocate(count, sizeof *events);
        for (size_t i = 0; i < count; i++) {
            events[i] = draw_event(&dataset, source, i);
            events[i].key = mix(events[i].key);
        }
        dataset.events[source] = events;
    }
    return dataset;
}

void dataset_copy(const struct dataset *dataset, size_t source, size_t first, size_t count,
                  struct event *into)
{
    const struct event *events = dataset->events[source] + first % dataset->count;
    size_t lap_ms = (dataset->count + EVENTS_PER_MS - 1) / EVENTS_PER_MS;
    int64_t shift = (int64_t)(first / dataset->count * lap_ms);
    for (size_t i = 0; i < count; i++) {
        into[i] = (struct event){events[i].ts + shift, events[i].key, events[i].value};
    }
}

struct dataset dataset_unroll(const struct dataset *dataset)
{
    struct dataset whole = *dataset;
    whole.count *= dataset->laps;
    whole.laps = 1;
    for (size_t source = 0; source < SOURCES; source++) {
        whole.events[source] = allocate(whole.count, sizeof(struct event));
        for (size_t first = 0; first < whole.count; first += dataset->count) {
            dataset_copy(dataset, source, first, dataset->count, whole.events[source] + first);
        }
    }
    return whole;
}

void dataset_free(struct dataset *dataset)
{
    for (size_t source = 0; source < SOURCES; source++) {
        free(dataset->events[source]);
    }
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        errx(EXIT_FAILURE, "out of memory (--events N makes the input smaller)");
    }
    return memory;
}
