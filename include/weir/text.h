/* Text for people, as the formats write it. These are in the weir_formats component. */
#ifndef WEIR_TEXT_H
#define WEIR_TEXT_H

#include <stdio.h>

#include <weir/type.h>

WEIR_BEGIN_DECLS

#define WEIR_TIME_TEXT_SIZE 32

/* Writes `time` as a number of `unit` or, with WEIR_NO_UNIT, as ISO 8601 in UTC, and then a NUL.
 * Returns the length. */
WEIR_API size_t weir_format_time(char text[WEIR_TIME_TEXT_SIZE], weir_time time, weir_unit unit);

/* Copies as much of `*text` as fits in `size` bytes with a NUL, and moves `*text` past it. Control
 * characters other than tab, and bytes that are not UTF-8, become escapes such as \x1b, so that a
 * terminal shows them and does not obey them. Returns the length. `size` is at least 8. */
WEIR_API size_t weir_escape(char *escaped, size_t size, weir_str *text);

/* Writes `text` as a JSON string, with its quotes. ferror tells of a failure. */
WEIR_API void weir_write_json_string(FILE *file, weir_str text);

/* How many slips of the keyboard turn `meant` into `typed`, letter case aside, or SIZE_MAX if it
 * takes too many to be worth suggesting. */
WEIR_API size_t weir_typo_distance(weir_str typed, weir_str meant);

WEIR_END_DECLS

#endif
