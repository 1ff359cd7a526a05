#include "runtime/checkpoint/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <weir/job.h>

#define MAGIC "WEIRCKPT"
#define PREFIX "checkpoint-"
#define TEMPORARY "checkpoint.tmp"

enum { HEADER_SIZE = 24, TRAILER_SIZE = 8, LARGEST_WRITE = 8 << 20 };

struct file_name {
    char text[sizeof PREFIX + 20];
};

static struct file_name name_of(uint64_t number)
{
    struct file_name name;
    (void)snprintf(name.text, sizeof name.text, PREFIX "%010" PRIu64, number);
    return name;
}

/* 0 for a file that is not a checkpoint. */
static uint64_t number_of(const char *name)
{
    uint64_t number =
        strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? strtoull(name + strlen(PREFIX), NULL, 10) : 0;
    return strcmp(name, name_of(number).text) == 0 ? number : 0;
}

static bool fail(const struct shelf *shelf, const char *action, const char *name)
{
    weir_job_fail(shelf->job, WEIR_FAILED, "cannot %s %s/%s: %s", action, shelf->path, name,
                  strerrordesc_np(errno));
    return false;
}

void shelf_init(struct shelf *shelf, weir_job *job, const char *path)
{
    *shelf = (struct shelf){.job = job, .path = path, .directory = -1, .file = -1};
}

static bool sync_directory(struct shelf *shelf)
{
    return fsync(shelf->directory) == 0 || fail(shelf, "sync", "");
}

/* ---- Reading ---- */

/* Sets `*found` to the highest number there below `limit`, or to 0. */
static bool find_below(const struct shelf *shelf, uint64_t limit, uint64_t *found)
{
    int fd = openat(shelf->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        fail(shelf, "list", "");
        close(fd);
        return false;
    }
    *found = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        uint64_t number = number_of(entry->d_name);
        *found = number < limit && number > *found ? number : *found;
    }
    closedir(listing);
    return true;
}

static bool map_file(struct shelf *shelf, const char *name)
{
    int fd = openat(shelf->directory, name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool mapped = fd >= 0 && fstat(fd, &status) == 0;
    if (mapped && status.st_size > 0) {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        mapped = mapping != MAP_FAILED;
        shelf->mapping = mapped ? mapping : NULL;
        shelf->mapping_size = mapped ? (size_t)status.st_size : 0;
    }
    mapped = mapped || fail(shelf, "read", name);
    if (fd >= 0) {
        close(fd);
    }
    return mapped;
}

/* What is wrong with the mapped file, or NULL. Every version has this header and this trailer, so a
 * newer format is never taken for damage, nor damage for a newer format. */
static const char *find_damage(const struct shelf *shelf)
{
    const char *bytes = shelf->mapping;
    size_t size = shelf->mapping_size;
    if (size < HEADER_SIZE + TRAILER_SIZE ||
        load_u64(bytes + 16) > size - HEADER_SIZE - TRAILER_SIZE) {
        return "is cut short";
    }
    if (memcmp(bytes, MAGIC, 8) != 0 ||
        XXH3_64bits(bytes, size - TRAILER_SIZE) != load_u64(bytes + size - TRAILER_SIZE)) {
        return "is corrupt";
    }
    return NULL;
}

static void add_notice(struct shelf *shelf, const char *name, const char *what)
{
    size_t length = strlen(shelf->notice);
    (void)snprintf(shelf->notice + length, sizeof shelf->notice - length, "%s%s/%s %s",
                   length > 0 ? "; " : "", shelf->path, name, what);
}

static bool accept_file(struct shelf *shelf, uint64_t number, weir_str *body)
{
    const char *bytes = shelf->mapping;
    uint64_t version = load_u64(bytes + 8);
    if (version != CHECKPOINT_VERSION) {
        weir_job_fail(shelf->job, WEIR_FAILED,
                      "%s/%s has format version %" PRIu64
                      ", but this Weir reads only up to %d (use a newer one)",
                      shelf->path, name_of(number).text, version, CHECKPOINT_VERSION);
        return false;
    }
    if (number < shelf->highest) {
        add_notice(shelf, name_of(number).text, "is used instead");
    }
    shelf->latest = number;
    *body = (weir_str){bytes + HEADER_SIZE, load_u64(bytes + 16)};
    return true;
}

static bool read_latest(struct shelf *shelf, weir_str *body)
{
    if (!find_below(shelf, UINT64_MAX, &shelf->highest)) {
        return false;
    }
    for (uint64_t number = shelf->highest; number > 0;) {
        if (!map_file(shelf, name_of(number).text)) {
            return false;
        }
        const char *damage = find_damage(shelf);
        if (!damage) {
            return accept_file(shelf, number, body);
        }
        add_notice(shelf, name_of(number).text, damage);
        shelf_release(shelf);
        if (!find_below(shelf, number, &number)) {
            return false;
        }
    }
    if (shelf->highest > 0) {
        weir_job_fail(
            shelf->job, WEIR_FAILED,
            "%s, and there is no earlier checkpoint (to start afresh, remove the directory)",
            shelf->notice);
    }
    return shelf->highest == 0;
}

/* A directory that was just made must itself survive a power cut. */
static bool sync_parent(const struct shelf *shelf)
{
    int parent = openat(shelf->directory, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (parent >= 0 && fsync(parent) == 0) || fail(shelf, "sync", "..");
    if (parent >= 0) {
        close(parent);
    }
    return synced;
}

bool shelf_open(struct shelf *shelf, weir_str *body)
{
    *body = (weir_str){NULL, 0};
    /* A checkpoint holds users' records, so a new directory is private. */
    bool made = mkdir(shelf->path, 0700) == 0;
    if (!made && errno != EEXIST) {
        return fail(shelf, "make the checkpoint directory", "");
    }
    shelf->directory = open(shelf->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (shelf->directory < 0) {
        return fail(shelf, "open the checkpoint directory", "");
    }
    if (flock(shelf->directory, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK) {
            weir_job_fail(shelf->job, WEIR_FAILED,
                          "another job is using the checkpoint directory %s", shelf->path);
        }
        return fail(shelf, "lock", "");
    }
    /* The last run may have died between a rename and its sync, and sinks are about to commit on
     * the strength of that checkpoint. */
    return (made ? sync_parent(shelf) : sync_directory(shelf)) && read_latest(shelf, body);
}

/* ---- Writing ---- */

void shelf_begin(struct shelf *shelf, weir_str *pieces, size_t count)
{
    size_t body_size = 0;
    for (size_t i = 1; i + 1 < count; i++) {
        body_size += pieces[i].length;
    }
    memcpy(&shelf->header[0], MAGIC, 8);
    shelf->header[1] = CHECKPOINT_VERSION;
    shelf->header[2] = body_size;
    pieces[0] = (weir_str){(const char *)shelf->header, HEADER_SIZE};
    pieces[count - 1] = (weir_str){(const char *)&shelf->checksum, TRAILER_SIZE};

    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    for (size_t i = 0; i + 1 < count; i++) {
        XXH3_64bits_update(&hash, pieces[i].data, pieces[i].length);
    }
    shelf->checksum = XXH3_64bits_digest(&hash);
    shelf->pieces = pieces;
    shelf->piece_count = count;
    shelf->next_piece = shelf->offset = 0;
    shelf->step = CREATE;
}

size_t shelf_written_size(const struct shelf *shelf)
{
    return HEADER_SIZE + shelf->header[2] + TRAILER_SIZE;
}

/* Each step returns whether it is complete. */

static bool create_file(struct shelf *shelf)
{
    shelf->file = openat(shelf->directory, TEMPORARY,
                         O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return shelf->file >= 0 || fail(shelf, "create", TEMPORARY);
}

static bool write_some(struct shelf *shelf)
{
    weir_str piece = shelf->pieces[shelf->next_piece];
    ssize_t written = write(shelf->file, piece.data + shelf->offset,
                            min_size(piece.length - shelf->offset, LARGEST_WRITE));
    if (written < 0) {
        if (errno != EINTR) {
            fail(shelf, "write", TEMPORARY);
            unlinkat(shelf->directory, TEMPORARY, 0); /* The disk may be full of it. */
        }
        return false;
    }
    shelf->offset += (size_t)written;
    if (shelf->offset == piece.length) {
        shelf->next_piece++;
        shelf->offset = 0;
    }
    return shelf->next_piece == shelf->piece_count;
}

static bool sync_file(struct shelf *shelf)
{
    bool synced = fsync(shelf->file) == 0 || fail(shelf, "sync", TEMPORARY);
    close(shelf->file);
    shelf->file = -1;
    return synced;
}

static bool rename_file(struct shelf *shelf)
{
    return renameat(shelf->directory, TEMPORARY, shelf->directory,
                    name_of(shelf->highest + 1).text) == 0 ||
           fail(shelf, "rename", TEMPORARY);
}

/* The whole checkpoint before the new one stays, to fall back on. */
static bool prune(struct shelf *shelf)
{
    uint64_t oldest_kept = shelf->latest;
    shelf->latest = ++shelf->highest;
    for (uint64_t number = oldest_kept; find_below(shelf, number, &number) && number > 0;) {
        unlinkat(shelf->directory, name_of(number).text, 0);
    }
    return true;
}

bool shelf_step(struct shelf *shelf)
{
    static bool (*const steps[])(struct shelf *) = {
        [CREATE] = create_file,
        [WRITE] = write_some,
        [SYNC] = sync_file,
        [RENAME] = rename_file,
        [SYNC_DIRECTORY] = sync_directory,
        [PRUNE] = prune,
    };
    shelf->step += steps[shelf->step](shelf);
    return shelf->step == WRITTEN;
}

void shelf_close(struct shelf *shelf)
{
    if (shelf->file >= 0) {
        close(shelf->file);
    }
    if (shelf->directory >= 0) {
        close(shelf->directory);
    }
    shelf->file = shelf->directory = -1;
}

void shelf_release(struct shelf *shelf)
{
    if (shelf->mapping) {
        munmap(shelf->mapping, shelf->mapping_size);
    }
    shelf->mapping = NULL;
    shelf->mapping_size = 0;
}
