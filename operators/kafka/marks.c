#include "operators/kafka/marks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const activities[] = {
    [WEIR_ACTIVE] = "active", [WEIR_IDLE] = "idle", [WEIR_ENDED] = "ended"};

void mark_spell(struct topic_mark mark, char text[MARK_TEXT_SIZE])
{
    snprintf(text, MARK_TEXT_SIZE, "%u/%u %s %" PRId64, mark.writer.number, mark.writer.count,
             activities[mark.progress.activity], mark.progress.watermark);
}

weir_str mark_in(const rd_kafka_message_t *message)
{
    rd_kafka_headers_t *headers = NULL;
    const void *text = NULL;
    size_t length = 0;
    if (message->payload || rd_kafka_message_headers(message, &headers) ||
        rd_kafka_header_get_last(headers, MARK_HEADER, &text, &length)) {
        return (weir_str){0};
    }
    return (weir_str){text, length};
}

/* It is a mark only if it is spelt just as the mark that it is taken for would be. */
bool mark_parse(weir_str text, struct topic_mark *mark)
{
    char given[MARK_TEXT_SIZE + 1] = "";
    memcpy(given, text.data, text.length < MARK_TEXT_SIZE ? text.length : MARK_TEXT_SIZE - 1);
    char *rest = given;
    mark->writer.number = (unsigned)strtoul(rest, &rest, 10);
    mark->writer.count = (unsigned)strtoul(rest + 1, &rest, 10);
    const char *last_word = strrchr(rest, ' ');
    mark->progress.watermark = last_word ? strtoll(last_word, NULL, 10) : 0;
    for (weir_activity activity = WEIR_ACTIVE; activity <= WEIR_ENDED; activity++) {
        char spelt[MARK_TEXT_SIZE];
        mark->progress.activity = activity;
        mark_spell(*mark, spelt);
        if (strcmp(spelt, given) == 0) {
            return mark->writer.number >= 1 && mark->writer.number <= mark->writer.count &&
                   mark->writer.count <= WEIR_KAFKA_MAX_INSTANCES;
        }
    }
    return false;
}

struct progress progress_merge(const struct progress *writers, size_t count, weir_time watermark)
{
    weir_activity activity = WEIR_ENDED;
    weir_time least_active = WEIR_TIME_MAX;
    weir_time greatest_idle = watermark;
    for (const struct progress *writer = writers; writer < writers + count; writer++) {
        activity = writer->activity < activity ? (weir_activity)writer->activity : activity;
        /* One that woke behind holds nothing back until it has caught up. */
        if (writer->activity == WEIR_ACTIVE && writer->watermark >= watermark &&
            writer->watermark < least_active) {
            least_active = writer->watermark;
        } else if (writer->activity == WEIR_IDLE && writer->watermark > greatest_idle) {
            greatest_idle = writer->watermark;
        }
    }
    if (activity == WEIR_IDLE) {
        return (struct progress){greatest_idle, activity};
    }
    return (struct progress){least_active < WEIR_TIME_MAX ? least_active : watermark, activity};
}
