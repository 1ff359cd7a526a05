/* The ways in which `weir study` shows what happens. */
#ifndef WEIR_TOOL_STUDY_VIEW_H
#define WEIR_TOOL_STUDY_VIEW_H

#include <weir/window.h>

#include "scenario.h"

struct study_event {
    weir_time time;
    weir_str key;
    int64_t value;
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

/* Each prints to standard output. `line` is that of the step being played. */
struct study_view {
    void (*step)(const struct scenario *scenario, const struct step *step); /* Optional. */
    void (*watermark)(size_t line, size_t task, weir_time watermark);
    void (*result)(size_t line, const struct study_result *result);
    void (*late)(size_t line, const struct study_event *event);
};

extern const struct study_view json_view;
extern const struct study_view plain_view;

#endif
