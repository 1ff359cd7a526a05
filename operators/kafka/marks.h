/* Watermarks that cross a topic.
 *
 * Each writer sends its marks to every partition, in order with its records, so a partition is to
 * its reader what a bundle of channels is to a task. A mark is a message with no key or value, and
 * a header such as
 *
 *     weir-watermark: 2/3 active 1700000040000000000 */
#ifndef WEIR_KAFKA_MARKS_H
#define WEIR_KAFKA_MARKS_H

#include <librdkafka/rdkafka.h>

#include <weir/kafka.h>
#include <weir/stats.h>

#define MARK_HEADER "weir-watermark"
#define MARK_TEXT_SIZE 64

/* It has no padding, because checkpoints hold it. */
struct progress {
    weir_time watermark;
    int64_t activity; /* A weir_activity. */
};

#define NO_PROGRESS ((struct progress){WEIR_TIME_MIN, WEIR_ACTIVE})

struct topic_mark {
    weir_kafka_instance writer;
    struct progress progress;
};

void mark_spell(struct topic_mark mark, char text[MARK_TEXT_SIZE]);

/* The text of the message's mark, which is missing if it is not one. */
weir_str mark_in(const rd_kafka_message_t *message);

bool mark_parse(weir_str text, struct topic_mark *mark);

/* What a partition's writers amount to, by the rule for a task's inputs, given that the watermark
 * has reached `watermark`. */
struct progress progress_merge(const struct progress *writers, size_t count, weir_time watermark);

#endif
