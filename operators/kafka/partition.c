/* One partition as a split. It has a queue of its own, so that a task can read whichever it needs
 * next, and one with a long backlog keeps no other waiting. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <weir/checkpoint.h>
#include <weir/stats.h>

#include "operators/kafka/source.h"

static size_t position_size(uint64_t writer_count)
{
    return sizeof(struct position) + writer_count * sizeof(struct progress);
}

static bool is_progress(struct progress progress)
{
    return progress.activity >= WEIR_ACTIVE && progress.activity <= WEIR_ENDED;
}

static bool is_position(const struct position *position, size_t size)
{
    bool sound = size >= sizeof *position && position->next >= 0 &&
                 position->writer_count <= WEIR_KAFKA_MAX_INSTANCES &&
                 size == position_size(position->writer_count) && is_progress(position->merged);
    for (size_t i = 0; sound && i < position->writer_count; i++) {
        sound = is_progress(position->writers[i]);
    }
    return sound;
}

struct partition *partition_open(struct topic_source *source, size_t split, struct range range,
                                 weir_str saved)
{
    struct client *client = &source->client;
    struct position first = {.next = range.start, .merged = NO_PROGRESS};
    saved = saved.data ? saved : (weir_str){(const char *)&first, sizeof first};
    struct partition *partition = calloc(1, sizeof *partition);
    struct position *position = malloc(saved.length);
    char *records = malloc(source->options.decode ? READ_MESSAGES * source->record_size : 1);
    bool fits = partition && position && records;
    if (!fits || !is_position(memcpy(position, saved.data, saved.length), saved.length)) {
        free(partition);
        free(position);
        free(records);
        client_fail(client, fits ? WEIR_FAILED : WEIR_NO_MEMORY,
                    fits ? SOURCE_DAMAGED : "out of memory");
        return NULL;
    }
    partition->source = source;
    partition->number = source_partition_at(source, split);
    partition->position = position;
    partition->range = (struct range){position->next, range.end};
    partition->records = records;
    snprintf(partition->name, sizeof partition->name, "%.*s[%" PRId32 "]",
             (int)(sizeof partition->name - sizeof "[65535]"), client->topic_name,
             partition->number);
    weir_set_split_name(source->stream, split, partition->name);
    atomic_store(&source->partitions[split], partition);
    if (position->next >= range.end) {
        return partition;
    }
    atomic_fetch_add(&source->unfinished, 1);
    partition->queue = rd_kafka_queue_new(client->handle);
    return client_start_fetching(client, partition->number, position->next, partition->queue)
               ? partition
               : NULL;
}

static void release_messages(struct partition *partition)
{
    for (size_t i = 0; i < partition->count; i++) {
        partition->unreported_bytes += partition->messages[i]->len;
        rd_kafka_message_destroy(partition->messages[i]);
    }
    partition->unreported_messages += partition->count;
    partition->count = partition->taken = 0;
}

void partition_free(struct partition *partition)
{
    if (!partition) {
        return;
    }
    release_messages(partition);
    if (partition->queue) {
        rd_kafka_queue_cb_event_enable(partition->queue, NULL, NULL);
        rd_kafka_consume_stop(partition->source->client.topic, partition->number);
        rd_kafka_queue_destroy(partition->queue);
    }
    weir_decoder_free(partition->decoder);
    free(partition->records);
    free(partition->position);
    free(partition);
}

/* ---- Fetching ---- */

static void wake_source(rd_kafka_t *handle, void *stream)
{
    (void)handle;
    weir_wake(stream);
}

static void refill(struct partition *partition)
{
    struct topic_source *source = partition->source;
    release_messages(partition);
    if (partition->unreported_messages >= source->queue_messages / 2 ||
        partition->unreported_bytes >= source->queue_bytes / 2) {
        partition->unreported_messages = partition->unreported_bytes = 0;
        if (!atomic_exchange(&source->has_room, true)) {
            chore_hurry(&source->monitor);
        }
    }
    if (!partition->wakes_source) {
        partition->wakes_source = true;
        rd_kafka_queue_cb_event_enable(partition->queue, wake_source, source->stream);
    }
    ssize_t count =
        rd_kafka_consume_batch_queue(partition->queue, 0, partition->messages, READ_MESSAGES);
    partition->count = count > 0 ? (size_t)count : 0;
}

static void take_error(struct partition *partition, const rd_kafka_message_t *message)
{
    const struct client *client = &partition->source->client;
    struct position *position = partition->position;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        /* The last offsets may be those of commit markers, which are never delivered. */
        partition->at_end = true;
        position->next = message->offset > position->next ? message->offset : position->next;
    } else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        client_fail(client, WEIR_FAILED,
                    "partition %" PRId32 " no longer has offset %" PRId64 ": it expired before it "
                    "was read, or the topic was made anew. To go on without it, start afresh",
                    partition->number, position->next);
    } else {
        client_fail(client, WEIR_FAILED, "partition %" PRId32 ", offset %" PRId64 ": %s",
                    partition->number, position->next, rd_kafka_message_errstr(message));
    }
}

/* ---- Marks ---- */

static bool count_writers(struct partition *partition, unsigned count)
{
    const struct client *client = &partition->source->client;
    uint64_t known = partition->position->writer_count;
    if (known > 0) {
        return known == count ||
               client_fail(client, WEIR_FAILED,
                           "it has watermarks from a job of %" PRIu64 " instances and from one of "
                           "%u; each job needs a topic of its own",
                           known, count);
    }
    struct position *position = realloc(partition->position, position_size(count));
    if (!position) {
        return client_fail(client, WEIR_NO_MEMORY, "out of memory");
    }
    partition->position = position;
    while (position->writer_count < count) {
        position->writers[position->writer_count++] = NO_PROGRESS;
    }
    return true;
}

static void follow_mark(struct partition *partition, weir_context *context, struct topic_mark mark)
{
    struct position *position = partition->position;
    struct progress *writer = &position->writers[mark.writer.number - 1];
    /* A writer that has been restarted is behind what it said before. */
    if (mark.progress.watermark < writer->watermark) {
        mark.progress.watermark = writer->watermark;
    }
    *writer = mark.progress;
    struct progress before = position->merged;
    position->merged = progress_merge(position->writers, position->writer_count, before.watermark);
    if (position->merged.watermark > before.watermark ||
        position->merged.activity < before.activity) {
        weir_produce_watermark(context, position->merged.watermark);
    }
}

static void take_mark(struct partition *partition, weir_context *context, weir_str text)
{
    const struct topic_source *source = partition->source;
    struct topic_mark mark;
    if (source->options.watermarks == WEIR_KAFKA_IGNORE_WATERMARKS) {
        return;
    }
    if (!source_follows_writers(source)) {
        client_fail(&source->client, WEIR_FAILED,
                    "it carries its writers' watermarks, and no bound covers how far those drift "
                    "apart: follow them (--bound writers, or WEIR_KAFKA_FOLLOW_WATERMARKS)");
    } else if (!mark_parse(text, &mark)) {
        client_fail(&source->client, WEIR_FAILED, "\"%.*s\" is not a watermark that Weir can read",
                    QUOTED(text));
    } else if (count_writers(partition, mark.writer.count)) {
        follow_mark(partition, context, mark);
    }
}

/* ---- Reading ---- */

static bool is_record(const struct partition *partition, const rd_kafka_message_t *message)
{
    return !message->err && message->offset < partition->range.end &&
           (message->payload || !mark_in(message).data);
}

/* Takes a run of records, or else one message of another kind. */
static void take_messages(struct partition *partition, weir_context *context)
{
    rd_kafka_message_t *const *messages = partition->messages + partition->taken;
    size_t run = 0;
    while (run < partition->count - partition->taken && is_record(partition, messages[run])) {
        run++;
    }
    size_t taken = 1;
    if (messages[0]->err) {
        take_error(partition, messages[0]);
        partition->taken++;
        return;
    }
    if (run > 0 && messages[0]->offset == 0 && source_follows_writers(partition->source)) {
        client_fail(
            &partition->source->client, WEIR_FAILED,
            "its first message is no watermark, so it has no writers' watermarks to follow");
    } else if (run > 0) {
        taken = records_give(partition, context, messages, run);
    } else if (messages[0]->offset < partition->range.end) {
        take_mark(partition, context, mark_in(messages[0]));
    }
    partition->at_end = false;
    partition->taken += taken;
    partition->position->next = messages[taken - 1]->offset + 1;
}

/* An empty queue is no sign of silence: the fetch may be slow, or the broker away. */
static weir_read_result await_messages(const struct partition *partition, weir_context *context)
{
    const struct position *position = partition->position;
    if (!partition->at_end || monitor_is_cut_off(partition->source) ||
        position->next < atomic_load(&partition->known_end) ||
        partition->source->options.until_end) {
        weir_note_backlog(context);
    } else if (position->merged.activity == WEIR_ENDED) {
        return WEIR_READ_END;
    } else if (position->merged.activity == WEIR_IDLE) {
        weir_produce_idle(context);
    }
    return WEIR_READ_WAIT;
}

/* A task's last split adds its next, which so gets the number of the partition. */
static void add_successor(struct topic_source *source, weir_context *context, size_t split)
{
    size_t next = split + weir_task_count(source->stream);
    if (next < atomic_load(&source->split_count) && !atomic_load(&source->partitions[next])) {
        size_t added = weir_add_split(context);
        if (added == SIZE_MAX) {
            client_fail(&source->client, WEIR_NO_MEMORY, "out of memory");
            return;
        }
        assert(added == next);
        partition_open(source, added, (struct range){0, INT64_MAX}, (weir_str){0});
    }
}

static weir_read_result finish(const struct partition *partition)
{
    struct topic_source *source = partition->source;
    if (partition->queue && atomic_fetch_sub(&source->unfinished, 1) == 1) {
        weir_job *job = source->client.job;
        weir_end_messages(source->stream, weir_checkpoint_stat(job, WEIR_CHECKPOINT_RESUMED) == 0);
    }
    return WEIR_READ_END;
}

weir_read_result partition_read(weir_context *context, size_t split, void *user)
{
    struct topic_source *source = user;
    struct partition *partition = atomic_load(&source->partitions[split]);
    if (!client_is_wanted(&source->client)) {
        return WEIR_READ_WAIT;
    }
    if (partition->position->next >= partition->range.end) {
        return finish(partition);
    }
    add_successor(source, context, split);
    if (partition->taken == partition->count) {
        refill(partition);
    }
    if (partition->count == 0) {
        return await_messages(partition, context);
    }
    take_messages(partition, context);
    weir_note_position(context, partition->position,
                       position_size(partition->position->writer_count));
    return WEIR_READ_MORE;
}
