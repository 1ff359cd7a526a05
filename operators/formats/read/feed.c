/* Three layers, each reading from the one before: the descriptor, zlib and iconv. */
#include "operators/formats/read/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define CHECK_BYTES ((size_t)256 << 10)

struct inflater {
    z_stream stream;
    struct bytes compressed;
    bool between_members;
    bool output_pending; /* zlib may give more without further input. */
};

static enum feed_status fail(struct byte_feed *feed, const struct problem *problem)
{
    feed->problem = malloc(sizeof *feed->problem);
    if (feed->problem) {
        *feed->problem = *problem;
    }
    return FEED_FAILED;
}

static enum feed_status fail_with(struct byte_feed *feed, const char *text)
{
    struct problem problem;
    problem_set(&problem, "%s", text);
    return fail(feed, &problem);
}

static enum feed_status fail_with_errno(struct byte_feed *feed)
{
    return fail_with(feed, strerrordesc_np(errno));
}

static void close_descriptor(struct byte_feed *feed)
{
    if (feed->fd >= 0 && !feed->borrowed) {
        close(feed->fd);
        feed->fd = -1;
    }
}

static enum feed_status open_path(struct byte_feed *feed)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
    feed->fd = open(feed->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat now;
    if (feed->fd < 0 || fstat(feed->fd, &now) != 0) {
        return fail_with_errno(feed);
    }
    if (feed->is_regular &&
        (now.st_dev != feed->identity.st_dev || now.st_ino != feed->identity.st_ino)) {
        return fail_with(feed, "the file was replaced while it was being read");
    }
    return FEED_MORE;
}

/* Polling first leaves the flags of a shared descriptor alone, and tells a FIFO that has not had a
 * writer yet from one that has ended. */
static ssize_t read_stream(int fd, char *room, size_t want)
{
    struct pollfd ready = {.fd = fd, .events = POLLIN};
    int count = poll(&ready, 1, 0);
    if (count == 0) {
        errno = EAGAIN;
    }
    return count > 0 ? read(fd, room, want) : -1;
}

/* Adds those of `bytes`, which start at `offset`, that are new and come before `limit`. */
static void extend(struct fingerprint *seen, weir_str bytes, uint64_t offset, uint64_t limit)
{
    uint64_t end = offset + bytes.length < limit ? offset + bytes.length : limit;
    if (seen->length < end) {
        const Bytef *first = (const Bytef *)bytes.data + (seen->length - offset);
        *seen = (struct fingerprint){end, crc32_z(seen->checksum, first, end - seen->length)};
    }
}

/* No bytes mean the end. */
static enum feed_status take_fingerprint(struct byte_feed *feed, weir_str bytes, uint64_t offset)
{
    struct fingerprint *seen = &feed->seen;
    extend(seen, bytes, offset, feed->expected.length);
    if (seen->length < feed->expected.length) {
        return bytes.length > 0 ? FEED_MORE : fail_with(feed, FEED_CUT_SHORT_SINCE);
    }
    if (seen->length == feed->expected.length && seen->checksum != feed->expected.checksum) {
        return fail_with(feed, "was replaced or changed since the checkpoint" START_AFRESH);
    }
    extend(seen, bytes, offset, UINT64_MAX);
    return FEED_MORE;
}

static enum feed_status read_raw(struct byte_feed *feed, struct bytes *into, size_t want)
{
    char *room = bytes_room(into, want);
    if (!room || (feed->fd < 0 && open_path(feed) == FEED_FAILED)) {
        return FEED_FAILED;
    }
    uint64_t done = atomic_load_explicit(&feed->bytes_read, memory_order_relaxed);
    ssize_t count = feed->is_regular ? pread(feed->fd, room, want, feed->start + (off_t)done)
                                     : read_stream(feed->fd, room, want);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
        return fail_with_errno(feed);
    }
    if (feed->frugal) {
        close_descriptor(feed);
    }
    if (count < 0) {
        return feed->is_regular ? FEED_MORE : FEED_WAIT;
    }
    if (count == 0 && feed->is_regular && feed->start + (off_t)done < feed->identity.st_size &&
        feed->identity.st_blocks > 0) {
        return fail_with(feed, "the file was cut short while it was being read");
    }
    if (feed->fingerprints &&
        take_fingerprint(feed, (weir_str){room, (size_t)count}, done) == FEED_FAILED) {
        return FEED_FAILED;
    }
    into->length += (size_t)count;
    atomic_store_explicit(&feed->bytes_read, done + (size_t)count, memory_order_relaxed);
    return count > 0 ? FEED_MORE : FEED_END;
}

/* One read past the allowance is let through, because that is how an end is seen. */
static enum feed_status read_allowed(struct byte_feed *feed, struct bytes *into, size_t want)
{
    if (!feed->stopping) {
        return read_raw(feed, into, want);
    }
    if (feed->allowance == 0) {
        return FEED_STOPPED;
    }
    size_t before = into->length;
    enum feed_status status = read_raw(feed, into, want);
    size_t count = into->length - before;
    feed->allowance -= count < feed->allowance ? count : feed->allowance;
    return status == FEED_WAIT ? FEED_STOPPED : status;
}

static enum feed_status refill_inflater(struct byte_feed *feed, size_t want)
{
    struct inflater *inflater = feed->inflater;
    inflater->compressed.length = 0;
    enum feed_status status = read_allowed(feed, &inflater->compressed, want);
    inflater->stream.next_in = (Bytef *)inflater->compressed.data;
    inflater->stream.avail_in = (uInt)inflater->compressed.length;
    if (status == FEED_END && !inflater->between_members) {
        return fail_with(feed, "the gzip data is cut short");
    }
    return status;
}

static enum feed_status inflate_some(struct byte_feed *feed, struct bytes *into, size_t want)
{
    struct inflater *inflater = feed->inflater;
    z_stream *stream = &inflater->stream;
    if (stream->avail_in == 0 && !inflater->output_pending) {
        return refill_inflater(feed, want);
    }
    /* Like gzip itself, pass over the zeros that fill the last block of a tape or a disk. */
    if (inflater->between_members && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
        return FEED_MORE;
    }
    stream->next_out = (Bytef *)bytes_room(into, want);
    stream->avail_out = (uInt)want;
    int result = stream->next_out ? inflate(stream, Z_NO_FLUSH) : Z_MEM_ERROR;
    if (result == Z_MEM_ERROR) {
        return FEED_FAILED;
    }
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        return fail_with(feed, "the gzip data is damaged");
    }
    into->length += want - stream->avail_out;
    inflater->between_members = result == Z_STREAM_END;
    inflater->output_pending = result == Z_OK && stream->avail_out == 0;
    if (inflater->between_members) {
        inflateReset(stream);
    }
    return FEED_MORE;
}

static enum feed_status start_inflating(struct byte_feed *feed, weir_str compressed)
{
    struct inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater || inflateInit2(&inflater->stream, GZIP_WINDOW_BITS) != Z_OK) {
        free(inflater);
        return FEED_FAILED;
    }
    feed->inflater = inflater;
    bytes_add_str(&inflater->compressed, compressed);
    inflater->stream.next_in = (Bytef *)inflater->compressed.data;
    inflater->stream.avail_in = (uInt)inflater->compressed.length;
    return inflater->compressed.failed ? FEED_FAILED : FEED_MORE;
}

static enum feed_status read_inflated(struct byte_feed *feed, struct bytes *into, size_t want)
{
    if (feed->inflater) {
        return inflate_some(feed, into, want);
    }
    bool first = atomic_load_explicit(&feed->bytes_read, memory_order_relaxed) == 0;
    size_t before = into->length;
    enum feed_status status = read_allowed(feed, into, want);
    if (!first || status != FEED_MORE || into->length == before) {
        return status;
    }
    weir_str start = {into->data + before, into->length - before};
    if (memcmp(start.data, "\x1F\x8B", start.length < 2 ? 1 : 2) != 0) {
        return status;
    }
    into->length = before;
    return start_inflating(feed, start);
}

static bool open_converter(const char *encoding, iconv_t *converter)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1;
}

static enum feed_status fail_to_convert(struct byte_feed *feed)
{
    struct problem problem;
    problem_set(&problem, "the text is not valid %s", excerpt_of(str_of(feed->encoding)).text);
    return fail(feed, &problem);
}

static enum feed_status read_converted(struct byte_feed *feed, struct bytes *into, size_t want)
{
    if (!feed->converting &&
        !(feed->converting = open_converter(feed->encoding, &feed->converter))) {
        return fail_with_errno(feed);
    }
    enum feed_status status = read_inflated(feed, &feed->unconverted, want);
    char *from = feed->unconverted.data;
    size_t left = feed->unconverted.length;
    for (int error = E2BIG; left > 0 && error == E2BIG && status != FEED_FAILED;) {
        size_t space = 2 * left + 16;
        char *to = bytes_room(into, space);
        if (!to) {
            return FEED_FAILED;
        }
        error = iconv(feed->converter, &from, &left, &to, &space) == (size_t)-1 ? errno : 0;
        into->length = (size_t)(to - into->data);
        if (error == EILSEQ || (error == EINVAL && status == FEED_END)) {
            return fail_to_convert(feed);
        }
    }
    bytes_drop(&feed->unconverted, feed->unconverted.length - left);
    return status;
}

enum feed_status feed_read(struct byte_feed *feed, struct bytes *into, size_t want)
{
    if (feed->final_status != FEED_MORE) {
        return feed->final_status;
    }
    size_t before = into->length;
    enum feed_status status =
        feed->encoding ? read_converted(feed, into, want) : read_inflated(feed, into, want);
    feed->text_read += into->length - before;
    if (status >= FEED_END) {
        feed->final_status = status;
    }
    return status;
}

void feed_stop(struct byte_feed *feed)
{
    int arrived = 0;
    if (!feed->stopping) {
        feed->stopping = true;
        feed->allowance = ioctl(feed->fd, FIONREAD, &arrived) == 0 ? (size_t)arrived + 1 : 1;
    }
}

static void drop_layers(struct byte_feed *feed)
{
    if (feed->inflater) {
        inflateEnd(&feed->inflater->stream);
        bytes_free(&feed->inflater->compressed);
        free(feed->inflater);
        feed->inflater = NULL;
    }
    if (feed->converting) {
        iconv_close(feed->converter);
        feed->converting = false;
    }
    bytes_free(&feed->unconverted);
    free(feed->problem);
    feed->problem = NULL;
}

void feed_rewind(struct byte_feed *feed)
{
    drop_layers(feed);
    feed->final_status = FEED_MORE;
    feed_seek(feed, 0);
}

void feed_seek(struct byte_feed *feed, uint64_t offset)
{
    atomic_store_explicit(&feed->bytes_read, offset, memory_order_relaxed);
    feed->text_read = offset;
}

bool feed_check_more(struct byte_feed *feed, struct bytes *scratch)
{
    scratch->length = 0;
    return read_raw(feed, scratch, CHECK_BYTES) != FEED_FAILED;
}

void feed_close(struct byte_feed *feed)
{
    drop_layers(feed);
    close_descriptor(feed);
}

const char *feed_problem(const struct byte_feed *feed)
{
    return feed->problem ? feed->problem->text : "out of memory";
}

bool feed_knows_encoding(const char *encoding)
{
    iconv_t converter = NULL;
    return open_converter(encoding, &converter) && iconv_close(converter) == 0;
}
