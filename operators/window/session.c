/* The store of session windows.
 *
 * A key's latest session lives in its table entry, where nearly every record finds it. The key has
 * one timer, which is not moved when a session grows: it goes off early and is set again.
 *
 * Invariant: a session has fired if and only if it ends by the store's watermark, and none that is
 * here has expired. */
#include "operators/window/session_tree.h"
#include "operators/window/store.h"
#include "runtime/state/table.h"
#include "runtime/state/timers.h"

#define NO_TIMER WEIR_TIME_MIN

struct key_sessions {
    weir_time due; /* No later than the next firing or expiry. */
    struct session_node *earlier;
    struct session latest; /* Its block follows, and is empty only in an entry that is new. */
};

struct session_store {
    struct store store;
    struct table table;
    struct timers timers;

    /* Results being gathered into a batch. */
    const char **keys, **blocks;
    struct session *bounds;
    size_t gathered;
};

static void open_sessions(struct store *store)
{
    struct session_store *sessions = (struct session_store *)store;
    struct stage *stage = store->stage;
    table_init(&sessions->table, &stage->memory, window_key(store->window),
               sizeof(struct key_sessions) + store->window->aggregation.block_size);
    timers_init(&sessions->timers, &stage->memory);
    sessions->keys = stage_batch_array(stage, sizeof *sessions->keys);
    sessions->blocks = stage_batch_array(stage, sizeof *sessions->blocks);
    sessions->bounds = stage_batch_array(stage, sizeof *sessions->bounds);
}

static bool is_vacant(struct key_sessions *entry)
{
    return block_count(session_block(&entry->latest)) == 0;
}

static size_t node_size(const struct store *store)
{
    return sizeof(struct session_node) + store->window->aggregation.block_size;
}

static void discard_node(struct store *store, struct key_sessions *entry, struct session_node *node)
{
    session_tree_remove(&entry->earlier, node);
    aggregation_clear(&store->window->aggregation, store->stage, session_block(&node->session));
    memory_put(&store->stage->memory, node, node_size(store));
}

/* The key's first session that ends after `time`, or NULL. */
static struct session *first_after(struct key_sessions *entry, weir_time time)
{
    if (entry->latest.end <= time) {
        return NULL;
    }
    struct session_node *node = entry->earlier ? session_tree_find(entry->earlier, time + 1) : NULL;
    return node ? &node->session : &entry->latest;
}

static weir_time expiry(const struct store *store, const struct session *session)
{
    return time_add(session->end, store->window->lateness);
}

static void wake_by(struct session_store *sessions, struct key_sessions *entry, weir_time time)
{
    if (entry->due == NO_TIMER || time < entry->due) {
        entry->due = time;
        timers_add(&sessions->timers, time,
                   (union timer_handle){table_handle_of(&sessions->table, (char *)entry)});
    }
}

/* ---- Merging ---- */

/* The earlier session that `window` touches first, or NULL. */
static struct session_node *first_touched(const struct key_sessions *entry, struct session window)
{
    struct session_node *node = session_tree_find(entry->earlier, window.start);
    return node && node->session.start <= window.end ? node : NULL;
}

static bool touches_latest(struct key_sessions *entry, struct session window)
{
    return !is_vacant(entry) && window.start <= entry->latest.end &&
           window.end >= entry->latest.start;
}

static struct session *new_node(struct store *store, struct key_sessions *entry,
                                struct session bounds)
{
    struct session_node *node = memory_get(&store->stage->memory, node_size(store));
    node->session = bounds;
    session_tree_insert(&entry->earlier, node);
    return &node->session;
}

/* The session that `window` becomes part of, before any others are merged into it. */
static struct session *choose_session(struct store *store, struct key_sessions *entry,
                                      struct session window)
{
    size_t block_size = store->window->aggregation.block_size;
    if (is_vacant(entry)) {
        entry->due = NO_TIMER;
        entry->latest = window;
    } else if (window.start > entry->latest.end) {
        char *block = session_block(&entry->latest);
        memcpy(session_block(new_node(store, entry, entry->latest)), block, block_size);
        memset(block, 0, block_size);
        entry->latest = window;
    } else if (window.end < entry->latest.start) {
        struct session_node *touched = first_touched(entry, window);
        return touched ? &touched->session : new_node(store, entry, window);
    }
    return &entry->latest;
}

/* Merges `window` and all that it touches into one session. Blocks of this key may move. */
static struct session *absorb(struct store *store, struct key_sessions *entry,
                              struct session window)
{
    struct session *session = choose_session(store, entry, window);
    struct session merged = {min_time(session->start, window.start),
                             max_time(session->end, window.end)};
    struct session rest = window;
    if (session != &entry->latest) {
        rest.start = time_add(session->end, 1);
    }
    for (struct session_node *node = entry->earlier ? first_touched(entry, rest) : NULL; node;
         node = first_touched(entry, rest)) {
        merged.start = min_time(merged.start, node->session.start);
        merged.end = max_time(merged.end, node->session.end);
        aggregation_merge_one(&store->window->aggregation, store->stage, session_block(session),
                              session_block(&node->session));
        discard_node(store, entry, node);
    }
    *session = merged;
    wake_by((struct session_store *)store, entry,
            merged.end > store->watermark ? merged.end : expiry(store, session));
    return session;
}

/* The common case, in which nothing moves and the timer can stay as it is. */
static inline bool extend_latest(struct key_sessions *entry, struct session window)
{
    struct session *latest = &entry->latest;
    if (UNLIKELY(is_vacant(entry) || window.start < latest->start || window.start > latest->end ||
                 entry->due > latest->end)) {
        return false;
    }
    latest->end = max_time(latest->end, window.end);
    return true;
}

static struct session *add_window(struct store *store, struct key_sessions *entry,
                                  struct session window)
{
    return extend_latest(entry, window) ? &entry->latest : absorb(store, entry, window);
}

static struct session window_of_times(const struct store *store, weir_time earliest,
                                      weir_time latest)
{
    return (struct session){earliest, time_add(latest, store->window->grid.size)};
}

static void add_feed(struct store *store, const struct feed *feed)
{
    const struct aggregation *aggregation = &store->window->aggregation;
    char **blocks = store->blocks;
    size_t count = feed->batch.count;
    table_upsert(&((struct session_store *)store)->table, feed->keys, count, blocks);

    /* Records are added in runs, because pointers to blocks do not survive a merge. */
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        struct key_sessions *entry = (struct key_sessions *)blocks[i];
        struct session window = window_of_times(store, feed->batch.times[i], feed->batch.times[i]);
        if (extend_latest(entry, window)) {
            blocks[i] = session_block(&entry->latest);
            continue;
        }
        aggregation_add(aggregation, store->stage, blocks + first, feed, first, i - first);
        aggregation_add_one(aggregation, store->stage, session_block(absorb(store, entry, window)),
                            feed, i);
        first = i + 1;
    }
    aggregation_add(aggregation, store->stage, blocks + first, feed, first, count - first);
}

static void merge_partials(struct store *store, const struct partials *partials)
{
    const struct aggregation *aggregation = &store->window->aggregation;
    struct table *table = &((struct session_store *)store)->table;
    table_upsert(table, partials->entries, partials->count, store->blocks);
    for (size_t i = 0; i < partials->count; i++) {
        const char *block = column_at(partials->entries, i) + key_size(table->key);
        struct span span = reach_span((const struct reach *)(block + aggregation->block_size));
        struct session window = window_of_times(store, span.earliest, span.latest);
        struct key_sessions *entry = (struct key_sessions *)store->blocks[i];
        struct session *session = add_window(store, entry, window);
        aggregation_merge_one(aggregation, store->stage, session_block(session), block);
    }
}

/* ---- Firing ---- */

static void emit_gathered(struct session_store *sessions, weir_firing firing)
{
    struct results results = {sessions->keys,
                              sessions->blocks,
                              array_column(&sessions->bounds->start, sizeof *sessions->bounds),
                              array_column(&sessions->bounds->end, sizeof *sessions->bounds),
                              sessions->gathered,
                              firing};
    sessions->gathered = 0;
    results_emit(sessions->store.stage, &results);
}

static void gather(struct session_store *sessions, struct key_sessions *entry,
                   struct session *session, weir_firing firing)
{
    sessions->keys[sessions->gathered] = table_key_of(&sessions->table, (char *)entry);
    sessions->blocks[sessions->gathered] = session_block(session);
    sessions->bounds[sessions->gathered] = *session;
    if (++sessions->gathered == sessions->store.stage->batch_size) {
        emit_gathered(sessions, firing);
    }
}

/* Gathers the key's sessions that have not fired and that end by `watermark`. */
static void gather_key(struct session_store *sessions, struct key_sessions *entry,
                       weir_time watermark, weir_firing firing)
{
    for (struct session *session = first_after(entry, sessions->store.watermark);
         session && session->end <= watermark; session = first_after(entry, session->end)) {
        gather(sessions, entry, session, firing);
    }
}

static void expire_and_rearm(struct session_store *sessions, struct key_sessions *entry,
                             weir_time watermark)
{
    struct store *store = &sessions->store;
    struct session *first = first_after(entry, WEIR_TIME_MIN);
    while (first != &entry->latest && expiry(store, first) <= watermark) {
        discard_node(store, entry, CONTAINER_OF(first, struct session_node, session));
        first = first_after(entry, WEIR_TIME_MIN);
    }
    if (expiry(store, first) <= watermark) {
        aggregation_clear(&store->window->aggregation, store->stage, session_block(first));
        table_remove(&sessions->table, (char *)entry);
        return;
    }
    const struct session *unfired = first_after(entry, watermark);
    wake_by(sessions, entry,
            min_time(expiry(store, first), unfired ? unfired->end : WEIR_TIME_MAX));
}

/* Takes up to a batch of the timers that are due, and leaves their entries in `entries`. */
static size_t take_due(struct session_store *sessions, char **entries)
{
    struct timer_list *due = &sessions->timers.due;
    size_t taken = min_size(due->count, sessions->store.stage->batch_size);
    due->count -= taken;
    for (size_t i = 0; i < taken; i++) {
        __builtin_prefetch(
            table_value_of(&sessions->table, due->items[due->count + i].handle.entry));
    }
    size_t count = 0;
    for (size_t i = 0; i < taken; i++) {
        struct timer timer = due->items[due->count + i];
        struct key_sessions *entry =
            (struct key_sessions *)table_value_of(&sessions->table, timer.handle.entry);
        if (entry->due != timer.time || is_vacant(entry)) {
            continue;
        }
        entry->due = NO_TIMER;
        if (!entry->earlier && entry->latest.end > sessions->timers.now) {
            wake_by(sessions, entry, entry->latest.end); /* It has only grown. */
        } else {
            entries[count++] = (char *)entry;
        }
    }
    return count;
}

static bool fire(struct store *store, weir_time watermark)
{
    struct session_store *sessions = (struct session_store *)store;
    timers_advance(&sessions->timers, watermark);
    while (sessions->timers.due.count > 0) {
        if (store_must_pause(store)) {
            return false;
        }
        size_t count = take_due(sessions, store->blocks);
        for (size_t i = 0; i < count; i++) {
            gather_key(sessions, (struct key_sessions *)store->blocks[i], watermark, store->firing);
        }
        emit_gathered(sessions, store->firing);
        for (size_t i = 0; i < count; i++) {
            expire_and_rearm(sessions, (struct key_sessions *)store->blocks[i], watermark);
        }
    }
    return true;
}

static void fire_early(struct store *store)
{
    struct session_store *sessions = (struct session_store *)store;
    for (size_t i = 0; i < sessions->table.count; i++) {
        struct key_sessions *entry = (struct key_sessions *)table_value_at(&sessions->table, i);
        if (!is_vacant(entry)) {
            gather_key(sessions, entry, WEIR_TIME_MAX, WEIR_FIRED_EARLY);
        }
    }
    emit_gathered(sessions, WEIR_FIRED_EARLY);
}

static weir_time next_due(const struct store *store)
{
    return timers_next(&((const struct session_store *)store)->timers);
}

/* A record whose own window has expired survives if it touches a session that has not. */
static bool add_straggler(struct store *store, const struct feed *feed, size_t index)
{
    struct session_store *sessions = (struct session_store *)store;
    const char *key = column_at(feed->keys, index);
    struct session window =
        window_of_times(store, feed->batch.times[index], feed->batch.times[index]);
    if (expiry(store, &window) <= store->watermark) {
        struct key_sessions *known = (struct key_sessions *)table_find(&sessions->table, key);
        if (!known || !(touches_latest(known, window) || first_touched(known, window))) {
            return false;
        }
    }
    struct key_sessions *entry = (struct key_sessions *)table_upsert_one(&sessions->table, key);
    struct session *session = add_window(store, entry, window);
    aggregation_add_one(&store->window->aggregation, store->stage, session_block(session), feed,
                        index);
    if (session->end <= store->watermark) {
        gather(sessions, entry, session, WEIR_FIRED_LATE);
        emit_gathered(sessions, WEIR_FIRED_LATE);
    }
    return true;
}

weir_span session_around(struct store *store, const char *key, weir_time time)
{
    char *entry = table_find(&((struct session_store *)store)->table, key);
    const struct session *session = first_after((struct key_sessions *)entry, time);
    return (weir_span){session->start, session->end};
}

static void list(struct store *store, holding_fn *take, void *user)
{
    const struct table *table = &((struct session_store *)store)->table;
    for (size_t i = 0; i < table->count; i++) {
        struct key_sessions *entry = (struct key_sessions *)table_value_at(table, i);
        for (struct session *session = is_vacant(entry) ? NULL : first_after(entry, WEIR_TIME_MIN);
             session; session = first_after(entry, session->end)) {
            struct holding holding = {
                session->end, session->end, (wide_int)session->end - session->start,
                table_key_of(table, (char *)entry), block_count(session_block(session))};
            if (!take(&holding, user)) {
                return;
            }
        }
    }
}

/* ---- Checkpoints ---- */

static void save_key(struct stage *stage, struct archive *archive, char *value)
{
    struct key_sessions *entry = (struct key_sessions *)value;
    for (struct session *session = first_after(entry, WEIR_TIME_MIN); session;
         session = first_after(entry, session->end)) {
        archive_time(archive, session->start);
        archive_time(archive, session->end);
        aggregation_save(&window_of(stage)->aggregation, stage, session_block(session), archive);
    }
}

static void load_key(struct stage *stage, struct cursor *saved, const char *key, weir_time unused)
{
    struct store *store = receiver_store(stage);
    char *entry = table_upsert_one(&((struct session_store *)store)->table, key);
    (void)unused;
    while (saved->left > 0) {
        struct session bounds = {.start = cursor_time(saved)};
        bounds.end = cursor_time(saved);
        struct session *session = absorb(store, (struct key_sessions *)entry, bounds);
        aggregation_load(&store->window->aggregation, stage, session_block(session), saved);
    }
}

static void save(struct store *store, struct archive *archive)
{
    save_table(store->stage, archive, &((struct session_store *)store)->table, save_key);
}

static void restore(struct store *store, struct cursor *cursor)
{
    load_table(store->stage, cursor, load_key, 0);
}

const struct store_class session_store_class = {
    .size = sizeof(struct session_store),
    .open = open_sessions,
    .add = add_feed,
    .merge = merge_partials,
    .add_straggler = add_straggler,
    .fire = fire,
    .fire_early = fire_early,
    .next_due = next_due,
    .save = save,
    .restore = restore,
    .list = list,
};
