/* A record's place in the one schedule that every replay follows: the next record always comes from
 * the split with the lowest watermark, and ties go to the first split. In that schedule a record
 * meets its own split's watermark from just before it, so it can be judged anywhere, at any
 * time. */
#ifndef RUNTIME_STAMP_H
#define RUNTIME_STAMP_H

#include "runtime/base/base.h"

struct stamp {
    weir_time watermark;
    uint64_t origin; /* The split's number in the job, above the record's position in the split. */
};

enum { POSITION_BITS = 44, JOB_SPLIT_LIMIT = 1 << (63 - POSITION_BITS) };

/* Set in the origin of a record that an operator made, which sorts it after those that were
 * read. */
#define ORIGIN_DERIVED (UINT64_C(1) << 63)

#define STAMP_FIRST ((struct stamp){WEIR_TIME_MIN, 0})
#define STAMP_LAST ((struct stamp){WEIR_TIME_MAX, UINT64_MAX})

static inline bool stamp_before(struct stamp a, struct stamp b)
{
    /* As one wide number, which compiles to a subtraction and no branch. */
    return (wide_int)((wide_uint)a.watermark << 64 | a.origin) <
           (wide_int)((wide_uint)b.watermark << 64 | b.origin);
}

enum activity {
    ACTIVE,
    IDLE,
    ENDED,
    DRAINED, /* Stopped short: nothing more will come, but time has not reached its end. */
};

/* What travels in band behind records: how far their sender has got, and whether it goes on. */
struct mark {
    struct stamp progress; /* The least stamp still to come. Live streams leave its origin 0. */
    enum activity activity;
    weir_time reached; /* Once ENDED: the latest time or watermark that the sources came to. */
};

#define MARK_FIRST ((struct mark){STAMP_FIRST, ACTIVE, WEIR_TIME_MIN})

static inline bool mark_is_last(struct mark mark)
{
    return mark.activity == ENDED || mark.activity == DRAINED;
}

static inline bool mark_equal(struct mark a, struct mark b)
{
    return a.activity == b.activity && a.progress.watermark == b.progress.watermark &&
           a.progress.origin == b.progress.origin;
}

#endif
