/* Statistics and the plan as text, and the rules that their files share with a trace. */
#ifndef WEIR_FORMATS_EXPORT_H
#define WEIR_FORMATS_EXPORT_H

#include <weir/plan.h>

#include "operators/formats/text/bytes.h"

typedef void export_fn(struct bytes *out, const weir_plan *plan);

export_fn export_metrics, export_dot;

/* For a call that has a job write to `path`. Refuses the job if it is too late for that. */
bool export_may_begin(weir_job *job, const char *path, const char *call);

/* At the start: whether the job will run. One that had finished leaves its files as they are. */
bool export_is_due(const weir_job *job);

#endif
