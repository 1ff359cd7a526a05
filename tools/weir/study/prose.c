#include "prose.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <wchar.h>

#include "../command.h"
#include "../duration.h"

enum { NARROWEST_LABEL = 9, WIDEST_LABEL = 24 };

void set_style(struct prose *prose, enum style style)
{
    if (prose->styled) {
        fprintf(prose->out, "\033[%dm", (int)style);
    }
}

void say(struct prose *prose, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        prose->out_of_memory = true;
        return;
    }
    print_inert(prose->out, (weir_str){text, (size_t)length});
    free(text);
}

/* On a terminal. Negative if the label has a control character. */
static int columns_of(const char *label)
{
    wchar_t wide[SCENARIO_MAX_NAME];
    size_t length = mbstowcs(wide, label, SCENARIO_MAX_NAME);
    return length == (size_t)-1 ? -1 : wcswidth(wide, length);
}

void fit_labels(struct prose *prose)
{
    prose->label_width = NARROWEST_LABEL;
    for (size_t i = 0; i < prose->scenario->task_counts[SOURCES]; i++) {
        int columns = columns_of(prose->scenario->sources[i].name);
        if (columns > prose->label_width && columns <= WIDEST_LABEL) {
            prose->label_width = columns;
        }
    }
}

void begin_row(struct prose *prose, const char *label)
{
    int padding = prose->label_width - columns_of(label);
    say(prose, "  %s%*s ", label, padding > 0 ? padding : 0, "");
}

void end_line(struct prose *prose)
{
    fputc('\n', prose->out);
}

void continue_row(struct prose *prose)
{
    end_line(prose);
    begin_row(prose, "");
}

/* Sums are easiest to follow in one unit, so small times stay in seconds unless windows do not. */
static bool stays_in_seconds(const struct prose *prose, int64_t magnitude)
{
    bool minutes = prose->scenario->window.size.nanoseconds % MINUTE == 0;
    return magnitude < (minutes ? MINUTE : 10 * MINUTE);
}

static void write_seconds(char *text, int64_t nanoseconds)
{
    int64_t fraction = nanoseconds % WEIR_SECONDS / WEIR_MILLISECONDS;
    text += sprintf(text, "%" PRId64, nanoseconds / WEIR_SECONDS);
    if (fraction > 0) {
        text += sprintf(text, ".%03" PRId64, fraction);
        while (text[-1] == '0') {
            text--;
        }
    }
    sprintf(text, "s");
}

struct phrase time_phrase(const struct prose *prose, weir_time time)
{
    if (time == WEIR_TIME_MIN || time == WEIR_TIME_MAX) {
        return time == WEIR_TIME_MIN ? (struct phrase){"none"} : (struct phrase){"forever"};
    }
    struct phrase phrase = {"-"};
    char *end = phrase.text + (time < 0);
    uint64_t rest = (uint64_t)imaxabs(time);
    if (rest > 0 && rest < WEIR_SECONDS) {
        sprintf(end, "%" PRIu64 "ms", rest / WEIR_MILLISECONDS);
        return phrase;
    }
    bool in_seconds = stays_in_seconds(prose, imaxabs(time));
    if (!in_seconds) {
        end = spell_whole_minutes(end, &rest);
    }
    if (in_seconds || rest > 0) {
        write_seconds(end, (int64_t)rest);
    }
    return phrase;
}

struct phrase span_phrase(const struct prose *prose, weir_time start, weir_time end)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "[%.32s, %.32s)",
             start == WEIR_TIME_MIN ? "-forever" : TIME(prose, start), TIME(prose, end));
    return phrase;
}

struct phrase expiry_phrase(const struct prose *prose, weir_time end)
{
    weir_duration lateness = prose->scenario->lateness;
    if (lateness.nanoseconds == 0) {
        return time_phrase(prose, end);
    }
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.32s (%.32s + lateness %.32s)",
             TIME(prose, weir_after(end, lateness)), TIME(prose, end),
             TIME(prose, lateness.nanoseconds));
    return phrase;
}
