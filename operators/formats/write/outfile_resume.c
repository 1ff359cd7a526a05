/* An outfile's part in checkpoints. It is synced at each, and a later run cuts it back to the
 * length that it had. The checksum of its last bytes keeps that run from cutting some other file.
 * One that was empty has no bytes to be known by, so what is found in its place is never cut. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "operators/formats/text/problem.h"
#include "operators/formats/write/outfile.h"

#define TAIL_BYTES 4096

static bool checksum_tail(int fd, uint64_t length, uint64_t *checksum)
{
    Bytef tail[TAIL_BYTES];
    size_t size = length < sizeof tail ? length : sizeof tail;
    errno = EIO;
    if (pread(fd, tail, size, (off_t)(length - size)) != (ssize_t)size) {
        return false;
    }
    *checksum = crc32_z(0, tail, size);
    return true;
}

static bool sync_directory(const struct outfile *file)
{
    int fd = open(outfile_directory(file).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0) {
        close(fd);
    }
    return synced;
}

void outfile_sync(struct outfile *file)
{
    outfile_flush(file, Z_FINISH);
    if (!file->resumable || file->broken) {
        return;
    }
    off_t length = lseek(file->fd, 0, SEEK_END);
    if (file->is_saved && (uint64_t)length == file->mark.length) {
        return;
    }
    if (length < 0 || fdatasync(file->fd) != 0 || (!file->is_saved && !sync_directory(file)) ||
        !checksum_tail(file->fd, (uint64_t)length, &file->mark.checksum)) {
        outfile_fail(file, errno);
    }
    file->mark.length = (uint64_t)length;
    file->is_saved = file->is_kept = true;
}

bool outfile_lock(struct outfile *file, int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        return true;
    }
    weir_job_fail(file->job, WEIR_FAILED, "cannot write %s: another job is writing it", file->name);
    file->broken = true;
    return false;
}

void refuse_output(weir_job *job, const char *name, const char *fault)
{
    weir_job_fail(job, WEIR_FAILED, "cannot resume writing %s: %s" START_AFRESH, name, fault);
}

/* Opens `path` if it starts with what was saved. Otherwise, says what is wrong with it. */
static const char *reopen(struct outfile *file, const char *path, int flags)
{
    int fd = open(path, flags | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        return errno == ENOENT ? OUTPUT_MISSING : strerrordesc_np(errno);
    }
    uint64_t checksum = 0;
    const char *fault = NULL;
    uint64_t length = (uint64_t)lseek(fd, 0, SEEK_END);
    if (length < file->mark.length) {
        fault = OUTPUT_SHORTER;
    } else if ((file->mark.length == 0 && length > 0) ||
               !checksum_tail(fd, file->mark.length, &checksum) ||
               checksum != file->mark.checksum) {
        fault = OUTPUT_CHANGED;
    }
    if (fault) {
        close(fd);
    } else {
        file->fd = fd;
    }
    return fault;
}

/* Once a finished job's draft has taken the target's place, another job may make one. */
static bool draft_is_anothers(const struct outfile *file, const char *name)
{
    struct stat draft;
    return file->existed && (uint64_t)file->earlier.st_size == file->mark.length &&
           stat(name, &draft) == 0 && draft.st_size > file->earlier.st_size;
}

/* A draft that has gone may have taken the target's place, when a run ended. */
static void reopen_draft(struct outfile *file, int flags, bool finished)
{
    char *name = outfile_draft_name(file, file->mark.draft - 1);
    const char *fault = !name || (finished && draft_is_anothers(file, name))
                            ? OUTPUT_CHANGED
                            : reopen(file, name, flags | O_NOFOLLOW);
    if (!name) {
        outfile_fail(file, ENOMEM);
    } else if (!fault) {
        file->draft = name;
        return;
    } else if (file->mark.length > 0 && reopen(file, file->target, flags)) {
        refuse_output(file->job, name, fault);
    }
    file->mark.draft = 0;
    free(name);
}

void outfile_resume(struct outfile *file, bool finished)
{
    int flags = finished ? O_RDONLY : O_RDWR;
    if (file->mark.draft > 0) {
        reopen_draft(file, flags, finished);
    } else if (file->mark.length > 0) {
        const char *fault = reopen(file, file->target, flags);
        if (fault) {
            refuse_output(file->job, file->name, fault);
        }
    }
    file->is_kept = file->fd >= 0;
    if (file->fd >= 0) {
        outfile_lock(file, file->fd);
    } else if (!finished && weir_job_status(file->job) == WEIR_OK) {
        outfile_open(file);
    }
    file->has_gzip_member = file->mark.length > 0;
    file->broken = true;
}

void outfile_cut_back(struct outfile *file)
{
    file->broken = false;
    if (ftruncate(file->fd, (off_t)file->mark.length) != 0) {
        outfile_fail(file, errno);
    }
}
