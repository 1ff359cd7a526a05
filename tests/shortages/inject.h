/* Makes one call for a resource fail, whether Weir makes it or a library does on Weir's behalf.
 * Leaks of memory are for the sanitizers to find. */
#ifndef SHORTAGES_INJECT_H
#define SHORTAGES_INJECT_H

#include <stdbool.h>

typedef enum {
    MEMORY, /* Allocations and mappings. */
    SYSTEM, /* Threads, and the descriptors that a job waits on. */
    DISK,   /* Writes, syncs, truncations and renames, apart from those within stdio. */
} resource;

/* From now on, in this thread and in those that it starts, call number `call` for the resource
 * fails. They are counted from 1. If the shortage `lasts`, all later calls fail too. */
void begin_shortage(resource lacking, long call, bool lasts);

/* Returns whether any call failed. */
bool end_shortage(void);

int count_open_descriptors(void);

#endif
