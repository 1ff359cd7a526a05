/* The values of options. A bad one fails the job, so a plan can be built without checks. */
#ifndef WEIR_TOOL_VALUES_H
#define WEIR_TOOL_VALUES_H

#include <weir/formats.h>
#include <weir/job.h>

#include "../duration.h"
#include "options.h"

/* In each, `text` is all or part of the value of option `id`. */
weir_duration value_duration(weir_job *job, enum option_id id, const char *text,
                             enum sign_rule rule);
size_t value_count(weir_job *job, enum option_id id, const char *text, size_t most);
size_t value_bytes(weir_job *job, enum option_id id, const char *text);
char value_character(weir_job *job, enum option_id id, const char *text);
weir_unit value_unit(weir_job *job, enum option_id id, const char *text);
weir_format value_format(weir_job *job, enum option_id id, const char *text);

/* The parts of `text`, without the spaces around them, and then NULL. The job owns them. */
char **value_list(weir_job *job, enum option_id id, const char *text, char separator);

/* Text that the job owns. After a failure it is "". */
const char *value_printf(weir_job *job, const char *format, ...) WEIR_PRINTF(2);

#endif
