/* Scenarios: a job's declarations, and a script of steps. docs/study.md has the language. */
#ifndef WEIR_TOOL_SCENARIO_H
#define WEIR_TOOL_SCENARIO_H

#include <weir/job.h>

#include "scenario_words.h"

#define SCENARIO_MAX_SOURCES 256
#define SCENARIO_MAX_MAPS 16
#define SCENARIO_MAX_NAME 255

/* As the receiver of a hold or release: every task that the sender feeds. */
#define EVERY_TASK SIZE_MAX

enum scenario_window_kind { SCENARIO_TUMBLING, SCENARIO_SLIDING, SCENARIO_SESSION };

struct scenario_window {
    size_t line; /* 0 until there is one. */
    enum scenario_window_kind kind;
    weir_duration size; /* For sessions, the gap. */
    weir_duration slide;
    weir_duration offset;
};

struct scenario_source {
    char name[SCENARIO_MAX_NAME + 1];
    weir_duration bound;
    weir_duration timeout, max_jump; /* Zero for none. */
    size_t end_line;                 /* Where the script ends it. */
};

/* Sources feed maps, if there are any, and maps feed windows. */
enum tier { SOURCES, MAPS, WINDOWS };

struct task_id {
    enum tier tier;
    size_t index;
};

enum step_kind {
    STEP_EVENT,
    STEP_WATERMARK,
    STEP_IDLE,
    STEP_END,
    STEP_HOLD,
    STEP_RELEASE,
    STEP_WAIT,
    STEP_REMARK, /* A line with only a comment. */
};

/* Times and durations are whole milliseconds. */
struct step {
    size_t line;
    enum step_kind kind;
    struct task_id sender; /* A source or, for a hold or release, perhaps a map. */
    size_t receiver;
    char *key; /* UTF-8. */
    weir_time time;
    weir_duration duration;
    int64_t value;
    bool implied;  /* By the end of the file. */
    char *text;    /* The line's words, as written. */
    char *comment; /* What follows its "#", or NULL. */
};

struct scenario {
    struct words words;
    bool typed;    /* Each step is played before the next line is read. */
    bool may_hold; /* A channel. */

    struct scenario_window window;
    weir_duration lateness;
    struct scenario_source sources[SCENARIO_MAX_SOURCES];
    size_t task_counts[WINDOWS + 1];
    size_t forced_parallelism;

    /* Where each was found, or 0. */
    size_t lateness_line, maps_line, parallelism_line, last_declaration_line, first_step_line;
};

enum reading {
    READ_STEP,
    READ_DECLARATION, /* Or a blank line. */
    READ_HELP,
    READ_MISTAKE, /* It was reported and has changed nothing, so reading may go on. */
    READ_END,
    READ_FAILURE,
};

/* Opens a file, or standard input for "-". `parallelism`, unless 0, overrides the scenario's.
 * Whether or not this succeeds, the scenario must be closed. */
bool scenario_open(struct scenario *scenario, const char *path, size_t parallelism);
void scenario_close(struct scenario *scenario);

/* Takes in one line. After READ_STEP, the step must be freed. */
enum reading scenario_read(struct scenario *scenario, struct step *step);
void step_free(struct step *step);

/* Whether there is a window and a source. If not, complains about `line`. */
bool scenario_is_complete(const struct scenario *scenario, size_t line);

/* Forgets a window that the job refused, and the step that found that out. */
void scenario_take_back_window(struct scenario *scenario);

/* The tier that `tier` sends to, and the one that it hears from. */
enum tier tier_after(const struct scenario *scenario, enum tier tier);
enum tier tier_before(const struct scenario *scenario, enum tier tier);

struct task_name {
    char text[SCENARIO_MAX_NAME + 1];
};

/* A source's name, or such as "map1". The only task of its tier has no number. */
struct task_name task_name(const struct scenario *scenario, struct task_id task);

#endif
