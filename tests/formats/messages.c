#include <weir/messages.h>

#include "support.h"

typedef struct {
    int64_t place;
    weir_str name;
    int64_t size;
} parcel;

WEIR_TYPE(parcel_type, parcel, WEIR_FIELD(parcel, place), WEIR_FIELD(parcel, name),
          WEIR_FIELD(parcel, size));

/* Messages go in, and the log says what became of each. */
static struct {
    weir_str messages[16];
    size_t count;
    size_t next;
    weir_stream *source;
    weir_stream *sink;
    weir_decoder *decoder;
    weir_encoder *encoder;
    struct bytes log;
} post;

static weir_read_result read_post(weir_context *context, size_t split, void *user)
{
    (void)split, (void)user;
    if (post.next == post.count) {
        weir_end_messages(post.source, true);
        return WEIR_READ_END;
    }
    post.decoder = post.decoder ? post.decoder : weir_decoder_new(post.source);
    weir_decoded decoded =
        weir_decode(post.decoder, post.messages + post.next, post.count - post.next);
    for (size_t i = 0; i < decoded.count; i++) {
        ((parcel *)decoded.records)[i].place += (int64_t)post.next++;
    }
    if (decoded.count == 0) {
        add_printf(&post.log, "%zu %s\n", post.next++, decoded.reason.length ? "bad" : "blank");
    }
    weir_lend(context, decoded.records, decoded.count);
    return WEIR_READ_MORE;
}

static void write_post(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    post.encoder = post.encoder ? post.encoder : weir_encoder_new(post.sink);
    for (size_t i = 0; i < count; i++) {
        bytes_add_str(&post.log, weir_encode(post.encoder, (const parcel *)records + i));
        bytes_add_char(&post.log, '\n');
    }
}

static void send_post(const char *const *messages, weir_format format)
{
    memset(&post, 0, sizeof post);
    for (; messages[post.count]; post.count++) {
        post.messages[post.count] = str_of(messages[post.count]);
    }
    post.source = weir_from_messages(job, &parcel_type, WEIR_REPLAYED, 1, read_post, NULL);
    weir_omit_field(post.source, "place");
    post.sink = weir_to_messages(post.source, format, write_post, NULL);
}

static void assert_log(const char *expected)
{
    bytes_add_char(&post.log, '\0');
    ck_assert_str_eq(post.log.data, expected);
    weir_decoder_free(post.decoder);
    weir_encoder_free(post.encoder);
    bytes_free(&post.log);
}

START_TEST(each_json_message_is_one_record_however_it_is_laid_out)
{
    send_post((const char *[]){"{\"name\":\"a\",\"size\":1}",
                               "{\r\n \"name\":\"b\",\n\"size\":2}\n", "",
                               "{\"name\":\"c\",\"size\":3}\n{\"name\":\"d\",\"size\":4}",
                               "{\"name\":", "\"e\",\"size\":5}", "{\"size\":6,\"place\":9}", NULL},
              WEIR_CSV);
    run_job();
    assert_log("0,a,1\n1,b,2\n2 blank\n3 bad\n4 bad\n5 bad\n6,,6\n");
    ck_assert(!weir_was_cut_short(post.source));
    ck_assert_uint_eq(weir_records_written(post.sink), 3);
}
END_TEST

START_TEST(a_csv_row_never_spans_messages_or_shares_one)
{
    send_post((const char *[]){"1,a\n2,b", ",", "3,\"c", "d\"", "4,\"e\nf\"\r\n", "5,g", NULL},
              WEIR_AUTO_FORMAT);
    weir_set_headerless(post.source, "size,name");
    run_job();
    assert_log("0 bad\n1 blank\n2 bad\n3 bad\n{\"place\":4,\"name\":\"e\\nf\",\"size\":4}\n"
               "{\"place\":5,\"name\":\"g\",\"size\":5}\n");
}
END_TEST

START_TEST(csv_messages_need_the_names_of_their_columns)
{
    send_post((const char *[]){"1,a", NULL}, WEIR_CSV);
    weir_set_format(post.source, WEIR_CSV);
    if (_i == 1) {
        weir_set_headerless(post.source, "size,nmae");
    }
    assert_job_fails(WEIR_INVALID, _i == 1 ? "no column \"name\"" : "must name their columns");
}
END_TEST

START_TEST(a_member_that_no_message_has_is_a_typo)
{
    send_post((const char *[]){"{\"nam\":\"a\",\"size\":1}", NULL}, WEIR_CSV);
    assert_job_fails(WEIR_FAILED, "no row has a member \"name\"; did you mean \"nam\"");
    assert_log("0,,1\n");
}
END_TEST

void add_message_tests(TCase *tests)
{
    tcase_add_test(tests, each_json_message_is_one_record_however_it_is_laid_out);
    tcase_add_test(tests, a_csv_row_never_spans_messages_or_shares_one);
    tcase_add_loop_test(tests, csv_messages_need_the_names_of_their_columns, 0, 2);
    tcase_add_test(tests, a_member_that_no_message_has_is_a_typo);
}
