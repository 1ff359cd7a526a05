#include "support.h"

START_TEST(escaping_leaves_nothing_for_a_terminal_to_obey)
{
    weir_str text = str_of("\033[2J\xC2\x9B\xFF\n\t\u00E9\u9867");
    char escaped[64];
    weir_escape(escaped, sizeof escaped, &text);
    ck_assert_str_eq(escaped, "\\x1b[2J\\xc2\\x9b\\xff\\n\t\u00E9\u9867");
    ck_assert_uint_eq(text.length, 0);
}
END_TEST

START_TEST(escaping_stops_between_characters_when_room_runs_out)
{
    weir_str text = str_of("\u9867\u9867\u9867");
    char escaped[8];
    weir_escape(escaped, sizeof escaped, &text);
    ck_assert_str_eq(escaped, "\u9867\u9867");
    ck_assert_uint_eq(text.length, 3);
}
END_TEST

START_TEST(only_near_names_are_typos)
{
    ck_assert_uint_eq(weir_typo_distance(str_of("tiem"), str_of("Time")), 1);
    ck_assert_uint_eq(weir_typo_distance(str_of("tumblng"), str_of("tumbling")), 1);
    ck_assert_uint_eq(weir_typo_distance(str_of("key"), str_of("value")), SIZE_MAX);
    ck_assert_uint_eq(weir_typo_distance(str_of("a"), str_of("b")), SIZE_MAX);
}
END_TEST

void add_text_tests(TCase *tests)
{
    tcase_add_test(tests, escaping_leaves_nothing_for_a_terminal_to_obey);
    tcase_add_test(tests, escaping_stops_between_characters_when_room_runs_out);
    tcase_add_test(tests, only_near_names_are_typos);
}
