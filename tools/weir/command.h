/* What the subcommands share: exit codes, and complaints that name the likeliest fix. */
#ifndef WEIR_TOOL_COMMAND_H
#define WEIR_TOOL_COMMAND_H

#include <stdio.h>

#include <weir/text.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_INTERRUPTED = 130,
};

/* Prints text that a terminal will show and not obey. */
void print_inert(FILE *file, weir_str text);

/* Prints "weir: " and one escaped line to standard error. Returns false. */
bool complain(const char *format, ...) WEIR_PRINTF(1);

/* Of the names considered, the one most likely meant by `typed`. Start with the rest zero. */
struct guess {
    const char *typed;
    const char *best;
    size_t distance;
};

void guess_consider(struct guess *guess, const char *name);

/* Complains of an unknown `what`. If there is no guess, `help` says where to look. Both the typed
 * and the guessed name are shown after `prefix`. */
bool complain_of_unknown(const char *what, const char *prefix, const struct guess *guess,
                         const char *help);

#endif
