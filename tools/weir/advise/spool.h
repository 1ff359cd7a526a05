/* Keeps the rows that trials replay, so that the input is parsed once and may be a pipe.
 *
 * Each split has a lane: a chain of blocks in one nameless temporary file, and then a block in
 * memory. Lanes may be written concurrently. A small input never touches the disk. */
#ifndef WEIR_TOOL_ADVISE_SPOOL_H
#define WEIR_TOOL_ADVISE_SPOOL_H

#include <pthread.h>

#include <weir/context.h>

#define BLOCK_ROWS 2047

struct spooled {
    weir_time time;
    union {
        weir_time latest; /* For fixed windows: the largest time before it in its split. */
        uint64_t key;     /* For sessions: a hash. */
    };
};

struct block {
    struct spooled rows[BLOCK_ROWS];
    uint64_t next; /* The place of the lane's next block, which is reserved as this is written. */
};

/* Zeroed, it is empty. */
struct lane {
    uint64_t blocks; /* In the file. */
    uint64_t first, next;
    struct block *tail;
    size_t tail_rows;
};

struct spool {
    pthread_mutex_t lock; /* Guards the rest while lanes are written. */
    int fd;               /* Or -1. */
    uint64_t places;
};

#define EMPTY_SPOOL ((struct spool){.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1})

void spool_free(struct spool *spool);
void lane_free(struct lane *lane);

/* Gives the lane an empty tail. On failure the job has the error, here and below. */
bool spool_make_room(struct spool *spool, struct lane *lane, weir_context *context);

static inline bool spool_add(struct spool *spool, struct lane *lane, struct spooled row,
                             weir_context *context)
{
    if ((!lane->tail || lane->tail_rows == BLOCK_ROWS) && !spool_make_room(spool, lane, context)) {
        return false;
    }
    lane->tail->rows[lane->tail_rows++] = row;
    return true;
}

/* Takes the first rows off `rest`, a copy of a lane, reading them into `room` if need be. NULL at
 * the end. */
const struct spooled *spool_take(const struct spool *spool, struct lane *rest, struct block *room,
                                 size_t *count, weir_context *context);

#endif
