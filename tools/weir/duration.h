/* Durations as people type them. */
#ifndef WEIR_TOOL_DURATION_H
#define WEIR_TOOL_DURATION_H

#include <weir/time.h>

#define MINUTE (INT64_C(60) * WEIR_SECONDS)

/* Which durations make sense in some place. */
enum sign_rule { ANY_SIGN, NOT_NEGATIVE, POSITIVE };

/* Reads a number and a unit (ns, us, ms, s, m, h, d or w), such as "12500ms", "-2s" or "1.5h", or
 * several, as in "1h30m". Fails unless that is a whole number of nanoseconds that fits. */
bool parse_duration(const char *text, weir_duration *out);

/* Writes the whole days, hours and minutes in `*nanoseconds`, such as "1d5m", and leaves it the
 * rest. Returns the end of the text, which takes at most 14 bytes. */
char *spell_whole_minutes(char *text, uint64_t *nanoseconds);

#endif
