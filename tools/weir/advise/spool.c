#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not /tmp, which is often memory. */
static const char *directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static bool fail(weir_context *context, int error)
{
    char text[128];
    weir_fail(context, "cannot keep rows in a temporary file in %s: %s (TMPDIR says where it goes)",
              directory(), strerror_r(error, text, sizeof text));
    return false;
}

static int open_nameless(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/weir-XXXXXX", directory());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0) {
        unlink(path);
    }
    return fd;
}

static bool write_tail(struct spool *spool, struct lane *lane)
{
    pthread_mutex_lock(&spool->lock);
    int fd = spool->fd = spool->fd >= 0 ? spool->fd : open_nameless();
    if (lane->blocks++ == 0) {
        lane->first = lane->next = spool->places++;
    }
    off_t offset = (off_t)(lane->next * sizeof(struct block));
    lane->tail->next = lane->next = spool->places++;
    pthread_mutex_unlock(&spool->lock);

    for (size_t done = 0; done < sizeof(struct block);) {
        ssize_t count = fd < 0 ? -1
                               : pwrite(fd, (char *)lane->tail + done, sizeof(struct block) - done,
                                        offset + (off_t)done);
        if (count < 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

bool spool_make_room(struct spool *spool, struct lane *lane, weir_context *context)
{
    if (lane->tail ? !write_tail(spool, lane) : !(lane->tail = malloc(sizeof *lane->tail))) {
        return fail(context, errno);
    }
    lane->tail_rows = 0;
    return true;
}

const struct spooled *spool_take(const struct spool *spool, struct lane *rest, struct block *room,
                                 size_t *count, weir_context *context)
{
    if (rest->blocks == 0) {
        *count = rest->tail_rows;
        rest->tail_rows = 0;
        return *count > 0 ? rest->tail->rows : NULL;
    }
    ssize_t size = pread(spool->fd, room, sizeof *room, (off_t)(rest->first * sizeof *room));
    if (size != (ssize_t)sizeof *room) {
        fail(context, size < 0 ? errno : EIO);
        return NULL;
    }
    rest->blocks--;
    rest->first = room->next;
    *count = BLOCK_ROWS;
    return room->rows;
}

void spool_free(struct spool *spool)
{
    if (spool->fd >= 0) {
        close(spool->fd);
    }
    pthread_mutex_destroy(&spool->lock);
}

void lane_free(struct lane *lane)
{
    free(lane->tail);
}
