/* `weir study --json`: one object a line, on standard output. */
#ifndef WEIR_TOOL_STUDY_JSON_H
#define WEIR_TOOL_STUDY_JSON_H

#include "job.h"

extern const struct study_view json_view;

#endif
