/* What a window's receiver asks of the store that holds its windows. */
#ifndef OPERATORS_STORE_H
#define OPERATORS_STORE_H

#include "operators/window/window.h"
#include "runtime/checkpoint/keyed.h"

struct store {
    const struct store_class *class;
    struct stage *stage;
    const struct window *window;
    weir_time watermark; /* Every window that ends by this has fired. */
    weir_firing firing;  /* What a watermark's firings are called. */
    char **blocks;       /* Room for a batch of pointers. */
};

/* A key's records in each of the windows of this size that end from `first_end` to `last_end`. */
struct holding {
    wide_int first_end, last_end, size;
    const char *key;
    int64_t records;
};

/* Returns whether to go on. */
typedef bool holding_fn(const struct holding *holding, void *user);

struct store_class {
    size_t size;
    void (*open)(struct store *store);

    /* Takes prompt records, or partial results made of them. */
    void (*add)(struct store *store, const struct feed *feed);
    void (*merge)(struct store *store, const struct partials *partials);

    /* Takes record `index` at the store's watermark, and fires again whatever that changes. Returns
     * false if it is late. */
    bool (*add_straggler)(struct store *store, const struct feed *feed, size_t index);

    /* Fires and expires what a higher watermark reaches. If store_must_pause it may return false,
     * and is then called with the same watermark before anything else. */
    bool (*fire)(struct store *store, weir_time watermark);

    void (*fire_early)(struct store *store);

    /* Nothing will fire before this watermark. */
    weir_time (*next_due)(const struct store *store);

    /* `restore` is called with the store at the watermark at which its state was saved. */
    void (*save)(struct store *store, struct archive *archive);
    void (*restore)(struct store *store, struct cursor *cursor);

    /* Optional. Calls `take` with all that the store holds, in any order. */
    void (*list)(struct store *store, holding_fn *take, void *user);
};

extern const struct store_class fixed_store_class, session_store_class, count_store_class;

struct store *receiver_store(struct stage *receiver);

/* The session that a record has just been added to. */
weir_span session_around(struct store *store, const char *key, weir_time time);

/* Firing by the clock cannot pause, because records go on arriving meanwhile. */
static inline bool store_must_pause(const struct store *store)
{
    return !store->window->processing_time && stage_must_yield(store->stage);
}

#endif
