#include "runtime/state/table.h"
#include "support.h"

enum { BATCH = 300, ROUNDS = 300, MOST_KEYS = 20000 };

/* Counts keys in a table and in an array, with removals and clearing, and counts disagreements. */
static size_t count_mismatches(dice *rng, struct table *table, int64_t key_count, unsigned shift)
{
    static int64_t expected[MOST_KEYS];
    memset(expected, 0, sizeof expected);
    size_t mismatches = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t keys[BATCH];
        char *values[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            keys[i] = (uint64_t)between(rng, 0, key_count - 1) << shift;
        }
        size_t added = table_upsert_with(round / 3 % (best_vectors() + 1), table,
                                         array_column(keys, sizeof *keys), BATCH, values);
        for (size_t i = 0; i < BATCH; i++) {
            int64_t *count = &expected[keys[i] >> shift];
            added -= *count == 0;
            mismatches += load_i64(values[i]) != *count;
            store_i64(values[i], ++*count);
        }
        mismatches += added != 0;

        for (size_t i = 0; round % 3 == 0 && i < BATCH / 2; i++) {
            char *value = table_find(table, &keys[i]);
            mismatches += (value != NULL) != (expected[keys[i] >> shift] != 0);
            if (value) {
                table_remove(table, value);
                expected[keys[i] >> shift] = 0;
            }
        }
        if (one_in(rng, 100)) {
            table_clear(table);
            memset(expected, 0, sizeof expected);
        }
    }
    return mismatches;
}

START_TEST(a_table_agrees_with_an_array)
{
    dice rng = {(uint64_t)_i};
    uint64_t seed = roll(&rng);
    struct key_layout layout = {.words = 1, .seed = &seed};
    struct table table;
    table_init(&table, &memory, &layout, sizeof(int64_t));
    int64_t key_count = ONE_OF(&rng, 1, 40, 1000, MOST_KEYS);
    unsigned shift = (unsigned)ONE_OF(&rng, 0, 20, 48);

    ck_assert_uint_eq(count_mismatches(&rng, &table, key_count, shift), 0);
    table_free(&table);
    ck_assert_int_eq(gauge_get(&memory.bytes), 0);
}
END_TEST

START_TEST(a_table_keeps_its_entries_as_it_outgrows_a_mapping)
{
    enum { KEYS = 600000 };
    const uint64_t seed = 1;
    struct key_layout layout = {.words = 1, .seed = &seed};
    struct table table;
    table_init(&table, &memory, &layout, sizeof(uint64_t));
    size_t mismatches = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        char *value = table_upsert_one(&table, &key);
        mismatches += load_u64(value) != 0;
        store_u64(value, ~key);
    }
    for (uint64_t key = 0; key < KEYS; key++) {
        mismatches += load_u64(table_find(&table, &key)) != ~key;
    }
    ck_assert_uint_eq(mismatches, 0);
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_table_agrees_with_an_array, 0, SEEDS);
    tcase_add_test(tests, a_table_keeps_its_entries_as_it_outgrows_a_mapping);
}
