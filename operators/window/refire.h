/* Firing one key's sliding windows again, after a straggler. */
#ifndef OPERATORS_REFIRE_H
#define OPERATORS_REFIRE_H

#include "operators/window/cores.h"

/* Fires the windows that end from `first_end` to `last_end`, all of which hold the straggler. The
 * latest window to have fired ends at `now`. */
void refire(struct cores *cores, const char *key, wide_int first_end, wide_int last_end,
            wide_int now);

#endif
