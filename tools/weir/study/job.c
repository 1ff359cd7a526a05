#include "job.h"

#include <stdlib.h>
#include <string.h>

#include <weir/weir.h>

/* The seed decides which task gets which key, and the order of the lines within a step. */
#define SCHEDULE_SEED 1

/* How many messages a held channel takes, and all channels together, so that no sender stalls. */
enum { MOST_IN_A_CHANNEL = 1000, MOST_IN_ALL_CHANNELS = 1 << 22 };

WEIR_TYPE(event_type, struct study_event, WEIR_TIME(struct study_event, time, WEIR_NANOSECONDS),
          WEIR_FIELD(struct study_event, key), WEIR_FIELD(struct study_event, value),
          WEIR_FIELD(struct study_event, line), WEIR_FIELD(struct study_event, map));

WEIR_TYPE(result_type, struct study_result,
          WEIR_TIME(struct study_result, window_start, WEIR_NANOSECONDS),
          WEIR_TIME(struct study_result, window_end, WEIR_NANOSECONDS),
          WEIR_FIELD(struct study_result, key), WEIR_FIELD(struct study_result, count),
          WEIR_FIELD(struct study_result, sum), WEIR_FIELD(struct study_result, min),
          WEIR_FIELD(struct study_result, max), WEIR_FIELD(struct study_result, firing));

weir_stream *study_stream(const struct study *study, struct task_id task)
{
    if (task.tier == SOURCES) {
        return study->sources[task.index].stream;
    }
    return task.tier == MAPS ? study->maps : study->window;
}

static struct study_channel *channel_into(const struct study *study, size_t op, size_t task,
                                          size_t input)
{
    const weir_plan *plan = weir_job_plan(study->job);
    const weir_plan_task *receiver = &plan->tasks[plan->operators[op].first_task + task];
    return &study->channels[receiver->first_channel + input];
}

struct study_channel *study_channel(const struct study *study, struct task_id sender,
                                    size_t receiver)
{
    struct task_id to = {tier_after(study->scenario, sender.tier), receiver};
    return channel_into(study, weir_operator_of(study_stream(study, to)), receiver, sender.index);
}

size_t study_guarded(const struct study *study, size_t source)
{
    const weir_stream *stream = study->sources[source].stream;
    return weir_stat(stream, WEIR_STAT_IN) - weir_stat(stream, WEIR_STAT_OUT) -
           weir_stat(stream, WEIR_STAT_FUTURE);
}

/* ---- What the job reports ---- */

static void show_watermark(size_t task, weir_time watermark, void *user)
{
    struct study *study = user;
    study->view->watermark(study, task, watermark);
}

static void show_results(weir_context *context, const void *records, size_t count, void *user)
{
    struct study *study = user;
    for (size_t i = 0; i < count; i++) {
        study->view->result(study, weir_task_index(context),
                            (const struct study_result *)records + i);
    }
}

static void show_events(struct study *study,
                        void (*show)(struct study *, const struct study_event *),
                        const struct study_event *events, size_t count)
{
    for (size_t i = 0; show && i < count; i++) {
        show(study, &events[i]);
    }
}

static void show_late(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    struct study *study = user;
    show_events(study, study->view->late, records, count);
}

static void show_future(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    struct study *study = user;
    show_events(study, study->view->future, records, count);
}

static void note_message(struct study *study, struct study_channel *channel, struct message message)
{
    if (!message.is_event) {
        channel->sent = message.mark;
    }
    if (!channel->held) {
        return;
    }
    if (channel->in_flight < MESSAGES_LISTED) {
        channel->first_in_flight[channel->in_flight] = message;
    }
    if (++channel->in_flight > study->most_in_flight) {
        weir_job_fail(study->job, WEIR_INVALID,
                      "a held channel takes at most %zu events and watermarks (release it sooner)",
                      study->most_in_flight);
    }
}

static void note_read(struct study *study, const weir_trace_event *event)
{
    struct study_source *source = study->sources;
    while (weir_operator_of(source->stream) != event->op) {
        source++;
    }
    if (event->read.latest > source->latest) {
        source->latest = event->read.latest;
    }
}

static void note_event(const weir_trace_event *event, void *user)
{
    struct study *study = user;
    const weir_plan_operator *op = &weir_job_plan(study->job)->operators[event->op];
    if (event->kind == WEIR_TRACE_READ) {
        note_read(study, event);
    } else if (event->kind == WEIR_TRACE_SEND) {
        for (size_t to = 0; to < op->task_count; to++) {
            note_message(study, channel_into(study, event->op, to, event->send.input),
                         (struct message){.mark = event->send.mark});
        }
    } else if (event->kind == WEIR_TRACE_SHIP) {
        const struct study_event *records = event->ship.records;
        for (size_t i = 0; i < event->ship.count; i++) {
            note_message(study, channel_into(study, event->op, event->ship.to, event->ship.input),
                         (struct message){.is_event = true, .mark.watermark = records[i].time});
        }
    } else if (event->kind == WEIR_TRACE_RECEIVE) {
        struct study_channel *channel =
            channel_into(study, event->op, event->task - op->first_task, event->input.number);
        channel->received = event->input.mark;
        channel->counts = event->input.counts;
    } else {
        study->view->verdict(study, event->task - op->first_task, &event->verdict);
    }
}

/* ---- Building ---- */

/* A bound belongs to a source and not to an input, so each input has a source of its own. */
static weir_stream *add_source(struct study *study, size_t index)
{
    const struct scenario_source *declared = &study->scenario->sources[index];
    weir_stream *source = weir_from_inputs(study->job, &event_type);
    weir_set_name(source, declared->name);
    weir_set_event_time(source, "time", declared->bound);
    weir_allow_idle(source);
    if (declared->timeout.nanoseconds > 0) {
        weir_set_idle_timeout(source, declared->timeout);
    }
    if (declared->max_jump.nanoseconds > 0) {
        weir_set_max_jump(source, declared->max_jump);
        weir_to_callback(weir_side(source, WEIR_FUTURE), show_future, study);
    }
    study->sources[index] = (struct study_source){
        .stream = source, .input = weir_add_input(source), .latest = WEIR_TIME_MIN};
    return source;
}

static void sign_events(weir_context *context, const void *records, void *results, size_t count,
                        void *user)
{
    (void)user;
    struct study_event *events = memcpy(results, records, count * sizeof *events);
    for (size_t i = 0; i < count; i++) {
        events[i].map = weir_task_index(context);
    }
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

static void build_graph(struct study *study)
{
    const struct scenario *scenario = study->scenario;
    weir_stream *events = add_source(study, 0);
    for (size_t i = 1; i < scenario->task_counts[SOURCES]; i++) {
        events = weir_union(events, add_source(study, i));
    }
    if (scenario->task_counts[MAPS] > 0) {
        events = study->maps = weir_map(weir_rebalance(events), &event_type, sign_events, NULL);
        weir_set_parallelism(events, scenario->task_counts[MAPS]);
    }
    weir_stream *window = add_window(weir_key_by(events, "key"), &scenario->window);
    weir_set_parallelism(window, scenario->task_counts[WINDOWS]);
    weir_set_lateness(window, scenario->lateness);
    weir_set_result_type(window, &result_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    weir_aggregate(window, "min", WEIR_MIN, "value");
    weir_aggregate(window, "max", WEIR_MAX, "value");

    /* Sinks that run inside the window's tasks show a result before the watermark that fired it. */
    weir_set_concurrent(weir_to_callback(window, show_results, study));
    weir_set_concurrent(weir_to_callback(weir_side(window, WEIR_LATE), show_late, study));
    weir_on_watermark(window, show_watermark, study);
    study->window = window;
}

static void size_channels(struct study *study)
{
    const size_t *counts = study->scenario->task_counts;
    size_t channels = counts[MAPS] > 0 ? counts[MAPS] * (counts[SOURCES] + counts[WINDOWS])
                                       : counts[SOURCES] * counts[WINDOWS];
    size_t share = MOST_IN_ALL_CHANNELS / channels;
    study->most_in_flight = share < MOST_IN_A_CHANNEL ? share : MOST_IN_A_CHANNEL;
    weir_job_set_channel_capacity(study->job, study->most_in_flight + 2);
}

static void open_channels(weir_job *job, void *user)
{
    struct study *study = user;
    size_t count = weir_job_plan(job)->channel_count;
    study->channels = weir_job_alloc(job, count * sizeof *study->channels);
    for (size_t i = 0; study->channels && i < count; i++) {
        study->channels[i].sent = study->channels[i].received =
            (weir_mark){WEIR_TIME_MIN, WEIR_ACTIVE};
        study->channels[i].counts = true;
    }
}

static bool complain_of_job(const struct study *study, size_t line)
{
    return words_complain(&study->scenario->words, line, "%s", weir_job_error(study->job));
}

bool study_start(struct study *study)
{
    study->job = weir_job_new();
    build_graph(study);
    /* The parser has checked all but the window's shape, so a refusal is about that line. */
    study->window_refused = weir_job_status(study->job) == WEIR_INVALID;

    weir_job_on(study->job, WEIR_JOB_STARTING, open_channels, study);
    unsigned kinds = WEIR_TRACE_READ | WEIR_TRACE_SEND | WEIR_TRACE_SHIP | WEIR_TRACE_RECEIVE;
    if (study->view->verdict) {
        kinds |= WEIR_TRACE_VERDICT | WEIR_TRACE_EVERY_VERDICT;
    }
    if (study->scenario->may_hold) {
        size_channels(study);
        kinds |= WEIR_TRACE_EVERY_VERDICT; /* Events then travel whole, and can be counted. */
    }
    weir_trace(study->job, kinds, note_event, study);
    if (study->html) {
        study->recorder = weir_record_trace(study->job, study->html);
    }
    if (weir_driver_start(study->job, SCHEDULE_SEED) == WEIR_OK &&
        weir_driver_settle(study->job) == WEIR_OK) {
        return true;
    }
    complain_of_job(study, study->window_refused ? study->scenario->window.line : 0);
    study_free(study);
    return false;
}

void study_free(struct study *study)
{
    weir_job_free(study->job);
    study->job = NULL;
}

/* ---- Playing ---- */

static void set_held(struct study *study, const struct step *step, bool held)
{
    struct task_id to = {tier_after(study->scenario, step->sender.tier), 0};
    weir_stream *from = study_stream(study, step->sender);
    size_t from_task = step->sender.tier == SOURCES ? 0 : step->sender.index;
    for (; to.index < study->scenario->task_counts[to.tier]; to.index++) {
        struct study_channel *channel = study_channel(study, step->sender, to.index);
        if (channel->held != held && (step->receiver == EVERY_TASK || step->receiver == to.index)) {
            channel->held = held;
            channel->in_flight = 0;
            (held ? weir_driver_hold : weir_driver_release)(from, from_task,
                                                            study_stream(study, to), to.index);
        }
    }
}

static void tell_source(struct study *study, const struct step *step)
{
    struct study_source *source = &study->sources[step->sender.index];
    source->last_heard = study->clock;
    source->declared_idle = step->kind == STEP_IDLE;
    if (step->kind == STEP_EVENT) {
        struct study_event event = {.time = step->time,
                                    .key = {step->key, strlen(step->key)},
                                    .value = step->value,
                                    .line = step->line};
        weir_push(source->input, &event, 1);
    } else if (step->kind == STEP_WATERMARK) {
        weir_push_watermark(source->input, step->time);
    } else if (step->kind == STEP_IDLE) {
        weir_push_idle(source->input);
    } else {
        weir_push_end(source->input);
    }
}

static bool run_step(struct study *study, const struct step *step)
{
    weir_recorder_step(study->recorder, step->text, (int64_t)step->line);
    if (step->kind == STEP_WAIT) {
        weir_driver_advance(study->job, step->duration);
        study->clock = weir_job_now(study->job);
    } else if (step->kind == STEP_HOLD || step->kind == STEP_RELEASE) {
        set_held(study, step, step->kind == STEP_HOLD);
    } else {
        tell_source(study, step);
    }
    return weir_driver_settle(study->job) == WEIR_OK;
}

bool study_play(struct study *study, const struct step *step)
{
    study->step = step;
    if (study->view->before_step) {
        study->view->before_step(study);
    }
    if (step->kind != STEP_REMARK && run_step(study, step) && study->view->after_step) {
        study->view->after_step(study);
    }
    study->step = NULL;
    return !study->job || weir_job_status(study->job) == WEIR_OK ||
           complain_of_job(study, step->line);
}

static bool play_implied(struct study *study, enum step_kind kind, struct task_id sender)
{
    const struct scenario *scenario = study->scenario;
    char text[WEIR_NAME_SIZE + 16];
    snprintf(text, sizeof text, "%s %s", kind == STEP_END ? "end" : "release",
             task_name(scenario, sender).text);
    return study_play(study, &(struct step){.line = scenario->words.line,
                                            .kind = kind,
                                            .sender = sender,
                                            .receiver = EVERY_TASK,
                                            .text = text,
                                            .implied = true});
}

static bool holds_any(const struct study *study, struct task_id sender)
{
    size_t count = study->scenario->task_counts[tier_after(study->scenario, sender.tier)];
    for (size_t to = 0; to < count; to++) {
        if (study_channel(study, sender, to)->held) {
            return true;
        }
    }
    return false;
}

bool study_finish(struct study *study)
{
    const struct scenario *scenario = study->scenario;
    for (enum tier tier = SOURCES; tier < WINDOWS; tier++) {
        for (struct task_id task = {tier, 0}; task.index < scenario->task_counts[tier];
             task.index++) {
            if (holds_any(study, task) && !play_implied(study, STEP_RELEASE, task)) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < scenario->task_counts[SOURCES]; i++) {
        if (scenario->sources[i].end_line == 0 &&
            !play_implied(study, STEP_END, (struct task_id){SOURCES, i})) {
            return false;
        }
    }
    return weir_job_wait(study->job) == WEIR_OK || complain_of_job(study, 0);
}
