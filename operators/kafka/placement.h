/* Checks that a topic keeps each key in one partition, so that no two instances share a key.
 *
 * It does if one partitioner accounts for every message. Each key that Java's and librdkafka's
 * would place differently rules one of them out. But two instances could each rule out a different
 * one, so each also reads the others' partitions as far as the first such key. */
#ifndef WEIR_KAFKA_PLACEMENT_H
#define WEIR_KAFKA_PLACEMENT_H

#include "operators/kafka/client.h"

enum sampling {
    NOT_SAMPLING,     /* It is our own, or has shown its partitioner. */
    SAMPLING_BACKLOG, /* The start waits for it. */
    SAMPLING_NEW,     /* Its backlog showed nothing, so what comes next is looked at. */
};

struct placement {
    struct client *client;
    atomic_uint ruled_out; /* A bit for each partitioner. */

    rd_kafka_queue_t *others; /* Their messages. */
    enum sampling *sampling;  /* For each partition. */
    size_t unsampled;         /* How many are SAMPLING_BACKLOG. */
};

/* Reads the other instances' partitions from `offset`, and waits until they have shown their
 * partitioner or have nothing more to show. */
void placement_start(struct placement *placement, struct client *client, weir_kafka_instance own,
                     int64_t offset);

/* Looks at what has come to them since. One thread at a time may call. */
void placement_sample(struct placement *placement, int timeout_ms);

/* Fails the job unless some partitioner would have placed this message and all before it. */
bool placement_check(struct placement *placement, const rd_kafka_message_t *message);

void placement_free(struct placement *placement);

#endif
