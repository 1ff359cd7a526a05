/* What the two joins share. Both keep records in slices of time, chained by key and side, and free
 * a slice whole once the watermark has passed it.
 *
 * Neither makes a replayed record wait. Which records pair does not depend on their order, and a
 * record always arrives before the watermark passes the one in its stamp. */
#ifndef OPERATORS_JOIN_H
#define OPERATORS_JOIN_H

#include <weir/join.h>

#include "runtime/checkpoint/keyed.h"
#include "runtime/state/slices.h"

enum side { LEFT, RIGHT, SIDES };

/* How many records ahead to prefetch. */
enum { LOOKAHEAD = 16 };

struct join {
    struct node node;
    weir_join_fn *join;
    struct grid grid;
    int64_t lower, upper;
};

/* A kept record follows this header. */
struct held {
    alignas(WEIR_MAX_ALIGNMENT) struct held *next; /* Of its key and side. */
    struct held *older;                            /* In its slice. */
    union {
        weir_time time;      /* In an interval join. */
        weir_time watermark; /* In a window join: the one that it met. */
    };
    enum side side;
    bool matched;
};

/* A table's value: the newest record of each side. */
struct chains {
    struct held *of[SIDES];
};

/* Outputs being gathered into a batch. They point at kept records. */
struct gathering {
    const void **records[SIDES];
    weir_time *times;
    size_t count;
};

struct joiner {
    struct stage stage;
    const struct join *join;
    struct slices slices;
    struct gathering pairs, unmatched[SIDES];
    void (*loaded)(struct joiner *joiner, struct held *held); /* From a checkpoint. Optional. */
};

/* `span` is the length of time for which records are kept. */
void join_plan(struct node *node, int64_t span);

struct join *join_new(const struct node_class *class, weir_stream *left, weir_stream *right,
                      const weir_type *result_type, weir_join_fn *fn, void *user);

void joiner_open(struct stage *stage);

/* Keeps every record of the batch. Sets `copies[i]` to the copy of record i. Returns, in the
 * scratch, the struct chains that each went into. */
char *const *joiner_keep(struct joiner *joiner, enum side side, const struct batch *batch,
                         struct column keys, struct held **copies);

void joiner_pair(struct joiner *joiner, struct held *left, struct held *right, weir_time time);
void joiner_report_unmatched(struct joiner *joiner, enum side side, const void *record,
                             weir_time time);

/* Emits what has been gathered. */
void joiner_flush(struct joiner *joiner);

void joiner_save(struct joiner *joiner, struct archive *archive, struct slice *const *closed,
                 size_t closed_count);

/* Loads every slice as an open one. */
void joiner_restore(struct stage *stage, struct cursor *cursor);

static inline weir_side_kind late_side(enum side side)
{
    return side == LEFT ? WEIR_LEFT_LATE : WEIR_RIGHT_LATE;
}

static inline weir_side_kind unmatched_side(enum side side)
{
    return side == LEFT ? WEIR_LEFT_UNMATCHED : WEIR_RIGHT_UNMATCHED;
}

#endif
