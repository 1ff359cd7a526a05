/* Works out, from the splits' milestones, what made a record late and what a firing waited for. */
#include <weir/formats.h>

#include "operators/formats/text/str.h"
#include "operators/formats/trace/recording.h"

/* Each of these never falls within a history. */
enum measure { BY_LATEST, BY_WATERMARK, BY_ORDER };

static const struct milestone *milestone_at(const struct history *history, size_t index)
{
    return (const struct milestone *)history->items.data + index;
}

static size_t milestone_count(const struct history *history)
{
    return history->items.length / sizeof(struct milestone);
}

/* How many milestones are short of `value`. */
static size_t count_below(const struct history *history, enum measure measure, int64_t value)
{
    size_t low = 0;
    for (size_t high = milestone_count(history); low < high;) {
        size_t middle = (low + high) / 2;
        const struct milestone *milestone = milestone_at(history, middle);
        int64_t measured = measure == BY_LATEST      ? milestone->latest
                           : measure == BY_WATERMARK ? milestone->watermark
                                                     : (int64_t)milestone->order;
        if (measured < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The first milestone to reach `time`. Its order is 0 if none has. Clears `*remembered` if it may
 * be among those that are forgotten. */
static struct cause first_to_reach(const struct track *track, enum measure measure, weir_time time,
                                   bool *remembered)
{
    const struct history *history = &track->milestones;
    size_t index = count_below(history, measure, time);
    *remembered &= index > 0 || !history->has_forgotten;
    return index < milestone_count(history)
               ? (struct cause){track->id, *milestone_at(history, index)}
               : (struct cause){0};
}

static bool feeds(const weir_recorder *recorder, const struct track *track, size_t op)
{
    return recorder->feeds[op * recorder->plan->operator_count + track->source];
}

/* Of all the splits above `op`, the first to reach `time`. */
static struct cause find_first(const weir_recorder *recorder, size_t op, enum measure measure,
                               weir_time time)
{
    struct cause first = {0};
    bool remembered = true;
    for (size_t id = 0; id < track_count(recorder); id++) {
        if (!feeds(recorder, track_at(recorder, id), op)) {
            continue;
        }
        struct cause cause = first_to_reach(track_at(recorder, id), measure, time, &remembered);
        /* A split that ends short of `time` has not been waiting out its bound. */
        bool fell_short = cause.milestone.activity == WEIR_ENDED && cause.milestone.latest < time;
        if (cause.milestone.order > 0 && !fell_short &&
            (first.milestone.order == 0 || cause.milestone.order < first.milestone.order)) {
            first = cause;
        }
    }
    return remembered ? first : (struct cause){0};
}

/* The last thing that the minimum waited for on its way to `time`: a split's watermark reaching
 * that, or a split stepping aside. */
static struct cause find_last(const weir_recorder *recorder, size_t op, weir_time time)
{
    const struct history *passes = &recorder->passes;
    size_t pass = count_below(passes, BY_WATERMARK, time);
    uint64_t passed =
        pass < milestone_count(passes) ? milestone_at(passes, pass)->order : recorder->order + 1;
    bool remembered = pass > 0 || !passes->has_forgotten;
    struct cause last = {0};
    for (size_t id = 0; id < track_count(recorder); id++) {
        const struct track *track = track_at(recorder, id);
        if (!feeds(recorder, track, op)) {
            continue;
        }
        struct cause cause = first_to_reach(track, BY_WATERMARK, time, &remembered);
        if (cause.milestone.order == 0 || cause.milestone.order > passed) {
            size_t before = count_below(&track->milestones, BY_ORDER, (int64_t)passed);
            if (before == 0 ||
                milestone_at(&track->milestones, before - 1)->activity == WEIR_ACTIVE) {
                continue;
            }
            cause = (struct cause){id, *milestone_at(&track->milestones, before - 1)};
        }
        last = cause.milestone.order > last.milestone.order ? cause : last;
    }
    return remembered ? last : (struct cause){0};
}

/* ---- Text that is kept ---- */

/* Ends in an ellipsis if it is cut short, which is never within a character. */
static void keep_text(char *into, size_t size, weir_str text)
{
    static const char ellipsis[] = "…";
    size_t length = text.length;
    if (length >= size) {
        length = size - sizeof ellipsis;
        while (length > 0 && ((unsigned char)text.data[length] & 0xc0) == 0x80) {
            length--;
        }
    }
    (void)snprintf(into, size, "%.*s%s", (int)length, text.data ? text.data : "",
                   length < text.length ? ellipsis : "");
}

static void keep_key(char into[KEY_SIZE], const weir_trace_event *event, size_t index)
{
    char key[WEIR_NAME_SIZE];
    weir_trace_key(event, index, key);
    keep_text(into, KEY_SIZE, str_of(key));
}

/* A connection's split may have another name by the end. Of a long path, this keeps the end. */
static void keep_origin(char into[PLACE_SIZE], const weir_recorder *recorder, size_t id)
{
    const struct track *track = track_at(recorder, id);
    char name[WEIR_NAME_SIZE];
    weir_split_name(recorder->plan->operators[track->source].stream, track->split, name);
    size_t length = strlen(name);
    const char *kept = length < PLACE_SIZE ? name : name + length - (PLACE_SIZE - sizeof "…");
    while (kept > name && ((unsigned char)*kept & 0xc0) == 0x80) {
        kept++;
    }
    keep_text(stpcpy(into, kept > name ? "…" : ""), strlen(kept) + 1, str_of(kept));
}

/* ---- Late records ---- */

static struct cause find_raiser(const weir_recorder *recorder, const weir_trace_event *event,
                                const struct track *own)
{
    if (!own || !recorder->plan->operators[event->op].replayed) {
        return find_last(recorder, event->op, event->verdict.deadline);
    }
    /* In a replay, a record meets the watermark of its own split. */
    bool remembered = true;
    struct cause cause = first_to_reach(own, BY_WATERMARK, event->verdict.deadline, &remembered);
    return remembered ? cause : (struct cause){0};
}

static void describe_late(const weir_recorder *recorder, const weir_trace_event *event,
                          struct late_record *late)
{
    const weir_trace_verdict *verdict = &event->verdict;
    const struct track *own =
        verdict->source == WEIR_NONE ? NULL : track_find(recorder, verdict->source, verdict->split);
    *late = (struct late_record){.op = event->op,
                                 .task = event->task,
                                 .track = own ? own->id : WEIR_NONE,
                                 .arrived = moment_now(recorder),
                                 .time = verdict->time,
                                 .watermark = verdict->watermark,
                                 .deadline = verdict->deadline,
                                 .window = {verdict->last_start, verdict->last_end},
                                 .cause = find_raiser(recorder, event, own)};
    if (own) {
        late->row = (int64_t)verdict->position + 1;
        late->line = track_line_of(own, verdict->position);
        keep_origin(late->origin, recorder, own->id);
    }
    if (late->cause.milestone.order > 0) {
        keep_origin(late->cause_origin, recorder, late->cause.track);
    }
    keep_key(late->key, event, 0);
    const weir_field *row = weir_type_field(verdict->type, WEIR_ROW_TEXT);
    if (row) {
        keep_text(late->text, sizeof late->text, weir_field_text(row, verdict->record));
    }
}

void note_late(weir_recorder *recorder, const weir_trace_event *event)
{
    if (event->verdict.verdict != WEIR_VERDICT_LATE) {
        return;
    }
    pthread_mutex_lock(&recorder->lock);
    struct late_record *late = sample_offer(&recorder->late);
    if (late) {
        describe_late(recorder, event, late);
    }
    recorder_check(recorder, &recorder->late.items);
    pthread_mutex_unlock(&recorder->lock);
}

/* ---- Firings ---- */

static void offer_firing(weir_recorder *recorder, const weir_trace_event *event, size_t index,
                         size_t results)
{
    struct firing *firing = sample_offer(&recorder->firings);
    if (!firing) {
        return;
    }
    *firing = (struct firing){.op = event->op,
                              .task = event->task,
                              .window = weir_trace_window(event, index),
                              .kind = event->fire.firing,
                              .results = results,
                              .fired = moment_now(recorder)};
    keep_key(firing->key, event, index);
    if (firing->kind == WEIR_FIRED_ON_TIME &&
        recorder->plan->operators[event->op].windows != WEIR_NO_WINDOWS) {
        firing->reached = find_first(recorder, event->op, BY_LATEST, firing->window.end);
        firing->bounded = find_first(recorder, event->op, BY_WATERMARK, firing->window.end);
        firing->released = find_last(recorder, event->op, firing->window.end);
    }
}

/* All the results of one window in one task make one firing, however many batches they take. */
static void offer_window(weir_recorder *recorder, const weir_trace_event *event)
{
    struct task_lane *lane = &recorder->lanes[event->task];
    weir_time end = weir_trace_window(event, 0).end;
    bool is_final =
        event->fire.firing == WEIR_FIRED_ON_TIME || event->fire.firing == WEIR_FIRED_CUT_SHORT;
    if (is_final && end == lane->fired_end) {
        struct firing *begun = sample_find(&recorder->firings, lane->fired_number);
        if (begun) {
            begun->results += event->fire.count;
        }
        return;
    }
    lane->fired_end = is_final ? end : WEIR_TIME_MIN;
    lane->fired_number = recorder->firings.seen;
    offer_firing(recorder, event, 0, event->fire.count);
}

void note_firings(weir_recorder *recorder, const weir_trace_event *event)
{
    pthread_mutex_lock(&recorder->lock);
    if (event->fire.one_window) {
        offer_window(recorder, event);
    }
    for (size_t i = 0; !event->fire.one_window && i < event->fire.count; i++) {
        offer_firing(recorder, event, i, 1);
    }
    recorder_check(recorder, &recorder->firings.items);
    pthread_mutex_unlock(&recorder->lock);
}
