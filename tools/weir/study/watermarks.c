#include "watermarks.h"

#include "inputs.h"

static_assert(SCENARIO_MAX_SOURCES <= WEIR_MAX_PARALLELISM, "no tier has more tasks than that");

static weir_mark source_mark(const struct study *study, size_t source)
{
    const weir_stream *stream = study->sources[source].stream;
    return (weir_mark){weir_task_input_watermark(stream, 0, 0),
                       weir_task_input_activity(stream, 0, 0)};
}

static void say_watermark(struct prose *prose, weir_time watermark, weir_time before)
{
    if (watermark == WEIR_TIME_MIN) {
        say(prose, "no watermark yet");
    } else if (watermark == before) {
        say(prose, "watermark stays at %s", TIME(prose, watermark));
    } else {
        say(prose, "watermark rises to %s", TIME(prose, watermark));
    }
}

static void say_silence(struct prose *prose, const struct study *study, size_t index)
{
    const struct study_source *source = &study->sources[index];
    int64_t timeout = study->scenario->sources[index].timeout.nanoseconds;
    int64_t silence = study->clock - source->last_heard;
    if (source_mark(study, index).activity == WEIR_IDLE) {
        say(prose, "; idle");
        if (!source->declared_idle) {
            say(prose, " by timeout");
        }
    } else if (timeout > 0 && silence > 0) {
        say(prose, "; times out in %s", TIME(prose, timeout - silence));
    }
}

static weir_time show_source(struct prose *prose, const struct study *study, size_t index,
                             weir_time before)
{
    weir_mark mark = source_mark(study, index);
    if (mark.activity == WEIR_ENDED) {
        say(prose, "has ended");
        return before;
    }
    say_watermark(prose, mark.watermark, before);
    weir_time latest = study->sources[index].latest;
    int64_t bound = study->scenario->sources[index].bound.nanoseconds;
    if (mark.watermark > weir_after(latest, weir_nanoseconds(-bound))) {
        say(prose, ", set by a watermark step");
    } else if (mark.watermark > WEIR_TIME_MIN) {
        say(prose, " = latest event %s - bound %s", TIME(prose, latest), TIME(prose, bound));
    }
    say_silence(prose, study, index);
    size_t guarded = study_guarded(study, index);
    if (guarded > 0) {
        say(prose, "; its guard holds %zu event%s", guarded, guarded == 1 ? "" : "s");
    }
    return mark.watermark;
}

static void say_input(struct prose *prose, const struct inputs *inputs, size_t i, weir_time marked)
{
    weir_time watermark = input_at(inputs, i)->received.watermark;
    const char *star = watermark == marked ? "*" : "";
    set_style(prose, watermark == marked ? BOLD : PLAIN);
    say(prose, "%s%s %s%s", star, NAME(prose, inputs->senders, i), TIME(prose, watermark), star);
    set_style(prose, PLAIN);
}

static bool input_is_idle(const struct inputs *inputs, size_t i)
{
    return input_at(inputs, i)->received.activity == WEIR_IDLE;
}

/* Whether the watermark is that of an idle input, with none awake. */
static bool follows_idle_input(const struct inputs *inputs, weir_time watermark)
{
    bool found = false;
    for (size_t i = 0; i < inputs->count; i++) {
        weir_mark mark = input_at(inputs, i)->received;
        if (mark.activity == WEIR_ACTIVE) {
            return false;
        }
        found |= mark.activity == WEIR_IDLE && mark.watermark == watermark;
    }
    return found;
}

static void say_formula(struct prose *prose, const struct inputs *inputs, weir_time watermark,
                        const char *function, bool (*included)(const struct inputs *, size_t))
{
    say(prose, "%s%s(", watermark == WEIR_TIME_MIN ? ": " : " = ", function);
    const char *separator = "";
    for (size_t i = 0; i < inputs->count; i++) {
        if (included(inputs, i)) {
            say(prose, "%s", separator);
            say_input(prose, inputs, i, watermark);
            separator = ", ";
        }
    }
    say(prose, ")");
}

static void say_left_out(struct prose *prose, const struct inputs *inputs)
{
    const char *separator = ", leaving out ";
    for (size_t i = 0; i < inputs->count; i++) {
        if (input_counts(inputs, i)) {
            continue;
        }
        weir_mark mark = input_at(inputs, i)->received;
        say(prose, "%s%s ", separator, NAME(prose, inputs->senders, i));
        if (mark.activity == WEIR_ACTIVE) {
            say(prose, "(woke behind, at %s)", TIME(prose, mark.watermark));
        } else {
            say(prose, mark.activity == WEIR_IDLE ? "(idle)" : "(ended)");
        }
        separator = ", ";
    }
}

static bool all_inputs_ended(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (input_at(inputs, i)->received.activity != WEIR_ENDED) {
            return false;
        }
    }
    return true;
}

static weir_time show_task(struct prose *prose, const struct study *study, struct task_id task,
                           weir_time before)
{
    struct inputs inputs = inputs_of(study, task);
    weir_time watermark = weir_task_watermark(study_stream(study, task), task.index);
    if (all_inputs_ended(&inputs)) {
        say(prose, "time is over, since every input has ended");
        return watermark;
    }
    say_watermark(prose, watermark, before);
    if (any_input_counts(&inputs)) {
        say_formula(prose, &inputs, watermark, "min", input_counts);
    } else if (follows_idle_input(&inputs, watermark)) {
        say_formula(prose, &inputs, watermark, "max", input_is_idle);
        say(prose, ", since no input is awake");
        return watermark;
    }
    say_left_out(prose, &inputs);
    return watermark;
}

void say_message(struct prose *prose, struct message message)
{
    if (message.is_event || message.mark.activity == WEIR_ACTIVE) {
        say(prose, "%s %s", message.is_event ? "event" : "watermark",
            TIME(prose, message.mark.watermark));
    } else {
        say(prose, message.mark.activity == WEIR_IDLE ? "idle" : "end");
    }
}

static void show_held(struct prose *prose, const struct study *study, struct task_id sender)
{
    enum tier receivers = tier_after(study->scenario, sender.tier);
    for (size_t to = 0; to < study->scenario->task_counts[receivers]; to++) {
        const struct study_channel *channel = study_channel(study, sender, to);
        if (!channel->held) {
            continue;
        }
        begin_row(prose, "held");
        say(prose, "%s -> %s %s", NAME(prose, sender.tier, sender.index),
            NAME(prose, receivers, to), channel->in_flight > 0 ? "carries " : "is empty");
        for (size_t i = 0; i < channel->in_flight && i < MESSAGES_LISTED; i++) {
            say(prose, "%s", i > 0 ? ", " : "");
            say_message(prose, channel->first_in_flight[i]);
        }
        if (channel->in_flight > MESSAGES_LISTED) {
            say(prose, " and %zu more", channel->in_flight - MESSAGES_LISTED);
        }
        end_line(prose);
    }
}

void show_watermarks(struct prose *prose, const struct study *study,
                     weir_time before[WINDOWS + 1][WEIR_MAX_PARALLELISM])
{
    for (enum tier tier = SOURCES; tier <= WINDOWS; tier++) {
        size_t count = study->scenario->task_counts[tier];
        for (size_t i = 0; i < count; i++) {
            begin_row(prose, NAME(prose, tier, i));
            before[tier][i] = tier == SOURCES ? show_source(prose, study, i, before[tier][i])
                                              : show_task(prose, study, (struct task_id){tier, i},
                                                          before[tier][i]);
            end_line(prose);
        }
        for (size_t i = 0; tier != WINDOWS && i < count; i++) {
            show_held(prose, study, (struct task_id){tier, i});
        }
    }
}
