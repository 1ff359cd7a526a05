/* Hosts librdkafka's built-in cluster on loopback or, given brokers, administers theirs.
 *
 * It prints the brokers, and then answers each line of standard input with "ok" or an error.
 * The answer to "replace" is the brokers of a new cluster. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#define BROKERS 2
#define ADMIN_TIMEOUT_MS 30000
#define PRODUCE_REQUEST 0
#define METADATA_REQUEST 3

static char complaint[512];

static rd_kafka_resp_err_t administer(rd_kafka_t *client, const char *verb, const char *topic,
                                      int count)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    if (strcmp(verb, "create") == 0) {
        rd_kafka_NewTopic_t *request =
            rd_kafka_NewTopic_new(topic, count, -1, complaint, sizeof complaint);
        rd_kafka_CreateTopics(client, &request, 1, NULL, queue);
        rd_kafka_NewTopic_destroy(request);
    } else {
        rd_kafka_DeleteTopic_t *request = rd_kafka_DeleteTopic_new(topic);
        rd_kafka_DeleteTopics(client, &request, 1, NULL, queue);
        rd_kafka_DeleteTopic_destroy(request);
    }
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, ADMIN_TIMEOUT_MS);
    rd_kafka_resp_err_t error = event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (!error && rd_kafka_event_CreateTopics_result(event)) {
        size_t results = 0;
        error = rd_kafka_topic_result_error(*rd_kafka_CreateTopics_result_topics(
            rd_kafka_event_CreateTopics_result(event), &results));
    }
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    return error;
}

/* `number` is a count of partitions, a broker or an error code. Partition p is led by broker
 * 1 + p % BROKERS. */
static rd_kafka_resp_err_t direct(rd_kafka_mock_cluster_t *cluster, const char *verb,
                                  const char *topic, int number)
{
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (strcmp(verb, "create") == 0) {
        error = rd_kafka_mock_topic_create(cluster, topic, number, 1);
        for (int partition = 0; !error && partition < number; partition++) {
            error = rd_kafka_mock_partition_set_leader(cluster, topic, partition,
                                                       1 + partition % BROKERS);
        }
    } else if (strcmp(verb, "down") == 0) {
        error = rd_kafka_mock_broker_set_down(cluster, number);
    } else if (strcmp(verb, "up") == 0) {
        error = rd_kafka_mock_broker_set_up(cluster, number);
    } else if (strcmp(verb, "slow") == 0) {
        error = rd_kafka_mock_broker_set_rtt(cluster, BROKERS, number);
    } else if (strcmp(verb, "spoil") == 0) {
        rd_kafka_mock_topic_set_error(cluster, topic, number);
    } else if (strcmp(verb, "refuse") == 0) {
        rd_kafka_mock_push_request_errors(cluster, PRODUCE_REQUEST, 1, number);
    } else if (strcmp(verb, "delete") != 0) {
        error = RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
    }
    return error;
}

static rd_kafka_mock_cluster_t *host(rd_kafka_t *client)
{
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(client, BROKERS);
    if (!cluster) {
        errx(EXIT_FAILURE, "the built-in cluster did not start");
    }
    /* The version that the tests' relay can read. */
    rd_kafka_mock_set_apiversion(cluster, METADATA_REQUEST, 0, 2);
    return cluster;
}

int main(int argc, char **argv)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, complaint, sizeof complaint);
    if (!client || (argc > 1 && rd_kafka_brokers_add(client, argv[1]) == 0)) {
        errx(EXIT_FAILURE, "no cluster: %s", complaint);
    }
    rd_kafka_mock_cluster_t *cluster = argc == 1 ? host(client) : NULL;
    setlinebuf(stdout);
    puts(cluster ? rd_kafka_mock_cluster_bootstraps(cluster) : argv[1]);

    char verb[16];
    char topic[256];
    char number[16];
    while (scanf("%15s %255s %15s", verb, topic, number) == 3) {
        if (cluster && strcmp(verb, "replace") == 0) {
            /* A cluster's id is its address, so the old one must outlive the making of the new. */
            rd_kafka_mock_cluster_t *old = cluster;
            cluster = host(client);
            rd_kafka_mock_cluster_destroy(old);
            puts(rd_kafka_mock_cluster_bootstraps(cluster));
            continue;
        }
        int value = (int)strtol(number, NULL, 10);
        rd_kafka_resp_err_t error =
            cluster ? direct(cluster, verb, topic, value) : administer(client, verb, topic, value);
        puts(error ? rd_kafka_err2str(error) : "ok");
    }
    if (cluster) {
        rd_kafka_mock_cluster_destroy(cluster);
    }
    rd_kafka_destroy(client);
    return EXIT_SUCCESS;
}
