/* A kill at every step of a job, and a fault at every call by which it writes a checkpoint. The
 * linker sends the library's calls through the wrappers here. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

enum fault { NO_FAULT, FULL_DISK, FAILED_SYNC, FAILED_RENAME, INTERRUPTED_WRITE, FAULT_COUNT };

static struct disk {
    bool watching; /* Check itself writes, too. */
    size_t largest_write;
    enum fault fault;
    long calls_to_go; /* The call that takes this from 1 to 0 fails. */
    char calls[64];   /* A letter for each run of calls of one kind. */
} disk;

static bool strikes(char call, enum fault fault, int error)
{
    size_t length = strlen(disk.calls);
    if (length + 1 < sizeof disk.calls && (length == 0 || disk.calls[length - 1] != call)) {
        disk.calls[length] = call;
    }
    errno = error;
    return disk.fault == fault && disk.calls_to_go-- == 1;
}

__typeof__(write) __real_write, __wrap_write;
__typeof__(fsync) __wrap_fsync;
__typeof__(renameat) __real_renameat, __wrap_renameat;

ssize_t __wrap_write(int fd, const void *bytes, size_t size)
{
    if (!disk.watching) {
        return __real_write(fd, bytes, size);
    }
    if (strikes('w', FULL_DISK, ENOSPC) || strikes('w', INTERRUPTED_WRITE, EINTR)) {
        return -1;
    }
    return __real_write(fd, bytes, size < disk.largest_write ? size : disk.largest_write);
}

/* Syncs nothing. A failure loses half of a file's data, as a real one may. */
int __wrap_fsync(int fd)
{
    struct stat status;
    if (!disk.watching || fstat(fd, &status) != 0 ||
        !strikes(S_ISDIR(status.st_mode) ? 'd' : 's', FAILED_SYNC, EIO)) {
        return 0;
    }
    if (S_ISREG(status.st_mode) && ftruncate(fd, status.st_size / 2) != 0) {
        abort();
    }
    errno = EIO;
    return -1;
}

int __wrap_renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    if (disk.watching && strikes('r', FAILED_RENAME, ENOSPC)) {
        return -1;
    }
    return __real_renameat(from_directory, from, to_directory, to);
}

/* ---- The job ---- */

#define ALL_RESULTS                                                                             \
    "0 10 a 2 on-time, 0 10 a 3 late, 0 10 b 1 on-time, 10 20 a 1 on-time, 10 20 b 1 on-time, " \
    "20 30 a 1 on-time, 20 30 c 1 on-time, 30 40 b 1 on-time"

struct trickle {
    const reading *readings;
    size_t count;
    weir_time due;
};

/* A reading a second, so that checkpoints fall between them. */
static weir_read_result read_slowly(weir_context *context, size_t split, void *user)
{
    struct trickle *trickle = (struct trickle *)user + split;
    if (weir_now(context) >= trickle->due) {
        weir_produce(context, trickle->readings++, 1);
        trickle->due = weir_after(weir_now(context), weir_seconds(1));
        trickle->count--;
    }
    weir_wake_after(context, weir_nanoseconds(trickle->due - weir_now(context)));
    return trickle->count > 0 ? WEIR_READ_WAIT : WEIR_READ_END;
}

static void ask_for_another(weir_job *running, void *user)
{
    (void)user;
    weir_job_request_checkpoint(running);
}

static weir_stream *build(size_t workers)
{
    begin_run(workers);
    struct trickle *splits = weir_job_alloc(job, 2 * sizeof *splits);
    splits[0].readings = parse_readings("1 a, 2 a, 12 a, 3 a, 25 a, 4 a", &splits[0].count);
    splits[1].readings = parse_readings("5 b, 13 b, 26 c, 31 b", &splits[1].count);
    weir_stream *source =
        weir_from_callback(job, &reading_type, WEIR_REPLAYED, 2, read_slowly, splits);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_stream *window = record_tens(source);
    weir_set_lateness(window, weir_seconds(5));
    return window;
}

/* Runs a job that takes one checkpoint after another, and returns how many steps it had left. */
static long run_steps(size_t workers, long steps, struct disk behaviour)
{
    start_over();
    build(workers);
    weir_job_on(job, WEIR_JOB_CHECKPOINTED, ask_for_another, NULL);
    start();
    weir_job_request_checkpoint(job);
    disk = behaviour;
    for (; steps > 0 && weir_job_running(job); steps--) {
        disk.watching = true;
        weir_driver_step(job);
        disk.watching = false;
        weir_driver_stall(job, weir_milliseconds(30));
    }
    return steps;
}

/* No kill or fault may cost a checkpoint that the job had announced, or leave a damaged one. */
static void expect_recovery(size_t workers)
{
    uint64_t announced = weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST);
    weir_stream *window = build(workers);
    run();
    ck_assert_uint_ge(weir_checkpoint_stat(job, WEIR_CHECKPOINT_RESUMED), announced);
    ck_assert_str_eq(weir_checkpoint_notice(job), "");
    expect_ledger(RESULTS, ALL_RESULTS);
    expect_ledger(LATE, "4 a 1");
    expect_stat(window, WEIR_STAT_IN, 10);
}

TEST_EACH(a_kill_at_any_step_changes_no_result, 3)
{
    const struct disk short_writes = {.largest_write = 700};
    for (long steps = 0; run_steps(1 + (size_t)variant, steps, short_writes) == 0; steps++) {
        expect_recovery(1 + (size_t)steps % 4);
    }
    ck_assert_uint_ge(weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST), 4);
    expect_ledger(RESULTS, ALL_RESULTS);
}

TEST_EACH(a_fault_at_any_call_fails_the_job_and_changes_no_result, FAILED_RENAME)
{
    const enum fault fault = FULL_DISK + variant;
    long call = 1;
    for (;; call++) {
        run_steps(2, 100000,
                  (struct disk){.largest_write = 700, .fault = fault, .calls_to_go = call});
        if (disk.calls_to_go > 0) {
            break;
        }
        expect_error(WEIR_FAILED, checkpoint_directory(),
                     fault == FAILED_SYNC ? "Input/output" : "No space");
        ck_assert(fault != FULL_DISK || !strstr(directory_names(), ".tmp"));
        expect_recovery(1 + (size_t)call % 4);
    }
    ck_assert_int_gt(call, 4);
}

TEST(writes_that_are_interrupted_or_take_one_byte_are_finished)
{
    run_steps(2, 100000,
              (struct disk){.largest_write = 1, .fault = INTERRUPTED_WRITE, .calls_to_go = 30});
    expect_ok(weir_job_wait(job));
    expect_recovery(3);
    expect_figure(WEIR_CHECKPOINT_FINISHED, 1);
}

TEST(a_checkpoint_is_written_synced_and_renamed_and_then_its_directory_is_synced)
{
    run_steps(2, 100000, (struct disk){.largest_write = SIZE_MAX});
    ck_assert_mem_eq(disk.calls, "wsrdwsrdwsrd", 12);
}

/* The last run may have been killed just after the rename, and sinks commit as this one starts. */
TEST(a_checkpoint_is_made_durable_before_it_is_resumed_from)
{
    run_steps(2, 100000, (struct disk){.largest_write = SIZE_MAX});
    build(2);
    disk = (struct disk){.watching = true, .fault = FAILED_SYNC, .calls_to_go = 1};
    weir_driver_start(job, 1);
    disk.watching = false;
    expect_error(WEIR_FAILED, "cannot sync", checkpoint_directory());
}
