#include <stdlib.h>

#include "operators/kafka/source.h"

rd_kafka_resp_err_t ask_offsets(struct client *client, int timeout_ms, void *answer)
{
    const struct offsets *offsets = answer;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)offsets->count);
    for (size_t split = 0; split < offsets->count; split++) {
        int32_t partition = source_partition_at(offsets->source, split);
        rd_kafka_topic_partition_list_add(list, client->topic_name, partition)->offset =
            offsets->which;
    }
    /* The protocol takes the two logical offsets in place of times. */
    rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(client->handle, list, timeout_ms);
    for (int i = 0; !error && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *each = &list->elems[i];
        error = each->err || each->offset >= 0 ? each->err : RD_KAFKA_RESP_ERR__NO_OFFSET;
        offsets->of[(unsigned)each->partition / offsets->source->options.instance.count] =
            each->offset;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return error;
}

bool monitor_is_cut_off(const struct topic_source *source)
{
    return atomic_load(&source->troubles_outlived) != atomic_load(&source->client.troubles);
}

static void learn_ends(struct topic_source *source)
{
    unsigned troubles = atomic_load(&source->client.troubles);
    struct offsets ends = {source, RD_KAFKA_OFFSET_END, atomic_load(&source->split_count), NULL};
    ends.of = calloc(ends.count, sizeof *ends.of);
    if (ends.of && !ask_offsets(&source->client, CLIENT_REQUEST_MS, &ends)) {
        for (size_t split = 0; split < ends.count; split++) {
            struct partition *partition = atomic_load(&source->partitions[split]);
            if (partition) {
                atomic_store(&partition->known_end, ends.of[split]);
            }
        }
        if (atomic_exchange(&source->troubles_outlived, troubles) != troubles) {
            weir_wake(source->stream);
        }
    }
    free(ends.of);
}

static void plan_recount(struct topic_source *source)
{
    int64_t interval_ms = client_property(&source->client, "topic.metadata.refresh.interval.ms");
    source->recount_at_ms = interval_ms > 0 ? monotonic_ms() + interval_ms : INT64_MAX;
}

static void recount_partitions(struct topic_source *source)
{
    struct client *client = &source->client;
    int32_t count = 0;
    rd_kafka_resp_err_t error = ask_partition_count(client, CLIENT_REQUEST_MS, &count);
    plan_recount(source);
    if (error) {
        atomic_fetch_add(&client->troubles, 1);
    } else if (count > client->partition_count && /* A broker may be behind with the news. */
               source_accepts_count(source, client->partition_count, count) &&
               !source->options.until_end && (size_t)count > atomic_load(&source->split_count)) {
        atomic_store(&source->split_count, (size_t)count);
        weir_wake(source->stream);
    }
}

static void watch(void *user)
{
    struct topic_source *source = user;
    /* librdkafka looks at a full queue again only after a second, or once it has some other request
     * for that broker. This is one for each of them. */
    if (atomic_exchange(&source->has_room, false) || monitor_is_cut_off(source)) {
        learn_ends(source);
    }
    if (monotonic_ms() >= source->recount_at_ms && !monitor_is_cut_off(source)) {
        recount_partitions(source);
    }
    placement_sample(&source->placement, 0);
}

void monitor_start(struct topic_source *source)
{
    const struct client *client = &source->client;
    source->queue_messages = (size_t)client_property(client, "queued.min.messages");
    source->queue_bytes = (size_t)client_property(client, "queued.max.messages.kbytes") * 1024;
    plan_recount(source);
    chore_start(&source->monitor, client->job, watch, source);
}
