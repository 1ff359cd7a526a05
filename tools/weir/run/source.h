/* The source that the input and time options describe. */
#ifndef WEIR_TOOL_SOURCE_H
#define WEIR_TOOL_SOURCE_H

#include "../options/options.h"
#include "record.h"

/* The record must have all its fields. `time_field` is NULL without --time. */
weir_stream *source_open(const struct options *options, const struct record *record,
                         const char *time_field);

/* Whether --bound has watermarks move before the input ends. */
bool source_is_bounded(const struct options *options);

#endif
