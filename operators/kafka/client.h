/* A librdkafka client of one topic: what a source and a sink have in common. */
#ifndef WEIR_KAFKA_CLIENT_H
#define WEIR_KAFKA_CLIENT_H

#include <pthread.h>
#include <stdatomic.h>

#include <weir/kafka.h>

#include "operators/kafka/properties.h"

#define CLIENT_TEXT_SIZE 512

/* How long one question to a broker may take, before it is asked again. */
#define CLIENT_REQUEST_MS 5000

struct client {
    weir_job *job;
    const char *url;
    const char *topic_name;
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;
    int32_t partition_count; /* When it was opened. */
    const char *cluster;     /* Its id, or NULL if the brokers give none. */
    struct client *next;     /* Of the job's. */

    weir_notice_fn *notice;
    void *notice_user;
    struct secret *secrets;

    atomic_uint troubles; /* How many times a connection has failed. */
    atomic_bool refused;  /* TLS or SASL has, which waiting at the start would not mend. */
    pthread_mutex_t lock; /* Guards the next. */
    char last_trouble[CLIENT_TEXT_SIZE];
};

/* A list of these ends with a NULL name. */
struct property {
    const char *name;
    const char *value;
    enum { BY_DEFAULT, ALWAYS } when; /* Before the user's file, or after it. */
};

/* Connects, and learns how many partitions the topic has. Even if this fails, it is
 * closed as the job is freed, after the hooks that were registered before. */
bool client_open(struct client *client, weir_job *job, rd_kafka_type_t type, const char *url,
                 const weir_kafka_client_options *options, const struct property *properties);

/* Fails the job with the URL and a message that has no secrets in it. Returns false. */
bool client_fail(const struct client *client, weir_status status, const char *format, ...)
    WEIR_PRINTF(3);

static inline bool client_is_wanted(const struct client *client)
{
    return weir_job_status(client->job) == WEIR_OK;
}

/* The value of a numeric property. */
int64_t client_property(const struct client *client, const char *name);

/* Has the partition's messages come to `queue`, until rd_kafka_consume_stop. Or fails the job. */
bool client_start_fetching(const struct client *client, int32_t partition, int64_t offset,
                           rd_kafka_queue_t *queue);

/* Asks the brokers something, waiting for at most `timeout_ms`. */
typedef rd_kafka_resp_err_t question_fn(struct client *client, int timeout_ms, void *answer);

/* Its answer is an int32_t. */
question_fn ask_partition_count;

/* Asks until there is an answer, for as long as a connection may take. Or else fails the job. */
bool client_insist(struct client *client, question_fn *ask, void *answer);

static inline weir_str key_of(const rd_kafka_message_t *message)
{
    return message->key ? (weir_str){message->key, message->key_len} : (weir_str){"", 0};
}

/* For "%.*s", so that a long key leaves room for the rest of a message. */
#define QUOTED(text) (int)((text).length < 60 ? (text).length : 60), (text).data

/* Fills in a zeroed instance, or fails the job over a wrong one. */
bool instance_check(weir_job *job, weir_kafka_instance *instance);

#endif
