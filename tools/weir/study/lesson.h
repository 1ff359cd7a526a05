/* `weir study` as a lesson: each step, and under it what it set off and why, on standard output. */
#ifndef WEIR_TOOL_STUDY_LESSON_H
#define WEIR_TOOL_STUDY_LESSON_H

#include "job.h"
#include "prose.h"

/* Rows that are written before their turn to be shown. */
struct draft {
    FILE *file;
    char *text;
    size_t length;
};

/* The lines on which a window task's watermark rose, to say which one made an event late. */
struct rises {
    struct rise {
        weir_time watermark;
        size_t line;
    } * items;
    size_t count, capacity;
};

struct lesson {
    struct prose prose;
    bool echoes; /* Steps that are not on the screen already. */
    bool introduced;
    bool in_remark, has_begun;

    /* The job reports a firing before its cause, which reads better first. */
    struct draft fired_by_watermark, fired_by_event;
    struct study_result last_refired;
    bool step_judged;

    weir_time shown[WINDOWS + 1][WEIR_MAX_PARALLELISM];
    struct rises rises[WEIR_MAX_PARALLELISM];
};

/* Whether or not this succeeds, the lesson must be freed. */
bool lesson_init(struct lesson *lesson, const struct scenario *scenario);
void lesson_free(struct lesson *lesson);

/* Its viewer is a lesson. */
extern const struct study_view lesson_view;

#endif
