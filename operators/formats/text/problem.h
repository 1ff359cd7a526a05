/* Wording messages about a user's text. */
#ifndef WEIR_FORMATS_PROBLEM_H
#define WEIR_FORMATS_PROBLEM_H

#include "operators/formats/text/str.h"

/* Ends a message that refuses to resume. */
#define START_AFRESH " (to start afresh, use another checkpoint directory)"

/* The start of a user's text, fit to stand in a message. */
struct excerpt {
    char text[64];
};

struct excerpt excerpt_of(weir_str text);

/* What went wrong, for a caller that knows where. */
struct problem {
    char text[768];
};

/* Both return false, for the function that has the problem to return. */
bool problem_set(struct problem *problem, const char *format, ...) WEIR_PRINTF(2);
bool problem_add(struct problem *problem, const char *format, ...) WEIR_PRINTF(2);

/* Finds the name that someone most likely meant. Start with `typed` set and the rest zero. */
struct suggestion {
    weir_str typed;
    struct excerpt best;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, weir_str name);

/* Adds "; did you mean ...?" if a name was close enough, and returns whether one was. */
bool suggestion_offer(const struct suggestion *suggestion, struct problem *problem);

#endif
