#include "loop_feed.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"

#define BUFFER_SIZE (64 * 1024)
#define SHORTEST_ROW (sizeof "0,k0,0")

struct parser {
    FILE *file;
    size_t length; /* Of the unfinished row at the start of the text. */
    char text[BUFFER_SIZE];
    struct event events[BUFFER_SIZE / SHORTEST_ROW];
};

struct feed feed_open(const struct trial *trial, size_t source)
{
    if (trial->setup->input == FROM_MEMORY) {
        const struct source *array = &trial->dataset->sources[source];
        return (struct feed){.next = array->events, .end = array->events + array->count};
    }
    struct parser *parser = allocate(1, sizeof *parser);
    parser->file = fopen(trial->files->paths[source], "r");
    if (!parser->file || !fgets(parser->text, BUFFER_SIZE, parser->file)) {
        err(EXIT_FAILURE, "%s", trial->files->paths[source]);
    }
    return (struct feed){.parser = parser};
}

void feed_close(struct feed *feed)
{
    if (feed->parser) {
        fclose(feed->parser->file);
        free(feed->parser);
    }
}

/* Both take the delimiter too. They trust the file, as Weir cannot. */
static int64_t take_number(const char **text)
{
    int64_t number = 0;
    for (char byte; (byte = *(*text)++) >= '0';) {
        number = number * 10 + (byte - '0');
    }
    return number;
}

static uint64_t take_key(const char **text)
{
    uint64_t key = 0;
    for (unsigned shift = 0, byte; (byte = (unsigned char)*(*text)++) != ','; shift += 8) {
        key |= (uint64_t)byte << shift;
    }
    return key;
}

static size_t parse_more(struct parser *parser)
{
    char *text = parser->text;
    parser->length += fread(text + parser->length, 1, BUFFER_SIZE - parser->length, parser->file);
    const char *last_newline = memrchr(text, '\n', parser->length);
    const char *next = text;
    struct event *event = parser->events;
    for (; last_newline && next < last_newline; event++) {
        event->ts = take_number(&next);
        event->key = take_key(&next);
        event->value = take_number(&next);
    }
    parser->length -= (size_t)(next - text);
    memmove(text, next, parser->length);
    return (size_t)(event - parser->events);
}

bool feed_has_more(struct feed *feed)
{
    if (feed->next == feed->end && feed->parser) {
        feed->next = feed->parser->events;
        feed->end = feed->next + parse_more(feed->parser);
    }
    return feed->next != feed->end;
}
