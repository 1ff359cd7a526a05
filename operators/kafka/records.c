/* Makes records of messages, and checks their keys. */
#include <inttypes.h>
#include <string.h>

#include "operators/kafka/source.h"

static weir_str value_of(const rd_kafka_message_t *message)
{
    return (weir_str){message->payload, message->len};
}

static weir_str str_of(const char *text)
{
    return (weir_str){text, strlen(text)};
}

static weir_decoded decode_as_text(struct partition *partition, rd_kafka_message_t *const *messages,
                                   size_t count)
{
    weir_str values[READ_MESSAGES];
    for (size_t i = 0; i < count; i++) {
        values[i] = value_of(messages[i]);
    }
    if (!partition->decoder) {
        partition->decoder = weir_decoder_new(partition->source->stream);
    }
    return partition->decoder ? weir_decode(partition->decoder, values, count) : (weir_decoded){0};
}

static void reject(const struct partition *partition, weir_context *context,
                   const rd_kafka_message_t *message, weir_str reason)
{
    if (reason.length > 0) {
        weir_rejection rejection = {str_of(partition->name), message->offset, reason,
                                    value_of(message)};
        weir_reject(context, &rejection);
    }
}

/* It stops after the first message that gives no record, whose reason it returns too. */
static weir_decoded decode_as_user_does(struct partition *partition, weir_context *context,
                                        rd_kafka_message_t *const *messages, size_t count)
{
    const struct topic_source *source = partition->source;
    weir_decoded decoded = {.records = partition->records};
    for (; decoded.count < count; decoded.count++) {
        const rd_kafka_message_t *message = messages[decoded.count];
        weir_kafka_message given = {{message->key, message->key_len},
                                    value_of(message),
                                    rd_kafka_message_timestamp(message, NULL),
                                    message->offset,
                                    message->partition};
        void *record = partition->records + decoded.count * source->record_size;
        memset(record, 0, source->record_size);
        const char *reason =
            source->options.decode(context, &given, record, source->options.decode_user);
        if (reason) {
            decoded.reason = str_of(reason);
            break;
        }
    }
    return decoded;
}

static bool set_timestamp(const weir_field *field, const rd_kafka_message_t *message, char *record)
{
    int64_t timestamp_ms = rd_kafka_message_timestamp(message, NULL);
    if (timestamp_ms < 0 || timestamp_ms >= WEIR_TIME_MAX / WEIR_MILLISECONDS) {
        return false;
    }
    *(int64_t *)(record + field->offset) = timestamp_ms * WEIR_MILLISECONDS / field->unit;
    return true;
}

static bool check_key(struct topic_source *source, weir_context *context,
                      const rd_kafka_message_t *message, const void *record)
{
    weir_str own = key_text(&source->key, context, record);
    weir_str given = key_of(message);
    if (!own.data) {
        return false;
    }
    if (own.length != given.length || memcmp(own.data, given.data, own.length) != 0) {
        return client_fail(&source->client, WEIR_FAILED,
                           "partition %" PRId32 ", offset %" PRId64
                           ": the record's key is \"%.*s\" "
                           "but the message's is \"%.*s\", so a key could be split between "
                           "instances (re-key the topic through another)",
                           message->partition, message->offset, QUOTED(own), QUOTED(given));
    }
    return placement_check(&source->placement, message);
}

size_t records_give(struct partition *partition, weir_context *context,
                    rd_kafka_message_t *const *messages, size_t count)
{
    struct topic_source *source = partition->source;
    weir_decoded decoded = source->options.decode
                               ? decode_as_user_does(partition, context, messages, count)
                               : decode_as_text(partition, messages, count);
    size_t kept = 0;
    char *record = decoded.records;
    for (; kept < decoded.count; kept++, record += source->record_size) {
        if (source->timestamp_field.size &&
            !set_timestamp(&source->timestamp_field, messages[kept], record)) {
            decoded.reason = str_of("the message has no timestamp between 1970 and 2262");
            break;
        }
        if (source->key.count && !check_key(source, context, messages[kept], record)) {
            return 1;
        }
    }
    if (kept > 0) {
        weir_note_line(context, 0, messages[0]->offset);
        /* No checkpoint falls among produced records, so none is read twice on resuming. */
        weir_produce(context, decoded.records, kept);
    }
    if (kept > 0 && !decoded.reason.data) {
        return kept;
    }
    reject(partition, context, messages[kept], decoded.reason);
    return kept + 1;
}
