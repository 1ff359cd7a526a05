/* Takes an outfile's text to its descriptor: gzipped, escaped for a terminal, or as it is. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "operators/formats/text/str.h"
#include "operators/formats/write/outfile.h"

#define FLUSH_BYTES ((size_t)256 << 10)
#define STATUS_CHECK_MS 100
#define ERASE_LINE "\r\033[K"

/* Waits for room in a pipe or terminal, but not once the job has been stopped. */
static bool await_room(struct outfile *file)
{
    struct pollfd room = {.fd = file->fd, .events = POLLOUT};
    while (poll(&room, 1, STATUS_CHECK_MS) <= 0) {
        if (weir_job_status(file->job) != WEIR_OK) {
            file->broken = true;
            return false;
        }
    }
    return true;
}

/* As many whole lines as a pipe takes at once, so that a write neither blocks nor splits a row. */
static size_t piece_length(weir_str text)
{
    if (text.length <= PIPE_BUF) {
        return text.length;
    }
    const char *end = memrchr(text.data, '\n', PIPE_BUF);
    return end ? (size_t)(end + 1 - text.data) : PIPE_BUF;
}

static void write_plain(struct outfile *file, weir_str text)
{
    bool may_block = file->existed && !S_ISREG(file->earlier.st_mode);
    while (text.length > 0 && !file->broken && (!may_block || await_room(file))) {
        ssize_t count = write(file->fd, text.data, may_block ? piece_length(text) : text.length);
        if (count >= 0) {
            text = str_between(text.data + count, str_end(text));
        } else if (errno != EINTR && errno != EAGAIN) {
            outfile_fail(file, errno);
        }
    }
}

static bool begin_gzip_member(struct outfile *file)
{
    int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        return outfile_fail(file, errno);
    }
    /* The fastest level, because the whole job waits for it. */
    if (!(file->gzip = gzdopen(copy, "wb1"))) {
        close(copy);
        return outfile_fail(file, ENOMEM);
    }
    file->has_gzip_member = true;
    return true;
}

/* Each checkpoint ends a member, so that the file can be cut back to there. Even an empty file
 * needs one. */
static void write_gzipped(struct outfile *file, weir_str text, int gzip_mode)
{
    if (!file->gzip && ((text.length == 0 && file->has_gzip_member) || !begin_gzip_member(file))) {
        return;
    }
    errno = 0;
    if (gzfwrite(text.data, 1, text.length, file->gzip) != text.length ||
        (gzip_mode != Z_NO_FLUSH && gzflush(file->gzip, gzip_mode) != Z_OK)) {
        outfile_fail(file, errno ? errno : EIO);
    }
}

/* A closed pipe or a limit on file size sends the thread a signal that would kill the process. It
 * is blocked while writing, and taken if it was sent. */
void outfile_flush(struct outfile *file, int gzip_mode)
{
    if (file->pending.failed) {
        outfile_fail(file, ENOMEM);
    }
    weir_str text = bytes_str(&file->pending);
    file->pending.length = 0;
    if (file->broken) {
        return;
    }
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    if (file->gzipped) {
        write_gzipped(file, text, gzip_mode);
    } else {
        write_plain(file, text);
    }
    if (file->gzip && (file->broken || gzip_mode == Z_FINISH)) {
        gzclose(file->gzip);
        file->gzip = NULL;
    }
    if (file->broken) {
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void add_for_terminal(struct outfile *file, weir_str text)
{
    while (text.length > 0) {
        const char *end = memchr(text.data, '\n', text.length);
        weir_str line = str_between(text.data, end ? end : str_end(text));
        text = str_between(end ? end + 1 : str_end(text), str_end(text));
        bytes_add_cstring(&file->pending, file->erases_line ? ERASE_LINE : "");
        while (line.length > 0) {
            char escaped[256];
            bytes_add(&file->pending, escaped, weir_escape(escaped, sizeof escaped, &line));
        }
        bytes_add_cstring(&file->pending, end ? "\n" : "");
    }
}

void outfile_write(struct outfile *file, weir_str text)
{
    if (file->is_terminal) {
        add_for_terminal(file, text);
    } else {
        bytes_add_str(&file->pending, text);
    }
    if (file->pending.length >= FLUSH_BYTES) {
        outfile_flush(file, Z_NO_FLUSH);
    }
}

void outfile_show(struct outfile *file)
{
    if (file->pending.length > 0 && (file->is_stream || file->incremental)) {
        outfile_flush(file, Z_SYNC_FLUSH);
    }
}
