#include "dataset.h"

#include <string.h>

#include "memory.h"

void dataset_load(struct dataset *dataset, const struct recipe *recipe)
{
    if (same_recipe(&dataset->recipe, recipe)) {
        return;
    }
    dataset_free(dataset);
    dataset->recipe = *recipe;
    struct event *next = allocate_unshared(recipe->events, sizeof *next);
    for (size_t source = 0; source < recipe->sources; source++) {
        size_t count = source_length(recipe, source);
        dataset->sources[source] = (struct source){next, count};
        for (size_t i = 0; i < count; i++, next++) {
            *next = draw_event(recipe, source, i);
            next->key = key_numbered(recipe, next->key);
        }
    }
}

void dataset_free(struct dataset *dataset)
{
    free_unshared(dataset->sources[0].events, dataset->recipe.events, sizeof(struct event));
    memset(dataset, 0, sizeof *dataset);
}

int64_t lap_ms(const struct recipe *recipe)
{
    /* The first source's few extra events can reach past the even share of the time. */
    size_t events = recipe->events + recipe->sources * (recipe->sources + recipe->imbalance);
    return (int64_t)(events * 1000 / recipe->per_second + 1);
}
