#include "scenario_declarations.h"

#include <string.h>

static bool is_first(const struct words *words, const char *what, size_t earlier_line)
{
    return earlier_line == 0 ||
           MISTAKE(words, "the %s is already set, on line %zu", what, earlier_line);
}

static bool take_offset(struct words *words, struct scenario_window *window)
{
    return !take_keyword(words, "offset") ||
           take_duration(words, "offset", ANY_SIGN, &window->offset);
}

static bool take_window(struct words *words, struct scenario_window *window)
{
    if (take_keyword(words, "tumbling")) {
        window->kind = SCENARIO_TUMBLING;
        words->form = "window tumbling SIZE [offset DURATION]";
        return take_duration(words, "size", POSITIVE, &window->size) && take_offset(words, window);
    }
    if (take_keyword(words, "sliding")) {
        window->kind = SCENARIO_SLIDING;
        words->form = "window sliding SIZE SLIDE [offset DURATION]";
        return take_duration(words, "size", POSITIVE, &window->size) &&
               take_duration(words, "slide", POSITIVE, &window->slide) &&
               take_offset(words, window);
    }
    if (take_keyword(words, "session")) {
        window->kind = SCENARIO_SESSION;
        words->form = "window session GAP";
        return take_duration(words, "gap", POSITIVE, &window->size);
    }
    const char *word = take_word(words, "kind of window");
    return word && MISTAKE(words, "a window is tumbling, sliding or session, not \"%.80s\"", word);
}

bool declare_window(struct scenario *scenario)
{
    struct words *words = &scenario->words;
    if (scenario->window.line > 0) {
        return MISTAKE(words, "there is already a window, on line %zu", scenario->window.line);
    }
    struct scenario_window window = {.line = words->line};
    if (!take_window(words, &window) || !take_line_end(words)) {
        return false;
    }
    scenario->window = window;
    return true;
}

bool declare_lateness(struct scenario *scenario)
{
    struct words *words = &scenario->words;
    weir_duration lateness;
    if (!is_first(words, "lateness", scenario->lateness_line) ||
        !take_duration(words, "lateness", NOT_NEGATIVE, &lateness) || !take_line_end(words)) {
        return false;
    }
    scenario->lateness = lateness;
    scenario->lateness_line = words->line;
    return true;
}

/* Tasks are counted before the first step even in a file, since steps may name them. */
static bool declare_tasks(struct scenario *scenario, const char *what, int64_t most, size_t *count,
                          size_t *line)
{
    struct words *words = &scenario->words;
    int64_t tasks;
    if (!is_first(words, what, *line) || !take_integer(words, what, &tasks) ||
        !take_line_end(words)) {
        return false;
    }
    if (tasks < 1 || tasks > most) {
        return MISTAKE(words, "the %s is from 1 to %d", what, (int)most);
    }
    if (scenario->first_step_line > 0) {
        return MISTAKE(words, "the %s must be set before the first step, which is on line %zu",
                       what, scenario->first_step_line);
    }
    *count = (size_t)tasks;
    *line = words->line;
    return true;
}

bool declare_maps(struct scenario *scenario)
{
    return declare_tasks(scenario, "number of maps", SCENARIO_MAX_MAPS,
                         &scenario->task_counts[MAPS], &scenario->maps_line);
}

bool declare_parallelism(struct scenario *scenario)
{
    size_t overridden;
    return declare_tasks(scenario, "parallelism", WEIR_MAX_PARALLELISM,
                         scenario->forced_parallelism ? &overridden
                                                      : &scenario->task_counts[WINDOWS],
                         &scenario->parallelism_line);
}

bool find_source(const struct scenario *scenario, const char *name, size_t *index)
{
    for (*index = 0; *index < scenario->task_counts[SOURCES]; ++*index) {
        if (strcmp(scenario->sources[*index].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* They may come in any order, each once. */
static bool take_source_options(struct words *words, struct scenario_source *source)
{
    struct {
        const char *name;
        enum sign_rule rule;
        weir_duration *value;
        bool taken;
    } options[] = {
        {"bound", NOT_NEGATIVE, &source->bound, false},
        {"timeout", POSITIVE, &source->timeout, false},
        {"max-jump", POSITIVE, &source->max_jump, false},
    };
    for (size_t i = 0; i < sizeof options / sizeof options[0];) {
        if (options[i].taken || !take_keyword(words, options[i].name)) {
            i++;
        } else if (take_duration(words, options[i].name, options[i].rule, options[i].value)) {
            options[i].taken = true;
            i = 0;
        } else {
            return false;
        }
    }
    return take_line_end(words);
}

bool declare_source(struct scenario *scenario)
{
    struct words *words = &scenario->words;
    const char *name = take_word(words, "name");
    struct scenario_source source = {0};
    size_t index;
    if (!name || !take_source_options(words, &source)) {
        return false;
    }
    if (find_source(scenario, name, &index)) {
        return MISTAKE(words, "there is already a source \"%.80s\"", name);
    }
    if (index == SCENARIO_MAX_SOURCES) {
        return MISTAKE(words, "a scenario has at most %d sources", SCENARIO_MAX_SOURCES);
    }
    if (strlen(name) > SCENARIO_MAX_NAME) {
        return MISTAKE(words, "a source's name has at most %d bytes", SCENARIO_MAX_NAME);
    }
    memcpy(source.name, name, strlen(name) + 1);
    scenario->sources[scenario->task_counts[SOURCES]++] = source;
    return true;
}
