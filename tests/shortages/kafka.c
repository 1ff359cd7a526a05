/* Jobs that write and read a topic of librdkafka's built-in cluster, in which each of the Kafka
 * component's own calls for memory or a thread fails in turn. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <weir/kafka.h>

#include "tests/core/fixture.h"

#define PROPERTIES "linger.ms=0\nsasl.password=unused\n"

static atomic_long calls_to_go;
static rd_kafka_t *host;
static rd_kafka_mock_cluster_t *cluster;
static char url[128];
static char properties_file[32];
static int properties_fd;

bool runs_short(weir_job *failing);

bool runs_short(weir_job *failing)
{
    if (atomic_fetch_sub(&calls_to_go, 1) != 1) {
        return false;
    }
    if (failing) {
        weir_job_fail(failing, WEIR_NO_MEMORY, "out of memory");
    }
    errno = ENOMEM;
    return true;
}

static void start_cluster(void)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);
    cluster = rd_kafka_mock_cluster_new(host, 1);
    ck_assert_ptr_nonnull(cluster);
    snprintf(url, sizeof url, "kafka://%s/readings", rd_kafka_mock_cluster_bootstraps(cluster));

    properties_fd = memfd_create("properties", MFD_CLOEXEC);
    ck_assert_int_gt(write(properties_fd, PROPERTIES, strlen(PROPERTIES)), 0);
    snprintf(properties_file, sizeof properties_file, "/proc/self/fd/%d", properties_fd);
}

static void stop_cluster(void)
{
    close(properties_fd);
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
}

static weir_stream *write_topic(void)
{
    weir_kafka_sink_options options = {
        .client.properties_file = properties_file, .key = "sensor", .watermarks = true};
    return weir_to_kafka(replayed("1 a, 2 b, 3 c, 4 d, 5 e, 6 f, 7 g, 8 h", weir_seconds(0)), url,
                         &options);
}

/* As one of two instances, so that it checks the keys of the other's partitions too. */
static weir_stream *read_topic(void)
{
    weir_kafka_source_options options = {.client.properties_file = properties_file,
                                         .until_end = true,
                                         .watermarks = WEIR_KAFKA_FOLLOW_WATERMARKS,
                                         .instance = {1, 2},
                                         .key = "sensor"};
    weir_stream *source = weir_from_kafka(job, &reading_type, url, &options);
    weir_set_event_time(source, "time", weir_no_bound());
    weir_discard(source);
    return source;
}

/* How many records the stream took, or -1 if the job failed for want of what it was denied. */
static int64_t attempt(weir_stream *(*build)(void), long failing_call)
{
    free_job();
    new_job();
    atomic_store(&calls_to_go, failing_call);
    weir_stream *stream = build();
    if (weir_job_run(job) == WEIR_OK) {
        return (int64_t)weir_stat(stream, WEIR_STAT_IN);
    }
    const char *error = weir_job_error(job);
    ck_assert_msg(strstr(error, "out of memory") || strstr(error, "Cannot allocate memory"),
                  "call %ld: %s", failing_call, error);
    return -1;
}

TEST_EACH(a_job_with_a_topic_says_what_it_lacked, 2)
{
    weir_stream *(*build)(void) = variant == 0 ? write_topic : read_topic;
    start_cluster();
    ck_assert_int_eq(attempt(write_topic, 0), 8);
    int64_t usual = attempt(build, 0);
    ck_assert_int_gt(usual, 0);
    long failures = 0;
    for (long call = 1; atomic_load(&calls_to_go) <= 0; call++) {
        int64_t taken = attempt(build, call);
        ck_assert_msg(taken == -1 || taken == usual, "call %ld lost records", call);
        failures += taken == -1;
    }
    ck_assert_int_gt(failures, 10);
    free_job();
    stop_cluster();
}
