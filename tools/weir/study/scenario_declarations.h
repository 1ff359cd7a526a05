/* The statements of a scenario that describe its job. */
#ifndef WEIR_TOOL_SCENARIO_DECLARATIONS_H
#define WEIR_TOOL_SCENARIO_DECLARATIONS_H

#include "scenario.h"

/* Each takes what follows its keyword. If that is wrong, it complains and changes nothing. */
bool declare_window(struct scenario *scenario);
bool declare_lateness(struct scenario *scenario);
bool declare_source(struct scenario *scenario);
bool declare_maps(struct scenario *scenario);
bool declare_parallelism(struct scenario *scenario);

/* If there is none of that name, `*index` is the number of sources. */
bool find_source(const struct scenario *scenario, const char *name, size_t *index);

#endif
