/* Keys chosen to collide, by someone who has read the hash but cannot know a job's seed. */
#include "runtime/state/table_index.h"
#include "support.h"

/* A lookup walks the run of occupied slots that it lands in. This is that run's mean length. */
static double mean_run(const struct table *table)
{
    double squares = 0;
    size_t run = 0;
    for (size_t slot = 0; slot < slot_count(table); slot++) {
        squares += table->index[slot] != 0 ? (double)(2 * run + 1) : 0;
        run = table->index[slot] != 0 ? run + 1 : 0;
    }
    return squares / (double)table->count;
}

/* Random keys make runs of about 5 in a table that is half full. */
static void expect_short_runs(uint64_t (*key_at)(uint64_t, uint64_t), uint64_t pattern,
                              size_t count, size_t words, int seed_number)
{
    enum { BATCH = 256, MOST_WORDS = 2, LONGEST_MEAN_RUN = 20 };
    uint64_t seed = scramble((uint64_t)seed_number);
    struct key_layout layout = {.words = words, .seed = &seed};
    struct table table;
    table_init(&table, &memory, &layout, sizeof(int64_t));
    for (size_t first = 0; first < count; first += BATCH) {
        uint64_t keys[BATCH * MOST_WORDS] = {0};
        char *values[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            keys[(i + 1) * words - 1] = key_at(first + i, pattern);
        }
        table_upsert(&table, array_column(keys, words * sizeof *keys), BATCH, values);
    }
    ck_assert_uint_eq(table.count, count);
    ck_assert_msg(mean_run(&table) < LONGEST_MEAN_RUN, "pattern %#llx makes runs of %.0f",
                  (unsigned long long)pattern, mean_run(&table));
    table_free(&table);
}

static uint64_t multiple(uint64_t number, uint64_t step)
{
    return number * step;
}

/* Multiplying by the golden ratio takes the first to 1, and the Fibonacci numbers nearly to 0. */
START_TEST(keys_that_undo_the_multiplier_spread_out)
{
    static const uint64_t steps[] = {UINT64_C(0xf1de83e19937733d), 2971215073, 1134903170, 832040};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        expect_short_runs(multiple, steps[i], 1 << 15, 1 + (size_t)_i % 2, _i);
    }
}
END_TEST

/* Spreads the bits of `number` over the set bits of `mask`. */
static uint64_t within_mask(uint64_t number, uint64_t mask)
{
    uint64_t key = 0;
    for (; mask != 0; mask &= mask - 1, number >>= 1U) {
        key |= (number & 1U) * (mask & -mask);
    }
    return key;
}

/* A seed that is only XORed in takes all the keys within a mask to one another, plus a constant.
 * These masks came from a search for the worst under the golden ratio. */
START_TEST(keys_that_fill_a_mask_spread_out)
{
    static const uint64_t masks[] = {UINT64_C(0xc031800780008002), UINT64_C(0x8080001007c0701f),
                                     UINT64_C(0x0010004001f81e07e), UINT64_C(0xfffff0000)};
    for (size_t i = 0; i < LENGTH(masks); i++) {
        expect_short_runs(within_mask, masks[i], (size_t)1 << __builtin_popcountll(masks[i]),
                          1 + (size_t)_i % 2, _i);
    }
}
END_TEST

void add_collision_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keys_that_undo_the_multiplier_spread_out, 0, SEEDS);
    tcase_add_loop_test(tests, keys_that_fill_a_mask_spread_out, 0, 2);
}
