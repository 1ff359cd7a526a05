/* The events of a recipe, in a file for each source.
 *
 * The files have no names, and are reached through /dev/fd, so that an interrupted benchmark leaves
 * no gigabyte behind. */
#ifndef WEIR_BENCH_FILES_H
#define WEIR_BENCH_FILES_H

#include <stdio.h>

#include "events.h"

enum input { FROM_MEMORY, FROM_CSV, FROM_JSON_LINES, FROM_GZIP };

struct speller;

/* Gives each cell of an event's row to spell_number or spell_text. Its key is still a number. */
typedef void spell_fn(struct speller *speller, struct event event);

/* The text must need no quoting or escaping. */
__attribute__((format(printf, 3, 4))) void spell_number(struct speller *speller, const char *column,
                                                        const char *format, ...);
__attribute__((format(printf, 3, 4))) void spell_text(struct speller *speller, const char *column,
                                                      const char *format, ...);

/* The usual row: ts, key and value, with the key as "k" and its number. */
spell_fn spell_event;

struct files {
    struct recipe recipe;
    enum input format;
    spell_fn *spell;
    FILE *files[MAX_SOURCES];
    char *paths[MAX_SOURCES];
};

/* Writes the files, unless `files`, which is zeroed at first, already has the same. */
void files_load(struct files *files, const struct recipe *recipe, enum input format,
                spell_fn *spell);
void files_close(struct files *files);

#endif
