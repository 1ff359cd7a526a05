/* The bytes of a file, pipe or socket, inflated and turned into UTF-8. Reading never blocks. */
#ifndef WEIR_FORMATS_FEED_H
#define WEIR_FORMATS_FEED_H

#include <iconv.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "operators/formats/text/bytes.h"
#include "operators/formats/text/problem.h"

/* The last three are final: every later read gives the same. */
enum feed_status {
    FEED_MORE,
    FEED_WAIT, /* For the descriptor to become readable. */
    FEED_END,
    FEED_STOPPED, /* By feed_stop, perhaps in the middle of a line. */
    FEED_FAILED,
};

/* Of the first bytes of an input, as they are before inflating. */
struct fingerprint {
    uint64_t length;
    uint64_t checksum;
};

#define FEED_CUT_SHORT_SINCE "was cut short or replaced since the checkpoint" START_AFRESH

struct byte_feed {
    int fd;           /* Or -1 while a regular file is not open. */
    bool borrowed;    /* The descriptor is not ours to close. */
    bool is_regular;  /* It can be read again, and never waits. */
    bool frugal;      /* It is opened for each read, so that many files need few descriptors. */
    const char *path; /* Or NULL if it came as a descriptor. */
    struct stat identity;
    off_t start;
    _Atomic(uint64_t) bytes_read; /* Any thread may look. */
    uint64_t text_read;

    bool fingerprints;
    struct fingerprint seen;
    struct fingerprint expected; /* What an earlier run saw. The feed fails if it sees otherwise. */

    bool stopping;
    size_t allowance; /* What may still be read while stopping. */
    enum feed_status final_status;
    struct problem *problem; /* After FEED_FAILED. NULL if memory ran out. */

    struct inflater *inflater;
    const char *encoding; /* Or NULL for UTF-8. */
    bool converting;
    iconv_t converter;
    struct bytes unconverted;
};

/* Appends up to about `want` bytes. FEED_MORE may come with none. */
enum feed_status feed_read(struct byte_feed *feed, struct bytes *into, size_t want);

/* Lets a stream give what has arrived by now, and no more. */
void feed_stop(struct byte_feed *feed);

/* Has a regular file start over. */
void feed_rewind(struct byte_feed *feed);

/* Has a regular file that is neither gzipped nor converted go on from `offset`. */
void feed_seek(struct byte_feed *feed, uint64_t offset);

/* Reads on in a regular file, only to add to `seen`. Returns false if the feed has failed. */
bool feed_check_more(struct byte_feed *feed, struct bytes *scratch);

void feed_close(struct byte_feed *feed);

/* Why it failed. */
const char *feed_problem(const struct byte_feed *feed);

bool feed_knows_encoding(const char *encoding);

#endif
