#include "operators/kafka/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <weir/checkpoint.h>
#include <weir/stream.h>

static const struct property properties[] = {
    {"queued.min.messages", "8192", BY_DEFAULT}, /* For each partition, as is the next. */
    {"queued.max.messages.kbytes", "8192", BY_DEFAULT},
    /* A fetch for quiet partitions holds up the next, for those that were full, this long. */
    {"fetch.wait.max.ms", "10", BY_DEFAULT},
    {"topic.metadata.refresh.interval.ms", "5000", BY_DEFAULT},
    {"enable.partition.eof", "true", ALWAYS},
    {"auto.offset.reset", "error", ALWAYS},
    {"allow.auto.create.topics", "false", ALWAYS},
    {"enable.auto.offset.store", "false", ALWAYS},
    {"enable.auto.commit", "false", ALWAYS},
    {"auto.commit.enable", "false", ALWAYS},
    {0},
};

bool source_accepts_count(const struct topic_source *source, int32_t earlier, int32_t now)
{
    const char *fault = NULL;
    if (now > WEIR_MAX_SPLITS) {
        fault = "which is more than a source can read";
    } else if (now < earlier) {
        fault = "so it is not the topic that it was";
    } else if (now > earlier && source->options.instance.count > 1) {
        fault = "which moves keys between instances";
    } else if (now > earlier && source_follows_writers(source)) {
        fault = "and its writers send no watermarks to the new ones";
    }
    return !fault || client_fail(&source->client, WEIR_FAILED,
                                 "its partitions have gone from %" PRId32 " to %" PRId32 ", %s",
                                 earlier, now, fault);
}

/* ---- What a checkpoint holds beside the positions ----
 *
 * The topic's partition count, and then a range for each split. A split may have no position yet,
 * and the topic's ends will have moved by the next run. */

static void save_ranges(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    const struct topic_source *source = user;
    if (weir_task_index(context) != 0) {
        return;
    }
    weir_save_state(context, &source->client.partition_count, sizeof(int32_t));
    for (size_t split = 0; split < source->first_split_count; split++) {
        weir_save_state(context, &atomic_load(&source->partitions[split])->range,
                        sizeof(struct range));
    }
}

static void resume(struct topic_source *source)
{
    weir_str saved = weir_saved_state(source->stream, 0);
    int32_t earlier_count = 0;
    if (saved.length % sizeof(struct range) != sizeof earlier_count) {
        client_fail(&source->client, WEIR_FAILED, SOURCE_DAMAGED);
        return;
    }
    memcpy(&earlier_count, saved.data, sizeof earlier_count);
    const char *ranges = saved.data + sizeof earlier_count;
    size_t range_count = (saved.length - sizeof earlier_count) / sizeof(struct range);
    /* Any that were added as it ran count too, or they would be read again from their start. */
    int32_t read_count = (int32_t)weir_saved_splits(source->stream);
    source_accepts_count(source, read_count > earlier_count ? read_count : earlier_count,
                         source->client.partition_count);
    for (size_t split = 0; split < source->first_split_count && client_is_wanted(&source->client);
         split++) {
        struct range range = {0, source->options.until_end ? 0 : INT64_MAX};
        if (split < range_count) {
            memcpy(&range, ranges + split * sizeof range, sizeof range);
        }
        partition_open(source, split, range, weir_saved_position(source->stream, split));
    }
}

/* ---- Starting and stopping ---- */

static void begin(struct topic_source *source)
{
    struct client *client = &source->client;
    const weir_kafka_source_options *options = &source->options;
    const size_t count = source->first_split_count;
    int64_t *room = calloc(2 * count, sizeof *room);
    if (!room) {
        client_fail(client, WEIR_NO_MEMORY, "out of memory");
        return;
    }
    struct offsets starts = {source, RD_KAFKA_OFFSET_BEGINNING, count, room};
    struct offsets ends = {source, RD_KAFKA_OFFSET_END, count, room + count};
    if (client_insist(client, ask_offsets, &starts)) {
        client_insist(client, ask_offsets, &ends);
    }
    for (size_t split = 0; split < count && client_is_wanted(client); split++) {
        struct range range = {options->from_end ? ends.of[split] : starts.of[split],
                              options->until_end ? ends.of[split] : INT64_MAX};
        partition_open(source, split, range, (weir_str){0});
    }
    free(room);
    /* Until there is one, a restart would begin at a later end. */
    if (options->from_end && weir_job_has_checkpoints(client->job)) {
        weir_job_request_checkpoint(client->job);
    }
}

static void start_source(weir_job *job, void *user)
{
    (void)job;
    struct topic_source *source = user;
    struct client *client = &source->client;
    if (client_is_wanted(client)) {
        (weir_saved_tasks(source->stream) > 0 ? resume : begin)(source);
    }
    if (client_is_wanted(client) && source->key.count > 0) {
        placement_start(&source->placement, client, source->options.instance,
                        source->options.from_end ? RD_KAFKA_OFFSET_END : RD_KAFKA_OFFSET_BEGINNING);
    }
    if (!client_is_wanted(client)) {
        return;
    }
    if (atomic_load(&source->unfinished) == 0) {
        weir_end_messages(source->stream, false);
    }
    monitor_start(source);
}

static void stop_source(weir_job *job, void *user)
{
    (void)job;
    chore_stop(&((struct topic_source *)user)->monitor);
}

static void free_source(weir_job *job, void *user)
{
    struct topic_source *source = user;
    stop_source(job, source);
    for (size_t split = 0; source->partitions && split < source->split_count; split++) {
        partition_free(source->partitions[split]);
    }
    free((void *)source->partitions);
    placement_free(&source->placement);
}

/* ---- Building ---- */

static bool take_options(struct topic_source *source, weir_job *job, const weir_type *type)
{
    weir_kafka_source_options *options = &source->options;
    const char *timestamp = options->timestamp_field;
    const weir_field *field = timestamp ? weir_type_field(type, timestamp) : NULL;
    if (field && field->kind == WEIR_KIND_TIME) {
        source->timestamp_field = *field;
    } else if (timestamp) {
        weir_job_fail(job, WEIR_INVALID,
                      "the timestamp needs a WEIR_TIME field, and \"%s\" is none", timestamp);
    }
    if (options->from_end && options->until_end) {
        weir_job_fail(job, WEIR_INVALID, "there is nothing from a topic's end until its end");
    }
    if ((unsigned)options->watermarks > WEIR_KAFKA_IGNORE_WATERMARKS) {
        weir_job_fail(job, WEIR_INVALID, "%d is no weir_kafka_watermarks",
                      (int)options->watermarks);
    }
    bool shared = instance_check(job, &options->instance) && options->instance.count > 1;
    if (shared && !options->key && !options->groups_nothing) {
        weir_job_fail(job, WEIR_INVALID,
                      "several instances need the job's `key`, or else `groups_nothing`");
    }
    source->record_size = type->size;
    return key_init(&source->key, job, type, shared ? options->key : NULL);
}

static bool divide_partitions(struct topic_source *source)
{
    const struct client *client = &source->client;
    weir_kafka_instance instance = source->options.instance;
    size_t count = (size_t)client->partition_count;
    if (count < instance.count || count > WEIR_MAX_SPLITS) {
        return client_fail(client, WEIR_INVALID,
                           "it has %zu partitions, and a job of %u instances takes from %u to %d",
                           count, instance.count, instance.count, WEIR_MAX_SPLITS);
    }
    source->first_split_count = (count - instance.number) / instance.count + 1;
    source->split_count = source->first_split_count;
    source->partitions = calloc(WEIR_MAX_SPLITS, sizeof *source->partitions);
    return source->partitions || client_fail(client, WEIR_NO_MEMORY, "out of memory");
}

static void configure_stream(struct topic_source *source)
{
    const weir_kafka_source_options *options = &source->options;
    weir_stream *stream = source->stream;
    weir_set_name(stream, source->client.topic_name);
    weir_on_save(stream, save_ranges);
    weir_add_identity(stream, "reads topic %s as instance %u/%u%s%s", source->client.topic_name,
                      options->instance.number, options->instance.count,
                      options->timestamp_field ? ", with timestamps" : "",
                      source_follows_writers(source) ? ", following its writers" : "");
    /* Offsets mean nothing in another cluster's topic of the same name. */
    weir_add_identity(stream, "in cluster %s",
                      source->client.cluster ? source->client.cluster : "unknown");
    if (options->timestamp_field) {
        weir_omit_field(stream, options->timestamp_field);
    }
    weir_set_resumable(stream);
    if (source_follows_writers(source)) {
        weir_set_explicit_watermarks(stream);
    }
    if (source_follows_writers(source) && !options->until_end) {
        weir_allow_idle(stream);
    }
}

weir_stream *weir_from_kafka(weir_job *job, const weir_type *type, const char *url,
                             const weir_kafka_source_options *options)
{
    if (!type) {
        weir_job_fail(job, WEIR_INVALID, "a source needs a type");
        return NULL;
    }
    struct topic_source *source = weir_job_alloc(job, sizeof *source);
    if (!source) {
        return NULL;
    }
    source->options = options ? *options : (weir_kafka_source_options){0};
    options = &source->options;
    if (!take_options(source, job, type) ||
        !weir_job_on(job, WEIR_JOB_FREED, free_source, source) ||
        !weir_job_on(job, WEIR_JOB_STARTING, start_source, source) ||
        !weir_job_on(job, WEIR_JOB_ENDED, stop_source, source) ||
        !client_open(&source->client, job, RD_KAFKA_CONSUMER, url, &options->client, properties) ||
        !divide_partitions(source)) {
        return NULL;
    }
    source->stream = weir_from_messages(job, type, options->until_end ? WEIR_REPLAYED : WEIR_LIVE,
                                        source->first_split_count, partition_read, source);
    configure_stream(source);
    return source->stream;
}
