/* Files, pipes and standard input as a source. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include <weir/checkpoint.h>
#include <weir/plan.h>
#include <weir/stream.h>

#include "operators/formats/extension.h"
#include "operators/formats/read/input.h"

/* Every split is read at once, so with many files each gets smaller chunks and no descriptor. */
#define TEXT_BUDGET ((size_t)8 << 20)
#define SMALLEST_CHUNK ((size_t)4 << 10)
#define MOST_OPEN_FILES 32
#define MOST_CHUNKS 32

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

static weir_read_result read_split(weir_context *context, size_t split, void *user)
{
    return input_read(((struct text_reader *)user)->inputs[split], context);
}

static bool assist_any(struct text_reader *reader)
{
    size_t first = atomic_fetch_add_explicit(&reader->next_to_assist, 1, memory_order_relaxed);
    for (size_t i = 0; i < reader->input_count; i++) {
        if (input_assist(reader->inputs[(first + i) % reader->input_count])) {
            return true;
        }
    }
    return false;
}

static bool assist(void *user)
{
    struct text_reader *reader = user;
    if (assist_any(reader)) {
        return true;
    }
    atomic_store(&reader->assistants_waiting, true);
    return assist_any(reader);
}

static void start_files(struct endpoint *endpoint)
{
    struct text_reader *reader = (struct text_reader *)endpoint;
    size_t workers = weir_job_workers(endpoint->job);
    size_t chunk_bytes = TEXT_BUDGET / reader->input_count;
    chunk_bytes = chunk_bytes < SMALLEST_CHUNK ? SMALLEST_CHUNK : chunk_bytes;
    chunk_bytes = chunk_bytes > LARGEST_CHUNK ? LARGEST_CHUNK : chunk_bytes;
    size_t chunks = workers > 1 && reader->input_count <= MOST_OPEN_FILES ? 4 * workers : 1;
    chunks = chunks > MOST_CHUNKS ? MOST_CHUNKS : chunks;

    reader_prepare(reader);
    for (size_t i = 0; i < reader->input_count && weir_job_status(endpoint->job) == WEIR_OK; i++) {
        struct input *input = reader->inputs[i];
        if (!input_start(input, input->cutter.feed.is_regular ? chunks : 1, chunk_bytes)) {
            return;
        }
    }
}

static struct input *describe_file(struct text_reader *reader, const char *path)
{
    weir_job *job = reader->endpoint.job;
    bool standard = is_standard_input(path);
    struct input *input = input_new(reader, standard ? "standard input" : path);
    if (!input) {
        return NULL;
    }
    struct byte_feed *feed = &input->cutter.feed;
    if ((standard ? fstat(STDIN_FILENO, &feed->identity) : stat(path, &feed->identity)) != 0) {
        weir_job_fail(job, WEIR_FAILED, "%s: %s", input->name, strerrordesc_np(errno));
    } else if (S_ISDIR(feed->identity.st_mode)) {
        weir_job_fail(job, WEIR_FAILED,
                      "%s: is a directory (a pattern such as '%s/*.csv' reads "
                      "the files in it)",
                      input->name, input->name);
    }
    feed->is_regular = S_ISREG(feed->identity.st_mode);
    if (standard) {
        feed->fd = STDIN_FILENO;
        feed->borrowed = true;
        feed->start = feed->is_regular ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
    } else {
        feed->path = input->name;
        feed->frugal = feed->is_regular && reader->input_count > MOST_OPEN_FILES;
    }
    /* A name that ends in .csv is given to every kind of table. */
    weir_format format = extension_of(path).format;
    input->format = format == WEIR_TSV || format == WEIR_JSON_LINES ? format : WEIR_AUTO_FORMAT;
    return input;
}

static bool add_files(struct text_reader *reader, char *const *paths)
{
    weir_job *job = reader->endpoint.job;
    uint64_t total = 0;
    bool all_regular = true;
    for (size_t i = 0; i < reader->input_count; i++) {
        struct input *input = reader->inputs[i] = describe_file(reader, paths[i]);
        if (!input || weir_job_status(job) != WEIR_OK) {
            return false;
        }
        weir_set_split_name(reader->endpoint.stream, i, input->name);
        const struct byte_feed *feed = &input->cutter.feed;
        struct claim claim = {CLAIM_READ, input->name, feed->identity.st_dev, feed->identity.st_ino,
                              NULL,       NULL};
        if (feed->is_regular && !registry_claim(job, claim)) {
            return false;
        }
        weir_add_identity(reader->endpoint.stream, "reads %s", input->name);
        all_regular &= feed->is_regular;
        total += (uint64_t)(feed->identity.st_size - feed->start);
    }
    reader->total_bytes = all_regular ? total : UINT64_MAX;
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_path(weir_job *job, struct bytes *paths, const char *path)
{
    char *kept = weir_job_strdup(job, path);
    bytes_add(paths, &kept, sizeof kept);
    if (paths->failed) {
        job_out_of_memory(job);
    }
}

/* Like the shell, a pattern passes over directories that are missing or private. Passing over one
 * for any other reason would lose its files. */
static int spoils_search(const char *directory, int error)
{
    (void)directory;
    return error != ENOENT && error != EACCES && error != ELOOP;
}

static void expand(weir_job *job, const char *pattern, struct bytes *paths)
{
    if (!strpbrk(pattern, "*?[") || access(pattern, F_OK) == 0) {
        add_path(job, paths, pattern);
        return;
    }
    /* The order of splits settles ties, so it must not depend on the locale. */
    glob_t matches;
    int result = glob(pattern, GLOB_NOSORT, spoils_search, &matches);
    if (result == GLOB_NOSPACE || (result == GLOB_ABORTED && errno == ENOMEM)) {
        job_out_of_memory(job);
    } else if (result == GLOB_ABORTED) {
        weir_job_fail(job, WEIR_FAILED, "%s: %s", pattern, strerrordesc_np(errno));
    } else if (result != 0) {
        weir_job_fail(job, WEIR_FAILED, "%s: no file matches", pattern);
    } else {
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_paths);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            add_path(job, paths, matches.gl_pathv[i]);
        }
    }
    globfree(&matches);
}

static weir_stream *open_files(struct text_reader *reader, const weir_type *type,
                               char *const *paths, size_t count)
{
    weir_job *job = reader->endpoint.job;
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++) {
        standard_inputs += is_standard_input(paths[i]);
    }
    if (count == 0 || count > WEIR_MAX_SPLITS || standard_inputs > 1) {
        weir_job_fail(job, WEIR_INVALID,
                      "a source reads from 1 to %d files, and standard input at most once",
                      WEIR_MAX_SPLITS);
        return NULL;
    }
    struct stat status;
    reader->live = count == 1 && standard_inputs == 1 && fstat(STDIN_FILENO, &status) == 0 &&
                   !S_ISREG(status.st_mode);
    weir_stream *source = reader_connect(reader, type, count, read_split);
    if (!source || !add_files(reader, paths)) {
        return NULL;
    }
    weir_set_name(source, reader->inputs[0]->name);
    if (!reader->live && count <= MOST_OPEN_FILES) {
        weir_set_assistant(source, assist);
    }
    return source;
}

weir_stream *weir_from_files(weir_job *job, const weir_type *type, const char *const *patterns,
                             size_t count)
{
    struct text_reader *reader = reader_new(job, type, start_files);
    struct bytes paths = {0};
    for (size_t i = 0; reader && i < count; i++) {
        if (patterns && patterns[i]) {
            expand(job, patterns[i], &paths);
        } else {
            weir_job_fail(job, WEIR_INVALID, "a source was given NULL for a file's name");
        }
    }
    weir_stream *source = NULL;
    if (reader && weir_job_status(job) == WEIR_OK) {
        source = open_files(reader, type, (char **)paths.data, paths.length / sizeof(char *));
    }
    bytes_free(&paths);
    return source;
}

weir_stream *weir_from_csv(weir_job *job, const weir_type *type, const char *pattern)
{
    weir_stream *source = weir_from_files(job, type, &pattern, 1);
    weir_set_format(source, WEIR_CSV);
    return source;
}

weir_stream *weir_from_json_lines(weir_job *job, const weir_type *type, const char *pattern)
{
    weir_stream *source = weir_from_files(job, type, &pattern, 1);
    weir_set_format(source, WEIR_JSON_LINES);
    return source;
}
