/* The short cut for lines of one shape, against simdjson. */
#include "operators/formats/decode/json_shape.h"
#include "support.h"

#define LINE "{\"a\":%s, \"b\\\"\" : {\"c\":[%s,%s]},\"long name\":%s }\r\n"

static const char *const scalars[] = {
    "0",
    "-0",
    "7",
    "-12",
    "123456789012345678",
    "9223372036854775808",
    "99999999999999999999",
    "0.1",
    "-0.0",
    "1700000000.123456789",
    "3.25",
    "1e3",
    "true",
    "false",
    "null",
    "\"\"",
    "\"k7\"",
    "\"a longer string: {with} [all], sorts\"",
    "\"\u00E9\"",
    "\"a\\\"b\"",
    "[1]",
    "{}",
};

static void add_line(struct bytes *text, uint64_t *seed)
{
    const char *chosen[4];
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        chosen[i] = scalars[random_below(seed, COUNT_OF(scalars))];
    }
    text->length = 0;
    add_printf(text, LINE, chosen[0], chosen[1], chosen[2], chosen[3]);
}

static bool same_value(const struct value *a, const struct value *b)
{
    if (a->kind != b->kind || a->kind == VALUE_ABSENT || a->kind == VALUE_NULL) {
        return a->kind == b->kind;
    }
    return a->kind == VALUE_TEXT ? str_equal(a->text, b->text) : a->integer == b->integer;
}

START_TEST(a_line_that_matches_a_shape_is_read_as_simdjson_reads_it)
{
    static const char junk[] = "\"\\\n\t ,:{}[]0.-e+tx";
    struct json_member members[] = {{.path = str_of("long name")},
                                    {.path = str_of("b\".c.1")},
                                    {.path = str_of("absent")},
                                    {.path = str_of("A")}};
    struct json_parser *parser = json_parser_new();
    struct json_shape shape;
    struct bytes first = {0};
    struct bytes line = {0};
    add_printf(&first, LINE, "\"x\\\\\"", "1e9", "null", "true");
    ck_assert(json_shape_learn(&shape, parser, bytes_str(&first), members, COUNT_OF(members)));

    uint64_t seed = (uint64_t)_i;
    size_t matches = 0;
    for (int round = 0; round < 100000; round++) {
        add_line(&line, &seed);
        char *at = line.data + random_below(&seed, line.length - 1);
        if (round % 2 && (unsigned char)*at < 0x80) {
            *at = junk[random_below(&seed, sizeof junk)];
        }
        size_t length = json_shape_match(&shape, bytes_str(&line));
        if (length == 0) {
            continue;
        }
        bool same = length == line.length && !json_parse(parser, bytes_str(&line));
        if (same) {
            json_find(parser, members, COUNT_OF(members));
        }
        for (size_t i = 0; same && i < COUNT_OF(members); i++) {
            same = same_value(&members[i].value, &shape.scalars[shape.places[i]]);
        }
        if (!same) {
            ck_abort_msg("seed %d: they differ on %.*s", _i, (int)line.length, line.data);
        }
        matches++;
    }
    ck_assert_uint_gt(matches, 10000);
    json_parser_free(parser);
    bytes_free(&first);
    bytes_free(&line);
}
END_TEST

void add_json_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_line_that_matches_a_shape_is_read_as_simdjson_reads_it, 0, 3);
}
