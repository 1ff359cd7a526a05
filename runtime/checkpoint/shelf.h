/* The checkpoint directory: its lock, its files and their checksums.
 *
 *     | "WEIRCKPT" | version | size of the body | body ... | XXH3 of all before it |
 *
 * A file is written under a temporary name, synced, and renamed, and then the directory is synced.
 * So whatever has a checkpoint's name was once complete. */
#ifndef RUNTIME_SHELF_H
#define RUNTIME_SHELF_H

#include <weir/type.h>

#include "runtime/base/base.h"

enum { CHECKPOINT_VERSION = 1, SHELF_NOTICE_SIZE = 1024 };

enum writing_step { CREATE, WRITE, SYNC, RENAME, SYNC_DIRECTORY, PRUNE, WRITTEN };

struct shelf {
    weir_job *job;
    const char *path;
    int directory, file;
    uint64_t highest; /* Of all the checkpoints there, damaged ones too. */
    uint64_t latest;  /* Of those that are whole. */
    void *mapping;
    size_t mapping_size;
    char notice[SHELF_NOTICE_SIZE];

    /* The checkpoint being written. */
    enum writing_step step;
    const weir_str *pieces;
    size_t piece_count, next_piece, offset;
    uint64_t header[3], checksum;
};

void shelf_init(struct shelf *shelf, weir_job *job, const char *path);

/* Locks the directory, and gives the body of the latest whole checkpoint, whose `data` is NULL if
 * there is none. Returns false if it has failed the job. */
bool shelf_open(struct shelf *shelf, weir_str *body);

/* Starts on checkpoint `highest + 1`, whose body is `pieces[1]` to `pieces[count - 2]`. The first
 * and the last are filled in here. They must all last until it is written. */
void shelf_begin(struct shelf *shelf, weir_str *pieces, size_t count);
size_t shelf_written_size(const struct shelf *shelf);

/* Makes one system call or so, and returns whether the checkpoint is now safely written. */
bool shelf_step(struct shelf *shelf);

/* Gives up the lock. What was read stays until shelf_release. */
void shelf_close(struct shelf *shelf);
void shelf_release(struct shelf *shelf);

#endif
