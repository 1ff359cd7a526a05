/* Printing text that came from a user. */
#ifndef WEIR_TOOL_ESCAPE_H
#define WEIR_TOOL_ESCAPE_H

#include <stdio.h>

/* Prints UTF-8 text with its control characters as \u escapes, so that a terminal shows them and
 * does not obey them. Each character that is in `special` gets a backslash. */
void print_escaped(FILE *out, const char *text, size_t length, const char *special);

#endif
