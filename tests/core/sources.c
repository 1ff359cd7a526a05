/* Sources written as callbacks. */
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "threading.h"

static weir_stream *from_callback(weir_source_mode mode, size_t splits, weir_read_fn *read,
                                  void *user)
{
    weir_stream *source = weir_from_callback(job, &reading_type, mode, splits, read, user);
    weir_set_event_time(source, "time", weir_seconds(0));
    return source;
}

static void produce(weir_context *context, int64_t second, int64_t value)
{
    weir_produce(context, &(reading){second * 1000, {"a", 1}, value}, 1);
}

/* ---- Giving records ---- */

/* A buffer that each read overwrites. */
typedef struct {
    void (*give)(weir_context *, const void *, size_t);
    int64_t reads;
    char name;
    reading records[50];
} buffer;

static weir_read_result refill(weir_context *context, size_t split, void *user)
{
    buffer *held = (buffer *)user + split;
    held->name = (char)('a' + held->reads++);
    for (size_t i = 0; i < LENGTH(held->records); i++) {
        held->records[i] = (reading){0, {&held->name, 1}, 1};
    }
    held->give(context, held->records, LENGTH(held->records));
    if (held->give == weir_produce) {
        held->name = '?';
    }
    return held->reads == 3 ? WEIR_READ_END : WEIR_READ_MORE;
}

TEST_EACH(a_buffer_may_be_reused_after_producing_and_at_the_read_after_lending, 2)
{
    buffer buffers[2] = {{.give = weir_lend}, {.give = weir_produce}};
    weir_job_set_batch_size(job, 4);
    weir_job_set_channel_capacity(job, 1);
    weir_stream *source =
        from_callback(variant == 0 ? WEIR_REPLAYED : WEIR_LIVE, 2, refill, buffers);
    weir_set_combining(count_by_tens(source), WEIR_COMBINE_NEVER);
    expect_ok(weir_job_run(job));
    expect_output(results, "0 10 a 100 on-time, 0 10 b 100 on-time, 0 10 c 100 on-time");
}

static weir_read_result lend_and_produce(weir_context *context, size_t split, void *user)
{
    (void)split;
    weir_lend(context, user, 1);
    produce(context, 1, 1);
    return WEIR_READ_END;
}

TEST(one_read_cannot_both_lend_and_produce)
{
    weir_discard(from_callback(WEIR_REPLAYED, 1, lend_and_produce, &(reading){0}));
    ck_assert_int_eq(weir_job_run(job), WEIR_INVALID);
}

static weir_read_result reject_a_row(weir_context *context, size_t split, void *user)
{
    (void)split;
    char text[] = "1,,x";
    produce(context, 1, 1);
    *(bool *)user =
        weir_reject(context, &(weir_rejection){{"in.csv", 6}, 12, {"no value", 8}, {text, 4}});
    memset(text, '?', sizeof text);
    return WEIR_READ_END;
}

TEST(a_rejected_row_fails_the_job_by_default)
{
    bool taken = true;
    weir_discard(from_callback(WEIR_REPLAYED, 1, reject_a_row, &taken));
    expect_failure("in.csv:12: no value");
    ck_assert(!taken);
}

TEST(a_rejected_row_goes_to_its_side_stream_if_that_is_taken)
{
    bool taken = false;
    weir_stream *source = from_callback(WEIR_REPLAYED, 1, reject_a_row, &taken);
    weir_discard(source);
    results = collect(weir_side(source, WEIR_REJECTED));
    run();
    ck_assert(taken);
    expect_output(results, "in.csv 12 no value 1,,x");
    expect_stat(source, WEIR_STAT_IN, 2);
    expect_stat(source, WEIR_STAT_OUT, 1);
    expect_stat(source, WEIR_STAT_REJECTED, 1);
}

/* ---- Watermarks and splits ---- */

/* Split 0 promises a watermark and split 1 idles, once each. */
static weir_read_result promise_or_idle(weir_context *context, size_t split, void *user)
{
    bool *done = (bool *)user + split;
    ck_assert_uint_eq(weir_split_index(context), split);
    if (!*done) {
        split == 0 ? weir_produce_watermark(context, at_second(10)) : weir_produce_idle(context);
        produce(context, 1, 1);
    }
    *done = true;
    return WEIR_READ_WAIT;
}

TEST(a_splits_watermark_and_idleness_follow_the_records_of_their_read)
{
    bool done[2] = {false};
    weir_stream *source = from_callback(WEIR_LIVE, 2, promise_or_idle, done);
    weir_allow_idle(source);
    count_by_tens(source);
    start();
    settle();
    expect_output(results, "0 10 a 2 on-time");
}

/* Split 0 listens, and adds a split each time it is woken. The others send a record and end. */
static weir_read_result listen_or_send(weir_context *context, size_t split, void *user)
{
    int *connections = user;
    if (split != 0) {
        produce(context, 1, (int64_t)split);
        return WEIR_READ_END;
    }
    for (; *connections > 0; --*connections) {
        ck_assert_uint_ne(weir_add_split(context), SIZE_MAX);
    }
    return WEIR_READ_WAIT;
}

TEST(a_live_source_reads_the_splits_that_it_adds)
{
    int connections = 2;
    weir_stream *source = from_callback(WEIR_LIVE, 1, listen_or_send, &connections);
    results = collect(source);
    start();
    settle();
    expect_output(results, "1 a 1, 1 a 2");
    for (int i = 0; i <= WEIR_MAX_SPLITS; i++) {
        connections = 1;
        weir_wake(source);
        weir_driver_settle(job);
    }
    expect_stat(source, WEIR_STAT_OUT, WEIR_MAX_SPLITS + 3);
}

static weir_read_result add_every_split(weir_context *context, size_t split, void *user)
{
    size_t *open = user;
    while (split == 0 && weir_add_split(context) != SIZE_MAX) {
        ++*open;
    }
    return WEIR_READ_END;
}

TEST(only_so_many_splits_can_be_open)
{
    size_t open = 1;
    weir_discard(from_callback(WEIR_LIVE, 1, add_every_split, &open));
    run();
    ck_assert_uint_eq(open, WEIR_MAX_SPLITS);
}

/* ---- Waiting ---- */

/* Gives the time once a minute, three times. */
static weir_read_result tick(weir_context *context, size_t split, void *user)
{
    (void)split;
    int64_t *due = user;
    if (weir_now(context) >= at_second(*due)) {
        produce(context, weir_now(context) / WEIR_SECONDS, 1);
        *due += 60;
    }
    weir_wake_after(context, weir_nanoseconds(at_second(*due) - weir_now(context)));
    return *due == 180 ? WEIR_READ_END : WEIR_READ_WAIT;
}

TEST(a_split_is_read_again_after_its_delay_and_waiting_moves_the_clock)
{
    int64_t due = 0;
    results = collect(from_callback(WEIR_LIVE, 1, tick, &due));
    start();
    advance(59);
    expect_output(results, "0 a 1");
    advance(1);
    expect_output(results, "60 a 1");
    finish();
    expect_output(results, "120 a 1");
}

/* Gives a record for each byte. It waits only if the descriptor does not block. */
static weir_read_result read_byte(weir_context *context, size_t split, void *user)
{
    (void)split;
    int fd = *(int *)user;
    char byte = 0;
    ssize_t size = read(fd, &byte, 1);
    if (size < 0) {
        weir_wake_on_readable(context, fd);
        return WEIR_READ_WAIT;
    }
    if (size > 0) {
        produce(context, 1, byte);
    }
    return size > 0 ? WEIR_READ_MORE : WEIR_READ_END;
}

TEST_EACH(a_source_may_wait_on_a_descriptor_or_block_on_it_without_holding_a_worker, 2)
{
    int ends[2];
    gate other;
    ck_assert_int_eq(pipe2(ends, variant == 0 ? O_NONBLOCK : 0), 0);
    weir_job_set_workers(job, 1);
    weir_stream *source = from_callback(WEIR_LIVE, 1, read_byte, &ends[0]);
    if (variant == 1) {
        weir_set_blocking(source);
    }
    gate bytes;
    to_gate(source, &bytes);
    to_gate(untimed_live(1), &other);
    expect_ok(weir_job_start(job));
    wait_until_all_block();
    queue(0, "0 a");
    wait_for(&other.reached);
    sem_post(&other.opened);

    ck_assert_int_eq(write(ends[1], "\3\4", 2), 2);
    wait_for(&bytes.reached);
    sem_post(&bytes.opened);
    close(ends[1]);
    finish();
    close(ends[0]);
    ck_assert_int_eq(bytes.total, 7);
}

/* Holds a record back until the drain. */
static weir_read_result give_on_drain(weir_context *context, size_t split, void *user)
{
    (void)split, (void)user;
    if (!weir_draining(context)) {
        return WEIR_READ_WAIT;
    }
    produce(context, 1, 1);
    return WEIR_READ_END;
}

TEST_EACH(only_a_self_draining_source_is_read_during_a_drain, 2)
{
    weir_stream *source = from_callback(WEIR_LIVE, 1, give_on_drain, NULL);
    if (variant == 1) {
        weir_set_self_draining(source);
    }
    count_by_tens(source);
    start();
    settle();
    weir_job_drain(job);
    finish();
    expect_output(results, variant == 1 ? "0 10 a 1 cut-short" : "");
}

/* ---- Assistants ---- */

enum { CHUNKS = 200 };

/* Only an assistant prepares chunks, and it stays at most four ahead of the reads. */
typedef struct {
    weir_stream *source;
    atomic_int prepared;
    atomic_int read;
} pipeline;

static bool prepare_chunk(void *user)
{
    pipeline *chunks = user;
    int next = chunks->prepared;
    if (next == CHUNKS || next >= chunks->read + 4) {
        return false;
    }
    atomic_compare_exchange_strong(&chunks->prepared, &next, next + 1);
    weir_wake(chunks->source);
    return true;
}

static weir_read_result read_chunk(weir_context *context, size_t split, void *user)
{
    (void)split;
    pipeline *chunks = user;
    if (chunks->read == chunks->prepared) {
        return WEIR_READ_WAIT;
    }
    produce(context, 1, 1);
    chunks->read++;
    weir_wake(chunks->source);
    return chunks->read == CHUNKS ? WEIR_READ_END : WEIR_READ_MORE;
}

TEST_EACH(an_assistant_works_ahead_of_the_reads, 3)
{
    pipeline chunks = {0};
    weir_job_set_workers(job, variant == 0 ? 1 : 4);
    chunks.source = from_callback(WEIR_REPLAYED, 1, read_chunk, &chunks);
    weir_set_assistant(chunks.source, prepare_chunk);
    count_by_tens(chunks.source);
    expect_ok(variant == 2 ? weir_driver_start(job, 1) : weir_job_start(job));
    finish();
    expect_output(results, "0 10 a 200 on-time");
}

/* Split 0 is behind, and waits longer than split 1, which is not read meanwhile. */
static weir_read_result read_unevenly(weir_context *context, size_t split, void *user)
{
    int reads = ++((int *)user)[split];
    if (reads == 1) {
        weir_produce(context, &(reading){(int64_t)split * 1000, {"a", 1}, 1}, 1);
    }
    if (split == 0 && reads == 1) {
        return WEIR_READ_MORE;
    }
    weir_wake_after(context, weir_seconds(split == 0 ? 60 : 1));
    return weir_now(context) < at_second(60) ? WEIR_READ_WAIT : WEIR_READ_END;
}

TEST(a_replay_sleeps_for_its_slowest_split_alone)
{
    int reads[2] = {0};
    weir_stream *source =
        weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2, read_unevenly, reads);
    weir_set_parallelism(source, 1);
    weir_set_event_time(source, "time", weir_seconds(0));
    count_by_tens(source);
    run();
    expect_output(results, "0 10 a 2 on-time");
}

static weir_read_result lend_much_then_wait(weir_context *context, size_t split, void *readings)
{
    (void)split;
    if (weir_local(context)) {
        return WEIR_READ_END;
    }
    weir_set_local(context, readings);
    weir_lend(context, readings, 1000);
    return WEIR_READ_WAIT;
}

TEST(a_wake_counts_even_while_the_last_read_is_still_being_passed_on)
{
    weir_job_set_batch_size(job, 1);
    weir_stream *source = weir_from_callback(job, &reading_type, WEIR_LIVE, 1, lend_much_then_wait,
                                             numbered_readings(1000));
    weir_discard(source);
    start();
    ck_assert(weir_driver_step(job));
    ck_assert_uint_lt(weir_stat(source, WEIR_STAT_IN), 1000);
    weir_wake(source);
    expect_ok(weir_job_wait(job));
}
