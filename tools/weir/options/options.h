/* The options of weir run and weir advise, as they were typed, and their values. */
#ifndef WEIR_TOOL_OPTIONS_H
#define WEIR_TOOL_OPTIONS_H

#include <weir/time.h>

enum command { COMMAND_RUN, COMMAND_ADVISE };

/* In the order of the help. */
enum option_id {
    OPTION_CONNECT,
    OPTION_LISTEN,
    OPTION_FORMAT,
    OPTION_DELIMITER,
    OPTION_NO_HEADER,
    OPTION_COLUMNS,
    OPTION_ENCODING,
    OPTION_DECIMAL,

    OPTION_TIME,
    OPTION_TIME_UNIT,
    OPTION_TIME_FORMAT,
    OPTION_BOUND,
    OPTION_IDLE_TIMEOUT,
    OPTION_MAX_LAG,
    OPTION_MAX_JUMP,
    OPTION_ARRIVAL_ORDER,
    OPTION_INGESTION_TIME,
    OPTION_PROCESSING_TIME,

    OPTION_TUMBLING,
    OPTION_SLIDING,
    OPTION_SESSION,
    OPTION_COUNT_WINDOW,
    OPTION_KEY,
    OPTION_AGG,
    OPTION_OFFSET,
    OPTION_LATENESS,
    OPTION_EARLY,
    OPTION_FINAL,
    OPTION_TOP,
    OPTION_SELECT,

    OPTION_ARRIVAL,
    OPTION_MAX_LATE,
    OPTION_JSON,
    OPTION_HTML,
    OPTION_SQLITE,

    OPTION_OUTPUT,
    OPTION_OUTPUT_FORMAT,
    OPTION_OUTPUT_TIME,
    OPTION_TABLE,
    OPTION_LATE_OUTPUT,
    OPTION_DROP_LATE,
    OPTION_REJECTED_OUTPUT,
    OPTION_FUTURE_OUTPUT,

    OPTION_CHECKPOINT_DIR,
    OPTION_CHECKPOINT_EVERY,

    OPTION_TRACE,
    OPTION_METRICS,
    OPTION_DOT,

    OPTION_FROM_END,
    OPTION_UNTIL_END,
    OPTION_INSTANCE,
    OPTION_OUTPUT_WATERMARKS,
    OPTION_KAFKA_CONFIG,

    OPTION_WORKERS,
    OPTION_PARALLELISM,
    OPTION_MEMORY_LIMIT,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT,
};

struct options {
    enum command command;
    /* NULL if not given, and "" for a flag. The lists of a repeated option are joined. */
    char *text[OPTION_COUNT];
    const char **files;
    size_t file_count;
};

/* Complains and fails if an option is unknown, repeated, or makes no sense with the others. */
bool options_parse(struct options *options, enum command command, int argc, char **argv);
void options_free(struct options *options);

/* Prints the command's options between the two texts, and returns the exit status. */
int options_print_help(enum command command, const char *preamble, const char *postscript);

/* As in "weir run". */
const char *command_name(enum command command);
bool command_takes(enum command command, enum option_id id);

/* Without its dashes. */
const char *option_name(enum option_id id);

/* Without a window, records are forwarded. A count window is the one that is not of time. */
bool options_have_window(const struct options *options);
bool options_have_time_window(const struct options *options);

/* The option that chose the window, if there is one. */
enum option_id options_window(const struct options *options);

/* Checks the rules between options. Part of options_parse. */
bool options_check(const struct options *options);

#endif
