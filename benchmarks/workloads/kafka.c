/* The events as JSON in a topic of librdkafka's built-in cluster, read by a job and by a consumer
 * that only measures them. The cluster is a child process, which lasts until its socket closes. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <weir/kafka.h>

#include "memory.h"
#include "stages.h"
#include "system.h"

#define TOPIC "events"
#define MESSAGE_SIZE 96
#define CONSUMED_AT_ONCE 512
#define PATIENCE_MS 60000

/* The cluster keeps only the last 5 MiB of a partition. */
#define EVENTS_PER_PARTITION 50000

struct cluster {
    pid_t host;
    int socket;
    int32_t partitions;
    char brokers[64];
};

static size_t spell_message(char text[MESSAGE_SIZE], struct event event)
{
    return (size_t)snprintf(text, MESSAGE_SIZE,
                            "{\"ts\":%" PRId64 ",\"key\":%" PRIu64 ",\"value\":%" PRId64 "}",
                            event.ts, event.key, event.value);
}

/* `properties` are names and values in turn, and then NULL. */
static rd_kafka_t *new_client(rd_kafka_type_t type, const char *const *properties)
{
    char complaint[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    for (; *properties; properties += 2) {
        if (rd_kafka_conf_set(conf, properties[0], properties[1], complaint, sizeof complaint)) {
            errx(EXIT_FAILURE, "%s", complaint);
        }
    }
    rd_kafka_t *client = rd_kafka_new(type, conf, complaint, sizeof complaint);
    if (!client) {
        errx(EXIT_FAILURE, "%s", complaint);
    }
    return client;
}

/* Each source deals its events out to partitions of its own, so they keep within the bound. */
static bool fill_topic(rd_kafka_t *producer, const struct recipe *recipe, size_t shares)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, TOPIC, NULL);
    for (size_t partition = 0; partition < recipe->sources * shares; partition++) {
        size_t source = partition / shares;
        for (size_t i = partition % shares; i < source_length(recipe, source); i += shares) {
            char text[MESSAGE_SIZE];
            size_t length = spell_message(text, draw_event(recipe, source, i));
            if (rd_kafka_produce(topic, (int32_t)partition, RD_KAFKA_MSG_F_COPY, text, length, NULL,
                                 0, NULL) != 0) {
                return false;
            }
        }
        if (rd_kafka_flush(producer, PATIENCE_MS)) {
            return false;
        }
    }
    return true;
}

static void host_cluster(const struct cluster *cluster, const struct recipe *recipe, int socket)
{
    rd_kafka_t *producer =
        new_client(RD_KAFKA_PRODUCER,
                   (const char *[]){"test.mock.num.brokers", "1", "linger.ms", "100", NULL});
    rd_kafka_mock_cluster_t *mock = rd_kafka_handle_mock_cluster(producer);
    const char *brokers = rd_kafka_mock_cluster_bootstraps(mock);
    char end = 0;
    _exit(rd_kafka_mock_topic_create(mock, TOPIC, cluster->partitions, 1) ||
          !fill_topic(producer, recipe, (size_t)cluster->partitions / recipe->sources) ||
          write(socket, brokers, strlen(brokers)) < 0 || read(socket, &end, 1) != 0);
}

static void *start_cluster(const struct dataset *dataset)
{
    struct cluster *cluster = allocate(1, sizeof *cluster);
    size_t shares = dataset->sources[0].count / EVENTS_PER_PARTITION + 1;
    cluster->partitions = (int32_t)(dataset->recipe.sources * shares);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0 || (cluster->host = fork()) < 0) {
        err(EXIT_FAILURE, "cannot start a Kafka cluster");
    }
    if (cluster->host == 0) {
        close(ends[0]);
        host_cluster(cluster, &dataset->recipe, ends[1]);
    }
    close(ends[1]);
    cluster->socket = ends[0];
    if (read(cluster->socket, cluster->brokers, sizeof cluster->brokers - 1) <= 0) {
        errx(EXIT_FAILURE, "cannot fill a Kafka topic");
    }
    return cluster;
}

static void stop_cluster(void *prepared)
{
    struct cluster *cluster = prepared;
    close(cluster->socket);
    waitpid(cluster->host, NULL, 0);
    free(cluster);
}

/* A message has its key as a small number, as a row of the csv workload does. */
static void mix_keys(weir_context *context, const void *records, void *results, size_t count,
                     void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        struct event event = ((const struct event *)records)[i];
        ((struct event *)results)[i] = (struct event){event.ts, mix(event.key), event.value};
    }
}

static void build_kafka(struct trial *trial)
{
    const struct cluster *cluster = trial->prepared;
    char url[sizeof cluster->brokers + sizeof WEIR_KAFKA_SCHEME "/" TOPIC];
    snprintf(url, sizeof url, WEIR_KAFKA_SCHEME "%s/" TOPIC, cluster->brokers);
    weir_kafka_source_options options = {.until_end = true};
    weir_stream *events =
        in_event_time(trial, weir_from_kafka(trial->job, event_type, url, &options));
    sum_and_tally(trial, weir_map(events, event_type, mix_keys, NULL));
}

static struct tally measure_messages(rd_kafka_queue_t *queue, size_t count)
{
    struct tally tally = {0};
    while (tally.results < count) {
        rd_kafka_message_t *messages[CONSUMED_AT_ONCE];
        size_t left = count - tally.results;
        ssize_t taken = rd_kafka_consume_batch_queue(
            queue, PATIENCE_MS, messages, left < CONSUMED_AT_ONCE ? left : CONSUMED_AT_ONCE);
        if (taken <= 0) {
            errx(EXIT_FAILURE, "the topic has too few messages");
        }
        for (ssize_t i = 0; i < taken; i++) {
            if (messages[i]->err) {
                errx(EXIT_FAILURE, "%s", rd_kafka_message_errstr(messages[i]));
            }
            tally.results++;
            tally.checksum += mix(messages[i]->len);
            rd_kafka_message_destroy(messages[i]);
        }
    }
    return tally;
}

/* Its queue has no limit to speak of, because a full one would stall it for a second. */
static struct outcome run_bare(const struct trial *trial)
{
    const struct cluster *cluster = trial->prepared;
    double started = seconds_now();
    rd_kafka_t *consumer = new_client(
        RD_KAFKA_CONSUMER,
        (const char *[]){"bootstrap.servers", cluster->brokers, "queued.min.messages", "10000000",
                         "queued.max.messages.kbytes", "2097151", "fetch.wait.max.ms", "10",
                         "enable.auto.offset.store", "false", "auto.offset.reset", "error",
                         "socket.nagle.disable", "true", NULL});
    rd_kafka_topic_t *topic = rd_kafka_topic_new(consumer, TOPIC, NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer);
    for (int32_t partition = 0; partition < cluster->partitions; partition++) {
        rd_kafka_consume_start_queue(topic, partition, 0, queue);
    }
    struct outcome outcome = {.tally = measure_messages(queue, trial->setup->recipe.events)};
    outcome.seconds = seconds_now() - started;

    for (int32_t partition = 0; partition < cluster->partitions; partition++) {
        rd_kafka_consume_stop(topic, partition);
    }
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(consumer);
    return outcome;
}

static struct tally expect_lengths(const struct trial *trial, const struct reference *reference)
{
    (void)trial;
    const struct recipe *recipe = &reference->recipe;
    struct tally tally = {.results = recipe->events};
    for (size_t source = 0; source < recipe->sources; source++) {
        for (size_t i = 0; i < source_length(recipe, source); i++) {
            char text[MESSAGE_SIZE];
            tally.checksum += mix(spell_message(text, draw_event(recipe, source, i)));
        }
    }
    return tally;
}

/* clang-format off */
const struct workload kafka_workloads[] = {
    {"kafka", "tumble from JSON in a topic of librdkafka's built-in cluster",
     TUMBLE, .recipe.events = 2000000, .prepare = start_cluster, .release = stop_cluster,
     .build = build_kafka, .measure = measure_sum},
    {"kafka-bare", "a librdkafka consumer that takes the same messages and decodes nothing",
     TUMBLE, .recipe.events = 2000000, .prepare = start_cluster, .release = stop_cluster,
     .run = run_bare, .expect = expect_lengths},
    {0},
};
/* clang-format on */
