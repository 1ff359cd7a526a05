/* A source: a split for each of this instance's partitions, and a monitor that asks the brokers
 * what the tasks cannot wait to hear.
 *
 * Instance I of N has partitions I-1, I-1+N and so on, as its splits 0, 1 and so on. */
#ifndef WEIR_KAFKA_SOURCE_H
#define WEIR_KAFKA_SOURCE_H

#include <weir/messages.h>

#include "operators/kafka/chore.h"
#include "operators/kafka/client.h"
#include "operators/kafka/key.h"
#include "operators/kafka/marks.h"
#include "operators/kafka/placement.h"

#define READ_MESSAGES 512

#define SOURCE_DAMAGED "what the checkpoint holds of it is damaged"

/* The offsets that a run sets out to read. The end is the first run's, or INT64_MAX if live. */
struct range {
    int64_t start;
    int64_t end;
};

/* Where a partition stands, as a checkpoint has it. */
struct position {
    int64_t next;
    struct progress merged; /* Of its writers, if the source follows them. */
    uint64_t writer_count;
    struct progress writers[];
};

/* It belongs to the task that reads it. */
struct partition {
    struct topic_source *source;
    int32_t number;
    char name[WEIR_NAME_SIZE];
    struct range range;
    struct position *position;
    _Atomic(int64_t) known_end; /* The monitor's latest news of it. */

    rd_kafka_queue_t *queue;
    bool wakes_source;
    bool at_end; /* librdkafka has said so, and sent nothing since. */
    size_t unreported_messages;
    size_t unreported_bytes;

    /* Those from `taken` on are still to be read. */
    rd_kafka_message_t *messages[READ_MESSAGES];
    size_t count;
    size_t taken;

    weir_decoder *decoder;
    char *records; /* For the user's decoder. */
};

struct topic_source {
    struct client client;
    weir_stream *stream;
    weir_kafka_source_options options;
    size_t record_size;
    weir_field timestamp_field; /* Its size is 0 if there is none. */
    struct key key;             /* It has no fields unless they are to be checked. */
    struct placement placement;

    /* By split. Those past the first are added by their tasks, as `split_count` rises. */
    _Atomic(struct partition *) *partitions;
    size_t first_split_count;
    atomic_size_t split_count;
    atomic_size_t unfinished;

    struct chore monitor;
    int64_t recount_at_ms;
    atomic_uint troubles_outlived; /* The client's, when the ends were last known. */
    atomic_bool has_room;          /* A partition's queue may have stopped being full. */
    size_t queue_messages;         /* The most that each holds. */
    size_t queue_bytes;
};

static inline bool source_follows_writers(const struct topic_source *source)
{
    return source->options.watermarks == WEIR_KAFKA_FOLLOW_WATERMARKS;
}

static inline int32_t source_partition_at(const struct topic_source *source, size_t split)
{
    weir_kafka_instance instance = source->options.instance;
    return (int32_t)(split * instance.count + instance.number - 1);
}

/* Whether its partitions may grow in number, or that is an error. */
bool source_accepts_count(const struct topic_source *source, int32_t earlier, int32_t now);

/* ---- partition.c ---- */

/* Starts fetching, from `saved` if that is not missing. NULL, with an error, on failure. */
struct partition *partition_open(struct topic_source *source, size_t split, struct range range,
                                 weir_str saved);
void partition_free(struct partition *partition);

weir_read_fn partition_read;

/* ---- records.c ---- */

/* Gives the job the first one or more of `count` messages, none of which is a mark or an error, and
 * returns how many. */
size_t records_give(struct partition *partition, weir_context *context,
                    rd_kafka_message_t *const *messages, size_t count);

/* ---- monitor.c ---- */

/* The first or the next offset of each of the first `count` splits. */
struct offsets {
    const struct topic_source *source;
    int64_t which; /* RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END. */
    size_t count;
    int64_t *of;
};

question_fn ask_offsets;

void monitor_start(struct topic_source *source);

/* Whether a connection has failed since the partitions' ends were last known. */
bool monitor_is_cut_off(const struct topic_source *source);

#endif
