/* The keys that have records on both sides in a sliding window. Slices enter and leave it, so a
 * window costs only as much as its pairs, however many others its records are in. */
#ifndef OPERATORS_MATCHES_H
#define OPERATORS_MATCHES_H

#include "operators/join/join.h"

/* One slice's chain of a key's records on one side. */
struct link {
    struct held *chain;
    struct link *next;
    struct link *previous; /* NULL for the first, which a table points at. */
};

struct links {
    struct link *of[SIDES];
    bool listed;
};

/* A slice in the window. This lies in its arena. */
struct member {
    struct slice *slice;
    struct member_entry *entries;
};

struct matches {
    struct stage *stage;
    struct table keys; /* Of struct links. */
    struct {
        uint32_t *items;
        size_t count, capacity;
    } listed; /* Handles. */
};

void matches_init(struct matches *matches, struct stage *stage);
void matches_add(struct matches *matches, struct member *member);

/* Call matches_prune before anything is added again. */
void matches_remove(struct matches *matches, const struct member *member);
void matches_prune(struct matches *matches);

static inline struct links *matches_at(const struct matches *matches, size_t index)
{
    return (struct links *)table_value_of(&matches->keys, matches->listed.items[index]);
}

#endif
