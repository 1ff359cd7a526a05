/* Scenario files: a window, some sources, and a script of steps. docs/study.md has the language. */
#ifndef WEIR_TOOL_SCENARIO_H
#define WEIR_TOOL_SCENARIO_H

#include <weir/time.h>

#define SCENARIO_MAX_SOURCES 256

enum scenario_window_kind { SCENARIO_TUMBLING, SCENARIO_SLIDING, SCENARIO_SESSION };

struct scenario_window {
    size_t line;
    enum scenario_window_kind kind;
    weir_duration size; /* For sessions, the gap. */
    weir_duration slide;
    weir_duration offset;
};

struct scenario_source {
    const char *name;
    weir_duration bound;
    size_t end_line; /* Where the script ends it. */
};

enum step_kind { STEP_EVENT, STEP_WATERMARK, STEP_IDLE, STEP_END };

struct step {
    size_t line;
    enum step_kind kind;
    size_t source;
    const char *key; /* UTF-8. */
    weir_time time;  /* Whole milliseconds, like every duration here. */
    int64_t value;
};

struct scenario {
    const char *origin; /* The file's name, for messages. */
    char *text;         /* Names and keys point into it. */
    struct scenario_window window;
    weir_duration lateness;
    struct scenario_source sources[SCENARIO_MAX_SOURCES];
    size_t source_count;
    struct step *steps; /* They end every source. */
    size_t step_count;
};

/* Reads a file, or standard input for "-". On failure, says why on standard error and returns
 * false. Either way the scenario must be freed. */
bool scenario_load(struct scenario *scenario, const char *path);
void scenario_free(struct scenario *scenario);

/* Prints "weir: FILE:LINE: message" on standard error, without the line if it is 0. Returns
 * false. */
bool scenario_complain(const struct scenario *scenario, size_t line, const char *format, ...)
    WEIR_PRINTF(3);

/* The word that a step begins with. */
const char *step_name(enum step_kind kind);

#endif
