/* The rows of a lesson about the windows that a step leaves open. */
#ifndef WEIR_TOOL_STUDY_WAITING_H
#define WEIR_TOOL_STUDY_WAITING_H

#include "job.h"
#include "prose.h"

/* Those that are kept for their lateness, and what those that have yet to fire wait for. */
void show_open_windows(struct prose *prose, const struct study *study);

#endif
