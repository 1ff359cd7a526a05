/* A stable sort by stamp, several times faster than qsort on stamps that are spread over time. */
#ifndef RUNTIME_SORT_H
#define RUNTIME_SORT_H

#include "runtime/base/arena.h"
#include "runtime/base/stamp.h"

/* The positions of the stamps in rising order, in `arena`. `count` is from 1 to UINT32_MAX. */
uint32_t *sort_stamps(const struct stamp *stamps, size_t count, struct arena *arena,
                      struct memory *memory);

#endif
