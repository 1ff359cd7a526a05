#include "waiting.h"

#include "inputs.h"
#include "watermarks.h"

/* Of each task's open windows, this many that are kept and this many that wait. */
#define WINDOWS_LISTED 4

/* All that a task holds is sorted after every step, which without a limit would be quadratic. */
#define MOST_HELD 500

/* Follows the inputs that are short of a window's end upstream. Held channels are named on the way,
 * and sources afterwards, since several paths may lead to one. */
struct blame {
    struct prose *prose;
    const struct study *study;
    weir_time end;
    size_t reasons;
    bool has_named_source;
    bool all_needed; /* Of the sources. Otherwise any one will do. */
    bool sources[SCENARIO_MAX_SOURCES];
};

static void begin_reason(struct blame *blame, const char *conjunction)
{
    if (blame->reasons++ == 0) {
        say(blame->prose, " waits for ");
    } else {
        say(blame->prose, ",");
        continue_row(blame->prose);
        say(blame->prose, "  %s for ", conjunction);
    }
}

/* The time of the event that would take the source's watermark to the window's end, or
 * WEIR_TIME_MIN if its guard has the say. */
static weir_time needed_of(const struct blame *blame, size_t source)
{
    return study_guarded(blame->study, source) > 0
               ? WEIR_TIME_MIN
               : weir_after(blame->end, blame->study->scenario->sources[source].bound);
}

/* Whether its guard would hold that event. */
static bool is_vetted(const struct blame *blame, size_t source)
{
    weir_duration max_jump = blame->study->scenario->sources[source].max_jump;
    weir_time latest = blame->study->sources[source].latest;
    return max_jump.nanoseconds > 0 &&
           (latest == WEIR_TIME_MIN || needed_of(blame, source) > weir_after(latest, max_jump));
}

/* Names the sources from `first` on that need the same as it, and returns how many they are. */
static size_t name_sources(struct blame *blame, size_t first)
{
    size_t group[SCENARIO_MAX_SOURCES];
    size_t count = 0;
    for (size_t i = first; i < blame->study->scenario->task_counts[SOURCES]; i++) {
        if (blame->sources[i] && needed_of(blame, i) == needed_of(blame, first) &&
            is_vetted(blame, i) == is_vetted(blame, first)) {
            blame->sources[i] = false;
            group[count++] = i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            say(blame->prose, i + 1 < count ? ", " : blame->all_needed ? " and " : " or ");
        }
        say(blame->prose, "%s", NAME(blame->prose, SOURCES, group[i]));
    }
    return count;
}

static void say_need(struct blame *blame, size_t first)
{
    struct prose *prose = blame->prose;
    begin_reason(blame, blame->all_needed || !blame->has_named_source ? "and" : "or");
    blame->has_named_source = true;
    bool each = name_sources(blame, first) > 1 && blame->all_needed;
    const char *needs = each ? "each need" : "needs";
    weir_time needed = needed_of(blame, first);
    if (needed == WEIR_TIME_MIN) {
        say(prose, ", whose events are with the guard");
    } else if (needed == WEIR_TIME_MAX) {
        say(prose, ", which %s to end", needs);
    } else {
        say(prose, ", which %s an event at %s or later%s", needs, TIME(prose, needed),
            is_vetted(blame, first) ? " to get past the guard" : "");
    }
    if (prose->scenario->window.kind == SCENARIO_SESSION && needed == blame->end) {
        say(prose, " that does not extend it");
    }
}

static void blame_inputs(struct blame *blame, struct task_id task);

static void blame_channel(struct blame *blame, struct task_id sender, struct task_id receiver)
{
    struct prose *prose = blame->prose;
    const struct study_channel *channel = study_channel(blame->study, sender, receiver.index);
    if (channel->held) {
        begin_reason(blame, "and");
        say(prose, "the held channel %s -> %s", NAME(prose, sender.tier, sender.index),
            NAME(prose, receiver.tier, receiver.index));
        bool idles = sender.tier == SOURCES && channel->sent.activity == WEIR_IDLE;
        if (channel->in_flight > 0 && (idles || channel->sent.watermark >= blame->end)) {
            say(prose, ", which carries ");
            say_message(prose, (struct message){.mark = channel->sent});
            return;
        }
    }
    if (sender.tier == SOURCES) {
        blame->sources[sender.index] = true;
    } else {
        blame_inputs(blame, sender);
    }
}

/* Every input that counts must reach the window's end. If none counts, any one will do. */
static void blame_inputs(struct blame *blame, struct task_id task)
{
    struct inputs inputs = inputs_of(blame->study, task);
    bool none_counts = !any_input_counts(&inputs);
    for (size_t i = 0; i < inputs.count; i++) {
        weir_mark mark = input_at(&inputs, i)->received;
        if (none_counts ? mark.activity != WEIR_ENDED
                        : input_counts(&inputs, i) && mark.watermark < blame->end) {
            blame_channel(blame, (struct task_id){inputs.senders, i}, task);
        }
    }
    if (inputs.senders == SOURCES) {
        blame->all_needed |= !none_counts;
    }
}

static void say_reasons(struct prose *prose, const struct study *study, size_t task, weir_time end)
{
    struct blame blame = {.prose = prose, .study = study, .end = end};
    blame_inputs(&blame, (struct task_id){WINDOWS, task});
    for (size_t i = 0; i < study->scenario->task_counts[SOURCES]; i++) {
        if (blame.sources[i]) {
            say_need(&blame, i);
        }
    }
}

struct listing {
    struct prose *prose;
    const struct study *study;
    size_t task;
    weir_span last;
    size_t kept, waiting;
};

static void begin_listed_row(const struct listing *listing, const char *label)
{
    begin_row(listing->prose, label);
    if (listing->prose->scenario->task_counts[WINDOWS] > 1) {
        say(listing->prose, "on %s, ", NAME(listing->prose, WINDOWS, listing->task));
    }
}

static bool list_window(const weir_open_window *window, void *user)
{
    struct listing *listing = user;
    struct prose *prose = listing->prose;
    bool sessions = prose->scenario->window.kind == SCENARIO_SESSION;
    if (!sessions && window->span.start == listing->last.start &&
        window->span.end == listing->last.end) {
        return true;
    }
    listing->last = window->span;
    size_t place = window->fired ? listing->kept++ : listing->waiting++;
    if (place > WINDOWS_LISTED) {
        return true;
    }
    begin_listed_row(listing, window->fired ? "kept" : "waiting");
    if (place == WINDOWS_LISTED) {
        say(prose, "and so %s later windows", window->fired ? "are" : "do");
        end_line(prose);
        return window->fired;
    }
    if (sessions) {
        say(prose, "%s's ", window->key);
    }
    say(prose, "%s", SPAN(prose, window->span.start, window->span.end));
    if (window->fired) {
        say(prose, " can fire again until watermark %s",
            expiry_phrase(prose, window->span.end).text);
    } else {
        say_reasons(prose, listing->study, listing->task, window->span.end);
    }
    end_line(prose);
    return true;
}

void show_open_windows(struct prose *prose, const struct study *study)
{
    for (size_t task = 0; task < study->scenario->task_counts[WINDOWS]; task++) {
        struct listing listing = {.prose = prose, .study = study, .task = task};
        if (!weir_visit_windows(study->window, task, MOST_HELD, list_window, &listing) &&
            weir_job_status(study->job) == WEIR_OK) {
            begin_listed_row(&listing, "waiting");
            say(prose, "over %d windows of keys are open, which is too many to list", MOST_HELD);
            end_line(prose);
        }
    }
}
