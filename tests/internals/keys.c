#include "runtime/state/key.h"
#include "support.h"

enum { LONGEST = 40 };

static const uint64_t seed = 7;

static const char *key_of(const struct key_layout *layout, const void *record)
{
    return keys_pack(layout, record, 1, &(struct arena){0}, &memory).first;
}

START_TEST(bytes_after_a_terminator_are_no_part_of_a_key)
{
    size_t size = (size_t)_i;
    weir_type *type = weir_type_new(job, "coded");
    weir_type_add(type, "code", WEIR_KIND_CHARS, size);
    const struct key_layout *layout = key_layout_new(job, schema_new(job, type), "code", &seed);

    dice rng = {size};
    for (size_t length = 0; length <= size; length++) {
        char code[LONGEST] = {0};
        char expected[LONGEST] = {0};
        for (size_t at = 0; at < size; at++) {
            code[at] = (char)(at == length ? 0 : ONE_OF(&rng, 1, 'a', 0x80, 0xff));
        }
        memcpy(expected, code, length);
        ck_assert_mem_eq(key_of(layout, code), expected, key_size(layout));
    }
}
END_TEST

START_TEST(strings_that_differ_in_any_one_byte_are_different_keys)
{
    weir_type *type = weir_type_new(job, "pair");
    weir_type_add(type, "a", WEIR_KIND_STR, 0);
    weir_type_add(type, "b", WEIR_KIND_STR, 0);
    const struct key_layout *layout =
        key_layout_new(job, schema_new(job, type), _i % 2 ? "a" : "b,a", &seed);

    size_t length = (size_t)_i / 2;
    char text[LONGEST] = {0};
    char other[LONGEST] = {0};
    const char *key = key_of(layout, (weir_str[]){{text, length}, {"b", 1}});
    for (size_t at = 0; at <= length; at++) {
        other[at] = 1;
        char changed[4 * sizeof(uint64_t)];
        memcpy(changed, key_of(layout, (weir_str[]){{other, length}, {"b", 1}}), key_size(layout));
        if (key_is_spilled(key_shape(layout), key)) {
            /* As if their hashes had collided. */
            memcpy(changed + key_size(layout) - 8, key + key_size(layout) - 8, 8);
        }
        ck_assert_int_eq(key_equal(key_shape(layout), key, changed), at == length);
        other[at] = 0;
    }
}
END_TEST

void add_key_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bytes_after_a_terminator_are_no_part_of_a_key, 1, LONGEST);
    tcase_add_loop_test(tests, strings_that_differ_in_any_one_byte_are_different_keys, 0,
                        2 * LONGEST);
}
