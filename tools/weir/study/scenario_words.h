/* Cuts a scenario into lines, and a line into words, times and numbers. */
#ifndef WEIR_TOOL_SCENARIO_WORDS_H
#define WEIR_TOOL_SCENARIO_WORDS_H

#include <stdio.h>

#include "../duration.h"

#define SCENARIO_MAX_LINE ((size_t)1 << 20)

struct words {
    const char *origin; /* The file's name, for messages. */
    FILE *file;
    bool after_return;
    size_t line; /* At the end of the file, one past the last. */
    char *buffer;
    char *rest;          /* Of the line, up to any comment. */
    const char *comment; /* What follows the line's "#", or NULL. */
    const char *form;    /* Of the line's statement, for messages. */
};

bool words_open(struct words *words, const char *path);
void words_close(struct words *words);

enum line_outcome { LINE_READ, LINE_NONE_LEFT, LINE_UNREADABLE };

/* Reads no further than the line's end, which is LF, CRLF or CR. */
enum line_outcome words_next_line(struct words *words);

/* Prints "weir: FILE:LINE: message" on standard error, without the line if it is 0. Returns
 * false. */
bool words_complain(const struct words *words, size_t line, const char *format, ...) WEIR_PRINTF(3);

#define MISTAKE(words, ...) words_complain(words, (words)->line, __VA_ARGS__)

bool at_line_end(struct words *words);

/* Takes the next word only if it is `keyword`, in any case. */
bool take_keyword(struct words *words, const char *keyword);

/* A copy of the rest of the line, with one space between words. NULL when out of memory. */
char *copy_words(const struct words *words);

/* The others complain when they fail, and `what` names the thing wanted. */

const char *take_word(struct words *words, const char *what);
bool take_duration(struct words *words, const char *what, enum sign_rule rule,
                   weir_duration *duration);
bool take_time(struct words *words, weir_time *time);
bool take_integer(struct words *words, const char *what, int64_t *value);
bool take_line_end(struct words *words);

#endif
