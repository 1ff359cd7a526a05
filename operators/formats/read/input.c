#include "operators/formats/read/input.h"

#include <stdlib.h>

#include <weir/checkpoint.h>

#include "operators/formats/read/resume.h"

#define PATIENCE weir_seconds(1)

struct input *input_new(struct text_reader *reader, const char *name)
{
    struct input *input = calloc(1, sizeof *input);
    char *kept = strdup(name);
    if (!input || !kept || !reader_number_input(reader, name, &input->number)) {
        free(input);
        free(kept);
        job_out_of_memory(reader->endpoint.job);
        return NULL;
    }
    input->reader = reader;
    input->name = kept;
    input->line = 1;
    input->cutter.decoder = &input->decoder;
    input->cutter.feed.fd = -1;
    input->cutter.feed.fingerprints =
        !reader->live && weir_job_has_checkpoints(reader->endpoint.job);
    pthread_mutex_init(&input->cutter.lock, NULL);
    return input;
}

bool input_start(struct input *input, size_t chunk_count, size_t chunk_bytes)
{
    struct cutter *cutter = &input->cutter;
    cutter->chunks = calloc(chunk_count, sizeof *cutter->chunks);
    if (!cutter->chunks) {
        job_out_of_memory(input->reader->endpoint.job);
        return false;
    }
    cutter->chunk_count = chunk_count;
    cutter->chunk_bytes = chunk_bytes;
    cutter->feed.encoding = input->reader->encoding;
    for (size_t i = 0; i < chunk_count; i++) {
        atomic_init(&cutter->chunks[i].state, CHUNK_FREE);
    }
    return !cutter->feed.is_regular || input->resumes_at == INPUT_ENDED ||
           input_read_file_head(input);
}

static void close_input(struct input *input)
{
    cutter_close(&input->cutter);
    chunk_free(&input->rejoined);
    bytes_free(&input->carry);
}

void input_free(struct input *input)
{
    if (input) {
        close_input(input);
        pthread_mutex_destroy(&input->cutter.lock);
        free(input->cutter.chunks);
        free(input->decoder.columns);
        free(input->name);
        free(input);
    }
}

bool input_reject(const struct input *input, weir_context *context, int64_t lines_on,
                  weir_str reason, weir_str text)
{
    weir_rejection rejection = {str_of(input->name), input->line + lines_on, reason, text};
    return weir_reject(context, &rejection);
}

bool input_out_of_patience(struct input *input, weir_context *context)
{
    weir_time now = weir_now(context);
    if (input->gives_up_at == 0) {
        input->gives_up_at = weir_after(now, PATIENCE);
    }
    if (now < input->gives_up_at) {
        weir_wake_after(context, weir_nanoseconds(input->gives_up_at - now));
        return false;
    }
    input->gives_up_at = 0;
    return true;
}

/* Tells tracers, and the records that have a weir_place, which lines they came from. */
static void give_lines(const struct input *input, weir_context *context,
                       const struct decoded *decoded)
{
    const struct target_schema *schema = &input->reader->schema;
    const struct line_run *runs = (const struct line_run *)decoded->line_runs.data;
    size_t count = decoded->line_runs.length / sizeof *runs;
    for (size_t r = 0; r < count; r++) {
        int64_t line = input->line + runs[r].line;
        size_t end = r + 1 < count ? runs[r + 1].index : decoded->count;
        weir_note_line(context, runs[r].index, line);
        for (size_t i = runs[r].index; schema->has_place && i < end; i++) {
            char *record = decoded->records.data + i * schema->record_size;
            *(weir_place *)(record + schema->place_offset) = (weir_place){line++, input->number};
        }
    }
}

/* Gives the job the rows that a chunk has made of `text`, and keeps what is left of that. */
static weir_read_result deliver(struct input *input, weir_context *context,
                                const struct chunk *chunk, weir_str text)
{
    const struct decoded *decoded = &chunk->decoded;
    input->backlog.length = 0;
    if (!chunk->out_of_memory) {
        weir_str rest = str_between(text.data + decoded->consumed, str_end(text));
        if (decoded_has_enough(decoded)) {
            input->backlog = rest;
        } else {
            bytes_add_str(&input->carry, rest);
        }
    }
    if (chunk->out_of_memory || input->carry.failed) {
        job_out_of_memory(weir_context_job(context));
        return WEIR_READ_END;
    }
    input->carry_decoded = input->carry.length;

    const struct bad_row *bad_rows = (const struct bad_row *)decoded->bad_rows.data;
    for (size_t i = 0; i < decoded->bad_rows.length / sizeof *bad_rows; i++) {
        if (!input_reject(input, context, bad_rows[i].line, bad_rows[i].reason, bad_rows[i].text)) {
            return WEIR_READ_END;
        }
    }
    if (decoded->count > 0) {
        give_lines(input, context, decoded);
        reader_note_members(input->reader, decoded);
        weir_lend(context, decoded->records.data, decoded->count);
    }
    input->line += decoded->lines;
    input->gives_up_at = decoded->consumed > 0 ? 0 : input->gives_up_at;
    return WEIR_READ_MORE;
}

static weir_read_result deliver_backlog(struct input *input, weir_context *context)
{
    struct chunk *rejoined = &input->rejoined;
    rejoined->decoded.in_portions = true;
    rejoined->out_of_memory =
        rejoined->text.failed ||
        !decode(&input->decoder, input->backlog, input->backlog_is_final, &rejoined->decoded);
    return deliver(input, context, rejoined, input->backlog);
}

static weir_read_result deliver_carry(struct input *input, weir_context *context, bool final)
{
    bytes_swap(&input->carry, &input->rejoined.text);
    input->carry.length = 0;
    input->backlog = bytes_str(&input->rejoined.text);
    input->backlog_is_final = final;
    return deliver_backlog(input, context);
}

static weir_read_result take_chunk(struct input *input, weir_context *context, struct chunk *chunk)
{
    input->lent = chunk;
    input->next_chunk++;
    input->ending = chunk->ending;
    if (input->carry.length == 0 || chunk->out_of_memory) {
        return deliver(input, context, chunk, bytes_str(&chunk->text));
    }
    /* The chunk was cut inside quotes. A long row is tried again only each time it has doubled. */
    bytes_add_str(&input->carry, bytes_str(&chunk->text));
    bool final = input->ending != FEED_MORE;
    if (!final && input->carry_decoded > LARGEST_CHUNK &&
        input->carry.length < 2 * input->carry_decoded) {
        return WEIR_READ_MORE;
    }
    return deliver_carry(input, context, final);
}

static void take_back_chunk(struct input *input)
{
    struct text_reader *reader = input->reader;
    if (!input->lent) {
        return;
    }
    atomic_store(&input->lent->state, CHUNK_FREE);
    input->lent = NULL;
    if (input->cutter.chunk_count > 1 && atomic_load(&reader->assistants_waiting) &&
        atomic_exchange(&reader->assistants_waiting, false)) {
        weir_wake(reader->endpoint.stream);
    }
}

/* A quote that is open when a live input pauses at the end of a line is likely a typo, which must
 * not swallow the rows that follow. A pause within a line is only the sender's buffering. */
static weir_read_result await_feed(struct input *input, weir_context *context)
{
    if (input->reader->live && input->carry.length > input->carry_decoded) {
        return deliver_carry(input, context, false);
    }
    if (input->carry.length > 0 && input->reader->live && input->cutter.filling->text.length == 0 &&
        input_out_of_patience(input, context)) {
        return deliver_carry(input, context, true);
    }
    weir_wake_on_readable(context, input->cutter.feed.fd);
    return WEIR_READ_WAIT;
}

static weir_read_result finish(struct input *input, weir_context *context)
{
    struct text_reader *reader = input->reader;
    struct byte_feed *feed = &input->cutter.feed;
    weir_str unfinished = bytes_str(&input->cutter.tail);
    struct problem problem;
    if (input->ending == FEED_FAILED && !input->expendable) {
        weir_job_fail(reader->endpoint.job, feed->problem ? WEIR_FAILED : WEIR_NO_MEMORY,
                      "%s:%lld: %s", input->name, (long long)input->line, feed_problem(feed));
    } else if (input->ending == FEED_FAILED) {
        input_reject(input, context, 0, str_of(feed_problem(feed)), unfinished);
    } else if (str_trim(unfinished).length > 0) {
        problem_set(&problem, "the job stopped before this line was complete: %s",
                    excerpt_of(unfinished).text);
        input_reject(input, context, 0, str_of(problem.text), unfinished);
    } else if (input->ending == FEED_END && !input->expendable &&
               (reader->live || atomic_fetch_sub(&reader->endpoint.files_left, 1) == 1) &&
               !reader_check_members(reader, &problem)) {
        weir_fail(context, "%s%s: %s", reader->inputs[0]->name,
                  reader->input_count > 1 ? " and the other inputs" : "", problem.text);
    }
    input_note_position(input, context, INPUT_ENDED);
    close_input(input);
    return WEIR_READ_END;
}

weir_read_result input_read(struct input *input, weir_context *context)
{
    struct cutter *cutter = &input->cutter;
    take_back_chunk(input);
    if (input->backlog.length > 0) {
        return deliver_backlog(input, context);
    }
    if (input->ending != FEED_MORE) {
        return finish(input, context);
    }
    if (input->reader->live && weir_draining(context)) {
        feed_stop(&cutter->feed);
    }
    if (!input->decoder.layout) {
        return input_read_stream_head(input, context);
    }
    struct chunk *chunk = NULL;
    while (!(chunk = cutter_find(cutter, input->next_chunk))) {
        enum cut_outcome outcome = cutter_work(cutter);
        if (outcome == CUT_STARVED) {
            return await_feed(input, context);
        }
        /* Announce, then look again: either this sees the chunk or its assistant sees the flag. */
        if (outcome == CUT_NOTHING && atomic_exchange(&input->awaited, true) &&
            !cutter_find(cutter, input->next_chunk)) {
            return WEIR_READ_WAIT;
        }
    }
    atomic_store_explicit(&input->awaited, false, memory_order_relaxed);
    weir_read_result result = take_chunk(input, context, chunk);
    if (chunk->end > 0 && input->carry.length == 0 && input->backlog.length == 0) {
        input_note_position(input, context, chunk->end);
    }
    return result;
}

bool input_assist(struct input *input)
{
    if (input->cutter.chunk_count == 1 || cutter_work(&input->cutter) != CUT_DECODED) {
        return false;
    }
    if (atomic_exchange(&input->awaited, false)) {
        weir_wake(input->reader->endpoint.stream);
    }
    return true;
}
