#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../command.h"
#include "scenario_declarations.h"

static const char *tier_name(enum tier tier)
{
    return tier == MAPS ? "map" : "window";
}

struct task_name task_name(const struct scenario *scenario, struct task_id task)
{
    struct task_name name;
    if (task.tier == SOURCES) {
        memcpy(name.text, scenario->sources[task.index].name, sizeof name.text);
    } else if (scenario->task_counts[task.tier] == 1) {
        snprintf(name.text, sizeof name.text, "%s", tier_name(task.tier));
    } else {
        snprintf(name.text, sizeof name.text, "%s%zu", tier_name(task.tier), task.index);
    }
    return name;
}

enum tier tier_after(const struct scenario *scenario, enum tier tier)
{
    return tier == SOURCES && scenario->task_counts[MAPS] > 0 ? MAPS : WINDOWS;
}

enum tier tier_before(const struct scenario *scenario, enum tier tier)
{
    return tier == WINDOWS && scenario->task_counts[MAPS] > 0 ? MAPS : SOURCES;
}

bool scenario_is_complete(const struct scenario *scenario, size_t line)
{
    const struct words *words = &scenario->words;
    if (scenario->window.line == 0) {
        return words_complain(words, line, "there is no window (such as: window tumbling 5s)");
    }
    return scenario->task_counts[SOURCES] > 0 ||
           words_complain(words, line, "there is no source (such as: source A bound 3s)");
}

void scenario_take_back_window(struct scenario *scenario)
{
    scenario->window.line = scenario->first_step_line = 0;
    for (size_t i = 0; i < scenario->task_counts[SOURCES]; i++) {
        scenario->sources[i].end_line = 0;
    }
}

/* ---- Steps ---- */

static bool complain_of_source(const struct scenario *scenario, const char *name)
{
    struct guess guess = {.typed = name};
    for (size_t i = 0; i < scenario->task_counts[SOURCES]; i++) {
        guess_consider(&guess, scenario->sources[i].name);
    }
    const struct words *words = &scenario->words;
    if (guess.best) {
        return MISTAKE(words, "there is no source \"%.80s\"; did you mean \"%.80s\"?", name,
                       guess.best);
    }
    return MISTAKE(words, "there is no source \"%.80s\" (%s)", name,
                   scenario->task_counts[SOURCES] > 0
                       ? words->form
                       : "declare it first: source NAME bound DURATION");
}

static bool parse_source_step(struct scenario *scenario, struct step *step)
{
    const char *name = take_word(&scenario->words, "source");
    if (!name) {
        return false;
    }
    if (!find_source(scenario, name, &step->sender.index)) {
        return complain_of_source(scenario, name);
    }
    size_t end_line = scenario->sources[step->sender.index].end_line;
    return end_line == 0 ||
           MISTAKE(&scenario->words, "source \"%.80s\" ended on line %zu", name, end_line);
}

static bool parse_event(struct scenario *scenario, struct step *step)
{
    struct words *words = &scenario->words;
    const char *key = parse_source_step(scenario, step) ? take_word(words, "key") : NULL;
    if (!key) {
        return false;
    }
    step->key = strdup(key);
    step->value = 1;
    return (step->key || MISTAKE(words, "out of memory")) && take_time(words, &step->time) &&
           (at_line_end(words) || take_integer(words, "value", &step->value));
}

static bool parse_watermark(struct scenario *scenario, struct step *step)
{
    return parse_source_step(scenario, step) && take_time(&scenario->words, &step->time);
}

static bool parse_wait(struct scenario *scenario, struct step *step)
{
    return take_duration(&scenario->words, "wait", POSITIVE, &step->duration);
}

/* Finds a name such as "map1". The only task of a tier needs no number. */
static bool find_task(const struct scenario *scenario, enum tier tier, const char *name,
                      size_t *index)
{
    size_t count = scenario->task_counts[tier];
    for (*index = 0; *index < count; ++*index) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%s%zu", tier_name(tier), *index);
        if (strcasecmp(name, numbered) == 0 ||
            (count == 1 && strcasecmp(name, tier_name(tier)) == 0)) {
            return true;
        }
    }
    return false;
}

static bool take_sender(struct scenario *scenario, struct task_id *sender)
{
    struct words *words = &scenario->words;
    const char *name = take_word(words, "sender");
    if (!name) {
        return false;
    }
    size_t source;
    size_t map;
    bool is_source = find_source(scenario, name, &source);
    bool is_map = find_task(scenario, MAPS, name, &map);
    if (is_source && is_map) {
        return MISTAKE(words, "\"%s\" is both a source and a map (rename the source)", name);
    }
    *sender = is_map ? (struct task_id){MAPS, map} : (struct task_id){SOURCES, source};
    if (is_source || is_map) {
        return true;
    }
    size_t maps = scenario->task_counts[MAPS];
    return maps == 0
               ? complain_of_source(scenario, name)
               : MISTAKE(words, "\"%.80s\" is neither a source nor a map (the last is map%zu)",
                         name, maps - 1);
}

static bool parse_channels(struct scenario *scenario, struct step *step)
{
    struct words *words = &scenario->words;
    if (!take_sender(scenario, &step->sender)) {
        return false;
    }
    step->receiver = EVERY_TASK;
    if (!take_keyword(words, "->") && at_line_end(words)) {
        return true;
    }
    enum tier tier = tier_after(scenario, step->sender.tier);
    const char *name = take_word(words, "receiver");
    return name &&
           (find_task(scenario, tier, name, &step->receiver) ||
            MISTAKE(words, "no channel goes from there to \"%.80s\" (the last goes to %s%zu)", name,
                    tier_name(tier), scenario->task_counts[tier] - 1));
}

void step_free(struct step *step)
{
    free(step->key);
    free(step->text);
    free(step->comment);
}

/* ---- Lines ---- */

static const struct statement {
    const char *keyword;
    const char *form;
    bool (*declare)(struct scenario *scenario);
    bool (*parse)(struct scenario *scenario, struct step *step);
    enum step_kind kind;
} statements[] = {
    {"window", "window tumbling SIZE, sliding SIZE SLIDE or session GAP",
     .declare = declare_window},
    {"lateness", "lateness DURATION", .declare = declare_lateness},
    {"source", "source NAME [bound DURATION] [timeout DURATION] [max-jump DURATION]",
     .declare = declare_source},
    {"maps", "maps COUNT", .declare = declare_maps},
    {"parallelism", "parallelism COUNT", .declare = declare_parallelism},
    {"event", "event SOURCE KEY TIME [VALUE]", .parse = parse_event, .kind = STEP_EVENT},
    {"watermark", "watermark SOURCE TIME", .parse = parse_watermark, .kind = STEP_WATERMARK},
    {"idle", "idle SOURCE", .parse = parse_source_step, .kind = STEP_IDLE},
    {"end", "end SOURCE", .parse = parse_source_step, .kind = STEP_END},
    {"hold", "hold SENDER [-> RECEIVER]", .parse = parse_channels, .kind = STEP_HOLD},
    {"release", "release SENDER [-> RECEIVER]", .parse = parse_channels, .kind = STEP_RELEASE},
    {"wait", "wait DURATION", .parse = parse_wait, .kind = STEP_WAIT},
};

#define STATEMENT_COUNT (sizeof statements / sizeof statements[0])

static const struct statement *take_statement(struct words *words)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (take_keyword(words, statements[i].keyword)) {
            words->form = statements[i].form;
            return &statements[i];
        }
    }
    struct guess guess = {.typed = take_word(words, "statement")};
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        guess_consider(&guess, statements[i].keyword);
    }
    if (guess.best) {
        MISTAKE(words, "unknown statement \"%.80s\"; did you mean \"%s\"?", guess.typed,
                guess.best);
    } else {
        MISTAKE(words, "unknown statement \"%.80s\" (weir study --help lists them)", guess.typed);
    }
    return NULL;
}

static enum reading read_declaration(struct scenario *scenario, const struct statement *statement)
{
    struct words *words = &scenario->words;
    if (scenario->typed && scenario->first_step_line > 0) {
        MISTAKE(words, "the job has been running since line %zu, so it is too late for \"%s\"",
                scenario->first_step_line, statement->keyword);
        return READ_MISTAKE;
    }
    if (!statement->declare(scenario)) {
        return READ_MISTAKE;
    }
    scenario->last_declaration_line = words->line;
    return READ_DECLARATION;
}

static enum reading read_step(struct scenario *scenario, const struct statement *statement,
                              struct step *step)
{
    struct words *words = &scenario->words;
    step->kind = statement->kind;
    if (!statement->parse(scenario, step) || !take_line_end(words) ||
        (scenario->typed && !scenario_is_complete(scenario, words->line))) {
        return READ_MISTAKE;
    }
    if (step->kind == STEP_END) {
        scenario->sources[step->sender.index].end_line = words->line;
    }
    scenario->may_hold |= step->kind == STEP_HOLD;
    if (scenario->first_step_line == 0) {
        scenario->first_step_line = words->line;
    }
    return READ_STEP;
}

static enum reading read_line(struct scenario *scenario, struct step *step)
{
    struct words *words = &scenario->words;
    step->text = copy_words(words);
    step->comment = words->comment ? strdup(words->comment) : NULL;
    if (!step->text || (words->comment && !step->comment)) {
        MISTAKE(words, "out of memory");
        return READ_FAILURE;
    }
    if (at_line_end(words)) {
        return step->comment ? READ_STEP : READ_DECLARATION;
    }
    if (mbstowcs(NULL, words->rest, 0) == (size_t)-1) {
        MISTAKE(words, "this line is not UTF-8 (save the file in that encoding)");
        return READ_MISTAKE;
    }
    if (scenario->typed && take_keyword(words, "help")) {
        return READ_HELP;
    }
    if (scenario->typed && (take_keyword(words, "quit") || take_keyword(words, "exit"))) {
        return READ_END;
    }
    const struct statement *statement = take_statement(words);
    if (!statement) {
        return READ_MISTAKE;
    }
    return statement->declare ? read_declaration(scenario, statement)
                              : read_step(scenario, statement, step);
}

enum reading scenario_read(struct scenario *scenario, struct step *step)
{
    enum line_outcome outcome = words_next_line(&scenario->words);
    if (outcome != LINE_READ) {
        return outcome == LINE_NONE_LEFT ? READ_END : READ_FAILURE;
    }
    *step = (struct step){.line = scenario->words.line, .kind = STEP_REMARK};
    enum reading reading = read_line(scenario, step);
    if (reading != READ_STEP) {
        step_free(step);
    }
    return reading;
}

bool scenario_open(struct scenario *scenario, const char *path, size_t parallelism)
{
    *scenario = (struct scenario){.typed = strcmp(path, "-") == 0,
                                  .task_counts[WINDOWS] = parallelism > 0 ? parallelism : 1,
                                  .forced_parallelism = parallelism};
    scenario->may_hold = scenario->typed;
    return words_open(&scenario->words, path);
}

void scenario_close(struct scenario *scenario)
{
    words_close(&scenario->words);
}
