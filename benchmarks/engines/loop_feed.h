/* A source as the hand-written loops read it: an array, or a CSV file a buffer at a time. */
#ifndef WEIR_BENCH_LOOP_FEED_H
#define WEIR_BENCH_LOOP_FEED_H

#include "workload.h"

/* From a file, a key is its text, of up to eight bytes, with the first in the lowest place. */
struct feed {
    const struct event *next, *end;
    struct parser *parser;
};

struct feed feed_open(const struct trial *trial, size_t source);
void feed_close(struct feed *feed);

/* Whether an event is left. If so, `next` points to it. */
bool feed_has_more(struct feed *feed);

#endif
