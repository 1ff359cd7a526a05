/* Keyed state in a checkpoint. Every task reads what every task saved and keeps the keys that are
 * now its own, so the parallelism can change. */
#ifndef RUNTIME_KEYED_H
#define RUNTIME_KEYED_H

#include "runtime/checkpoint/archive.h"
#include "runtime/exec/stage.h"
#include "runtime/state/slices.h"
#include "runtime/state/waiting.h"

/* Writes the count of entries, and then each one's key and, as a text, what `save` writes. Removed
 * entries are left out. */
typedef void save_value_fn(struct stage *stage, struct archive *archive, char *value);
void save_table(struct stage *stage, struct archive *archive, const struct table *table,
                save_value_fn *save);

/* Calls `load` for each of the task's own keys, and passes `slice_start` on to it. */
typedef void load_value_fn(struct stage *stage, struct cursor *saved, const char *key,
                           weir_time slice_start);
void load_table(struct stage *stage, struct cursor *cursor, load_value_fn *load,
                weir_time slice_start);

/* Writes the count of slices, open and closed, and then each one's start and table. */
void save_slices(struct archive *archive, const struct slices *slices, struct slice *const *closed,
                 size_t closed_count, save_value_fn *save);
void load_slices(struct stage *stage, struct cursor *cursor, load_value_fn *load);

void save_waiting(struct archive *archive, struct waiting *waiting);
void load_waiting(struct stage *stage, struct cursor *cursor, struct waiting *waiting);

#endif
