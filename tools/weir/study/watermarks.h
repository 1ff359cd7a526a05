/* The rows of a lesson that say where the watermarks stand once a step has settled. */
#ifndef WEIR_TOOL_STUDY_WATERMARKS_H
#define WEIR_TOOL_STUDY_WATERMARKS_H

#include "job.h"
#include "prose.h"

/* Each task's watermark, and what is in each held channel, from the sources down. `before` has the
 * watermarks as they were last shown, and is brought up to date. */
void show_watermarks(struct prose *prose, const struct study *study,
                     weir_time before[WINDOWS + 1][WEIR_MAX_PARALLELISM]);

void say_message(struct prose *prose, struct message message);

#endif
