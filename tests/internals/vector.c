/* The kernels that this processor runs give what the portable ones do. */
#include "operators/source/time_scan.h"
#include "runtime/state/key.h"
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

void add_vector_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_time_scan_matches_the_portable_one, 0, SEEDS);
    tcase_add_test(tests, string_keys_pack_as_the_portable_kernel_packs_them);
}
