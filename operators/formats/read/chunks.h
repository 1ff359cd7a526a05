/* Cuts a feed into chunks of whole lines and decodes them, on any number of threads.
 *
 * Cutting is serial and decoding is not. A cut is a guess: the line end may be inside quotes. The
 * owner finds that out when it takes the chunks in order, because the chunk before such a cut has
 * text left over, and it then decodes that text and the next chunk's again together. */
#ifndef WEIR_FORMATS_CHUNKS_H
#define WEIR_FORMATS_CHUNKS_H

#include <pthread.h>

#include "operators/formats/decode/decode.h"
#include "operators/formats/read/feed.h"

/* A chunk's state is one of these or, once it is decoded, its number in the input. */
#define CHUNK_FREE SIZE_MAX
#define CHUNK_BUSY (SIZE_MAX - 1)

struct chunk {
    _Atomic(size_t) state; /* Storing it hands the rest to the thread that loads it. */
    struct bytes text;
    struct decoded decoded;
    enum feed_status ending; /* FEED_MORE for all but the last chunk. */
    uint64_t end; /* In the feed's text, if reading could be taken up there. Otherwise 0. */
    bool out_of_memory;
};

struct cutter {
    const struct decoder *decoder;
    size_t chunk_bytes;
    struct chunk *chunks;
    size_t chunk_count;

    pthread_mutex_t lock; /* Guards the rest. */
    struct byte_feed feed;
    struct chunk *filling;   /* One that is still waiting for a line end. */
    size_t searched;         /* Its text has none before here. */
    struct bytes tail;       /* What came after the last cut. */
    uint64_t unwanted_bytes; /* Still to be passed over: a header, or what an earlier run read. */
    bool skipping_line;      /* Its start was over the limit. */
    bool finished;
    size_t cuts;
};

enum cut_outcome {
    CUT_DECODED,
    CUT_STARVED, /* The feed has no whole line yet. */
    CUT_NOTHING, /* The feed has ended, or no chunk is free. */
};

/* Cuts the next chunk and decodes it. */
enum cut_outcome cutter_work(struct cutter *cutter);

/* For the owner: the chunk of this number, if it has been decoded. It holds it until it stores
 * CHUNK_FREE. */
struct chunk *cutter_find(struct cutter *cutter, size_t number);

/* Closes the feed and frees the chunks' memory. None may be busy on another thread. */
void cutter_close(struct cutter *cutter);

void chunk_free(struct chunk *chunk);

#endif
