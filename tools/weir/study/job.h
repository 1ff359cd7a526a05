/* A scenario as a real job on the test driver, and what that job has reported of its channels. */
#ifndef WEIR_TOOL_STUDY_JOB_H
#define WEIR_TOOL_STUDY_JOB_H

#include <weir/input.h>
#include <weir/recorder.h>
#include <weir/trace.h>

#include "scenario.h"

struct study_event {
    weir_time time;
    weir_str key;
    int64_t value;
    size_t line;
    size_t map; /* That it went through, if there are any. */
};

struct study_result {
    weir_time window_start;
    weir_time window_end;
    weir_str key;
    int64_t count;
    int64_t sum;
    int64_t min;
    int64_t max;
    weir_firing firing;
};

#define MESSAGES_LISTED 6

struct message {
    bool is_event;
    weir_mark mark; /* For an event, the watermark is its time. */
};

struct study_channel {
    weir_mark sent, received; /* The latest of each. */
    bool counts;              /* Towards the receiver's minimum. */
    bool held;
    size_t in_flight;
    struct message first_in_flight[MESSAGES_LISTED];
};

struct study_source {
    weir_stream *stream;
    weir_input *input;
    weir_time latest;     /* Of the events that it has passed on. */
    weir_time last_heard; /* By the clock. */
    bool declared_idle;
};

struct study;

/* Is told what happens, as it happens. Any of these may be NULL. */
struct study_view {
    void (*before_step)(struct study *study);
    void (*after_step)(struct study *study);
    void (*verdict)(struct study *study, size_t task, const weir_trace_verdict *verdict);
    void (*watermark)(struct study *study, size_t task, weir_time watermark);
    void (*result)(struct study *study, size_t task, const struct study_result *result);
    void (*late)(struct study *study, const struct study_event *event);
    void (*future)(struct study *study, const struct study_event *event);
};

/* Set the first four, and zero the rest. */
struct study {
    const struct scenario *scenario;
    const char *html; /* Where to write the page, or NULL. */
    const struct study_view *view;
    void *viewer;

    weir_job *job; /* NULL unless it has started. */
    bool window_refused;
    weir_recorder *recorder;
    struct study_source sources[SCENARIO_MAX_SOURCES];
    weir_stream *maps, *window;
    struct study_channel *channels; /* As in the plan. */
    size_t most_in_flight;

    const struct step *step; /* Being played. */
    weir_time clock;
};

/* These complain when they fail. A remark may be played before the start, and a start that fails
 * may be tried again. */
bool study_start(struct study *study);
bool study_play(struct study *study, const struct step *step);

/* Releases what is held, ends the sources that are left, and writes the page. */
bool study_finish(struct study *study);
void study_free(struct study *study);

weir_stream *study_stream(const struct study *study, struct task_id task);

/* From `sender` to task `receiver` of the next tier. */
struct study_channel *study_channel(const struct study *study, struct task_id sender,
                                    size_t receiver);

/* How many events the source's max-jump guard has yet to decide on. */
size_t study_guarded(const struct study *study, size_t source);

#endif
