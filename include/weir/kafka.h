/* Kafka topics as sources and sinks. These are in the weir_kafka component, on librdkafka.
 *
 * A topic is named as kafka://HOST:PORT,HOST:PORT/TOPIC. Zeroed options, or NULL, are the defaults.
 * The setters of weir/formats.h apply to both streams, and those of weir/source.h to a source. */
#ifndef WEIR_KAFKA_H
#define WEIR_KAFKA_H

#include <weir/context.h>
#include <weir/formats.h>

WEIR_BEGIN_DECLS

#define WEIR_KAFKA_SCHEME "kafka://"
#define WEIR_KAFKA_MAX_INSTANCES 1024

typedef struct {
    const char *properties_file; /* Of librdkafka's, with a NAME=VALUE on each line. */
    weir_notice_fn *notice;      /* Of trouble that is being waited out, from a client's thread. */
    void *user;
} weir_kafka_client_options;

/* This process is `number`, from 1, of `count` that run the same job. Zeroed, it is alone. */
typedef struct {
    unsigned number;
    unsigned count;
} weir_kafka_instance;

/* ---- Sources ---- */

typedef struct {
    weir_str key; /* Either may be missing. The record may point into them. */
    weir_str value;
    int64_t timestamp_ms; /* Or -1. */
    int64_t offset;
    int32_t partition;
} weir_kafka_message;

/* Fills the zeroed `record` and returns NULL. Or returns why the message is bad, which sends it to
 * WEIR_REJECTED, or "" to pass over it. The source's tasks call it concurrently. */
typedef const char *weir_kafka_decode_fn(weir_context *context, const weir_kafka_message *message,
                                         void *record, void *user);

/* What a source does about the watermarks that sinks have written to its topic. */
typedef enum {
    WEIR_KAFKA_REFUSE_WATERMARKS, /* It fails, since no bound covers the writers' drifting apart. */
    WEIR_KAFKA_FOLLOW_WATERMARKS, /* A partition's is its writers' least. Set weir_no_bound(). */
    WEIR_KAFKA_IGNORE_WATERMARKS,
} weir_kafka_watermarks;

typedef struct {
    weir_kafka_client_options client;
    bool from_end;  /* Without a checkpoint, skips what the topic holds as the job starts. */
    bool until_end; /* Replays the topic up to where it ends as the job starts. Or else is live. */
    const char *timestamp_field; /* A WEIR_TIME field to fill with the message's timestamp. */
    weir_kafka_watermarks watermarks;

    weir_kafka_decode_fn *decode; /* In place of JSON or CSV. */
    void *decode_user;

    /* Several instances divide the partitions. Each must then say what the job groups by, as for
     * weir_key_by, and fails unless the topic is partitioned by that. Or it must say that the job
     * groups nothing. */
    weir_kafka_instance instance;
    const char *key;
    bool groups_nothing;
} weir_kafka_source_options;

/* A source with a split for each partition. It waits for a broker to say how many there are. */
WEIR_API weir_stream *weir_from_kafka(weir_job *job, const weir_type *type, const char *url,
                                      const weir_kafka_source_options *options);

/* ---- Sinks ---- */

typedef struct {
    weir_kafka_client_options client;
    weir_format format; /* CSV, TSV or, by default, JSON. */
    const char *key;    /* The fields whose text, with commas between, is the message's key. */

    /* Also writes the job's watermark to every partition, for sources that follow it, and gives
     * each message its record's time. `instance` says which of the topic's writers this is. */
    bool watermarks;
    weir_kafka_instance instance;
} weir_kafka_sink_options;

/* Writes a message for each record, at least once, to the partition that Java's client would. */
WEIR_API weir_stream *weir_to_kafka(weir_stream *stream, const char *url,
                                    const weir_kafka_sink_options *options);

WEIR_END_DECLS

#endif
