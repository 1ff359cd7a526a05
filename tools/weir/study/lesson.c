#include "lesson.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../command.h"
#include "waiting.h"
#include "watermarks.h"

#define KEY(record) (int)(record)->key.length, (record)->key.data

static bool open_draft(struct draft *draft)
{
    draft->file = open_memstream(&draft->text, &draft->length);
    return draft->file || complain("out of memory");
}

static void show_draft(struct lesson *lesson, struct draft *draft)
{
    if (fflush(draft->file) != 0 || ferror(draft->file)) {
        lesson->prose.out_of_memory = true;
        return;
    }
    fwrite(draft->text, 1, draft->length, stdout);
    rewind(draft->file);
}

static void close_draft(struct draft *draft)
{
    if (draft->file) {
        fclose(draft->file);
        free(draft->text);
    }
}

bool lesson_init(struct lesson *lesson, const struct scenario *scenario)
{
    bool on_screen = isatty(STDOUT_FILENO);
    const char *no_color = getenv("NO_COLOR");
    *lesson = (struct lesson){
        .prose = {stdout, scenario, .styled = on_screen && !(no_color && *no_color)},
        .echoes = !(scenario->typed && on_screen && isatty(STDIN_FILENO)),
    };
    for (enum tier tier = SOURCES; tier <= WINDOWS; tier++) {
        for (size_t i = 0; i < WEIR_MAX_PARALLELISM; i++) {
            lesson->shown[tier][i] = WEIR_TIME_MIN;
        }
    }
    return open_draft(&lesson->fired_by_watermark) && open_draft(&lesson->fired_by_event);
}

void lesson_free(struct lesson *lesson)
{
    close_draft(&lesson->fired_by_watermark);
    close_draft(&lesson->fired_by_event);
    for (size_t i = 0; i < WEIR_MAX_PARALLELISM; i++) {
        free(lesson->rises[i].items);
    }
}

/* ---- The job, and the steps as they were written ---- */

static void begin_paragraph(struct lesson *lesson)
{
    if (lesson->has_begun) {
        end_line(&lesson->prose);
    }
    lesson->has_begun = true;
}

static void introduce_window(struct prose *prose)
{
    const struct scenario_window *window = &prose->scenario->window;
    struct phrase size = time_phrase(prose, window->size.nanoseconds);
    if (window->kind == SCENARIO_SESSION) {
        say(prose, "Sessions that end after a gap of %s", size.text);
    } else if (window->kind == SCENARIO_SLIDING) {
        say(prose, "Windows of %s, one starting every %s", size.text,
            TIME(prose, window->slide.nanoseconds));
    } else {
        say(prose, "Tumbling windows of %s", size.text);
    }
    if (window->offset.nanoseconds != 0) {
        say(prose, ", offset by %s", TIME(prose, window->offset.nanoseconds));
    }
    if (prose->scenario->lateness.nanoseconds > 0) {
        say(prose, ", with %s of lateness", TIME(prose, prose->scenario->lateness.nanoseconds));
    }
    say(prose, ". One fires when the watermark reaches its end.");
    end_line(prose);
}

static void introduce(struct lesson *lesson)
{
    struct prose *prose = &lesson->prose;
    const struct scenario *scenario = prose->scenario;
    begin_paragraph(lesson);
    fit_labels(prose);
    introduce_window(prose);
    say(prose, "The job: ");
    for (enum tier tier = SOURCES; tier <= WINDOWS; tier++) {
        for (size_t i = 0; i < scenario->task_counts[tier]; i++) {
            say(prose, "%s%s", i > 0 ? ", " : tier > SOURCES ? " -> " : "", NAME(prose, tier, i));
        }
    }
    say(prose, ". *Stars* mark the input that sets a task's watermark.");
    end_line(prose);
    say(prose, "An event is judged by the window's watermark from just before it arrives.");
    end_line(prose);
    lesson->introduced = true;
    lesson->in_remark = false;
}

static void say_comment(struct prose *prose, const char *before, const char *comment)
{
    size_t length = strlen(comment);
    while (length > 0 && strchr(" \t", comment[length - 1])) {
        length--;
    }
    set_style(prose, FAINT);
    say(prose, "%s#%.*s", before, (int)length, comment);
    set_style(prose, PLAIN);
}

static void echo_step(struct lesson *lesson, const struct step *step)
{
    struct prose *prose = &lesson->prose;
    bool is_remark = step->kind == STEP_REMARK;
    if (!is_remark || !lesson->in_remark) {
        begin_paragraph(lesson);
    }
    lesson->in_remark = is_remark;
    if (!is_remark) {
        set_style(prose, BOLD);
        if (step->implied) {
            say(prose, "At the end: %s", step->text);
        } else {
            say(prose, "%zu: %s", step->line, step->text);
        }
        set_style(prose, PLAIN);
    }
    if (step->comment) {
        say_comment(prose, is_remark ? "" : "   ", step->comment);
    }
    end_line(prose);
}

static void before_step(struct study *study)
{
    struct lesson *lesson = study->viewer;
    const struct step *step = study->step;
    bool follows_job = study->job && step->line > study->scenario->last_declaration_line;
    if (!lesson->introduced && (follows_job || step->kind != STEP_REMARK)) {
        introduce(lesson);
        if (!lesson->echoes) {
            end_line(&lesson->prose);
        }
    }
    if (lesson->echoes || step->implied) {
        echo_step(lesson, step);
    }
    lesson->step_judged = false;
}

/* ---- Verdicts ---- */

static void note_rise(struct study *study, size_t task, weir_time watermark)
{
    struct lesson *lesson = study->viewer;
    struct rises *rises = &lesson->rises[task];
    if (rises->count == rises->capacity) {
        struct rise *items = reallocarray(rises->items, 2 * rises->count + 16, sizeof *items);
        if (!items) {
            lesson->prose.out_of_memory = true;
            return;
        }
        rises->items = items;
        rises->capacity = 2 * rises->count + 16;
    }
    rises->items[rises->count++] = (struct rise){watermark, study->step->line};
}

/* The line on which the watermark first reached `time`, or 0. */
static size_t line_reaching(const struct rises *rises, weir_time time)
{
    size_t low = 0;
    for (size_t high = rises->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rises->items[middle].watermark < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < rises->count ? rises->items[low].line : 0;
}

static void begin_verdict(struct study *study, const struct study_event *event)
{
    struct lesson *lesson = study->viewer;
    struct prose *prose = &lesson->prose;
    show_draft(lesson, &lesson->fired_by_watermark);
    begin_row(prose, "verdict");
    say(prose, "%.*s %s", KEY(event), TIME(prose, event->time));
    if (event->line == study->step->line) {
        lesson->step_judged = true;
    } else {
        say(prose, " (line %zu)", event->line);
    }
}

static void say_finding(struct prose *prose, enum style style, const char *before,
                        const char *finding)
{
    say(prose, "%s", before);
    set_style(prose, style);
    say(prose, "%s", finding);
    set_style(prose, PLAIN);
    say(prose, ": ");
}

static void explain_on_time(struct prose *prose, const weir_trace_verdict *verdict)
{
    say_finding(prose, GREEN, " is ", "on time");
    if (verdict->watermark == WEIR_TIME_MIN) {
        say(prose, "there is no watermark yet");
    } else {
        say(prose, "%s >= watermark %s", TIME(prose, verdict->time),
            TIME(prose, verdict->watermark));
    }
    say(prose, "; it joins %s", SPAN(prose, verdict->first_start, verdict->first_end));
    if (verdict->last_end != verdict->first_end) {
        say(prose, " through %s", SPAN(prose, verdict->last_start, verdict->last_end));
    }
}

static void explain_behind(struct prose *prose, const weir_trace_verdict *verdict)
{
    say_finding(prose, YELLOW, " is ", "behind but accepted");
    say(prose, "%s < watermark %s < %s, the end of %s", TIME(prose, verdict->time),
        TIME(prose, verdict->watermark), TIME(prose, verdict->last_end),
        SPAN(prose, verdict->last_start, verdict->last_end));
}

static void explain_refiring(struct prose *prose, const weir_trace_verdict *verdict,
                             const struct study_result *result)
{
    say(prose, " is within the lateness, so %s",
        SPAN(prose, result->window_start, result->window_end));
    set_style(prose, YELLOW);
    say(prose, result->count > 1 ? " fires again" : " fires at once");
    set_style(prose, PLAIN);
    say(prose, ":");
    continue_row(prose);
    say(prose, "its end %s <= watermark %s < %s", TIME(prose, result->window_end),
        TIME(prose, verdict->watermark), expiry_phrase(prose, result->window_end).text);
}

static void explain_late(struct prose *prose, const weir_trace_verdict *verdict, size_t line)
{
    say_finding(prose, RED, " is ", "late");
    if (verdict->last_end == WEIR_TIME_MIN) {
        say(prose, "watermark %s > %s", TIME(prose, verdict->watermark),
            expiry_phrase(prose, verdict->time).text);
        continue_row(prose);
        say(prose, "it falls between windows, and has been too old since line %zu", line);
        return;
    }
    say(prose, "watermark %s >= %s", TIME(prose, verdict->watermark),
        expiry_phrase(prose, verdict->last_end).text);
    if (prose->scenario->lateness.nanoseconds == 0) {
        say(prose, ", the window's end");
    }
    continue_row(prose);
    struct phrase span = span_phrase(prose, verdict->last_start, verdict->last_end);
    if (prose->scenario->window.kind == SCENARIO_SESSION) {
        say(prose, "it touches no kept session, and its own, %s, closed for good on line %zu",
            span.text, line);
    } else {
        say(prose, "its %swindow, %s, closed for good on line %zu",
            verdict->first_end == verdict->last_end ? "" : "last ", span.text, line);
    }
}

static void say_route(struct prose *prose, const struct study_event *event, size_t task)
{
    const size_t *counts = prose->scenario->task_counts;
    if (counts[MAPS] > 1 || counts[WINDOWS] > 1) {
        continue_row(prose);
        say(prose, "it went ");
        if (counts[MAPS] > 0) {
            say(prose, "through %s ", NAME(prose, MAPS, event->map));
        }
        say(prose, "to %s", NAME(prose, WINDOWS, task));
    }
}

static void show_verdict(struct study *study, size_t task, const weir_trace_verdict *verdict)
{
    struct lesson *lesson = study->viewer;
    struct prose *prose = &lesson->prose;
    begin_verdict(study, verdict->record);
    switch (verdict->verdict) {
    case WEIR_VERDICT_ON_TIME:
        explain_on_time(prose, verdict);
        break;
    case WEIR_VERDICT_BEHIND:
        explain_behind(prose, verdict);
        break;
    case WEIR_VERDICT_REFIRES:
        explain_refiring(prose, verdict, &lesson->last_refired);
        break;
    case WEIR_VERDICT_LATE:
        explain_late(prose, verdict, line_reaching(&lesson->rises[task], verdict->deadline));
        break;
    case WEIR_VERDICT_BETWEEN_WINDOWS:
        say(prose, " falls between windows, so none counts it");
        break;
    }
    bool accepted =
        verdict->verdict == WEIR_VERDICT_BEHIND || verdict->verdict == WEIR_VERDICT_REFIRES;
    if (accepted &&
        weir_after(verdict->first_end, prose->scenario->lateness) <= verdict->watermark) {
        continue_row(prose);
        say(prose, "its earliest window, %s, has closed without it",
            SPAN(prose, verdict->first_start, verdict->first_end));
    }
    say_route(prose, verdict->record, task);
    end_line(prose);
    show_draft(lesson, &lesson->fired_by_event);
}

static void show_future(struct study *study, const struct study_event *event)
{
    struct prose *prose = &((struct lesson *)study->viewer)->prose;
    begin_verdict(study, event);
    say_finding(prose, RED, " is ", "set aside");
    say(prose, "it is over max-jump ahead of most that followed");
    end_line(prose);
}

static void show_delay(struct prose *prose, const struct study *study)
{
    const struct step *step = study->step;
    begin_row(prose, "verdict");
    say(prose, "none yet: %s %s is %s", step->key, TIME(prose, step->time),
        study_guarded(study, step->sender.index) > 0 ? "with the guard" : "in a held channel");
    end_line(prose);
}

/* ---- Results, and the state that a step leaves ---- */

static void draft_result(struct study *study, size_t task, const struct study_result *result)
{
    struct lesson *lesson = study->viewer;
    struct prose *prose = &lesson->prose;
    bool by_event = result->firing == WEIR_FIRED_LATE;
    if (by_event) {
        lesson->last_refired = *result;
    }
    prose->out = by_event ? lesson->fired_by_event.file : lesson->fired_by_watermark.file;
    set_style(prose, by_event ? YELLOW : GREEN);
    begin_row(prose, "fired");
    if (study->scenario->task_counts[WINDOWS] > 1) {
        say(prose, "on %s, ", NAME(prose, WINDOWS, task));
    }
    say(prose, "%s for %.*s, %s", SPAN(prose, result->window_start, result->window_end),
        KEY(result), by_event ? "late" : "on time");
    set_style(prose, PLAIN);
    say(prose, ": count %" PRId64 ", sum %" PRId64 ", min %" PRId64 ", max %" PRId64, result->count,
        result->sum, result->min, result->max);
    end_line(prose);
    prose->out = stdout;
}

static void after_step(struct study *study)
{
    struct lesson *lesson = study->viewer;
    struct prose *prose = &lesson->prose;
    if (study->step->kind == STEP_EVENT && !lesson->step_judged) {
        show_delay(prose, study);
    } else if (study->step->kind == STEP_WAIT) {
        begin_row(prose, "clock");
        say(prose, "%s since the start", TIME(prose, study->clock));
        end_line(prose);
    }
    show_watermarks(prose, study, lesson->shown);
    show_draft(lesson, &lesson->fired_by_watermark);
    show_open_windows(prose, study);
    if (prose->out_of_memory) {
        weir_job_fail(study->job, WEIR_NO_MEMORY, "out of memory");
    }
}

const struct study_view lesson_view = {
    .before_step = before_step,
    .after_step = after_step,
    .verdict = show_verdict,
    .watermark = note_rise,
    .result = draft_result,
    .future = show_future,
};
