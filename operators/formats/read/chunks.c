#include "operators/formats/read/chunks.h"

#include <sched.h>

#define TRIES_BEFORE_SLEEP 100

/* The first free one, so that a thread that works alone reuses memory that is still in cache. */
static struct chunk *begin_chunk(struct cutter *cutter)
{
    struct chunk *chunk = cutter_find(cutter, CHUNK_FREE);
    if (chunk) {
        atomic_store_explicit(&chunk->state, CHUNK_BUSY, memory_order_relaxed);
        chunk->text.length = 0;
        bytes_add_str(&chunk->text, bytes_str(&cutter->tail));
        cutter->tail.length = 0;
        cutter->searched = 0;
    }
    return chunk;
}

static void drop_unwanted(struct cutter *cutter, struct bytes *text)
{
    size_t count = cutter->unwanted_bytes < text->length ? cutter->unwanted_bytes : text->length;
    cutter->unwanted_bytes -= count;
    if (cutter->skipping_line && text->length > 0) {
        const char *end =
            memchr(text->data, cutter->decoder->layout->dialect.newline, text->length);
        cutter->skipping_line = !end;
        count = end ? (size_t)(end + 1 - text->data) : text->length;
    }
    bytes_drop(text, count);
}

/* Reads until there is enough to cut, and sets `*cut` just past the last line end, or to 0. Passing
 * over text may take long, so that is done in empty chunks. */
static enum feed_status fill(struct cutter *cutter, struct bytes *text, size_t *cut)
{
    const char newline = cutter->decoder->layout->dialect.newline;
    *cut = 0;
    for (;;) {
        size_t want = cutter->chunk_bytes;
        want -= text->length < want ? text->length : 0;
        enum feed_status status = feed_read(&cutter->feed, text, want);
        drop_unwanted(cutter, text);
        weir_str all = bytes_str(text);
        const char *last =
            memrchr(all.data + cutter->searched, newline, all.length - cutter->searched);
        cutter->searched = all.length;
        *cut = last ? (size_t)(last + 1 - all.data) : *cut;
        bool enough = all.length >= (*cut ? cutter->chunk_bytes : WEIR_MAX_ROW_BYTES + 2);
        if (status != FEED_MORE || enough || cutter->unwanted_bytes > 0 || cutter->skipping_line) {
            return status;
        }
    }
}

/* Returns false if the chunk has to wait for more. */
static bool cut_chunk(struct cutter *cutter, struct chunk *chunk)
{
    struct bytes *text = &chunk->text;
    size_t cut = 0;
    enum feed_status status = fill(cutter, text, &cut);
    if (status == FEED_WAIT && cut == 0) {
        return false;
    }
    cutter->skipping_line |= status == FEED_MORE && cut == 0 && text->length > 0;
    if (cut < text->length && (status == FEED_END || cutter->skipping_line)) {
        bytes_add_char(text, cutter->decoder->layout->dialect.newline);
    } else if (cut < text->length) {
        bytes_add(&cutter->tail, text->data + cut, text->length - cut);
        text->length = cut;
    }
    cutter->finished = status >= FEED_END;
    chunk->ending = cutter->finished ? status : FEED_MORE;
    bool between_lines = cut > 0 && !cutter->finished;
    chunk->end = between_lines ? cutter->feed.text_read - cutter->tail.length : 0;
    chunk->out_of_memory = text->failed || cutter->tail.failed;
    return true;
}

/* Cutting from the page cache takes less time than going to sleep and being woken. */
static void take_turn(struct cutter *cutter)
{
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(&cutter->lock) == 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&cutter->lock);
}

enum cut_outcome cutter_work(struct cutter *cutter)
{
    take_turn(cutter);
    struct chunk *chunk = cutter->filling;
    if (!chunk && !cutter->finished) {
        chunk = begin_chunk(cutter);
    }
    bool cut = chunk && cut_chunk(cutter, chunk);
    cutter->filling = cut ? NULL : chunk;
    size_t number = cutter->cuts;
    cutter->cuts += cut;
    pthread_mutex_unlock(&cutter->lock);
    if (!cut) {
        return chunk ? CUT_STARVED : CUT_NOTHING;
    }

    chunk->out_of_memory |= !decode(cutter->decoder, bytes_str(&chunk->text),
                                    chunk->ending != FEED_MORE, &chunk->decoded);
    atomic_store(&chunk->state, number);
    return CUT_DECODED;
}

struct chunk *cutter_find(struct cutter *cutter, size_t number)
{
    for (size_t i = 0; i < cutter->chunk_count; i++) {
        if (atomic_load(&cutter->chunks[i].state) == number) {
            return &cutter->chunks[i];
        }
    }
    return NULL;
}

void chunk_free(struct chunk *chunk)
{
    bytes_free(&chunk->text);
    decoded_free(&chunk->decoded);
}

void cutter_close(struct cutter *cutter)
{
    pthread_mutex_lock(&cutter->lock);
    cutter->finished = true;
    cutter->filling = NULL;
    feed_close(&cutter->feed);
    bytes_free(&cutter->tail);
    for (size_t i = 0; i < cutter->chunk_count; i++) {
        chunk_free(&cutter->chunks[i]);
    }
    pthread_mutex_unlock(&cutter->lock);
}
