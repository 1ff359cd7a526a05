#include "study.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../command.h"
#include "../overwrite.h"
#include "json.h"
#include "lesson.h"

static const char usage[] =
    "Usage: weir study FILE [--json] [--html OUT] [--parallelism N]\n"
    "Plays a scenario through a real job, one step at a time, and explains each: where the\n"
    "watermarks stand, what became of the event, what fired, and what waits for whom.\n"
    "With - as FILE, it takes the steps as they are typed.\n"
    "\n"
    "  --json           print one JSON object a line in place of the explanation\n"
    "  --html OUT       also write the run as a page with a time slider\n"
    "  --parallelism N  run the window as N tasks, whatever the scenario says\n"
    "\n";

static const char language[] =
    "First declare the job:\n"
    "  window tumbling 5s    # or: sliding 10s 5s | session 3s\n"
    "  source A bound 3s     # it may also have: timeout 30s, max-jump 1h\n"
    "  lateness 2s           # optional: keep a window this long after it fires\n"
    "  maps 2                # optional: map0 and map1 between sources and window\n"
    "  parallelism 2         # optional: window0 and window1\n"
    "Then take steps:\n"
    "  event A alice 10s 7   # source, key, event time and, optionally, a value\n"
    "  watermark A 20s       # raise the source's watermark\n"
    "  idle A                # stop waiting for it until it speaks again\n"
    "  wait 30s              # move the clock, for timeouts\n"
    "  hold A -> map1        # stop a channel; \"hold A\" stops all of A's\n"
    "  release A -> map1\n"
    "  end A\n";

struct study_options {
    const char *path;
    const char *html;
    size_t parallelism; /* 0 leaves it to the scenario. */
    bool json;
    bool help;
};

/* ---- A file: checked whole, then played ---- */

struct script {
    struct step *steps;
    size_t count, capacity;
};

static bool add_step(struct script *script, struct step *step)
{
    if (script->count >= script->capacity) {
        script->capacity = 2 * script->capacity + 64;
        struct step *steps = reallocarray(script->steps, script->capacity, sizeof *steps);
        if (!steps) {
            step_free(step);
            complain("out of memory");
            return false;
        }
        script->steps = steps;
    }
    script->steps[script->count++] = *step;
    return true;
}

static bool read_script(struct scenario *scenario, struct script *script)
{
    for (;;) {
        struct step step;
        enum reading reading = scenario_read(scenario, &step);
        if (reading == READ_END) {
            return scenario_is_complete(scenario, 0);
        }
        if (reading == READ_STEP ? !add_step(script, &step) : reading != READ_DECLARATION) {
            return false;
        }
    }
}

static bool play_file(struct scenario *scenario, struct study *study)
{
    struct script script = {0};
    bool playing = read_script(scenario, &script) && study_start(study);
    for (size_t i = 0; i < script.count; i++) {
        playing = playing && study_play(study, &script.steps[i]);
        step_free(&script.steps[i]);
    }
    free(script.steps);
    return playing && study_finish(study);
}

/* ---- Standard input: each line is played as it comes, and a mistake costs only its line ---- */

static enum reading play_typed(struct scenario *scenario, struct study *study, struct step *step)
{
    if (step->kind == STEP_REMARK || study->job || study_start(study)) {
        return study_play(study, step) ? READ_STEP : READ_FAILURE;
    }
    if (!study->window_refused) {
        return READ_FAILURE;
    }
    scenario_take_back_window(scenario);
    MISTAKE(&scenario->words, "declare another window, and then take this step again");
    return READ_MISTAKE;
}

static bool play_input(struct scenario *scenario, struct study *study, bool json)
{
    bool at_keyboard = isatty(STDIN_FILENO);
    if (at_keyboard) {
        fputs("Declare a window and a source, then take steps. \"help\" shows how; Ctrl-D ends.\n",
              stderr);
    }
    bool flawless = true;
    for (enum reading reading = READ_DECLARATION; reading != READ_END;) {
        if (fflush(stdout) != 0) {
            return true; /* Nobody is reading, which the caller looks into. */
        }
        if (at_keyboard) {
            fprintf(stderr, "%zu> ", scenario->words.line + 1);
            fflush(stderr);
        }
        struct step step;
        reading = scenario_read(scenario, &step);
        if (reading == READ_STEP) {
            reading = play_typed(scenario, study, &step);
            step_free(&step);
        } else if (reading == READ_HELP) {
            fputs(language, json ? stderr : stdout);
        }
        if (reading == READ_FAILURE) {
            return false;
        }
        flawless &= reading != READ_MISTAKE;
    }
    if (at_keyboard && feof(stdin)) {
        fputc('\n', stderr);
    }
    if (at_keyboard && !study->job) {
        return true;
    }
    /* A person has seen their mistakes and made up for them. A script has not. */
    return (study->job || (scenario_is_complete(scenario, 0) && study_start(study))) &&
           study_finish(study) && (flawless || at_keyboard);
}

static bool page_spares_other_files(const char *page, const struct scenario *scenario,
                                    const char *path)
{
    if (is_same_file(page, scenario->typed ? "/dev/stdin" : path)) {
        return complain("--html %s is the scenario itself (name another file)", page);
    }
    if (strcmp(page, "-") == 0 || is_same_file(page, "/dev/stdout")) {
        return complain("--html %s is where the lesson is printed (name another file)", page);
    }
    return may_overwrite("html", page, DOCUMENT_TRACE);
}

static bool play(struct scenario *scenario, const struct study_options *options)
{
    if (options->html && !page_spares_other_files(options->html, scenario, options->path)) {
        return false;
    }
    struct lesson lesson;
    struct study study = {.scenario = scenario,
                          .html = options->html,
                          .view = options->json ? &json_view : &lesson_view,
                          .viewer = &lesson};
    bool played = lesson_init(&lesson, scenario) &&
                  (scenario->typed ? play_input(scenario, &study, options->json)
                                   : play_file(scenario, &study));
    study_free(&study);
    lesson_free(&lesson);
    return played;
}

/* ---- The command line ---- */

static bool parse_parallelism(const char *text, size_t *parallelism)
{
    char *end;
    long tasks = strtol(text, &end, 10);
    if (*end != '\0' || tasks < 1 || tasks > WEIR_MAX_PARALLELISM) {
        return complain("--parallelism takes a whole number from 1 to %d", WEIR_MAX_PARALLELISM);
    }
    *parallelism = (size_t)tasks;
    return true;
}

static bool parse_study_options(int argc, char **argv, struct study_options *options)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'},
        {"html", required_argument, NULL, 'o'},
        {"parallelism", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (option == 'h') {
            options->help = true;
            return true;
        }
        if (option == 'j') {
            options->json = true;
        } else if (option == 'o') {
            options->html = optarg;
        } else if (option != 'p') {
            return complain(option == ':' ? "%s needs a value" : "unknown option \"%s\"",
                            argv[optind - 1]);
        } else if (!parse_parallelism(optarg, &options->parallelism)) {
            return false;
        }
    }
    if (optind != argc - 1) {
        return complain("study takes one scenario file, or - for standard input");
    }
    options->path = argv[optind];
    return true;
}

int study_main(int argc, char **argv)
{
    struct study_options options = {0};
    if (!parse_study_options(argc, argv, &options)) {
        fputs("Try \"weir study --help\".\n", stderr);
        return EXIT_USAGE;
    }
    bool played = true;
    if (options.help) {
        printf("%s%s", usage, language);
    } else {
        struct scenario scenario;
        played = scenario_open(&scenario, options.path, options.parallelism) &&
                 play(&scenario, &options);
        scenario_close(&scenario);
    }
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        complain("standard output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return played ? EXIT_DONE : EXIT_FAILED;
}
