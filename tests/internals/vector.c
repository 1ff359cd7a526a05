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
        struct time_span span = scan_times(best_vectors(), field, WEIR_MILLISECONDS, count, times);
        struct time_span expected =
            scan_times(VECTORS_PORTABLE, field, WEIR_MILLISECONDS, count, expected_times);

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
    pack_texts(VECTORS_PORTABLE, layout, array_column(names, sizeof *names), LENGTH(names),
               *expected, &memory);
    struct column keys = keys_pack(layout, names, LENGTH(names), &(struct arena){0}, &memory);

    ck_assert_mem_eq(keys.first, expected, sizeof expected);
}
END_TEST

START_TEST(keys_are_divided_as_the_portable_kernel_divides_them)
{
    dice rng = {(uint64_t)_i};
    uint64_t keys[MOST * STRIDE];
    for (size_t i = 0; i < LENGTH(keys); i++) {
        keys[i] = roll(&rng);
    }
    const struct key_layout layout = {.words = 1 + (size_t)_i % 3, .seed = &keys[0]};
    struct partitioning how = {&layout, (size_t)_i + 2, &(struct arena){0}, &memory,
                               VECTORS_PORTABLE};
    struct column column = array_column(keys, STRIDE * sizeof *keys);
    for (size_t count = 1; count <= MOST; count++) {
        how.vectors = VECTORS_PORTABLE;
        const struct selection *expected = partition_keys(&how, column, select_all(count));
        how.vectors =
            best_vectors() == VECTORS_AVX512 && one_in(&rng, 2) ? VECTORS_AVX2 : best_vectors();
        const struct selection *parts = partition_keys(&how, column, select_all(count));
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
