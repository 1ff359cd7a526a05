#include "support.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "directory.h"

static const char *directory;

static struct ledger {
    char lines[MOST_RECORDS][LINE_SIZE];
    size_t length;
    const weir_type *type;
    weir_stream *sink;
} ledgers[MOST_LEDGERS];
static size_t ledgers_made;

/* ---- The directory ---- */

__attribute__((destructor)) static void clean_up(void)
{
    if (directory != NULL) {
        remove_directory(directory);
        directory = NULL;
    }
}

const char *checkpoint_directory(void)
{
    return directory = directory ? directory : make_directory();
}

const char *checkpoint_path(uint64_t number)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/checkpoint-%010" PRIu64, checkpoint_directory(), number);
    return path;
}

void start_over(void)
{
    free_job();
    clean_up();
    memset(ledgers, 0, sizeof ledgers);
}

char *read_file(const char *path, size_t *size)
{
    struct stat status;
    ck_assert_msg(stat(path, &status) == 0, "there is no %s", path);
    char *bytes = malloc((size_t)status.st_size + 1);
    FILE *file = fopen(path, "rb");
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}

void write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

static size_t list_directory(char (*names)[LINE_SIZE])
{
    size_t count = 0;
    DIR *listing = opendir(checkpoint_directory());
    for (const struct dirent *entry; count < MOST_RECORDS && (entry = readdir(listing));) {
        if (entry->d_name[0] != '.') {
            snprintf(names[count++], LINE_SIZE, "%s", entry->d_name);
        }
    }
    closedir(listing);
    return count;
}

const char *directory_names(void)
{
    char names[MOST_RECORDS][LINE_SIZE];
    return join_lines(names, list_directory(names), true);
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        hash = hash * 131 + (unsigned char)bytes[i];
    }
    return hash;
}

uint64_t directory_hash(void)
{
    char names[MOST_RECORDS][LINE_SIZE];
    uint64_t hash = 0;
    for (size_t i = list_directory(names); i-- > 0;) {
        char path[PATH_MAX];
        size_t size = 0;
        snprintf(path, sizeof path, "%s/%.255s", directory, names[i]);
        char *bytes = read_file(path, &size);
        hash += hash_bytes(hash_bytes(0, path, strlen(path)), bytes, size);
        free(bytes);
    }
    return hash;
}

/* ---- Runs ---- */

void begin_run(size_t workers)
{
    free_job();
    new_job();
    weir_job_set_workers(job, workers);
    weir_job_set_checkpoints(job, checkpoint_directory(), weir_days(1000));
    ledgers_made = 0;
}

void take_checkpoint(void)
{
    uint64_t before = weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST);
    weir_job_request_checkpoint(job);
    settle();
    ck_assert_uint_gt(weir_checkpoint_stat(job, WEIR_CHECKPOINT_LATEST), before);
}

void suspend(void)
{
    weir_job_drain(job);
    expect_ok(weir_job_wait(job));
}

/* ---- Ledgers ---- */

static void write_lines(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    struct ledger *ledger = user;
    ck_assert_uint_le(ledger->length + count, MOST_RECORDS);
    for (size_t i = 0; i < count; i++) {
        spell_record(ledger->lines[ledger->length++], ledger->type,
                     (const char *)records + i * ledger->type->size);
    }
}

static void save_length(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    const uint64_t length = ((const struct ledger *)user)->length;
    weir_save_state(context, &length, sizeof length);
}

static void restore_length(weir_job *starting, void *user)
{
    (void)starting;
    struct ledger *ledger = user;
    weir_str saved = weir_saved_state(ledger->sink, 0);
    uint64_t length = 0;
    if (saved.data != NULL) {
        ck_assert_uint_eq(saved.length, sizeof length);
        memcpy(&length, saved.data, sizeof length);
    }
    ledger->length = length;
}

weir_stream *to_ledger(weir_stream *stream)
{
    ck_assert_uint_lt(ledgers_made, MOST_LEDGERS);
    struct ledger *ledger = &ledgers[ledgers_made++];
    ledger->type = weir_stream_type(stream);
    ledger->sink = weir_to_callback(stream, write_lines, ledger);
    weir_on_save(ledger->sink, save_length);
    weir_job_on(job, WEIR_JOB_STARTING, restore_length, ledger);
    return ledger->sink;
}

size_t ledger_count(void)
{
    return ledgers_made;
}

size_t ledger_length(size_t ledger)
{
    return ledgers[ledger].length;
}

const char *ledger_from(size_t ledger, size_t first)
{
    static struct ledger copy;
    copy = ledgers[ledger];
    return join_lines(copy.lines + first, copy.length - first, true);
}

/* ---- Jobs ---- */

weir_stream *recorded(weir_stream *window)
{
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    to_ledger(window);
    to_ledger(weir_side(window, WEIR_LATE));
    return window;
}

weir_stream *record_tens(weir_stream *stream)
{
    return recorded(weir_tumbling(by_sensor(stream), weir_seconds(10)));
}
