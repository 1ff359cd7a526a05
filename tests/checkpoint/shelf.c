/* Damaged checkpoints, and starts that are refused. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support.h"

#define VERSION_AT 8

static void build_tens(void)
{
    begin_run(2);
    record_tens(live(1, weir_seconds(0)));
}

/* Checkpoint 1 has one record, and checkpoint 2 has two. */
static void take_two(void)
{
    build_tens();
    start();
    push(0, "1 a");
    take_checkpoint();
    push(0, "2 a");
    take_checkpoint();
    free_job();
}

#define expect_refused_untouched(...)                         \
    do {                                                      \
        uint64_t before = directory_hash();                   \
        ck_assert_int_ne(weir_driver_start(job, 1), WEIR_OK); \
        expect_error(weir_job_status(job), __VA_ARGS__);      \
        free_job();                                           \
        ck_assert_uint_eq(directory_hash(), before);          \
    } while (false)

static void expect_fallback(const char *damage)
{
    build_tens();
    start();
    expect_figure(WEIR_CHECKPOINT_RESUMED, 1);
    const char *notice = weir_checkpoint_notice(job);
    ck_assert_msg(strstr(notice, checkpoint_path(2)) && strstr(notice, damage), "%s", notice);
}

TEST(a_checkpoint_torn_at_any_length_falls_back_and_says_so)
{
    take_two();
    size_t size = 0;
    char *bytes = read_file(checkpoint_path(2), &size);
    for (size_t length = 0; length < size; length += 1 + length / 40) {
        write_file(checkpoint_path(2), bytes, length);
        expect_fallback("cut short");
    }
    free(bytes);
    finish();
    expect_ledger(RESULTS, "0 10 a 1 on-time");
}

TEST(a_checkpoint_with_any_byte_wrong_falls_back_and_says_so)
{
    take_two();
    size_t size = 0;
    char *bytes = read_file(checkpoint_path(2), &size);
    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= 0x10;
        write_file(checkpoint_path(2), bytes, size);
        bytes[at] ^= 0x10;
        expect_fallback("is used instead");
    }
    free(bytes);
}

TEST(after_a_fallback_there_is_still_a_whole_checkpoint_to_fall_back_on)
{
    take_two();
    write_file(checkpoint_path(2), "", 0);
    expect_fallback("cut short");
    take_checkpoint();
    expect_figure(WEIR_CHECKPOINT_LATEST, 3);
    write_file(checkpoint_path(3), "", 0);
    expect_fallback(checkpoint_path(3));
}

TEST(a_job_does_not_start_afresh_when_every_checkpoint_is_damaged)
{
    take_two();
    write_file(checkpoint_path(1), "", 0);
    write_file(checkpoint_path(2), "", 0);
    build_tens();
    expect_refused_untouched("checkpoint-0000000001", "checkpoint-0000000002", "no earlier");
}

static void write_with_checksum(uint64_t number, char *bytes, size_t size)
{
    uint64_t checksum = XXH3_64bits(bytes, size - sizeof checksum);
    memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
    write_file(checkpoint_path(number), bytes, size);
}

TEST(a_newer_format_is_refused)
{
    take_two();
    size_t size = 0;
    char *bytes = read_file(checkpoint_path(2), &size);
    bytes[VERSION_AT] = 99;
    write_with_checksum(2, bytes, size);
    free(bytes);
    build_tens();
    expect_refused_untouched("format version 99", "newer");
}

TEST(a_second_job_on_the_directory_is_refused_until_the_first_has_gone)
{
    build_tens();
    start();
    take_checkpoint();
    weir_job *first = job;
    job = NULL;
    build_tens();
    expect_refused_untouched("another job", checkpoint_directory());

    weir_job_free(first);
    build_tens();
    start();
    expect_figure(WEIR_CHECKPOINT_RESUMED, 1);
}

TEST(other_files_in_the_directory_are_left_alone)
{
    static const char *const names[] = {"checkpoint-1", "checkpoint-0000000001.copy", "notes"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", checkpoint_directory(), names[i]);
        write_file(path, "mine", 4);
    }
    take_two();
    take_two();
    ck_assert_str_eq(directory_names(), "checkpoint-0000000001.copy, checkpoint-0000000003, "
                                        "checkpoint-0000000004, checkpoint-1, notes");
}

TEST(a_new_directory_and_its_checkpoints_are_private)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/new", checkpoint_directory());
    weir_job_set_checkpoints(job, path, weir_seconds(1));
    weir_discard(untimed("1 a"));
    run();
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 077) == 0);
    snprintf(path, sizeof path, "%s/new/checkpoint-0000000001", checkpoint_directory());
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 077) == 0);
}

/* ---- Which jobs are the same ---- */

enum change {
    SIZE,
    SLIDE,
    OFFSET,
    LATENESS,
    KIND,
    KEY,
    AGGREGATE,
    AGGREGATED_FIELD,
    QUANTILE,
    BOUND,
    JUMP,
    SPLITS,
    OPERATORS,
    TOP_COUNT,
    JOIN_BOUND,
    STATE_SIZE,
    ORDER,
    VERSION,
    NO_CHANGE,
};

static void build_others(weir_stream *source, enum change change)
{
    weir_stream *join = weir_interval_join(by_sensor(source), by_sensor(source), weir_seconds(0),
                                           weir_seconds(1 + (change == JOIN_BOUND)), &reading_type,
                                           add_values, NULL);
    weir_discard(join);
    weir_discard(weir_side(join, WEIR_LEFT_LATE));
    weir_discard(weir_side(join, WEIR_RIGHT_LATE));
    weir_stream *process = weir_process(by_sensor(source), &reading_type,
                                        change == STATE_SIZE ? 16 : 8, running_total, NULL);
    weir_discard(process);
    if (change != ORDER) {
        weir_set_event_time_order(process);
        weir_discard(weir_side(process, WEIR_LATE));
    }
    weir_add_identity(process, "version %d", 1 + (change == VERSION));
}

static weir_stream *build_changed(size_t workers, enum change change)
{
    begin_run(workers);
    weir_stream *source = replayed("1 a, 12 a", weir_seconds(change == BOUND));
    if (change == SPLITS) {
        add_split(source, "2 b");
    }
    weir_set_max_jump(source, weir_seconds(100 + (change == JUMP)));
    weir_discard(weir_side(source, WEIR_FUTURE));
    weir_stream *keyed = weir_key_by(
        change == OPERATORS ? weir_map(source, &reading_type, copy_readings, NULL) : source,
        change == KEY ? "value" : "sensor");
    weir_stream *window = weir_sliding(keyed, weir_seconds(10 + (change == SIZE)),
                                       weir_seconds(5 + (change == SLIDE)));
    weir_set_offset(window, weir_seconds(change == OFFSET));
    weir_set_lateness(window, weir_seconds(1 + (change == LATENESS)));
    weir_aggregate(window, "most", change == AGGREGATE ? WEIR_MIN : WEIR_MAX, "value");
    weir_aggregate(window, "kinds", WEIR_DISTINCT, change == AGGREGATED_FIELD ? "sensor" : "value");
    weir_aggregate_quantile(window, "middle", "value", change == QUANTILE ? 0.6 : 0.5);
    weir_discard(
        weir_top(weir_side(recorded(window), WEIR_FINAL), 2 + (change == TOP_COUNT), "most"));
    recorded((change == KIND ? weir_session : weir_tumbling)(by_sensor(source), weir_seconds(10)));
    build_others(source, change);
    return window;
}

TEST_EACH(a_different_job_is_refused, NO_CHANGE)
{
    build_changed(2, NO_CHANGE);
    start();
    suspend();
    build_changed(2, (enum change)variant);
    expect_refused_untouched("different job", "another directory");
}

TEST(threads_batches_combining_and_names_may_change)
{
    build_changed(2, NO_CHANGE);
    start();
    suspend();
    weir_stream *window = build_changed(5, NO_CHANGE);
    weir_job_set_batch_size(job, 3);
    weir_job_set_channel_capacity(job, 1);
    weir_set_parallelism(window, 7);
    weir_set_combining(window, WEIR_COMBINE_NEVER);
    weir_set_name(window, "renamed");
    run();
    expect_figure(WEIR_CHECKPOINT_RESUMED, 1);
}

/* ---- Jobs that cannot take part ---- */

static weir_read_result read_nothing(weir_context *context, size_t split, void *user)
{
    (void)context, (void)split, (void)user;
    return WEIR_READ_WAIT;
}

static void build_silent(weir_source_mode mode, size_t splits)
{
    begin_run(2);
    weir_stream *source = weir_from_callback(job, &reading_type, mode, splits, read_nothing, NULL);
    if (mode == WEIR_LIVE) {
        weir_set_resumable(source);
    }
    weir_discard(source);
}

TEST_EACH(only_a_resumable_source_may_gain_splits_and_none_may_lose_any, 2)
{
    weir_source_mode mode = variant == 0 ? WEIR_REPLAYED : WEIR_LIVE;
    build_silent(mode, 2);
    start();
    suspend();
    build_silent(mode, 1);
    expect_refused_untouched("1 splits", "had 2");
    build_silent(mode, 3);
    ck_assert_int_eq(weir_driver_start(job, 1), mode == WEIR_LIVE ? WEIR_OK : WEIR_FAILED);
}

/* Its windows have all fired, and would fire again. The rest of the job may have finished too. */
TEST_EACH(a_source_that_had_ended_may_not_gain_splits, 2)
{
    for (size_t splits = 1; splits <= 2; splits++) {
        begin_run(2);
        record_tens(live(splits, weir_seconds(0)));
        if (variant == 1) {
            weir_discard(untimed_live(1));
        }
        if (splits == 1) {
            start();
            push(0, "1 a");
            end_input(0);
            suspend();
        }
    }
    expect_refused_untouched("2 splits", "had 1", "ended");
}

TEST(a_live_source_that_does_not_say_how_it_resumes_is_refused)
{
    begin_run(2);
    weir_discard(weir_from_callback(job, &reading_type, WEIR_LIVE, 1, read_nothing, NULL));
    expect_refusal("checkpoints", "weir_set_resumable");
    ck_assert_str_eq(directory_names(), "");
}

TEST(collecting_in_memory_is_refused)
{
    begin_run(2);
    collect(untimed("1 a"));
    expect_refusal("checkpoints", "collect");
}

TEST(an_operator_may_forbid_checkpoints)
{
    begin_run(2);
    weir_forbid_checkpoints(to_ledger(untimed("1 a")), "it sends mail");
    expect_refusal("checkpoints", "it sends mail");
}

TEST(checkpoints_are_set_before_the_graph_is_built)
{
    weir_discard(untimed("1 a"));
    weir_job_set_checkpoints(job, checkpoint_directory(), weir_seconds(1));
    expect_refusal("before building");
}

TEST(an_interval_must_be_positive)
{
    weir_job_set_checkpoints(job, checkpoint_directory(), weir_seconds(0));
    expect_refusal("interval");
}

TEST(a_directory_that_cannot_be_made_is_named)
{
    weir_job_set_checkpoints(job, checkpoint_path(1), weir_seconds(1));
    write_file(checkpoint_path(1), "a file", 6);
    weir_discard(untimed("1 a"));
    expect_refused_untouched(checkpoint_path(1), "Not a directory");
}
