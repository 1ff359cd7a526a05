#include "topics.h"

#include <string.h>

#include <weir/kafka.h>
#include <weir/stream.h>

#include "../command.h"
#include "../options/values.h"
#include "source.h"

static bool is_given_as(const struct options *options, enum option_id id, const char *value)
{
    return options->text[id] && strcmp(options->text[id], value) == 0;
}

bool is_topic(const char *name)
{
    return name && strncmp(name, WEIR_KAFKA_SCHEME, strlen(WEIR_KAFKA_SCHEME)) == 0;
}

bool topic_is_read(const struct options *options)
{
    for (size_t i = 0; i < options->file_count; i++) {
        if (is_topic(options->files[i])) {
            return true;
        }
    }
    return false;
}

bool topic_follows_writers(const struct options *options)
{
    return is_given_as(options, OPTION_BOUND, WRITERS_BOUND);
}

/* ---- Rules ---- */

static bool check_absence(const struct options *options)
{
    static const enum option_id for_topics[] = {OPTION_FROM_END, OPTION_UNTIL_END, OPTION_INSTANCE};
    for (size_t i = 0; i < sizeof for_topics / sizeof for_topics[0]; i++) {
        if (options->text[for_topics[i]]) {
            return complain("--%s needs a kafka:// input", option_name(for_topics[i]));
        }
    }
    return !topic_follows_writers(options) ||
           complain("--bound " WRITERS_BOUND " needs a kafka:// input");
}

static bool check_input(const struct options *options)
{
    char *const *text = options->text;
    if (options->command != COMMAND_RUN) {
        return complain("%s reads no topics; weir run kafka://... --until-end -o FILE saves one",
                        command_name(options->command));
    }
    if (options->file_count > 1) {
        return complain("a topic has to be the only input");
    }
    if (is_given_as(options, OPTION_TIME, MESSAGE_TIMESTAMP) &&
        (text[OPTION_TIME_UNIT] || text[OPTION_TIME_FORMAT])) {
        return complain("--time " MESSAGE_TIMESTAMP " needs no --time-unit or --time-format");
    }
    return true;
}

static bool check_outputs(const struct options *options)
{
    static const enum option_id outputs[] = {OPTION_OUTPUT, OPTION_LATE_OUTPUT,
                                             OPTION_REJECTED_OUTPUT, OPTION_FUTURE_OUTPUT};
    char *const *text = options->text;
    bool uses_topics = topic_is_read(options);
    for (size_t i = 0; i < sizeof outputs / sizeof outputs[0]; i++) {
        uses_topics |= is_topic(text[outputs[i]]);
    }
    if (text[OPTION_OUTPUT_WATERMARKS] && !is_topic(text[OPTION_OUTPUT])) {
        return complain("--output-watermarks needs --output kafka://BROKERS/TOPIC");
    }
    return uses_topics || !text[OPTION_KAFKA_CONFIG] ||
           complain("--kafka-config needs a kafka:// input or output");
}

bool topics_check(const struct options *options)
{
    return (topic_is_read(options) ? check_input(options) : check_absence(options)) &&
           check_outputs(options);
}

/* ---- Streams ---- */

#ifndef WEIR_HAS_KAFKA
static weir_stream *refuse(weir_job *job, const void *unused)
{
    (void)unused;
    weir_job_fail(job, WEIR_INVALID, "this weir was built without Kafka, which needs librdkafka");
    return NULL;
}

#define weir_from_kafka(job, type, url, options) refuse(job, options)
#define weir_to_kafka(stream, url, options) ((void)(url), refuse(weir_stream_job(stream), options))
#endif

static void print_notice(const char *text, void *user)
{
    (void)user;
    complain("waiting for Kafka: %s", text);
}

static weir_kafka_client_options client_of(const struct options *options)
{
    return (weir_kafka_client_options){.properties_file = options->text[OPTION_KAFKA_CONFIG],
                                       .notice = print_notice};
}

static weir_kafka_instance instance_of(weir_job *job, const struct options *options)
{
    const char *text = options->text[OPTION_INSTANCE];
    char **parts = value_list(job, OPTION_INSTANCE, text, '/');
    if (text && (!parts[0] || !parts[1] || parts[2])) {
        weir_job_fail(job, WEIR_INVALID, "--instance: \"%s\" is not one of several, such as 1/3",
                      text);
    } else if (text) {
        size_t count = value_count(job, OPTION_INSTANCE, parts[1], WEIR_KAFKA_MAX_INSTANCES);
        size_t number = value_count(job, OPTION_INSTANCE, parts[0], count);
        return (weir_kafka_instance){(unsigned)number, (unsigned)count};
    }
    return (weir_kafka_instance){1, 1};
}

weir_stream *topic_read(const struct options *options, const struct record *record,
                        const char *time_field)
{
    weir_job *job = record->job;
    char *const *text = options->text;
    bool has_window = options_have_window(options);
    weir_kafka_source_options chosen = {
        .client = client_of(options),
        .from_end = text[OPTION_FROM_END],
        .until_end = text[OPTION_UNTIL_END],
        .timestamp_field = is_given_as(options, OPTION_TIME, MESSAGE_TIMESTAMP) ? time_field : NULL,
        .watermarks = WEIR_KAFKA_IGNORE_WATERMARKS,
        .instance = instance_of(job, options),
        .key = has_window ? record->keys : NULL,
        .groups_nothing = !has_window,
    };
    if (topic_follows_writers(options)) {
        chosen.watermarks = WEIR_KAFKA_FOLLOW_WATERMARKS;
    } else if (source_is_bounded(options)) {
        chosen.watermarks = WEIR_KAFKA_REFUSE_WATERMARKS;
    }
    if (chosen.instance.count > 1 && has_window && (!record->keys || text[OPTION_TOP])) {
        weir_job_fail(job, WEIR_INVALID,
                      "--instance shares out keys, so %s would cover only some of the rows",
                      record->keys ? "--top" : "a window with no --key");
    }
    return weir_from_kafka(job, record->type, options->files[0], &chosen);
}

weir_stream *topic_write_aside(const struct options *options, weir_stream *rows, const char *url)
{
    weir_kafka_sink_options chosen = {.client = client_of(options)};
    return weir_to_kafka(rows, url, &chosen);
}

weir_stream *topic_write(const struct options *options, weir_stream *results, weir_format format,
                         const char *key)
{
    weir_kafka_sink_options chosen = {
        .client = client_of(options),
        .format = format,
        .key = key,
        .watermarks = options->text[OPTION_OUTPUT_WATERMARKS],
        .instance = instance_of(weir_stream_job(results), options),
    };
    return weir_to_kafka(results, options->text[OPTION_OUTPUT], &chosen);
}
