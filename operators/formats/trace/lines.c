/* A recording as JSON Lines, which the page also reads. docs/tracing.md describes each type. */
#include <inttypes.h>
#include <stdlib.h>

#include <weir/checkpoint.h>
#include <weir/text.h>

#include "operators/formats/trace/quote.h"
#include "operators/formats/trace/recording.h"

/* ---- Members. Each starts with a comma, so none can be the first of its object. ---- */

static void add_time(struct bytes *out, weir_time time)
{
    if (time == WEIR_TIME_MIN || time == WEIR_TIME_MAX) {
        bytes_add_cstring(out, time == WEIR_TIME_MIN ? "null" : "\"end\"");
    } else {
        char digits[WEIR_TIME_TEXT_SIZE];
        bytes_add(out, digits, weir_format_time(digits, time, WEIR_NANOSECONDS));
    }
}

static void add_word(struct bytes *out, const char *before, const char *word, const char *after)
{
    bytes_add_cstring(out, before);
    bytes_add_cstring(out, word);
    bytes_add_cstring(out, after);
}

static void put_time(struct bytes *out, const char *name, weir_time time)
{
    add_word(out, ",\"", name, "\":");
    add_time(out, time);
}

static void put_number(struct bytes *out, const char *name, uint64_t number)
{
    put_time(out, name, number == WEIR_NONE ? WEIR_TIME_MIN : (int64_t)number);
}

static void put_flag(struct bytes *out, const char *name, bool flag)
{
    add_format(out, ",\"%s\":%s", name, flag ? "true" : "false");
}

/* Leaves out what is NULL or empty. */
static void put_text(struct bytes *out, const char *name, const char *text)
{
    if (text && text[0]) {
        add_format(out, ",\"%s\":\"", name);
        add_escaped(out, JSON_IN_HTML, text);
        bytes_add_char(out, '"');
    }
}

static void put_moment(struct bytes *out, const weir_recorder *recorder, const char *name,
                       struct moment moment)
{
    add_word(out, ",\"", name, "\":{\"count\":");
    add_time(out, moment.count);
    put_time(out, "clock", moment.clock - recorder->began.clock);
    put_time(out, "front", moment.front);
    bytes_add_char(out, '}');
}

static void put_place(struct bytes *out, int64_t row, int64_t line)
{
    if (row > 0) {
        put_time(out, "row", row);
    }
    if (line > 0) {
        put_time(out, "line", line);
    }
}

static void put_window(struct bytes *out, size_t op, size_t task, weir_span window)
{
    put_number(out, "operator", op);
    put_number(out, "task", task);
    put_time(out, "start", window.start);
    put_time(out, "end", window.end);
}

static const char *state_name(int32_t state)
{
    static const char *const names[] = {"active", "idle", "ended", "behind"};
    return names[state];
}

static void put_cause(struct bytes *out, const weir_recorder *recorder, const struct cause *cause,
                      const char *origin)
{
    const struct milestone *milestone = &cause->milestone;
    if (milestone->order == 0) {
        return;
    }
    add_format(out, ",\"cause\":{\"split\":%zu", cause->track);
    put_text(out, "origin", origin);
    put_text(out, "by",
             milestone->row > 0                   ? "record"
             : milestone->restored                ? "checkpoint"
             : milestone->activity == WEIR_ACTIVE ? "watermark"
                                                  : state_name((int32_t)milestone->activity));
    put_place(out, milestone->row, milestone->line);
    put_time(out, "time", milestone->row > 0 ? milestone->time : WEIR_TIME_MIN);
    put_time(out, "watermark", milestone->watermark);
    put_moment(out, recorder, "at", milestone->moment);
    bytes_add_char(out, '}');
}

static void begin_line(struct bytes *out, const char *type)
{
    add_word(out, "{\"type\":\"", type, "\"");
}

static void end_line(struct bytes *out)
{
    bytes_add_cstring(out, "}\n");
}

/* ---- The run and its plan ---- */

static void put_sampled(struct bytes *out, const char *name, size_t kept, uint64_t of)
{
    add_format(out, ",\"%s\":{\"kept\":%zu,\"of\":%" PRIu64 "}", name, kept, of);
}

static void write_summary(struct bytes *out, const weir_recorder *recorder)
{
    const weir_plan *plan = recorder->plan;
    size_t splits = track_count(recorder);
    size_t shown = 0;
    size_t points = 0;
    uint64_t events = 0;
    uint64_t records = 0;
    for (size_t task = 0; task < plan->task_count; task++) {
        shown += task_is_shown(plan, task);
        points += recorder->lanes[task].points.length / sizeof(struct point);
        events += recorder->lanes[task].events;
        records += (uint64_t)recorder->lanes[task].records;
    }
    begin_line(out, "trace");
    put_text(out, "weir", WEIR_VERSION);
    put_text(out, "error", weir_job_error(recorder->job));
    put_text(out, "counts", recorder->step > 0 ? "steps" : "records");
    put_number(out, "resumed", weir_checkpoint_stat(recorder->job, WEIR_CHECKPOINT_RESUMED));
    put_time(out, "began", recorder->began.clock);
    put_moment(out, recorder, "ended", recorder->last_frame->moment);
    put_sampled(out, "points", points, records);
    put_sampled(out, "late", sample_count(&recorder->late), recorder->late.seen);
    put_sampled(out, "firings", sample_count(&recorder->firings), recorder->firings.seen);
    put_sampled(out, "frames", sample_count(&recorder->frames) + 1,
                (recorder->step > 0 ? recorder->frames.seen : events) + 1);
    put_sampled(out, "splits", splits < SHOWN_SPLITS ? splits : SHOWN_SPLITS, splits);
    put_sampled(out, "tasks", shown, plan->task_count);
    end_line(out);
}

static void write_operator(struct bytes *out, const weir_plan *plan, size_t id)
{
    const weir_plan_operator *op = &plan->operators[id];
    begin_line(out, "operator");
    put_number(out, "id", id);
    put_text(out, "kind", op->kind);
    put_text(out, "name", op->name);
    put_number(out, "first_task", op->first_task);
    put_number(out, "tasks", op->task_count);
    put_flag(out, "fused", op->fused);
    put_flag(out, "replayed", op->replayed);
    put_time(out, "bound", op->bound.nanoseconds);
    if (op->windows != WEIR_NO_WINDOWS) {
        put_text(out, "windows", op->windows == WEIR_FIXED_WINDOWS ? "fixed" : "session");
        put_time(out, "size", op->size.nanoseconds);
        put_time(out, "slide", op->slide.nanoseconds);
        put_time(out, "offset", op->offset.nanoseconds);
        put_time(out, "lateness", op->lateness.nanoseconds);
    }
    put_number(out, "in", weir_stat(op->stream, WEIR_STAT_IN));
    put_number(out, "out", weir_stat(op->stream, WEIR_STAT_OUT));
    put_number(out, "late", weir_stat(op->stream, WEIR_STAT_LATE));
    end_line(out);
}

static void write_plan(struct bytes *out, const weir_plan *plan)
{
    for (size_t id = 0; id < plan->operator_count; id++) {
        write_operator(out, plan, id);
    }
    for (size_t id = 0; id < plan->task_count; id++) {
        if (task_is_shown(plan, id)) {
            begin_line(out, "task");
            put_number(out, "id", id);
            put_number(out, "operator", plan->tasks[id].head);
            put_number(out, "index", plan->tasks[id].index);
            end_line(out);
        }
    }
    for (size_t id = 0; id < plan->channel_count; id++) {
        const weir_plan_channel *channel = &plan->channels[id];
        if (channel_is_shown(plan, id)) {
            begin_line(out, "channel");
            put_number(out, "from", channel->from);
            put_number(out, "to", channel->to);
            put_number(out, "input", id - plan->tasks[channel->to].first_channel);
            put_text(out, "side", plan->edges[channel->edge].side);
            end_line(out);
        }
    }
}

/* ---- Splits ---- */

static int by_blame(const void *a, const void *b)
{
    const struct track *first = *(const struct track *const *)a;
    const struct track *second = *(const struct track *const *)b;
    if (first->held_clock != second->held_clock) {
        return first->held_clock > second->held_clock ? -1 : 1;
    }
    return (first->held_count < second->held_count) - (first->held_count > second->held_count);
}

static void write_split(struct bytes *out, const weir_plan *plan, const struct track *track)
{
    const weir_plan_operator *source = &plan->operators[track->source];
    char name[WEIR_NAME_SIZE];
    weir_split_name(source->stream, track->split, name);
    begin_line(out, "split");
    put_number(out, "id", track->id);
    put_text(out, "name", name);
    put_number(out, "operator", track->source);
    put_number(out, "number", track->split);
    put_number(out, "task", source->first_task + track->split % source->task_count);
    put_number(out, "records", track->records);
    add_format(out, ",\"held\":{\"count\":%" PRId64 ",\"clock\":%" PRId64 "}", track->held_count,
               track->held_clock);
    end_line(out);
}

/* Those that frames show, and those most to blame. */
static void write_splits(struct bytes *out, const weir_recorder *recorder)
{
    struct bytes copy = {0};
    bytes_add_str(&copy, bytes_str(&recorder->tracks));
    out->failed |= copy.failed;
    struct track **sorted = (struct track **)copy.data;
    size_t count = copy.length / sizeof(struct track *);
    if (count > 0) {
        qsort(sorted, count, sizeof(struct track *), by_blame);
    }
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_BLAMED || sorted[i]->id < SHOWN_SPLITS) {
            write_split(out, recorder->plan, sorted[i]);
        }
    }
    bytes_free(&copy);
}

/* ---- Samples ---- */

static void write_frame(struct bytes *out, const weir_recorder *recorder,
                        const struct trace_frame *frame)
{
    begin_line(out, "frame");
    put_moment(out, recorder, "at", frame->moment);
    put_text(out, "label", frame->label);
    put_time(out, "minimum", frame->minimum);
    put_number(out, "holder", frame->holder);
    bytes_add_cstring(out, ",\"cells\":[");
    for (size_t i = 0; i < frame->cell_count; i++) {
        const struct frame_cell *cell = &frame->cells[i];
        bytes_add_cstring(out, i > 0 ? ",[" : "[");
        add_time(out, cell->watermark);
        add_word(out, ",\"", state_name(cell->state), "\"");
        if (cell->holder >= 0) {
            bytes_add_char(out, ',');
            add_time(out, cell->holder);
        }
        bytes_add_char(out, ']');
    }
    bytes_add_char(out, ']');
    end_line(out);
}

static void write_point(struct bytes *out, const weir_recorder *recorder, const struct point *point)
{
    begin_line(out, "point");
    put_number(out, "split", point->track);
    put_number(out, "row", point->position + 1);
    put_time(out, "count", point->count);
    put_time(out, "clock", point->clock - recorder->began.clock);
    put_time(out, "time", point->time);
    put_time(out, "watermark", point->watermark);
    end_line(out);
}

static void write_late(struct bytes *out, const weir_recorder *recorder,
                       const struct late_record *late)
{
    begin_line(out, "late");
    put_window(out, late->op, late->task, late->window);
    put_number(out, "split", late->track);
    put_text(out, "origin", late->origin);
    put_place(out, late->row, late->line);
    put_text(out, "key", late->key);
    put_text(out, "text", late->text);
    put_time(out, "time", late->time);
    put_time(out, "watermark", late->watermark);
    put_time(out, "deadline", late->deadline);
    put_moment(out, recorder, "at", late->arrived);
    put_cause(out, recorder, &late->cause, late->cause_origin);
    end_line(out);
}

static void write_firing(struct bytes *out, const weir_recorder *recorder,
                         const struct firing *firing)
{
    begin_line(out, "firing");
    put_window(out, firing->op, firing->task, firing->window);
    put_text(out, "firing", weir_firing_name(firing->kind));
    put_number(out, "results", firing->results);
    put_text(out, "key", firing->key);
    if (firing->reached.milestone.order > 0) {
        put_moment(out, recorder, "reached", firing->reached.milestone.moment);
    }
    if (firing->bounded.milestone.order > 0) {
        put_moment(out, recorder, "bounded", firing->bounded.milestone.moment);
    }
    put_cause(out, recorder, &firing->released, NULL);
    put_moment(out, recorder, "at", firing->fired);
    end_line(out);
}

void recording_write(weir_recorder *recorder, struct bytes *out)
{
    write_summary(out, recorder);
    write_plan(out, recorder->plan);
    write_splits(out, recorder);
    for (size_t i = 0; i < sample_count(&recorder->frames); i++) {
        write_frame(out, recorder, sample_at(&recorder->frames, i));
    }
    write_frame(out, recorder, recorder->last_frame);
    for (size_t task = 0; task < recorder->plan->task_count; task++) {
        const struct bytes *points = &recorder->lanes[task].points;
        for (size_t i = 0; i < points->length / sizeof(struct point); i++) {
            write_point(out, recorder, (const struct point *)points->data + i);
        }
    }
    for (size_t i = 0; i < sample_count(&recorder->late); i++) {
        write_late(out, recorder, sample_at(&recorder->late, i));
    }
    for (size_t i = 0; i < sample_count(&recorder->firings); i++) {
        write_firing(out, recorder, sample_at(&recorder->firings, i));
    }
}
