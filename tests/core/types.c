/* Record types, field kinds, keys and durations. */
#include <math.h>

#include "fixture.h"

typedef struct {
    bool flag;
    int8_t tiny;
    uint16_t port;
    int32_t medium;
    uint64_t huge;
    float single;
    double real;
    weir_number number;
    int64_t time;
    weir_str text;
    const char *label;
    char code[4];
    uint8_t address[3];
    int unlisted;
} sample;

WEIR_TYPE(sample_type, sample, WEIR_FIELD(sample, flag), WEIR_FIELD(sample, tiny),
          WEIR_FIELD(sample, port), WEIR_FIELD(sample, medium), WEIR_FIELD(sample, huge),
          WEIR_FIELD(sample, single), WEIR_FIELD(sample, real), WEIR_FIELD(sample, number),
          WEIR_TIME(sample, time, WEIR_SECONDS), WEIR_FIELD(sample, text),
          WEIR_FIELD(sample, label), WEIR_FIELD(sample, code), WEIR_FIELD(sample, address));

static const sample full = {true,
                            -8,
                            65535,
                            -32,
                            64,
                            1.5F,
                            2.5,
                            {.integer = 7, .form = WEIR_INTEGER},
                            3,
                            {"text and more", 4},
                            "label",
                            {'f', 'u', 'l', 'l'},
                            {'x', 'y', 'z'},
                            99};

TEST(a_field_takes_its_kind_from_its_member)
{
    static const weir_kind kinds[] = {
        WEIR_KIND_BOOL,    WEIR_KIND_INT,   WEIR_KIND_UINT,   WEIR_KIND_INT,  WEIR_KIND_UINT,
        WEIR_KIND_REAL,    WEIR_KIND_REAL,  WEIR_KIND_NUMBER, WEIR_KIND_TIME, WEIR_KIND_STR,
        WEIR_KIND_CSTRING, WEIR_KIND_CHARS, WEIR_KIND_BYTES};
    ck_assert_uint_eq(sample_type.field_count, LENGTH(kinds));
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        ck_assert_int_eq(sample_type.fields[i].kind, kinds[i]);
    }
}

TEST(fields_are_found_by_their_whole_name)
{
    ck_assert_uint_eq(weir_type_field(&sample_type, "port")->offset, offsetof(sample, port));
    ck_assert_ptr_null(weir_type_field(&sample_type, "por"));
    ck_assert_ptr_null(weir_type_field(&sample_type, "unlisted"));
}

TEST(every_kind_of_field_passes_through_a_job)
{
    results = collect(weir_rebalance(weir_from_array(job, &sample_type, &full, 1)));
    run();
    expect_output(results, "1 -8 65535 -32 64 1.5 2.5 7 3 text label full xyz");
}

TEST(nan_null_and_a_zeroed_number_are_missing)
{
    sample empty = {.single = NAN, .real = NAN, .code = {'a', 0, 'b'}, .address = {'x', 'y', 'z'}};
    results = collect(weir_rebalance(weir_from_array(job, &sample_type, &empty, 1)));
    run();
    expect_output(results, "0 0 0 0 0 - - - 0 - - a xyz");
}

TEST(members_that_are_not_listed_travel_too)
{
    results = collect(weir_rebalance(weir_from_array(job, &sample_type, &full, 1)));
    run();
    size_t count = 0;
    const sample *copy = weir_collected(results, &count);
    ck_assert_uint_eq(count, 1);
    ck_assert_int_eq(copy->unlisted, full.unlisted);
}

TEST(an_unsigned_value_past_int64_comes_as_a_real)
{
    const weir_field *huge = weir_type_field(&sample_type, "huge");
    ck_assert_int_eq(weir_field_number(huge, &(sample){.huge = INT64_MAX}).integer, INT64_MAX);
    weir_number past = weir_field_number(huge, &(sample){.huge = UINT64_C(1) << 63U});
    ck_assert_int_eq(past.form, WEIR_REAL);
    ck_assert_double_eq(past.real, 0x1p63);
}

TEST(a_type_can_be_put_together_at_run_time)
{
    typedef struct {
        int8_t tiny;
        int64_t time;
        weir_str text;
        float single;
    } equivalent;
    weir_type *type = weir_type_new(job, "dynamic");
    ck_assert_uint_eq(weir_type_add(type, "tiny", WEIR_KIND_INT, 1), offsetof(equivalent, tiny));
    ck_assert_uint_eq(weir_type_add(type, "time", WEIR_KIND_TIME, 0), offsetof(equivalent, time));
    weir_type_add(type, "text", WEIR_KIND_STR, 0);
    weir_type_add(type, "single", WEIR_KIND_REAL, sizeof(float));
    ck_assert_uint_eq(type->size, sizeof(equivalent));

    equivalent records[] = {{1, at_second(2), {"a", 1}, 3}, {4, at_second(5), {"b", 1}, 6}};
    results = collect(weir_from_array(job, type, records, LENGTH(records)));
    run();
    expect_output(results, "1 2 a 3, 4 5 b 6");
}

TEST(builders_copy_a_type)
{
    char name[] = "level";
    weir_field field = {name, WEIR_KIND_INT, WEIR_NO_UNIT, 0, sizeof(int)};
    weir_type type = {name, sizeof(int), &field, 1};
    weir_stream *source = weir_from_array(job, &type, NULL, 0);
    name[0] = 'b';
    field.kind = WEIR_KIND_REAL;
    ck_assert_str_eq(weir_stream_type(source)->name, "level");
    ck_assert_int_eq(weir_type_field(weir_stream_type(source), "level")->kind, WEIR_KIND_INT);
}

static void count_by(const char *key, const sample *records, size_t count)
{
    weir_stream *source = weir_from_array(job, &sample_type, records, count);
    weir_set_event_time(source, "time", weir_no_bound());
    counted(weir_tumbling(weir_key_by(source, key), weir_seconds(1)));
    run();
}

TEST(missing_keys_form_one_group_apart_from_empty_ones)
{
    const sample records[] = {{.text = {NULL, 0}}, {.text = {"", 0}}, {.text = {NULL, 0}}};
    count_by("text", records, LENGTH(records));
    expect_output(results, "0 1  1 on-time, 0 1 - 2 on-time");
}

TEST_EACH(a_real_cannot_be_a_key, 2)
{
    const char *field = variant == 0 ? "real" : "number";
    weir_key_by(weir_from_array(job, &sample_type, NULL, 0), field);
    expect_refusal(field, "key");
}

TEST(a_key_ignores_what_follows_the_nul_of_a_char_array)
{
    const sample records[] = {{.code = {'a', 0, 'x'}}, {.code = {'a', 0, 'y'}}};
    count_by("code", records, LENGTH(records));
    expect_output(results, "0 1 a 2 on-time");
}

TEST(the_strings_of_a_composite_key_do_not_run_together)
{
    const sample records[] = {{.text = {"ab", 2}, .label = "c"}, {.text = {"a", 1}, .label = "bc"}};
    count_by("text,label", records, LENGTH(records));
    expect_output(results, "0 1 a bc 1 on-time, 0 1 ab c 1 on-time");
}

TEST(a_key_may_be_larger_than_any_buffer)
{
    enum { SIZE = 3 << 20 };
    char *text = memset(weir_job_alloc(job, SIZE + 1), 'x', SIZE);
    const sample records[] = {
        {.text = {text, SIZE}}, {.text = {text + 1, SIZE}}, {.text = {text, SIZE}}};
    count_by("text", records, LENGTH(records));
    size_t count = 0;
    const void *first = weir_collected(results, &count);
    ck_assert_uint_eq(count, 2);
    weir_str key = weir_field_text(weir_type_field(collected_type(results), "text"), first);
    ck_assert_uint_eq(key.length, SIZE);
    ck_assert_mem_eq(key.data, text, SIZE - 1);
}

TEST(durations_and_sums_of_times_saturate)
{
    ck_assert_int_eq(weir_days(1).nanoseconds, INT64_C(86400000000000));
    ck_assert_int_eq(weir_days(INT64_MAX / 2).nanoseconds, INT64_MAX);
    ck_assert_int_eq(weir_days(INT64_MIN / 2).nanoseconds, -INT64_MAX);
    ck_assert_int_eq(weir_after(WEIR_TIME_MAX - 1, weir_hours(1)), WEIR_TIME_MAX);
    ck_assert_int_eq(weir_after(WEIR_TIME_MIN + 1, weir_hours(-1)), WEIR_TIME_MIN);
}
