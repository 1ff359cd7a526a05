/* The tumble job, with keys that are hard on a hash table or a shuffle. */
#include "stages.h"

/* clang-format off */
const struct workload key_workloads[] = {
    {"one-key", "tumble, with a single key",
     TUMBLE, .recipe.keys = 1, SUM},
    {"sequential-keys", "tumble, with the keys 0, 1, 2 and so on, in turn",
     TUMBLE, .recipe.key_pattern = SEQUENTIAL_KEYS, SUM},
    {"high-bit-keys", "tumble, with keys that differ only in their highest bits",
     TUMBLE, .recipe.key_pattern = HIGH_BIT_KEYS, SUM},
    {"ten-million-keys", "ten million keys, all in one window of an hour",
     .recipe = {.keys = 10000000, .key_pattern = KEYS_IN_TURN}, .shape = TUMBLING(3600000),
     SUM},
    {0},
};
/* clang-format on */
