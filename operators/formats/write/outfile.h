/* Where text is written: a stream, or a file that takes the place of an earlier one only when it is
 * whole. Every failure becomes the job's error. */
#ifndef WEIR_FORMATS_OUTFILE_H
#define WEIR_FORMATS_OUTFILE_H

#include <sys/stat.h>
#include <zlib.h>

#include <weir/job.h>

#include "operators/formats/text/bytes.h"

struct outfile {
    weir_job *job;
    const char *name;   /* For messages. */
    const char *target; /* With links followed. NULL for standard output or error. */
    struct stat earlier;
    bool existed;
    bool is_stream; /* It is written in place, and never replaced. */
    bool is_terminal;
    bool gzipped;
    bool incremental;
    bool erases_line;

    int fd; /* Or -1. */
    gzFile gzip;
    char *draft; /* The file being written, until it is renamed to the target. */
    struct bytes pending;
    bool broken;
};

/* Finds out what is at `path`, and claims it for the job. */
bool outfile_init(struct outfile *file, weir_job *job, const char *path);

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

/* Removes a draft that was not committed, unless it is incremental and holds something. */
void outfile_free(struct outfile *file);

#endif
