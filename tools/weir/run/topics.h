/* Kafka topics as the input and outputs of a run. In a build without Kafka they fail the job. */
#ifndef WEIR_TOOL_TOPICS_H
#define WEIR_TOOL_TOPICS_H

#include "../options/options.h"
#include "record.h"

/* What --time and --bound take to mean the message's timestamp, and its writers' watermarks. */
#define MESSAGE_TIMESTAMP "kafka:timestamp"
#define WRITERS_BOUND "writers"

/* `name` may be NULL. */
bool is_topic(const char *name);
bool topic_is_read(const struct options *options);
bool topic_follows_writers(const struct options *options);

/* The rules for topics, which are part of options_check. */
bool topics_check(const struct options *options);

weir_stream *topic_read(const struct options *options, const struct record *record,
                        const char *time_field);

/* Writes rows that were set aside, with no key. */
weir_stream *topic_write_aside(const struct options *options, weir_stream *rows, const char *url);

/* Writes to --output. `key` names fields of the results, or is NULL. */
weir_stream *topic_write(const struct options *options, weir_stream *results, weir_format format,
                         const char *key);

#endif
