/* Reads enough of an input to make its decoder. The text gathers in the cutter's tail. */
#include <stdlib.h>

#include "operators/formats/decode/sniff.h"
#include "operators/formats/read/input.h"

static enum feed_status read_up_to(struct cutter *cutter, size_t length)
{
    enum feed_status status = FEED_MORE;
    pthread_mutex_lock(&cutter->lock); /* Another task may be saving the feed's fingerprint. */
    while (status == FEED_MORE && cutter->tail.length < length) {
        status = feed_read(&cutter->feed, &cutter->tail, length - cutter->tail.length);
    }
    pthread_mutex_unlock(&cutter->lock);
    return status;
}

static enum sniff_outcome sniff_head(struct input *input, bool ended, struct problem *problem)
{
    struct text_reader *reader = input->reader;
    weir_str head = bytes_str(&input->cutter.tail);
    struct sniffed sniffed;
    enum sniff_outcome outcome =
        sniff(&reader->schema, reader->format ? reader->format : input->format, head, ended,
              &sniffed, problem);
    if (outcome != SNIFF_DONE) {
        return outcome;
    }
    if (!reader_adopt_layout(reader, sniffed.layout, head, &sniffed.decoder, problem)) {
        free(sniffed.decoder.columns);
        return SNIFF_REFUSED;
    }
    input->decoder = sniffed.decoder;
    bool resumes = input->resumes_at > 0;
    input->cutter.unwanted_bytes = resumes ? input->resumes_at : sniffed.body_offset;
    input->line = resumes ? input->resumes_on_line : input->line + sniffed.body_line;
    return SNIFF_DONE;
}

/* Reads what there is and sniffs it, reading on for as long as that finds no row. */
static enum sniff_outcome try_head(struct input *input, enum feed_status *status,
                                   struct problem *problem)
{
    enum sniff_outcome outcome = SNIFF_EMPTY;
    *status = FEED_MORE;
    for (size_t length = SNIFF_BYTES; outcome == SNIFF_EMPTY && *status == FEED_MORE; length *= 2) {
        if (length > WEIR_MAX_ROW_BYTES) {
            problem_set(problem, "the first row is longer than %zu MiB", WEIR_MAX_ROW_BYTES >> 20);
            return SNIFF_REFUSED;
        }
        *status = read_up_to(&input->cutter, length);
        outcome = sniff_head(input, *status == FEED_END, problem);
    }
    return outcome;
}

static void refuse(struct input *input, enum sniff_outcome outcome, const char *problem)
{
    weir_job *job = input->reader->endpoint.job;
    if (outcome == SNIFF_NO_MEMORY) {
        job_out_of_memory(job);
    } else {
        weir_job_fail(job, WEIR_FAILED, "%s: %s", input->name, problem);
    }
}

bool input_read_file_head(struct input *input)
{
    struct cutter *cutter = &input->cutter;
    struct problem problem;
    enum feed_status status = FEED_MORE;
    enum sniff_outcome outcome = try_head(input, &status, &problem);
    if (status == FEED_FAILED && outcome != SNIFF_DONE) {
        refuse(input, cutter->feed.problem ? outcome : SNIFF_NO_MEMORY,
               feed_problem(&cutter->feed));
    } else if (outcome == SNIFF_REFUSED || outcome == SNIFF_NO_MEMORY) {
        refuse(input, outcome, problem.text);
    } else if (outcome == SNIFF_EMPTY) {
        input->ending = FEED_END;
        cutter->finished = true;
    }
    /* Starting over costs less than holding the heads of a thousand files. */
    bytes_free(&cutter->tail);
    bool is_plain = !cutter->feed.inflater && !cutter->feed.encoding;
    feed_rewind(&cutter->feed);
    if (is_plain && input->resumes_at > cutter->feed.seen.length) {
        refuse(input, SNIFF_REFUSED,
               "its place in the checkpoint is past all that was read" START_AFRESH);
    } else if (is_plain && input->resumes_at > 0) {
        feed_seek(&cutter->feed, input->resumes_at);
        cutter->unwanted_bytes = 0;
    }
    return weir_job_status(input->reader->endpoint.job) == WEIR_OK;
}

/* Rejects the lines that have come, so that a header can still follow. */
static void reject_head(struct input *input, weir_context *context, bool all, const char *reason)
{
    struct bytes *head = &input->cutter.tail;
    weir_str rest = bytes_str(head);
    all = all || !memchr(rest.data, '\n', rest.length);
    while (rest.length > 0) {
        const char *end = memchr(rest.data, '\n', rest.length);
        if (!end && !all) {
            break;
        }
        weir_str line = str_between(rest.data, end ? end : str_end(rest));
        if (str_trim(line).length > 0) {
            input_reject(input, context, 0, str_of(reason), str_trim(line));
        }
        input->line += end != NULL;
        rest = str_between(end ? end + 1 : str_end(rest), str_end(rest));
    }
    bytes_drop(head, head->length - rest.length);
}

weir_read_result input_read_stream_head(struct input *input, weir_context *context)
{
    struct problem problem;
    enum feed_status status = FEED_MORE;
    enum sniff_outcome outcome = try_head(input, &status, &problem);
    if (outcome == SNIFF_DONE) {
        input->gives_up_at = 0;
        return WEIR_READ_MORE;
    }
    /* What has come so far may be a title, with the header on its way. */
    bool hopeful = outcome == SNIFF_EMPTY ||
                   (outcome == SNIFF_REFUSED && status == FEED_WAIT &&
                    (!input->reader->live || !input_out_of_patience(input, context)));
    if (!hopeful && (outcome == SNIFF_NO_MEMORY || !input->expendable)) {
        refuse(input, outcome, problem.text);
        return WEIR_READ_END;
    }
    if (!hopeful) {
        reject_head(input, context, status == FEED_END, problem.text);
    }
    if (status == FEED_WAIT) {
        weir_wake_on_readable(context, input->cutter.feed.fd);
        return WEIR_READ_WAIT;
    }
    input->ending = status;
    if (status == FEED_END) {
        input->cutter.tail.length = 0;
    }
    return WEIR_READ_MORE;
}
