/* Seeded random draws. C leaves the order of arguments and initialisers open, so a statement
 * draws once, or a seed would mean another job under another compiler. */
#ifndef MODEL_DICE_H
#define MODEL_DICE_H

#include <stdbool.h>
#include <stdint.h>

#include "list.h"

typedef struct {
    uint64_t state;
} dice;

/* SplitMix64's output function. */
static inline uint64_t scramble(uint64_t bits)
{
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31U);
}

static inline uint64_t roll(dice *rng)
{
    rng->state = scramble(rng->state);
    return rng->state;
}

/* From `low` to `high`, both included. */
static inline int64_t between(dice *rng, int64_t low, int64_t high)
{
    return low + (int64_t)(roll(rng) % (uint64_t)(high - low + 1));
}

static inline bool one_in(dice *rng, uint64_t odds)
{
    return roll(rng) % odds == 0;
}

#define PICK(rng, array) ((array)[roll(rng) % LENGTH(array)])
#define ONE_OF(rng, ...) PICK(rng, ((const int64_t[]){__VA_ARGS__}))

#endif
