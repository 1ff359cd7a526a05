/* A source's splits in a checkpoint.
 *
 * A barrier can fall in the middle of what one read gave. So a split saves the last position that
 * it had fully got past, and how many records and rejections it has given since. On resuming it is
 * read from that position, and so many are dropped. */
#include "operators/source/source.h"
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/job.h"

/* ---- Positions ---- */

void weir_note_position(weir_context *context, const void *position, size_t size)
{
    struct reader *reader = reader_of(context, __func__);
    if (reader && reader->stage.node->job->checkpoints) {
        struct split *split = reader->current;
        split->bookmark.next.size = 0;
        split->bookmark.next.memory = &reader->stage.memory;
        split->then.has_position = archive_try_put(&split->bookmark.next, position, size);
    }
}

void bookmark_commit(struct bookmark *bookmark)
{
    struct archive passed = bookmark->position;
    bookmark->position = bookmark->next;
    bookmark->next = passed;
    bookmark->has_position = true;
    bookmark->records.given = bookmark->rejections.given = 0;
}

void weir_set_resumable(weir_stream *stream)
{
    struct source *source = node_of(stream, &source_class, __func__);
    if (source) {
        source->resumable = true;
    }
}

size_t weir_saved_splits(const weir_stream *stream)
{
    const struct source *source = source_behind(stream);
    return source ? source->saved_count : 0;
}

weir_str weir_saved_position(const weir_stream *stream, size_t split)
{
    return split < weir_saved_splits(stream) ? source_behind(stream)->saved[split].position
                                             : (weir_str){NULL, 0};
}

/* ---- Saving ---- */

/* A live source cannot give the same records again, so it drops nothing. */
static uint64_t to_drop(const struct reader *reader, struct repeats repeats)
{
    return reader->source->finite ? repeats.given + repeats.to_drop : 0;
}

static void save_split(struct reader *reader, const struct split *split, struct archive *archive)
{
    const struct bookmark *bookmark = &split->bookmark;
    archive_number(archive, split->number);
    archive_text(archive, (weir_str){bookmark->has_position ? bookmark->position.bytes : NULL,
                                     bookmark->position.size});

    size_t begun = archive_begin_text(archive);
    archive_number(archive, reader->stage.task->frontier.inputs[split->slot].mark.activity);
    archive_time(archive, split->watermark);
    archive_time(archive, split->latest);
    archive_number(archive, split->position);
    archive_number(archive, to_drop(reader, bookmark->records));
    archive_number(archive, to_drop(reader, bookmark->rejections));
    archive_number(archive, split->held.count);
    for (size_t i = 0; i < split->held.count; i++) {
        archive_record(archive, reader->stage.node->ports[PORT_MAIN].schema,
                       split->held.records[i]);
    }
    archive_end_text(archive, begun);
}

void reader_save(struct stage *stage, struct archive *archive)
{
    struct reader *reader = (struct reader *)stage;
    archive_number(archive, stage->node->split_count);
    for (size_t slot = 0; slot < reader->splits.count; slot++) {
        save_split(reader, reader->splits.items[slot], archive);
    }
}

/* ---- Resuming ---- */

static bool index_splits(struct source *source, weir_str state)
{
    struct cursor cursor = cursor_over(state);
    source->saved_first_splits = cursor_number(&cursor);
    while (cursor.left > 0) {
        size_t number = cursor_number(&cursor);
        struct saved_split *saved =
            number >= WEIR_MAX_SPLITS
                ? NULL
                : memory_try_grow(&source->node.job->memory, source->saved, sizeof *saved,
                                  &source->saved_capacity, number + 1);
        if (!saved) {
            return false;
        }
        source->saved = saved;
        source->saved_count = max_size(source->saved_count, number + 1);
        saved[number].position = cursor_text(&cursor);
        saved[number].state = cursor_text(&cursor);
    }
    return !cursor.overrun;
}

bool source_resume(struct node *node)
{
    struct source *source = (struct source *)node;
    bool ended = true;
    for (size_t i = 0; i < node->saved->count; i++) {
        ended &= node->saved->parts[i].ended;
        if (!index_splits(source, node->saved->parts[i].state)) {
            return false;
        }
    }
    /* Once a source has ended, its windows have all fired and kept nothing. A replay is then over,
     * so its new splits go unread. */
    source->had_ended = ended;
    bool may_grow = source->resumable && (!ended || source->finite);
    size_t had = source->saved_first_splits;
    if (node->split_count < had || (!may_grow && node->split_count > had)) {
        weir_job_fail(node->job, WEIR_FAILED,
                      "%s: it has %zu splits, but had %zu%s in the checkpoint (to start afresh, "
                      "use another directory)",
                      node->label, node->split_count, had, ended ? " and had ended" : "");
        return false;
    }
    return had <= source->saved_count;
}

static bool had_ended(const struct saved_split *saved)
{
    struct cursor cursor = cursor_over(saved->state);
    return cursor_number(&cursor) == ENDED;
}

bool source_split_had_ended(const struct source *source, size_t split)
{
    return split < source->saved_first_splits && had_ended(&source->saved[split]);
}

/* The number of a split that was added and has ended may now stand for something else. */
static bool split_goes_on(const struct source *source, size_t split)
{
    return split < source->saved_first_splits ||
           (split < source->saved_count && source->saved[split].state.data &&
            !had_ended(&source->saved[split]));
}

static void load_state(struct reader *reader, struct split *split, struct cursor *cursor)
{
    struct stage *stage = &reader->stage;
    const struct schema *schema = stage->node->ports[PORT_MAIN].schema;
    uint64_t activity = cursor_number(cursor);
    split->activity = activity == ENDED ? ENDED : activity == IDLE ? IDLE : ACTIVE;
    split->watermark = cursor_time(cursor);
    split->latest = cursor_time(cursor);
    split->position = cursor_number(cursor);
    split->bookmark.records.to_drop = cursor_number(cursor);
    split->bookmark.rejections.to_drop = cursor_number(cursor);
    size_t held = cursor_count(cursor);
    while (split->held.count < min_size(held, WEIR_JUMP_WITNESSES)) {
        const void *record = cursor_record(cursor, schema, &stage->scratch, &stage->memory);
        split->held.records[split->held.count++] = record_keep(&stage->memory, schema, record, 0);
    }
}

static void load_split(struct reader *reader, struct split *split, const struct saved_split *saved,
                       struct cursor *whole)
{
    struct cursor cursor = cursor_over(saved->state);
    load_state(reader, split, &cursor);
    whole->overrun |= cursor.overrun;
    split->bookmark.has_position = saved->position.data != NULL;
    split->bookmark.position.memory = &reader->stage.memory;
    if (saved->position.data) {
        archive_put(&split->bookmark.position, saved->position.data, saved->position.length);
    }
}

/* A split that the source no longer has, such as a connection, is brought back only to end, so that
 * the records that it held are judged. */
static void adopt_orphan(struct reader *reader, const struct saved_split *saved)
{
    struct split former = {0};
    struct cursor cursor = cursor_over(saved->state);
    load_state(reader, &former, &cursor);
    if (former.held.count == 0) {
        return;
    }
    struct split *split = reader_add_split(reader);
    if (!split) {
        memory_escape(&reader->stage.memory);
    }
    split->is_orphan = true;
    split->watermark = former.watermark;
    split->latest = former.latest;
    split->held = former.held;
}

void reader_restore(struct stage *stage, struct cursor *whole)
{
    struct reader *reader = (struct reader *)stage;
    const struct source *source = reader->source;
    for (size_t slot = 0; slot < reader->splits.count; slot++) {
        struct split *split = reader->splits.items[slot];
        if (split_goes_on(source, split->number)) {
            load_split(reader, split, &source->saved[split->number], whole);
        } else if (source->had_ended) {
            split->activity = ENDED;
        }
        reader_observe(reader, split);
    }
    for (size_t gone = stage->node->split_count;
         stage->task->index == 0 && gone < source->saved_count; gone++) {
        adopt_orphan(reader, &source->saved[gone]);
    }
    reader_enrol_new_splits(reader);
    stage_emit_mark(stage, stage->incoming);
    /* If all its splits had ended, the task never reads, and the others must not wait for it. */
    if (source->pacer) {
        pacer_report(source->pacer, &reader->pace, stage->incoming);
    }
}
