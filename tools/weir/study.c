#include "study.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weir/weir.h>

#include "command.h"
#include "study_view.h"

/* The seed decides only the order of the lines within a step. */
#define SCHEDULE_SEED 1

static const char usage[] =
    "usage: weir study FILE [--json] [--parallelism N]\n"
    "\n"
    "Plays a scenario (- for standard input) through a window, step by step, and shows the\n"
    "watermarks, results and late events that each step sets off.\n"
    "\n"
    "  --json           print one JSON object a line\n"
    "  --parallelism N  run the window as N tasks (1)\n"
    "\n"
    "A scenario:\n"
    "  window tumbling 5s     # or: sliding 10s 5s | session 3s\n"
    "  lateness 2s\n"
    "  source A bound 3s\n"
    "  event A alice 10s 7    # source, key, event time, value\n"
    "  watermark A 20s\n"
    "  idle A\n"
    "  end A\n";

struct study_options {
    const char *path;
    const struct study_view *view;
    size_t parallelism;
    bool help;
};

struct study {
    const struct scenario *scenario;
    const struct study_view *view;
    weir_job *job;
    weir_input *inputs[SCENARIO_MAX_SOURCES];
    size_t line; /* Of the step being played. */
};

WEIR_TYPE(event_type, struct study_event, WEIR_TIME(struct study_event, time, WEIR_NANOSECONDS),
          WEIR_FIELD(struct study_event, key), WEIR_FIELD(struct study_event, value));

WEIR_TYPE(result_type, struct study_result,
          WEIR_TIME(struct study_result, window_start, WEIR_NANOSECONDS),
          WEIR_TIME(struct study_result, window_end, WEIR_NANOSECONDS),
          WEIR_FIELD(struct study_result, key), WEIR_FIELD(struct study_result, count),
          WEIR_FIELD(struct study_result, sum), WEIR_FIELD(struct study_result, min),
          WEIR_FIELD(struct study_result, max), WEIR_FIELD(struct study_result, firing));

static void show_watermark(size_t task, weir_time watermark, void *user)
{
    const struct study *study = user;
    study->view->watermark(study->line, task, watermark);
}

static void show_results(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    const struct study *study = user;
    for (size_t i = 0; i < count; i++) {
        study->view->result(study->line, (const struct study_result *)records + i);
    }
}

static void show_late(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    const struct study *study = user;
    for (size_t i = 0; i < count; i++) {
        study->view->late(study->line, (const struct study_event *)records + i);
    }
}

/* A bound belongs to a source and not to an input, so each input has a source of its own. */
static weir_stream *add_sources(struct study *study)
{
    weir_stream *all = NULL;
    for (size_t i = 0; i < study->scenario->source_count; i++) {
        weir_stream *source = weir_from_inputs(study->job, &event_type);
        weir_set_event_time(source, "time", study->scenario->sources[i].bound);
        weir_allow_idle(source);
        study->inputs[i] = weir_add_input(source);
        all = i == 0 ? source : weir_union(all, source);
    }
    return all;
}

static weir_stream *add_window(weir_stream *keyed, const struct scenario_window *shape)
{
    if (shape->kind == SCENARIO_SESSION) {
        return weir_session(keyed, shape->size);
    }
    weir_stream *window = shape->kind == SCENARIO_SLIDING
                              ? weir_sliding(keyed, shape->size, shape->slide)
                              : weir_tumbling(keyed, shape->size);
    weir_set_offset(window, shape->offset);
    return window;
}

static void build_job(struct study *study)
{
    weir_stream *keyed = weir_key_by(add_sources(study), "key");
    weir_stream *window = add_window(keyed, &study->scenario->window);
    weir_set_lateness(window, study->scenario->lateness);
    weir_set_result_type(window, &result_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    weir_aggregate(window, "min", WEIR_MIN, "value");
    weir_aggregate(window, "max", WEIR_MAX, "value");

    /* Sinks that run inside the window's tasks show a result before the watermark that fired it. */
    weir_set_concurrent(weir_to_callback(window, show_results, study));
    weir_set_concurrent(weir_to_callback(weir_side(window, WEIR_LATE), show_late, study));
    weir_on_watermark(window, show_watermark, study);
}

static weir_status send_step(weir_input *input, const struct step *step)
{
    switch (step->kind) {
    case STEP_EVENT:
        return weir_push(
            input, &(struct study_event){step->time, {step->key, strlen(step->key)}, step->value},
            1);
    case STEP_WATERMARK:
        return weir_input_watermark(input, step->time);
    case STEP_IDLE:
        return weir_input_idle(input);
    default:
        return weir_input_end(input);
    }
}

static bool play_step(struct study *study, const struct step *step)
{
    study->line = step->line;
    if (study->view->step) {
        study->view->step(study->scenario, step);
    }
    return send_step(study->inputs[step->source], step) == WEIR_OK &&
           weir_driver_settle(study->job) == WEIR_OK;
}

static bool play(const struct scenario *scenario, const struct study_options *options)
{
    /* The parser has checked all but the window's shape, so a refusal is about that line. */
    struct study study = {.scenario = scenario,
                          .view = options->view,
                          .job = weir_job_new(),
                          .line = scenario->window.line};
    weir_job_set_parallelism(study.job, options->parallelism);
    build_job(&study);

    bool playing = weir_driver_start(study.job, SCHEDULE_SEED) == WEIR_OK;
    for (size_t i = 0; playing && i < scenario->step_count; i++) {
        playing = play_step(&study, &scenario->steps[i]);
    }
    bool played = playing && weir_job_wait(study.job) == WEIR_OK;
    if (!played) {
        fflush(stdout);
        scenario_complain(scenario, study.line, "%s", weir_job_error(study.job));
    }
    weir_job_free(study.job);
    return played;
}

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
        {"parallelism", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'h') {
            options->help = true;
            return true;
        }
        if (option == 'j') {
            options->view = &json_view;
        } else if (option != 'p' || !parse_parallelism(optarg, &options->parallelism)) {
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
    struct study_options options = {.view = &plain_view, .parallelism = 1};
    if (!parse_study_options(argc, argv, &options)) {
        fputs("Try \"weir study --help\".\n", stderr);
        return EXIT_USAGE;
    }
    if (options.help) {
        fputs(usage, stdout);
        return EXIT_DONE;
    }

    struct scenario scenario;
    bool played = scenario_load(&scenario, options.path) && play(&scenario, &options);
    scenario_free(&scenario);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        complain("standard output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return played ? EXIT_DONE : EXIT_FAILED;
}
