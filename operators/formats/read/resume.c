#include "operators/formats/read/resume.h"

#include <stdlib.h>

#include "operators/formats/saved.h"

/* Less than this is checked again whatever the file's times say, since they tick coarsely. */
#define LEAST_TRUSTED ((uint64_t)4 << 20)

static size_t file_count(const struct text_reader *reader)
{
    return reader->live ? 0 : reader->input_count;
}

static uint64_t changed_at(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * WEIR_SECONDS + (uint64_t)status->st_ctim.tv_nsec;
}

/* ---- Saving ---- */

void input_note_position(const struct input *input, weir_context *context, uint64_t offset)
{
    if (input->cutter.feed.fingerprints) {
        const uint64_t position[] = {offset, (uint64_t)input->line};
        weir_note_position(context, position, sizeof position);
    }
}

static void save_file(weir_context *context, struct cutter *cutter)
{
    const struct byte_feed *feed = &cutter->feed;
    pthread_mutex_lock(&cutter->lock);
    struct fingerprint read =
        feed->seen.length < feed->expected.length ? feed->expected : feed->seen;
    pthread_mutex_unlock(&cutter->lock);
    save_number(context, read.length);
    save_number(context, read.checksum);
    save_number(context, feed->is_regular ? (uint64_t)feed->identity.st_size : 0);
    save_number(context, feed->identity.st_ino);
    save_number(context, changed_at(&feed->identity));
}

static void save_layout(weir_context *context, const struct layout *layout)
{
    save_number(context, layout->is_json);
    save_number(context, (unsigned char)layout->dialect.delimiter);
    save_number(context, (unsigned char)layout->dialect.newline);
    save_text(context, layout->header);
    save_number(context, layout->width);
    for (size_t i = 0; i < layout->width; i++) {
        save_text(context, layout->names[i]);
    }
}

/* A task does not know which splits are its own, so each saves all that the reader knows. */
void reader_save(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    struct text_reader *reader = user;
    for (size_t i = 0; i < file_count(reader); i++) {
        save_file(context, &reader->inputs[i]->cutter);
    }
    save_number(context, atomic_load(&reader->has_json_rows));
    for (size_t i = 0; i < reader->schema.target_count; i++) {
        save_number(context, atomic_load(&reader->found[i]));
    }
    /* Rows that are waiting, and the columns of an output, may be of a connection that has gone. */
    const struct layout *layout = NULL;
    for (uint64_t id = 0;
         reader->schema.row_offset != NO_ROW && (layout = reader_layout(reader, id)); id++) {
        save_layout(context, layout);
    }
}

/* ---- Resuming ---- */

static void load_file(struct input *input, weir_str *saved)
{
    struct byte_feed *feed = &input->cutter.feed;
    struct fingerprint read = {.length = saved_number(saved)};
    read.checksum = saved_number(saved);
    uint64_t size = saved_number(saved);
    bool untouched = saved_number(saved) == feed->identity.st_ino;
    untouched &= saved_number(saved) == changed_at(&feed->identity);
    untouched &= feed->is_regular && size == (uint64_t)feed->identity.st_size;

    if (feed->is_regular && (uint64_t)feed->identity.st_size < size) {
        weir_job_fail(input->reader->endpoint.job, WEIR_FAILED, "%s: " FEED_CUT_SHORT_SINCE,
                      input->name);
    }
    if (read.length > feed->expected.length) {
        feed->expected = read;
        feed->seen = untouched && read.length >= LEAST_TRUSTED ? read : (struct fingerprint){0};
    }
}

static void load_members(struct text_reader *reader, weir_str *saved)
{
    if (saved_number(saved)) {
        atomic_store(&reader->has_json_rows, true);
    }
    for (size_t i = 0; i < reader->schema.target_count; i++) {
        if (saved_number(saved)) {
            atomic_store(&reader->found[i], true);
        }
    }
}

static weir_str load_text(struct layout *layout, weir_str *saved)
{
    weir_str text = saved_text(saved);
    return text.data ? string_pool_copy(&layout->strings, text) : text;
}

static bool load_layout(struct text_reader *reader, weir_str *saved)
{
    struct layout *layout = calloc(1, sizeof *layout);
    if (!layout) {
        return false;
    }
    layout->strings.owner = reader->endpoint.stream;
    layout->is_json = saved_number(saved);
    layout->dialect.delimiter = (char)saved_number(saved);
    layout->dialect.newline = (char)saved_number(saved);
    layout->header = load_text(layout, saved);
    uint64_t width = saved_number(saved);
    layout->width = width <= WEIR_MAX_COLUMNS ? width : 0;
    layout->names = calloc(layout->width + 1, sizeof *layout->names);
    for (size_t i = 0; layout->names && i < layout->width; i++) {
        layout->names[i] = load_text(layout, saved);
    }
    if (!layout->names || layout->strings.failed) {
        layout_free(layout);
        return false;
    }
    struct decoder unused;
    struct problem problem;
    return reader_adopt_layout(reader, layout, str_of(""), &unused, &problem);
}

static void check_file(struct input *input)
{
    weir_job *job = input->reader->endpoint.job;
    struct byte_feed *feed = &input->cutter.feed;
    while (feed->is_regular && feed->seen.length < feed->expected.length &&
           weir_job_status(job) == WEIR_OK) {
        if (!feed_check_more(feed, &input->cutter.tail)) {
            weir_job_fail(job, WEIR_FAILED, "%s: %s", input->name, feed_problem(feed));
        }
    }
    bytes_free(&input->cutter.tail);
    feed_rewind(feed);
}

static void load_position(struct input *input, weir_str position)
{
    struct byte_feed *feed = &input->cutter.feed;
    input->resumes_at = saved_number(&position);
    input->resumes_on_line = (int64_t)saved_number(&position);
    if (input->resumes_at != INPUT_ENDED) {
        return;
    }
    if (feed->is_regular &&
        (uint64_t)(feed->identity.st_size - feed->start) > feed->expected.length) {
        weir_job_fail(input->reader->endpoint.job, WEIR_FAILED,
                      "%s: has grown since the job read it to its end" START_AFRESH, input->name);
    }
    input->cutter.finished = true;
    feed_seek(feed, feed->expected.length);
    atomic_fetch_sub(&input->reader->endpoint.files_left, 1);
}

void reader_resume(struct text_reader *reader)
{
    const weir_stream *stream = reader->endpoint.stream;
    for (size_t task = 0; task < weir_saved_tasks(stream); task++) {
        weir_str saved = weir_saved_state(stream, task);
        for (size_t i = 0; i < file_count(reader); i++) {
            load_file(reader->inputs[i], &saved);
        }
        load_members(reader, &saved);
        while (saved.length > 0) {
            if (!load_layout(reader, &saved)) {
                job_out_of_memory(reader->endpoint.job);
                return;
            }
        }
    }
    for (size_t i = 0; weir_saved_tasks(stream) > 0 && i < file_count(reader); i++) {
        check_file(reader->inputs[i]);
        load_position(reader->inputs[i], weir_saved_position(stream, i));
    }
}
