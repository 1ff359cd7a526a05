#include "events.h"

#include <stdlib.h>
#include <string.h>

#define STRAGGLER_ODDS 20

enum draw { DELAY, KEY, VALUE, DRAWS_PER_EVENT };

static uint64_t or_else(uint64_t given, uint64_t usual)
{
    return given > 0 ? given : usual;
}

struct recipe recipe_with_defaults(struct recipe recipe)
{
    recipe.seed = 1;
    recipe.laps = 1;
    recipe.events = or_else(recipe.events, 10000000);
    recipe.sources = or_else(recipe.sources, 2);
    recipe.imbalance = or_else(recipe.imbalance, 1);
    recipe.per_second = or_else(recipe.per_second, 200000);
    recipe.keys = or_else(recipe.keys, 1000);
    recipe.disorder_ms = recipe.order == SORTED ? 0 : 100;
    return recipe;
}

bool same_recipe(const struct recipe *a, const struct recipe *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Of every `all_shares` events, a source has `share`. */
static size_t share(const struct recipe *recipe, size_t source)
{
    return source == 0 ? recipe->imbalance : 1;
}

static size_t all_shares(const struct recipe *recipe)
{
    return recipe->imbalance + recipe->sources - 1;
}

size_t source_length(const struct recipe *recipe, size_t source)
{
    size_t each = recipe->events / all_shares(recipe);
    return source == 0 ? recipe->events - each * (recipe->sources - 1) : each;
}

/* Each source is a SplitMix64 sequence, which can be entered anywhere. */
static uint64_t draw(const struct recipe *recipe, size_t source, size_t index, enum draw which)
{
    uint64_t seed = recipe->sources * recipe->seed + source;
    return mix(seed + (DRAWS_PER_EVENT * index + which + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

/* Picks the first 2, 4, 8 or more keys, and then one of those: close to Zipf's law. */
static uint64_t skewed_key_number(uint64_t keys, uint64_t random)
{
    unsigned ranges = 64 - (unsigned)__builtin_clzll((keys - 1) | 1);
    return (random >> 8) % (UINT64_C(2) << ((random & 255) % ranges)) % keys;
}

uint64_t draw_key_number(const struct recipe *recipe, size_t source, size_t index)
{
    uint64_t random = draw(recipe, source, index, KEY);
    if (recipe->skew_percent > 0 && mix(random) % 100 < recipe->skew_percent) {
        return skewed_key_number(recipe->keys, random);
    }
    bool in_turn = recipe->key_pattern == KEYS_IN_TURN || recipe->key_pattern == SEQUENTIAL_KEYS;
    return (in_turn ? index * recipe->sources + source : random) % recipe->keys;
}

uint64_t key_numbered(const struct recipe *recipe, uint64_t number)
{
    switch (recipe->key_pattern) {
    case SEQUENTIAL_KEYS:
        return number;
    case HIGH_BIT_KEYS:
        return number << __builtin_clzll(recipe->keys);
    default:
        return mix(number);
    }
}

uint64_t read_key(const struct recipe *recipe, const char *text)
{
    return *text == 'k' ? key_numbered(recipe, strtoull(text + 1, NULL, 10))
                        : strtoull(text, NULL, 10);
}

static int64_t draw_delay(const struct recipe *recipe, size_t source, size_t index)
{
    uint64_t random = draw(recipe, source, index, DELAY);
    if (recipe->straggle_ms > 0 && mix(random) % STRAGGLER_ODDS == 0) {
        return recipe->disorder_ms + 1 + (int64_t)(random % (uint64_t)recipe->straggle_ms);
    }
    return recipe->disorder_ms > 0 ? (int64_t)(random % (uint64_t)recipe->disorder_ms) : 0;
}

struct event draw_event(const struct recipe *recipe, size_t source, size_t index)
{
    size_t rank = recipe->order == REVERSED ? source_length(recipe, source) - 1 - index : index;
    size_t ms = rank * all_shares(recipe) * 1000 / (share(recipe, source) * recipe->per_second);
    return (struct event){
        .ts = FIRST_TS + (int64_t)ms - draw_delay(recipe, source, index),
        .key = draw_key_number(recipe, source, index),
        .value = (int64_t)(draw(recipe, source, index, VALUE) % VALUE_RANGE),
    };
}
