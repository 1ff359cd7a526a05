#include "scenario.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "duration.h"

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
    struct scenario *scenario;
    size_t line;
    char *rest;       /* Of the line. */
    const char *form; /* Of the line's statement, for messages. */
    size_t lateness_line;
    size_t step_capacity;
};

enum range { ANY_SIGN, NOT_NEGATIVE, POSITIVE };

#define FAIL(parser, ...) scenario_complain((parser)->scenario, (parser)->line, __VA_ARGS__)

bool scenario_complain(const struct scenario *scenario, size_t line, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    return line > 0 ? complain("%s:%zu: %s", scenario->origin, line, message)
                    : complain("%s: %s", scenario->origin, message);
}

const char *step_name(enum step_kind kind)
{
    static const char *const names[] = {"event", "watermark", "idle", "end"};
    return names[kind];
}

/* ---- Words ---- */

static bool at_end(struct parser *parser)
{
    parser->rest += strspn(parser->rest, BLANKS);
    return *parser->rest == '\0';
}

/* The next word. If there is none, complains that `what` is missing and returns NULL. */
static const char *take_word(struct parser *parser, const char *what)
{
    if (at_end(parser)) {
        FAIL(parser, "the %s is missing (%s)", what, parser->form);
        return NULL;
    }
    char *word = parser->rest;
    parser->rest += strcspn(word, BLANKS);
    if (*parser->rest != '\0') {
        *parser->rest++ = '\0';
    }
    return word;
}

/* Takes the next word only if it is `keyword`. */
static bool take_keyword(struct parser *parser, const char *keyword)
{
    size_t length = strlen(keyword);
    if (at_end(parser) || strcspn(parser->rest, BLANKS) != length ||
        strncasecmp(parser->rest, keyword, length) != 0) {
        return false;
    }
    parser->rest += length;
    return true;
}

static bool take_duration(struct parser *parser, const char *what, enum range range,
                          weir_duration *duration)
{
    const char *word = take_word(parser, what);
    if (!word) {
        return false;
    }
    if (!parse_duration(word, duration)) {
        return FAIL(parser,
                    "the %s \"%.80s\" is not a number with a unit (ms, s, m, h or d), such as 5s, "
                    "of at most 292 years",
                    what, word);
    }
    if (duration->nanoseconds % WEIR_MILLISECONDS != 0) {
        return FAIL(parser, "the %s \"%.80s\" is not a whole number of milliseconds", what, word);
    }
    if (range != ANY_SIGN && duration->nanoseconds < 0) {
        return FAIL(parser, "the %s \"%.80s\" is negative", what, word);
    }
    if (range == POSITIVE && duration->nanoseconds == 0) {
        return FAIL(parser, "the %s must be more than zero", what);
    }
    return true;
}

/* Takes "NAME DURATION" if it comes next. */
static bool take_option(struct parser *parser, const char *name, enum range range,
                        weir_duration *duration)
{
    return !take_keyword(parser, name) || take_duration(parser, name, range, duration);
}

static bool take_time(struct parser *parser, weir_time *time)
{
    weir_duration since_epoch = {0};
    bool taken = take_duration(parser, "time", ANY_SIGN, &since_epoch);
    *time = since_epoch.nanoseconds;
    return taken;
}

static bool take_value(struct parser *parser, int64_t *value)
{
    const char *word = take_word(parser, "value");
    if (!word) {
        return false;
    }
    char *end;
    errno = 0;
    *value = strtoll(word, &end, 10);
    return (*end == '\0' && errno == 0) ||
           FAIL(parser, "the value \"%.80s\" is not a 64-bit integer", word);
}

/* ---- The job ---- */

static bool parse_window(struct parser *parser)
{
    struct scenario_window *window = &parser->scenario->window;
    if (window->line > 0) {
        return FAIL(parser, "there is already a window, on line %zu", window->line);
    }
    window->line = parser->line;
    if (take_keyword(parser, "tumbling")) {
        window->kind = SCENARIO_TUMBLING;
        parser->form = "window tumbling SIZE [offset DURATION]";
        return take_duration(parser, "size", POSITIVE, &window->size) &&
               take_option(parser, "offset", ANY_SIGN, &window->offset);
    }
    if (take_keyword(parser, "sliding")) {
        window->kind = SCENARIO_SLIDING;
        parser->form = "window sliding SIZE SLIDE [offset DURATION]";
        return take_duration(parser, "size", POSITIVE, &window->size) &&
               take_duration(parser, "slide", POSITIVE, &window->slide) &&
               take_option(parser, "offset", ANY_SIGN, &window->offset);
    }
    if (take_keyword(parser, "session")) {
        window->kind = SCENARIO_SESSION;
        parser->form = "window session GAP";
        return take_duration(parser, "gap", POSITIVE, &window->size);
    }
    const char *word = take_word(parser, "kind of window");
    return word && FAIL(parser, "a window is tumbling, sliding or session, not \"%.80s\"", word);
}

static bool parse_lateness(struct parser *parser)
{
    if (parser->lateness_line > 0) {
        return FAIL(parser, "the lateness is already set, on line %zu", parser->lateness_line);
    }
    parser->lateness_line = parser->line;
    return take_duration(parser, "lateness", NOT_NEGATIVE, &parser->scenario->lateness);
}

/* The source's number, or the number of sources if there is none of that name. */
static size_t find_source(const struct scenario *scenario, const char *name)
{
    size_t i = 0;
    while (i < scenario->source_count && strcmp(scenario->sources[i].name, name) != 0) {
        i++;
    }
    return i;
}

static bool parse_source(struct parser *parser)
{
    struct scenario *scenario = parser->scenario;
    const char *name = take_word(parser, "name");
    if (!name) {
        return false;
    }
    if (find_source(scenario, name) < scenario->source_count) {
        return FAIL(parser, "there is already a source \"%.80s\"", name);
    }
    if (scenario->source_count == SCENARIO_MAX_SOURCES) {
        return FAIL(parser, "a scenario has at most %d sources", SCENARIO_MAX_SOURCES);
    }
    struct scenario_source *source = &scenario->sources[scenario->source_count++];
    source->name = name;
    return take_option(parser, "bound", NOT_NEGATIVE, &source->bound);
}

/* ---- The script ---- */

static struct step *add_step(struct parser *parser, enum step_kind kind, size_t source)
{
    struct scenario *scenario = parser->scenario;
    if (scenario->step_count == parser->step_capacity) {
        parser->step_capacity = 2 * parser->step_capacity + 64;
        struct step *steps = reallocarray(scenario->steps, parser->step_capacity, sizeof *steps);
        if (!steps) {
            FAIL(parser, "out of memory");
            return NULL;
        }
        scenario->steps = steps;
    }
    if (kind == STEP_END) {
        scenario->sources[source].end_line = parser->line;
    }
    struct step *step = &scenario->steps[scenario->step_count++];
    *step = (struct step){.line = parser->line, .kind = kind, .source = source, .value = 1};
    return step;
}

/* Adds a step of the source that is named next. */
static struct step *take_step(struct parser *parser, enum step_kind kind)
{
    const struct scenario *scenario = parser->scenario;
    const char *name = take_word(parser, "source");
    if (!name) {
        return NULL;
    }
    size_t source = find_source(scenario, name);
    if (source == scenario->source_count) {
        FAIL(parser, "there is no source \"%.80s\" (declare it first: source NAME bound DURATION)",
             name);
        return NULL;
    }
    if (scenario->sources[source].end_line > 0) {
        FAIL(parser, "source \"%.80s\" ended on line %zu", name,
             scenario->sources[source].end_line);
        return NULL;
    }
    return add_step(parser, kind, source);
}

static bool parse_event(struct parser *parser)
{
    struct step *step = take_step(parser, STEP_EVENT);
    if (!step) {
        return false;
    }
    step->key = take_word(parser, "key");
    return step->key && take_time(parser, &step->time) &&
           (at_end(parser) || take_value(parser, &step->value));
}

static bool parse_watermark(struct parser *parser)
{
    struct step *step = take_step(parser, STEP_WATERMARK);
    return step && take_time(parser, &step->time);
}

static bool parse_idle(struct parser *parser)
{
    return take_step(parser, STEP_IDLE);
}

static bool parse_end(struct parser *parser)
{
    return take_step(parser, STEP_END);
}

/* ---- Lines ---- */

static const struct {
    const char *keyword;
    const char *form;
    bool (*parse)(struct parser *parser);
} statements[] = {
    {"window", "window tumbling SIZE, sliding SIZE SLIDE or session GAP", parse_window},
    {"lateness", "lateness DURATION", parse_lateness},
    {"source", "source NAME [bound DURATION]", parse_source},
    {"event", "event SOURCE KEY TIME [VALUE]", parse_event},
    {"watermark", "watermark SOURCE TIME", parse_watermark},
    {"idle", "idle SOURCE", parse_idle},
    {"end", "end SOURCE", parse_end},
};

static bool parse_line(struct parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    parser->rest = line;
    if (at_end(parser)) {
        return true;
    }
    if (mbstowcs(NULL, line, 0) == (size_t)-1) {
        return FAIL(parser, "this line is not UTF-8 (save the file in that encoding)");
    }
    for (size_t i = 0; i < sizeof statements / sizeof statements[0]; i++) {
        if (take_keyword(parser, statements[i].keyword)) {
            parser->form = statements[i].form;
            return statements[i].parse(parser) &&
                   (at_end(parser) || FAIL(parser, "\"%.80s\" does not belong here (%s)",
                                           take_word(parser, "word"), parser->form));
        }
    }
    return FAIL(parser,
                "a line begins with window, lateness, source, event, watermark, idle or end, not "
                "\"%.80s\"",
                take_word(parser, "word"));
}

/* Cuts the first line, which ends in LF, CRLF or CR, off `*text`. */
static char *take_line(char **text)
{
    char *line = *text;
    char *end = line + strcspn(line, "\r\n");
    *text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

static bool parse_text(struct scenario *scenario, char *text)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        text += strlen(BYTE_ORDER_MARK);
    }
    struct parser parser = {.scenario = scenario, .line = 1};
    for (; *text != '\0'; parser.line++) {
        if (!parse_line(&parser, take_line(&text))) {
            return false;
        }
    }
    if (scenario->window.line == 0) {
        return scenario_complain(scenario, 0, "there is no window (such as: window tumbling 5s)");
    }
    if (scenario->source_count == 0) {
        return scenario_complain(scenario, 0, "there is no source (such as: source A bound 3s)");
    }
    for (size_t source = 0; source < scenario->source_count; source++) {
        if (scenario->sources[source].end_line == 0 && !add_step(&parser, STEP_END, source)) {
            return false;
        }
    }
    return true;
}

static bool parse_file(struct scenario *scenario, FILE *file)
{
    size_t capacity = 0;
    ssize_t length = getdelim(&scenario->text, &capacity, '\0', file);
    if (length > 0 && scenario->text[length - 1] == '\0') {
        return scenario_complain(scenario, 0,
                                 "this is not UTF-8 text: it has a NUL byte, as UTF-16 does");
    }
    if (!feof(file)) {
        return scenario_complain(scenario, 0, "%s", strerror(errno));
    }
    if (length <= 0) {
        return scenario_complain(scenario, 0, "the scenario is empty");
    }
    return parse_text(scenario, scenario->text);
}

bool scenario_load(struct scenario *scenario, const char *path)
{
    /* Scenarios are UTF-8 whatever the user's locale is. */
    setlocale(LC_CTYPE, "C.UTF-8");

    if (strcmp(path, "-") == 0) {
        *scenario = (struct scenario){.origin = "standard input"};
        return parse_file(scenario, stdin);
    }
    *scenario = (struct scenario){.origin = path};
    FILE *file = fopen(path, "r");
    if (!file) {
        return scenario_complain(scenario, 0, "%s", strerror(errno));
    }
    bool parsed = parse_file(scenario, file);
    fclose(file);
    return parsed;
}

void scenario_free(struct scenario *scenario)
{
    free(scenario->text);
    free(scenario->steps);
}
