/* Where text is written: a stream, or a file that takes the place of an earlier one only when it is
 * whole. Every failure becomes the job's error. */
#ifndef WEIR_FORMATS_OUTFILE_H
#define WEIR_FORMATS_OUTFILE_H

#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

#include <weir/job.h>

#include "operators/formats/registry.h"
#include "operators/formats/text/bytes.h"

/* How far an output had got at a checkpoint. */
struct output_mark {
    uint64_t draft;    /* 0 if it is written in place, or else which name its draft has, from 1. */
    uint64_t length;   /* In bytes, or a table's rows. */
    uint64_t checksum; /* Of its end. */
};

struct outfile {
    weir_job *job;
    const char *name;   /* For messages. */
    const char *target; /* With links followed. NULL for standard output or error. */
    struct stat earlier;
    struct claim claim; /* Its path is NULL for a pipe or a device. */
    bool existed;
    bool is_stream; /* It is written in place, and never replaced. */
    bool is_terminal;
    bool gzipped;
    bool incremental;
    bool erases_line;
    bool resumable; /* The job has checkpoints, and this is no stream. */

    int fd; /* Or -1. */
    gzFile gzip;
    char *draft; /* The file being written, until it is renamed to the target. */
    struct bytes pending;
    bool has_gzip_member;
    bool broken; /* Nothing may be written. */

    struct output_mark mark;
    bool is_saved; /* This run has synced it, up to the mark. */
    bool is_kept;  /* A checkpoint may name the draft. */
};

/* Finds out what is at `path`, and claims it for the job. */
bool outfile_init(struct outfile *file, weir_job *job, const char *path);

/* The two halves of that, between which the claim's use may be changed. */
bool outfile_inspect(struct outfile *file, weir_job *job, const char *path);
bool outfile_claim(struct outfile *file);

static inline bool outfile_has_nothing_to_lose(const struct outfile *file)
{
    return !file->existed || file->earlier.st_size == 0;
}

bool outfile_open(struct outfile *file);
void outfile_write(struct outfile *file, weir_str text);

/* Lets whoever is reading see what has been written. */
void outfile_show(struct outfile *file);

/* Writes the rest, so that only renaming is left to fail. */
void outfile_close(struct outfile *file);
void outfile_commit(struct outfile *file);

/* Removes a draft that was not committed, unless a checkpoint may name it, or it is incremental and
 * holds something. */
void outfile_free(struct outfile *file);

/* ---- With checkpoints ---- */

/* Writes all that is pending and, if the file is resumable, makes it durable and moves the mark. */
void outfile_sync(struct outfile *file);

/* In place of outfile_open: finds the file that the mark is of, and changes nothing in it. */
void outfile_resume(struct outfile *file, bool finished);

/* Drops what came after the mark, and lets writing go on. */
void outfile_cut_back(struct outfile *file);

#define OUTPUT_MISSING "it is missing"
#define OUTPUT_SHORTER "it is shorter than it was at the checkpoint"
#define OUTPUT_CHANGED "it was replaced or changed since the checkpoint"

void refuse_output(weir_job *job, const char *name, const char *fault);

/* ---- Shared with outfile_write.c and outfile_resume.c ---- */

struct path {
    char text[PATH_MAX];
};

struct path outfile_directory(const struct outfile *file);

/* The caller frees it. NULL when out of memory. */
char *outfile_draft_name(const struct outfile *file, uint64_t attempt);

/* `gzip_mode` is zlib's word for how far to flush. */
void outfile_flush(struct outfile *file, int gzip_mode);

/* Keeps other resumable jobs from the file that `fd` is, or fails if one has it. */
bool outfile_lock(struct outfile *file, int fd);

/* Returns false. */
bool outfile_fail(struct outfile *file, int error);

#endif
