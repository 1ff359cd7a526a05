/* The kernels that this processor runs give what the portable ones do. */
#include "operators/source/time_scan.h"
#include "runtime/exec/partition.h"
#include "support.h"

enum { MOST = 70, STRIDE = 3 };

START_TEST(the_time_scan_matches_the_portable_one)
{
    dice rng = {(uint64_t)_i};
    for (size_t count = 0; count < MOST; count++) {
        int64_t records[MOST * STRIDE];
        int64_t spread = ONE_OF(&rng, 3, 1000, INT64_MAX / 2);
        for (size_t i = 0; i < LENGTH(records); i++) {
            records[i] =
                one_in(&rng, 300) ? INT64_MIN : between(&rng, -spread, spread) + (int64_t)i;
        }
        struct column field = array_column(records, STRIDE * sizeof *records);
        weir_time times[MOST];
        weir_time expected_times[MOST];
        struct time_span span = scan_times(field, WEIR_MILLISECONDS, count, times);
        struct time_span expected =
            scan_times_portably(field, WEIR_MILLISECONDS, count, expected_times);

        ck_assert_mem_eq(&span, &expected, sizeof span);
        ck_assert_mem_eq(times, expected_times, count * sizeof *times);
    }
}
END_TEST

START_TEST(string_keys_pack_as_the_portable_kernel_packs_them)
{
    static const char text[] = "a key that is long enough to spill";
    weir_type *type = weir_type_new(job, "named");
    weir_type_add(type, "name", WEIR_KIND_STR, 0);
    const uint64_t seed = 7;
    const struct key_layout *layout = key_layout_new(job, schema_new(job, type), "name", &seed);

    weir_str names[sizeof text + 1] = {{NULL, 0}};
    for (size_t length = 0; length < sizeof text; length++) {
        names[length + 1] = (weir_str){text + sizeof text - 1 - length, length};
    }
    char expected[LENGTH(names)][16];
    pack_texts_portably(layout, array_column(names, sizeof *names), LENGTH(names), *expected,
                        &memory);
    struct column keys = keys_pack(layout, names, LENGTH(names), &(struct arena){0}, &memory);

    ck_assert_mem_eq(keys.first, expected, sizeof expected);
}
END_TEST

START_TEST(keys_are_divided_as_the_portable_kernel_divides_them)
{
    dice rng = {(uint64_t)_i};
    uint64_t keys[MOST];
    for (size_t i = 0; i < MOST; i++) {
        keys[i] = roll(&rng);
    }
    const struct key_layout layout = {.words = 1, .seed = &keys[0]};
    const struct partitioning how = {&layout, (size_t)_i + 2, &(struct arena){0}, &memory};
    for (size_t count = 1; count <= MOST; count++) {
        struct column column = array_column(keys, sizeof *keys);
        const struct selection *parts = partition_keys(&how, column, select_all(count));
        const struct selection *expected = partition_keys_portably(&how, column, select_all(count));
        for (size_t task = 0; task < how.tasks; task++) {
            ck_assert_uint_eq(parts[task].count, expected[task].count);
            ck_assert_mem_eq(parts[task].positions, expected[task].positions,
                             parts[task].count * sizeof(uint32_t));
        }
    }
}
END_TEST

void add_vector_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_time_scan_matches_the_portable_one, 0, SEEDS);
    tcase_add_loop_test(tests, keys_are_divided_as_the_portable_kernel_divides_them, 0, SEEDS);
    tcase_add_test(tests, string_keys_pack_as_the_portable_kernel_packs_them);
}
