#include "operators/kafka/placement.h"

#include <inttypes.h>
#include <stdlib.h>

#include "operators/kafka/chore.h"

enum { JAVA = 1, LIBRDKAFKA = 2, BOTH = JAVA | LIBRDKAFKA };

#define SAMPLED_AT_ONCE 4096

/* Those of `candidates` that would have put the message elsewhere. */
static unsigned disagreeing(const struct client *client, const rd_kafka_message_t *message,
                            unsigned candidates)
{
    weir_str key = key_of(message);
    unsigned found = 0;
    if ((candidates & JAVA) && rd_kafka_msg_partitioner_murmur2(client->topic, key.data, key.length,
                                                                client->partition_count, NULL,
                                                                NULL) != message->partition) {
        found |= JAVA;
    }
    if ((candidates & LIBRDKAFKA) &&
        rd_kafka_msg_partitioner_consistent(client->topic, key.data, key.length,
                                            client->partition_count, NULL,
                                            NULL) != message->partition) {
        found |= LIBRDKAFKA;
    }
    return found;
}

bool placement_check(struct placement *placement, const rd_kafka_message_t *message)
{
    const struct client *client = placement->client;
    unsigned found = disagreeing(client, message, BOTH & ~atomic_load(&placement->ruled_out));
    if (!found || (atomic_fetch_or(&placement->ruled_out, found) | found) != BOTH) {
        return true;
    }
    weir_str key = key_of(message);
    return client_fail(client, WEIR_FAILED,
                       "partition %" PRId32 ", offset %" PRId64 ": key \"%.*s\" is %s, so a key "
                       "could be split between instances (re-key the topic through another)",
                       message->partition, message->offset, QUOTED(key),
                       disagreeing(client, message, BOTH) == BOTH
                           ? "not where Java's partitioner or librdkafka's would put it"
                           : "placed by one of Java's and librdkafka's partitioners, and other "
                             "keys by the other");
}

static void set_sampling(struct placement *placement, int32_t partition, enum sampling sampling)
{
    placement->unsampled += sampling == SAMPLING_BACKLOG;
    placement->unsampled -= placement->sampling[partition] == SAMPLING_BACKLOG;
    placement->sampling[partition] = sampling;
    if (sampling == NOT_SAMPLING) {
        rd_kafka_consume_stop(placement->client->topic, partition);
    }
}

/* An error in a partition is for its own instance to report. */
static void take_sample(struct placement *placement, const rd_kafka_message_t *message)
{
    int32_t partition = message->partition;
    if (partition < 0 || placement->sampling[partition] == NOT_SAMPLING) {
        return;
    }
    if (message->err) {
        set_sampling(placement, partition, SAMPLING_NEW);
    } else if (message->payload && disagreeing(placement->client, message, BOTH)) {
        placement_check(placement, message);
        set_sampling(placement, partition, NOT_SAMPLING);
    }
}

void placement_sample(struct placement *placement, int timeout_ms)
{
    rd_kafka_message_t *message = NULL;
    for (size_t taken = 0; placement->others && taken < SAMPLED_AT_ONCE &&
                           (message = rd_kafka_consume_queue(placement->others, timeout_ms));
         taken++, timeout_ms = 0) {
        take_sample(placement, message);
        rd_kafka_message_destroy(message);
    }
}

void placement_start(struct placement *placement, struct client *client, weir_kafka_instance own,
                     int64_t offset)
{
    placement->client = client;
    placement->sampling = calloc((size_t)client->partition_count, sizeof *placement->sampling);
    if (!placement->sampling) {
        client_fail(client, WEIR_NO_MEMORY, "out of memory");
        return;
    }
    placement->others = rd_kafka_queue_new(client->handle);
    for (int32_t partition = 0; partition < client->partition_count; partition++) {
        if ((unsigned)partition % own.count != own.number - 1 &&
            client_start_fetching(client, partition, offset, placement->others)) {
            set_sampling(placement, partition, SAMPLING_BACKLOG);
        }
    }
    while (placement->unsampled > 0 && client_is_wanted(client)) {
        placement_sample(placement, CHORE_PERIOD_MS);
    }
}

void placement_free(struct placement *placement)
{
    if (!placement->others) {
        return;
    }
    for (int32_t partition = 0; partition < placement->client->partition_count; partition++) {
        if (placement->sampling[partition] != NOT_SAMPLING) {
            set_sampling(placement, partition, NOT_SAMPLING);
        }
    }
    rd_kafka_queue_destroy(placement->others);
    free(placement->sampling);
}
