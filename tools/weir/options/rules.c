/* Which options go together. One that would have no effect is refused, never ignored. */
#include "../command.h"
#include "../overwrite.h"
#include "../run/topics.h"
#include "options.h"

#define BIT(name) (UINT64_C(1) << OPTION_##name)

#define FIXED_WINDOWS (BIT(TUMBLING) | BIT(SLIDING))
#define TIME_WINDOWS (FIXED_WINDOWS | BIT(SESSION))
#define WINDOWS (TIME_WINDOWS | BIT(COUNT_WINDOW))
#define CLOCKS (BIT(INGESTION_TIME) | BIT(PROCESSING_TIME))

_Static_assert(OPTION_COUNT <= 64, "a set of options is one word");

#define ONLY_ADVISE (BIT(ARRIVAL) | BIT(MAX_LATE) | BIT(JSON) | BIT(HTML) | BIT(SQLITE))

/* Those that say which rows there are and where they fall, and how the job runs. */
#define SHARED                                                                                   \
    (BIT(CONNECT) | BIT(LISTEN) | BIT(FORMAT) | BIT(DELIMITER) | BIT(NO_HEADER) | BIT(COLUMNS) | \
     BIT(ENCODING) | BIT(DECIMAL) | BIT(TIME) | BIT(TIME_UNIT) | BIT(TIME_FORMAT) |              \
     BIT(MAX_JUMP) | TIME_WINDOWS | BIT(KEY) | BIT(AGG) | BIT(OFFSET) | BIT(LATENESS) |          \
     BIT(REJECTED_OUTPUT) | BIT(WORKERS) | BIT(PARALLELISM) | BIT(QUIET) | BIT(HELP))

/* At most one of each set. */
static const uint64_t alternatives[] = {
    WINDOWS | BIT(SELECT),
    BIT(CONNECT) | BIT(LISTEN),
    BIT(TIME) | CLOCKS,
    BIT(TIME_UNIT) | BIT(TIME_FORMAT),
    BIT(LATE_OUTPUT) | BIT(DROP_LATE),
    BIT(EARLY) | BIT(FINAL),
    BIT(EARLY) | BIT(TOP),
    BIT(FROM_END) | BIT(UNTIL_END),
};

static const struct {
    uint64_t options;
    uint64_t needs; /* Any one of these. */
    const char *needed;
} requirements[] = {
    {TIME_WINDOWS, BIT(TIME) | CLOCKS,
     "--time COLUMN, or else --ingestion-time or --processing-time"},
    {BIT(TIME_UNIT) | BIT(TIME_FORMAT) | BIT(BOUND) | BIT(IDLE_TIMEOUT) | BIT(MAX_LAG) |
         BIT(MAX_JUMP) | BIT(ARRIVAL_ORDER) | BIT(LATENESS),
     BIT(TIME), "event time, from --time COLUMN"},
    {BIT(AGG), WINDOWS, "a window: --tumbling, --sliding, --session or --count-window"},
    {BIT(LATENESS) | BIT(EARLY) | BIT(FINAL) | BIT(LATE_OUTPUT) | BIT(DROP_LATE) | CLOCKS,
     TIME_WINDOWS, "a window of time: --tumbling, --sliding or --session"},
    {BIT(OFFSET) | BIT(TOP), FIXED_WINDOWS, "--tumbling or --sliding"},
    {BIT(TOP), BIT(KEY), "--key"},
    {BIT(OUTPUT_WATERMARKS), BIT(BOUND) | BIT(INGESTION_TIME), "--bound"},
    {BIT(FUTURE_OUTPUT), BIT(MAX_JUMP), "--max-jump"},
    {BIT(CHECKPOINT_EVERY), BIT(CHECKPOINT_DIR), "--checkpoint-dir DIR"},
    {BIT(TABLE), BIT(OUTPUT), "--output FILE.sqlite"},
    {BIT(OUTPUT_TIME), WINDOWS | BIT(SELECT),
     "a window or --select, because whole rows are forwarded as they are"},
};

bool command_takes(enum command command, enum option_id id)
{
    return (command == COMMAND_RUN ? ~ONLY_ADVISE : SHARED | ONLY_ADVISE) >> id & 1;
}

static uint64_t given(const struct options *options)
{
    uint64_t set = 0;
    for (unsigned id = 0; id < OPTION_COUNT; id++) {
        set |= (uint64_t)(options->text[id] != NULL) << id;
    }
    return set;
}

static enum option_id first_of(uint64_t set)
{
    return set ? (enum option_id)__builtin_ctzll(set) : OPTION_COUNT;
}

bool options_have_window(const struct options *options)
{
    return given(options) & WINDOWS;
}

bool options_have_time_window(const struct options *options)
{
    return given(options) & TIME_WINDOWS;
}

enum option_id options_window(const struct options *options)
{
    return first_of(given(options) & WINDOWS);
}

static bool spares_other_files(const struct options *options)
{
    return may_overwrite("html", options->text[OPTION_HTML], DOCUMENT_PAGE) &&
           may_overwrite("trace", options->text[OPTION_TRACE], DOCUMENT_TRACE) &&
           may_overwrite("metrics", options->text[OPTION_METRICS], DOCUMENT_METRICS) &&
           may_overwrite("dot", options->text[OPTION_DOT], DOCUMENT_DOT);
}

bool options_check(const struct options *options)
{
    uint64_t set = given(options);
    uint64_t sockets = set & (BIT(CONNECT) | BIT(LISTEN));
    if (!sockets && options->file_count == 0) {
        return complain("no input: name a file, - for standard input, --connect or --listen "
                        "(%s --help has examples)",
                        command_name(options->command));
    }
    if (options->command == COMMAND_ADVISE && !(set & BIT(TIME))) {
        return complain("weir advise needs event time, from --time COLUMN");
    }
    if (sockets && options->file_count > 0) {
        return complain("--%s and a file (\"%s\") cannot both be read",
                        option_name(first_of(sockets)), options->files[0]);
    }
    for (size_t i = 0; i < sizeof alternatives / sizeof alternatives[0]; i++) {
        uint64_t chosen = set & alternatives[i];
        uint64_t others = chosen & (chosen - 1);
        if (others) {
            return complain("--%s and --%s cannot be used together", option_name(first_of(chosen)),
                            option_name(first_of(others)));
        }
    }
    for (size_t i = 0; i < sizeof requirements / sizeof requirements[0]; i++) {
        if ((set & requirements[i].options) && !(set & requirements[i].needs)) {
            return complain("--%s needs %s", option_name(first_of(set & requirements[i].options)),
                            requirements[i].needed);
        }
    }
    if ((set & BIT(TOP)) && (set & BIT(LATENESS)) && !(set & BIT(FINAL))) {
        return complain("--top would rank a window again for each late firing; add --final, or "
                        "leave out --lateness");
    }
    return topics_check(options) && spares_other_files(options);
}
