#include "operators/kafka/client.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "operators/kafka/chore.h"

#define LONGEST_TOPIC_NAME 249
#define FIRST_REQUEST_MS 250
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool client_fail(const struct client *client, weir_status status, const char *format, ...)
{
    char text[2 * CLIENT_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    secrets_hide(client->secrets, text);
    weir_job_fail(client->job, status, "%s: %s", client->url, text);
    return false;
}

bool instance_check(weir_job *job, weir_kafka_instance *instance)
{
    if (instance->number == 0 && instance->count == 0) {
        *instance = (weir_kafka_instance){1, 1};
    }
    if (instance->number == 0 || instance->number > instance->count ||
        instance->count > WEIR_KAFKA_MAX_INSTANCES) {
        weir_job_fail(job, WEIR_INVALID,
                      "there is no instance %u of %u: they count from 1, and are at most %d",
                      instance->number, instance->count, WEIR_KAFKA_MAX_INSTANCES);
    }
    return weir_job_status(job) == WEIR_OK;
}

/* ---- Events, on librdkafka's background thread ---- */

static void check_deliveries(const struct client *client, rd_kafka_event_t *event)
{
    for (const rd_kafka_message_t *message; (message = rd_kafka_event_message_next(event));) {
        if (message->err) {
            client_fail(client, WEIR_FAILED, "a message was not delivered: %s",
                        rd_kafka_err2str(message->err));
        }
    }
}

static void note_trouble(struct client *client, rd_kafka_event_t *event)
{
    rd_kafka_resp_err_t error = rd_kafka_event_error(event);
    char text[CLIENT_TEXT_SIZE];
    snprintf(text, sizeof text, "%s", rd_kafka_event_error_string(event));
    secrets_hide(client->secrets, text);
    atomic_fetch_add(&client->troubles, 1);
    if (rd_kafka_event_error_is_fatal(event)) {
        client_fail(client, WEIR_FAILED, "%s", text);
        return;
    }
    if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        return; /* Each has said why. */
    }
    pthread_mutex_lock(&client->lock);
    memcpy(client->last_trouble, text, sizeof text);
    pthread_mutex_unlock(&client->lock);
    if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR__SSL) {
        atomic_store(&client->refused, true);
    }
    if (client->notice) {
        client->notice(text, client->notice_user);
    }
}

static void take_event(rd_kafka_t *handle, rd_kafka_event_t *event, void *client)
{
    (void)handle;
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR) {
        check_deliveries(client, event);
    } else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) {
        note_trouble(client, event);
    }
    rd_kafka_event_destroy(event);
}

/* ---- Questions ---- */

int64_t client_property(const struct client *client, const char *name)
{
    char value[32] = "";
    size_t size = sizeof value;
    rd_kafka_conf_get(rd_kafka_conf(client->handle), name, value, &size);
    return strtoll(value, NULL, 10);
}

bool client_start_fetching(const struct client *client, int32_t partition, int64_t offset,
                           rd_kafka_queue_t *queue)
{
    return rd_kafka_consume_start_queue(client->topic, partition, offset, queue) == 0 ||
           client_fail(client, WEIR_FAILED, "%s", rd_kafka_err2str(rd_kafka_last_error()));
}

rd_kafka_resp_err_t ask_partition_count(struct client *client, int timeout_ms, void *answer)
{
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(client->handle, false, client->topic, &metadata, timeout_ms);
    if (error) {
        return error;
    }
    error = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (!error && metadata->topics->partition_cnt == 0) {
        error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    if (!error) {
        *(int32_t *)answer = metadata->topics->partition_cnt;
    }
    rd_kafka_metadata_destroy(metadata);
    return error;
}

/* A broker that makes a topic for a producer may say at first that there is none. */
static bool is_final(const struct client *client, rd_kafka_resp_err_t error)
{
    return error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
           (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
            rd_kafka_type(client->handle) == RD_KAFKA_CONSUMER);
}

bool client_insist(struct client *client, question_fn *ask, void *answer)
{
    int64_t deadline_ms =
        monotonic_ms() + client_property(client, "socket.connection.setup.timeout.ms");
    rd_kafka_resp_err_t error;
    for (int timeout_ms = FIRST_REQUEST_MS; (error = ask(client, timeout_ms, answer));
         timeout_ms = timeout_ms < CLIENT_REQUEST_MS ? 2 * timeout_ms : timeout_ms) {
        if (is_final(client, error) || atomic_load(&client->refused) ||
            monotonic_ms() >= deadline_ms || !client_is_wanted(client)) {
            pthread_mutex_lock(&client->lock);
            bool unreached = error < RD_KAFKA_RESP_ERR__END && client->last_trouble[0];
            client_fail(client, WEIR_FAILED, "%s",
                        unreached ? client->last_trouble : rd_kafka_err2str(error));
            pthread_mutex_unlock(&client->lock);
            return false;
        }
        poll(NULL, 0, CHORE_PERIOD_MS);
    }
    return true;
}

/* ---- Opening and closing ---- */

/* Returns the brokers. A URL that is refused is not quoted, in case it holds a password. */
static const char *take_url(struct client *client, const char *url)
{
    weir_job *job = client->job;
    const size_t scheme = strlen(WEIR_KAFKA_SCHEME);
    bool has_scheme = url && strncmp(url, WEIR_KAFKA_SCHEME, scheme) == 0;
    char *rest = has_scheme ? weir_job_strdup(job, url + scheme) : NULL;
    const char *brokers = strsep(&rest, "/");
    if (has_scheme && strpbrk(url, "@?")) {
        weir_job_fail(job, WEIR_INVALID,
                      "a kafka:// URL takes no user, password or query; they go in a file of "
                      "properties");
    } else if (!brokers || !*brokers || !rest || !*rest ||
               brokers[strspn(brokers, ALPHANUMERIC "._-:,[]%")]) {
        weir_job_fail(job, WEIR_INVALID, "a topic is named as kafka://HOST:PORT/TOPIC");
    } else if (rest[strspn(rest, ALPHANUMERIC "._-")] || strlen(rest) > LONGEST_TOPIC_NAME) {
        weir_job_fail(job, WEIR_INVALID,
                      "a topic's name is up to %d letters, digits, dots, dashes and underscores",
                      LONGEST_TOPIC_NAME);
    } else {
        client->url = weir_job_strdup(job, url);
        client->topic_name = rest;
    }
    return client_is_wanted(client) ? brokers : NULL;
}

static void set_properties(const struct client *client, rd_kafka_conf_t *conf,
                           const struct property *properties, unsigned when)
{
    char complaint[CLIENT_TEXT_SIZE];
    for (const struct property *each = properties; each->name; each++) {
        if (each->when == when && rd_kafka_conf_set(conf, each->name, each->value, complaint,
                                                    sizeof complaint) != RD_KAFKA_CONF_OK) {
            client_fail(client, WEIR_FAILED, "%s", complaint);
        }
    }
}

static bool configure(struct client *client, rd_kafka_conf_t *conf, const char *brokers,
                      const char *path, const struct property *properties)
{
    const struct property common[] = {
        {"client.id", "weir", BY_DEFAULT},
        {"socket.keepalive.enable", "true", BY_DEFAULT},
        {"socket.nagle.disable", "true", BY_DEFAULT},
        {"bootstrap.servers", brokers, ALWAYS},
        {0},
    };
    set_properties(client, conf, common, BY_DEFAULT);
    set_properties(client, conf, properties, BY_DEFAULT);
    if (path) {
        properties_load(client->job, path, conf, &client->secrets);
    }
    set_properties(client, conf, common, ALWAYS);
    set_properties(client, conf, properties, ALWAYS);
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
    rd_kafka_conf_set_background_event_cb(conf, take_event);
    return client_is_wanted(client);
}

static void serve_events_in_background(rd_kafka_t *handle)
{
    rd_kafka_queue_t *events = rd_kafka_queue_get_main(handle);
    rd_kafka_queue_t *background = rd_kafka_queue_get_background(handle);
    rd_kafka_queue_forward(events, background);
    rd_kafka_queue_destroy(background);
    rd_kafka_queue_destroy(events);
}

static void close_client(weir_job *job, void *user)
{
    (void)job;
    struct client *client = user;
    if (client->topic) {
        rd_kafka_topic_destroy(client->topic);
    }
    if (client->handle) {
        rd_kafka_destroy(client->handle);
    }
}

/* Brokers go by many names, so only a cluster's id tells that two URLs are one topic. */
static bool form_a_loop(const struct client *a, const struct client *b)
{
    bool same_cluster = a->cluster && b->cluster ? strcmp(a->cluster, b->cluster) == 0
                                                 : strcmp(a->url, b->url) == 0;
    return same_cluster && strcmp(a->topic_name, b->topic_name) == 0 &&
           rd_kafka_type(a->handle) != rd_kafka_type(b->handle);
}

static bool join_other_clients(struct client *client)
{
    char *id = rd_kafka_clusterid(client->handle, 0);
    client->cluster = id ? weir_job_strdup(client->job, id) : NULL;
    rd_kafka_mem_free(client->handle, id);
    for (struct client *other = weir_job_find(client->job, close_client); other != client;
         other = other->next) {
        other->next = other->next ? other->next : client;
        if (form_a_loop(client, other)) {
            return client_fail(client, WEIR_INVALID, "a topic cannot be both input and output");
        }
    }
    return client_is_wanted(client);
}

bool client_open(struct client *client, weir_job *job, rd_kafka_type_t type, const char *url,
                 const weir_kafka_client_options *options, const struct property *properties)
{
    *client = (struct client){.job = job,
                              .notice = options->notice,
                              .notice_user = options->user,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    const char *brokers = take_url(client, url);
    if (!brokers || !weir_job_on(job, WEIR_JOB_FREED, close_client, client)) {
        return false;
    }
    char complaint[CLIENT_TEXT_SIZE] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (configure(client, conf, brokers, options->properties_file, properties)) {
        client->handle = rd_kafka_new(type, conf, complaint, sizeof complaint);
    }
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        return client_fail(client, WEIR_INVALID, "%s", complaint);
    }
    serve_events_in_background(client->handle);
    client->topic = rd_kafka_topic_new(client->handle, client->topic_name, NULL);
    if (!client->topic) {
        return client_fail(client, WEIR_INVALID, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    }
    return client_insist(client, ask_partition_count, &client->partition_count) &&
           join_other_clients(client);
}
