/* Builds the job that the options of weir run describe. A mistake in them becomes its error. */
#ifndef WEIR_TOOL_PLAN_H
#define WEIR_TOOL_PLAN_H

#include "report.h"

/* Also tells the report which streams to describe. */
void plan_job(weir_job *job, const struct options *options, struct report *report);

#endif
