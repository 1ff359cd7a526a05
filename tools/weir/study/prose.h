/* How a lesson is set out: rows with a label at the left, and times as a scenario writes them. */
#ifndef WEIR_TOOL_STUDY_PROSE_H
#define WEIR_TOOL_STUDY_PROSE_H

#include "scenario.h"

struct prose {
    FILE *out;
    const struct scenario *scenario;
    bool styled; /* For a terminal. */
    int label_width;
    bool out_of_memory;
};

enum style { PLAIN = 0, BOLD = 1, FAINT = 2, RED = 31, GREEN = 32, YELLOW = 33 };

void set_style(struct prose *prose, enum style style);

/* Adds to the line. Control characters, newlines too, are shown and not obeyed. */
void say(struct prose *prose, const char *format, ...) WEIR_PRINTF(2);

/* Makes room for the names of the sources, once they are all known. */
void fit_labels(struct prose *prose);

void begin_row(struct prose *prose, const char *label);
void end_line(struct prose *prose);

/* Ends the line, and goes on with the same row in the next. */
void continue_row(struct prose *prose);

struct phrase {
    char text[128];
};

/* "18s", "1.5s", "2h30m", or "none" before the first watermark. */
struct phrase time_phrase(const struct prose *prose, weir_time time);

/* "[10s, 15s)". */
struct phrase span_phrase(const struct prose *prose, weir_time start, weir_time end);

/* When a window that ends at `end` is dropped: "15s", or "17s (15s + lateness 2s)". */
struct phrase expiry_phrase(const struct prose *prose, weir_time end);

#define TIME(prose, time) time_phrase(prose, time).text
#define SPAN(prose, start, end) span_phrase(prose, start, end).text
#define NAME(prose, ...) task_name((prose)->scenario, (struct task_id){__VA_ARGS__}).text

#endif
