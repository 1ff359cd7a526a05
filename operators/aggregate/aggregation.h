/* What a window works out for each key.
 *
 * A key's state in a window is one block: the count of its records, then an accumulator for each
 * distinct thing that the aggregates need (a sum and a mean share one). All zeros is the empty
 * state, so a new entry needs no setting up. Every operation takes an array of blocks and runs one
 * tight loop per accumulator, which the planner chose for the field's type. */
#ifndef OPERATORS_AGGREGATION_H
#define OPERATORS_AGGREGATION_H

#include <weir/window.h>

#include "runtime/checkpoint/archive.h"
#include "runtime/exec/stage.h"
#include "runtime/state/table.h"

enum { MAX_AGGREGATES = 256 };

/* A field, in the form in which accumulators read it. It is all that needs to cross the shuffle. */
enum operand_form {
    AS_VALUE, /* int64_t, uint64_t, double or weir_number, whichever loses nothing. */
    AS_REAL,  /* double, NaN if missing */
    AS_HASH,  /* uint64_t, 0 if missing */
};

struct operand {
    const weir_field *field;
    enum operand_form form;
    size_t size;
};

/* Records as a window reads them. */
struct feed {
    struct batch batch; /* Has records and stamps only if the aggregation `needs_records`. */
    struct column keys;
    const struct column *operands;
};

struct accumulator;

/* For an accumulator that owns memory, and so cannot be copied or sent to another task. Each of
 * these is given the accumulator itself, not its block. */
struct ownership {
    void (*release)(const struct accumulator *self, struct stage *stage, void *state);
    void (*save)(const struct accumulator *self, struct stage *stage, const void *state,
                 struct archive *archive);
    void (*load)(const struct accumulator *self, struct stage *stage, void *empty_state,
                 struct cursor *cursor);
};

struct accumulator_class {
    size_t size;
    void (*add)(const struct accumulator *self, struct stage *stage, char *const *blocks,
                const struct feed *feed);

    /* Leaves `from` as it was. A block may appear in `into` many times. */
    void (*merge)(const struct accumulator *self, struct stage *stage, char *const *into,
                  const char *const *from, size_t count);

    const struct ownership *ownership; /* NULL if it is plain bytes. */
};

struct accumulator {
    struct accumulator *next;
    const struct accumulator_class *class;
    size_t offset, size;
    size_t operands[2];
    bool counts; /* It is the first, and counts the records too, which saves a pass. */

    /* For one that reads whole records. */
    const weir_field *field;
    weir_add_fn *add;
    weir_merge_fn *merge;
    void *user;
};

/* Where the values of one result field go. */
struct output {
    char *first;
    size_t stride;
};

static inline char *output_at(struct output output, size_t index)
{
    return output.first + index * output.stride;
}

struct aggregate;

typedef void finish_fn(const struct aggregate *self, struct stage *stage, const char *const *blocks,
                       size_t count, struct output output);

struct aggregate {
    struct aggregate *next;
    weir_field declared; /* The narrowest field that holds every result. */
    weir_field written;  /* What `finish` writes. */
    bool is_count;       /* Never negative. */
    finish_fn *finish;
    size_t offset; /* Of its accumulator. */

    double quantile;
    weir_finish_fn *user_finish;
    weir_window_fn *user_apply;
    void *user;
};

struct aggregation {
    struct node *node;
    struct aggregate *aggregates;
    struct accumulator *accumulators;
    size_t aggregate_count;
    size_t block_size;
    struct {
        struct operand *items;
        size_t count, capacity;
    } operands;
    bool needs_records, needs_stamps, owns_memory, keeps_records;
};

/* ---- Building. These refuse the job and return NULL when they fail. ---- */

void aggregation_init(struct aggregation *aggregation, struct node *node);

struct aggregate *aggregation_declare(struct aggregation *aggregation, const char *name);

/* Gives an aggregate an accumulator like `wanted`, shared if there is one already. It reads up to
 * two operands or, with none, whole records. */
void aggregation_accumulate(struct aggregation *aggregation, struct aggregate *aggregate,
                            struct accumulator wanted, const struct operand *operands,
                            size_t operand_count);

/* Says what kind of value `finish` writes, and that nothing narrower will do. */
void aggregate_yields(struct aggregate *aggregate, finish_fn *finish, weir_kind kind, size_t size);

struct operand operand_of(const weir_field *field, enum operand_form form);

/* ---- Running ---- */

static inline int64_t block_count(const char *block)
{
    return load_i64(block);
}

static inline void block_count_one(char *block)
{
    store_i64(block, block_count(block) + 1);
}

/* The feed lasts as long as the batch and the stage's scratch. */
struct feed aggregation_feed(const struct aggregation *aggregation, struct stage *stage,
                             const struct batch *batch);

/* Adds `count` records of the feed from `first` on, the first of them to `blocks[0]`. */
void aggregation_add(const struct aggregation *aggregation, struct stage *stage,
                     char *const *blocks, const struct feed *feed, size_t first, size_t count);

static inline void aggregation_add_one(const struct aggregation *aggregation, struct stage *stage,
                                       char *block, const struct feed *feed, size_t index)
{
    aggregation_add(aggregation, stage, &block, feed, index, 1);
}

void aggregation_merge(const struct aggregation *aggregation, struct stage *stage,
                       char *const *into, const char *const *from, size_t count);

static inline void aggregation_merge_one(const struct aggregation *aggregation, struct stage *stage,
                                         char *into, const char *from)
{
    aggregation_merge(aggregation, stage, &into, &from, 1);
}

void aggregation_save(const struct aggregation *aggregation, struct stage *stage, const char *block,
                      struct archive *archive);
void aggregation_load(const struct aggregation *aggregation, struct stage *stage, char *empty_block,
                      struct cursor *cursor);

/* Frees what the block owns, and empties it. */
void aggregation_clear(const struct aggregation *aggregation, struct stage *stage, char *block);

/* Frees what the blocks at the start of a table's values own. */
void aggregation_release_table(const struct aggregation *aggregation, struct stage *stage,
                               struct table *table);

/* Merges up to a batch of entries, each a key and a block, into the block at `offset` in the
 * table's values. */
void aggregation_merge_entries(const struct aggregation *aggregation, struct stage *stage,
                               struct table *table, size_t offset, struct column entries,
                               size_t count);

#endif
