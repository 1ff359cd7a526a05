/* Keeps a page, a trace, statistics or a drawing from taking the place of something else. */
#ifndef WEIR_TOOL_OVERWRITE_H
#define WEIR_TOOL_OVERWRITE_H

#include <stdbool.h>

/* Whether two paths lead to one regular file. /dev/stdin and /dev/stdout stand for those. */
bool is_same_file(const char *path, const char *other);

enum document { DOCUMENT_PAGE, DOCUMENT_TRACE, DOCUMENT_METRICS, DOCUMENT_DOT };

/* Taken for a flag, as in --trace *.csv, an option would write over the first input. So this
 * complains of a file that is neither named like `document` nor starts like it. `path` may be
 * NULL. */
bool may_overwrite(const char *option, const char *path, enum document document);

#endif
