/* One task, on a thread of its own, hands records to librdkafka and waits when that is full. Any
 * delivery that fails stops the job, so a flush that ends with the job still well is a success. */
#include <weir/checkpoint.h>
#include <weir/kafka.h>
#include <weir/messages.h>
#include <weir/stream.h>

#include "operators/kafka/chore.h"
#include "operators/kafka/client.h"
#include "operators/kafka/key.h"
#include "operators/kafka/marks.h"

/* For a reader that starts after the last change, or once that has expired. */
#define REPEAT_MARK_MS 10000
#define ROOM_WAIT_MS 2

static const struct property properties[] = {
    {"message.timeout.ms", "0", BY_DEFAULT}, /* No limit, so that an outage is waited out. */
    {"queue.buffering.max.kbytes", "65536", BY_DEFAULT},
    {"enable.idempotence", "true", ALWAYS},
    {"enable.gapless.guarantee", "true", ALWAYS}, /* No mark may pass a record that failed. */
    {"acks", "all", ALWAYS},
    {"partitioner", "murmur2_random", ALWAYS},
    {"delivery.report.only.error", "true", ALWAYS},
    {0},
};

struct sink {
    struct client client;
    weir_stream *stream;
    size_t record_size;
    struct key key;
    weir_encoder *encoder;

    bool sends_marks;
    weir_kafka_instance writer;
    uint32_t batches;       /* Those with no key take turns among the partitions. */
    struct chore announcer; /* Sends a mark when the watermark or the activity has changed. */
    /* The task stores it after producing the records before it, so any thread may send it. */
    _Atomic(weir_time) watermark;
    bool input_is_over;
    bool has_said_ended;  /* In this run or an earlier one. */
    struct progress sent; /* The announcer's, until that is stopped. */
    int64_t repeat_at_ms;
};

/* Whether a message that met `error` should be offered again, now that there may be room. */
static bool await_room(const struct client *client, rd_kafka_resp_err_t error)
{
    if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        rd_kafka_flush(client->handle, ROOM_WAIT_MS);
    } else if (error) {
        /* After a fatal error, `error` says only that there was one. */
        char cause[CLIENT_TEXT_SIZE];
        bool is_fatal = rd_kafka_fatal_error(client->handle, cause, sizeof cause);
        client_fail(client, WEIR_FAILED, "a message cannot be sent: %s",
                    is_fatal ? cause : rd_kafka_err2str(error));
    }
    return error && client_is_wanted(client);
}

/* ---- Marks ---- */

static void send_mark(struct sink *sink, struct progress progress)
{
    const struct client *client = &sink->client;
    char text[MARK_TEXT_SIZE];
    mark_spell((struct topic_mark){sink->writer, progress}, text);
    for (int32_t partition = 0; partition < client->partition_count; partition++) {
        while (await_room(client, rd_kafka_producev(client->handle, RD_KAFKA_V_RKT(client->topic),
                                                    RD_KAFKA_V_PARTITION(partition),
                                                    RD_KAFKA_V_HEADER(MARK_HEADER, text, -1),
                                                    RD_KAFKA_V_END))) {
        }
    }
    sink->sent = progress;
    sink->repeat_at_ms = monotonic_ms() + REPEAT_MARK_MS;
}

static bool is_idle(const weir_stream *stream)
{
    bool idle = false;
    for (size_t input = 0; input < weir_task_input_count(stream, 0); input++) {
        weir_activity activity = weir_task_input_activity(stream, 0, input);
        if (activity == WEIR_ACTIVE) {
            return false;
        }
        idle |= activity == WEIR_IDLE;
    }
    return idle;
}

static void announce(void *user)
{
    struct sink *sink = user;
    struct progress now = {.activity = is_idle(sink->stream) ? WEIR_IDLE : WEIR_ACTIVE};
    now.watermark = atomic_load(&sink->watermark);
    bool is_due =
        monotonic_ms() >= sink->repeat_at_ms && rd_kafka_outq_len(sink->client.handle) == 0;
    if (is_due || now.watermark != sink->sent.watermark || now.activity != sink->sent.activity) {
        send_mark(sink, now);
    }
}

static void note_watermark(size_t task, weir_time watermark, void *user)
{
    (void)task;
    struct sink *sink = user;
    if (watermark == WEIR_TIME_MAX) {
        sink->input_is_over = true;
    } else {
        atomic_store(&sink->watermark, watermark);
    }
}

/* A writer that was drained will be back, so its readers must go on waiting for it. */
static void send_last_mark(struct sink *sink, weir_context *context)
{
    chore_stop(&sink->announcer);
    if (!sink->has_said_ended && client_is_wanted(&sink->client)) {
        sink->has_said_ended = !weir_draining(context);
        send_mark(sink, (struct progress){atomic_load(&sink->watermark),
                                          sink->has_said_ended ? WEIR_ENDED : WEIR_ACTIVE});
    }
    sink->input_is_over = false;
}

/* ---- Records ---- */

/* Marks must reach every partition that records can, so they both keep to the first count. */
static int32_t choose_partition(const struct sink *sink, weir_str key)
{
    const struct client *client = &sink->client;
    if (!sink->sends_marks) {
        return RD_KAFKA_PARTITION_UA;
    }
    if (!key.data) {
        return (int32_t)(sink->batches % (uint32_t)client->partition_count);
    }
    return rd_kafka_msg_partitioner_murmur2(client->topic, key.data, key.length,
                                            client->partition_count, NULL, NULL);
}

/* Zero stands for the clock. Brokers expire messages by timestamp, so old events could vanish at
 * once if they had their own, but for the marks among them. */
static int64_t choose_timestamp_ms(const struct sink *sink, weir_time time)
{
    return sink->sends_marks && time > 0 ? time / WEIR_MILLISECONDS : 0;
}

static void write_records(weir_context *context, const void *records, size_t count, void *user)
{
    struct sink *sink = user;
    const struct client *client = &sink->client;
    sink->encoder = sink->encoder ? sink->encoder : weir_encoder_new(sink->stream);
    sink->batches++;
    for (size_t i = 0; i < count && client_is_wanted(client); i++) {
        const void *record = (const char *)records + i * sink->record_size;
        weir_str key = sink->key.count ? key_text(&sink->key, context, record) : (weir_str){0};
        weir_str value = weir_encode(sink->encoder, record);
        int32_t partition = choose_partition(sink, key);
        int64_t timestamp_ms = choose_timestamp_ms(sink, weir_time_of(context, i));
        while (client_is_wanted(client) &&
               await_room(client,
                          rd_kafka_producev(client->handle, RD_KAFKA_V_RKT(client->topic),
                                            RD_KAFKA_V_PARTITION(partition),
                                            RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                            RD_KAFKA_V_KEY(key.data, key.length),
                                            RD_KAFKA_V_VALUE((void *)value.data, value.length),
                                            RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_END))) {
        }
    }
}

/* A message is outstanding until its report has been checked. */
static void settle(weir_context *context, void *user)
{
    struct sink *sink = user;
    if (sink->input_is_over) {
        send_last_mark(sink, context);
    }
    while (client_is_wanted(&sink->client) &&
           rd_kafka_flush(sink->client.handle, CHORE_PERIOD_MS) == RD_KAFKA_RESP_ERR__TIMED_OUT) {
    }
}

static void save_sink(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    const struct sink *sink = user;
    settle(context, user);
    weir_save_state(context, &sink->has_said_ended, sizeof sink->has_said_ended);
}

/* The first mark tells readers how many writers to wait for, so it comes before any record. */
static void open_sink(weir_context *context, void *user)
{
    struct sink *sink = user;
    weir_str saved = weir_saved_state(sink->stream, 0);
    sink->has_said_ended = saved.length > 0 && saved.data[0];
    if (sink->sends_marks && !sink->has_said_ended) {
        send_mark(sink, NO_PROGRESS);
        chore_start(&sink->announcer, weir_context_job(context), announce, sink);
    }
}

static void close_sink(weir_context *context, void *user)
{
    struct sink *sink = user;
    settle(context, sink);
    chore_stop(&sink->announcer);
}

static void free_sink(weir_job *job, void *user)
{
    (void)job;
    struct sink *sink = user;
    weir_encoder_free(sink->encoder);
}

weir_stream *weir_to_kafka(weir_stream *stream, const char *url,
                           const weir_kafka_sink_options *options)
{
    weir_kafka_sink_options chosen = options ? *options : (weir_kafka_sink_options){0};
    const weir_type *type = weir_stream_type(stream);
    weir_job *job = weir_stream_job(stream);
    struct sink *sink = type ? weir_job_alloc(job, sizeof *sink) : NULL;
    if (!sink || !instance_check(job, &chosen.instance) ||
        !key_init(&sink->key, job, type, chosen.key) ||
        !weir_job_on(job, WEIR_JOB_FREED, free_sink, sink)) {
        return NULL;
    }
    sink->record_size = type->size;
    sink->sends_marks = chosen.watermarks;
    sink->writer = chosen.instance;
    sink->watermark = WEIR_TIME_MIN;
    sink->stream = weir_to_messages(stream, chosen.format, write_records, sink);
    if (!client_open(&sink->client, job, RD_KAFKA_PRODUCER, url, &chosen.client, properties)) {
        return NULL;
    }
    weir_set_name(sink->stream, sink->client.topic_name);
    weir_set_blocking(sink->stream);
    weir_on_open(sink->stream, open_sink);
    weir_on_save(sink->stream, save_sink);
    weir_on_close(sink->stream, close_sink);
    weir_add_identity(sink->stream, "writes topic %s", sink->client.topic_name);
    if (sink->sends_marks) {
        weir_add_identity(sink->stream, "with watermarks, as writer %u/%u", sink->writer.number,
                          sink->writer.count);
        weir_on_watermark(sink->stream, note_watermark, sink);
    }
    return sink->stream;
}
