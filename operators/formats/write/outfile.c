#include "operators/formats/write/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "operators/formats/text/str.h"

#define MOST_DRAFTS 1000
#define MOST_LINKS 40

bool outfile_fail(struct outfile *file, int error)
{
    weir_status status = error == ENOMEM ? WEIR_NO_MEMORY : WEIR_FAILED;
    weir_job_fail(file->job, error == EPIPE ? WEIR_CLOSED : status, "cannot write %s: %s",
                  file->name, strerrordesc_np(error));
    file->broken = true;
    return false;
}

static const char *entry_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Renaming over a symbolic link would replace the link, so the draft goes beside what it names,
 * whether or not that exists. */
static const char *follow_links(weir_job *job, const char *path)
{
    char link[PATH_MAX];
    for (int count = 0; path && count < MOST_LINKS; count++) {
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0) {
            break;
        }
        size_t directory = link[0] == '/' ? 0 : (size_t)(entry_of(path) - path);
        char *next = weir_job_alloc(job, directory + (size_t)length + 1);
        if (next) {
            memcpy(mempcpy(next, path, directory), link, (size_t)length);
        }
        path = next;
    }
    return path;
}

/* Which of the standard descriptors a path such as /dev/stdout stands for, or -1. */
static int standard_descriptor(const char *path)
{
    static const char *const output[] = {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", NULL};
    static const char *const error[] = {"/dev/stderr", "/dev/fd/2", "/proc/self/fd/2", NULL};
    if (str_among(str_of(path), output)) {
        return STDOUT_FILENO;
    }
    return str_among(str_of(path), error) ? STDERR_FILENO : -1;
}

struct path outfile_directory(const struct outfile *file)
{
    struct path directory;
    (void)snprintf(directory.text, sizeof directory.text, "%.*s.",
                   (int)(entry_of(file->target) - file->target), file->target);
    return directory;
}

static bool inspect_new_file(struct outfile *file)
{
    const char *entry = entry_of(file->target);
    struct stat status;
    if (!*entry || stat(outfile_directory(file).text, &status) != 0) {
        return outfile_fail(file, *entry ? errno : ENOENT);
    }
    file->claim =
        (struct claim){CLAIM_REPLACE, file->name, status.st_dev, status.st_ino, entry, NULL};
    return true;
}

bool outfile_inspect(struct outfile *file, weir_job *job, const char *path)
{
    *file = (struct outfile){.job = job, .name = weir_job_strdup(job, path)};
    file->fd = standard_descriptor(path);
    if (!file->name) {
        return false;
    }
    if (file->fd >= 0) {
        file->name = file->fd == STDOUT_FILENO ? "standard output" : "standard error";
        file->is_terminal = isatty(file->fd);
    }
    file->existed =
        (file->fd >= 0 ? fstat(file->fd, &file->earlier) : stat(path, &file->earlier)) == 0;
    if (file->existed ? S_ISDIR(file->earlier.st_mode) : errno != ENOENT) {
        return outfile_fail(file, file->existed ? EISDIR : errno);
    }
    weir_str rest = str_of(path);
    bool regular = !file->existed || S_ISREG(file->earlier.st_mode);
    file->is_stream = file->fd >= 0 || !regular || str_take(&rest, "/dev/fd/");
    if (file->fd < 0) {
        file->target = file->is_stream ? file->name : follow_links(job, file->name);
        if (!file->target) {
            return false;
        }
    }
    if (!file->existed) {
        return inspect_new_file(file);
    }
    file->claim = (struct claim){.use = file->is_stream ? CLAIM_APPEND : CLAIM_REPLACE,
                                 .path = regular ? file->name : NULL,
                                 .device = file->earlier.st_dev,
                                 .inode = file->earlier.st_ino};
    return true;
}

bool outfile_claim(struct outfile *file)
{
    return !file->claim.path || registry_claim(file->job, file->claim);
}

bool outfile_init(struct outfile *file, weir_job *job, const char *path)
{
    return outfile_inspect(file, job, path) && outfile_claim(file);
}

char *outfile_draft_name(const struct outfile *file, uint64_t attempt)
{
    const char *entry = entry_of(file->target);
    int directory = (int)(entry - file->target);
    char *name = NULL;
    int length = 0;
    if (file->incremental) {
        length = attempt == 0 ? asprintf(&name, "%s.partial", file->target)
                              : asprintf(&name, "%s.%d.partial", file->target, (int)attempt);
    } else if (file->resumable) {
        length = asprintf(&name, "%.*s.%.200s.unfinished", directory, file->target, entry);
    } else {
        length = asprintf(&name, "%.*s.%.200s.%ld-%d.partial", directory, file->target, entry,
                          (long)getpid(), (int)attempt);
    }
    return length < 0 ? NULL : name;
}

/* Fails if another resumable job is writing the file at `path`. */
static bool check_unused(struct outfile *file, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool unused = fd < 0 || outfile_lock(file, fd);
    if (fd >= 0) {
        close(fd);
    }
    return unused;
}

/* What a replay left behind without a checkpoint is about to be made again. */
static bool remove_abandoned(struct outfile *file, const char *draft)
{
    return check_unused(file, draft) &&
           (unlink(draft) == 0 || errno == ENOENT || outfile_fail(file, errno));
}

/* A mark is made by reading the file's end. */
static int write_flags(const struct outfile *file)
{
    return (file->resumable ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
}

static bool open_draft(struct outfile *file)
{
    if (file->existed && access(file->target, W_OK) != 0) {
        return outfile_fail(file, errno);
    }
    if (file->resumable && !check_unused(file, file->target)) {
        return false;
    }
    mode_t mode = file->existed ? file->earlier.st_mode & 0777 : 0666;
    int error = EEXIST;
    for (uint64_t attempt = 0; error == EEXIST && attempt < MOST_DRAFTS; attempt++) {
        char *name = outfile_draft_name(file, attempt);
        if (!name || (file->resumable && !file->incremental && !remove_abandoned(file, name))) {
            free(name);
            return outfile_fail(file, ENOMEM);
        }
        file->fd = open(name, write_flags(file) | O_EXCL, mode);
        if (file->fd >= 0) {
            file->draft = name;
            file->mark.draft = attempt + 1;
            return !file->existed || fchmod(file->fd, mode) == 0 || errno == EPERM ||
                   outfile_fail(file, errno);
        }
        error = errno;
        free(name);
    }
    return outfile_fail(file, error);
}

bool outfile_open(struct outfile *file)
{
    bool outlasts_failure = file->incremental || file->resumable;
    bool in_place = file->is_stream || (outlasts_failure && outfile_has_nothing_to_lose(file));
    if (file->target && in_place) {
        file->fd = open(file->target, write_flags(file), 0666);
        if (file->fd < 0) {
            return outfile_fail(file, errno);
        }
        file->is_terminal = isatty(file->fd);
        file->mark.draft = 0;
    } else if (file->target && !open_draft(file)) {
        return false;
    }
    return !file->resumable || outfile_lock(file, file->fd);
}

void outfile_close(struct outfile *file)
{
    outfile_flush(file, Z_FINISH);
    if (!file->target) {
        return;
    }
    /* Were the rename to reach the disk before the data, a crash would lose both files. */
    bool must_last = (file->draft && file->existed) || file->resumable;
    if (must_last && weir_job_status(file->job) == WEIR_OK && fdatasync(file->fd) != 0) {
        outfile_fail(file, errno);
    }
    if (close(file->fd) != 0) {
        outfile_fail(file, errno);
    }
    file->fd = -1;
}

void outfile_commit(struct outfile *file)
{
    if (file->draft && (rename(file->draft, file->target) == 0 || outfile_fail(file, errno))) {
        free(file->draft);
        file->draft = NULL;
    }
}

void outfile_free(struct outfile *file)
{
    if (file->gzip) {
        gzclose(file->gzip);
    }
    if (file->target && file->fd >= 0) {
        close(file->fd);
    }
    struct stat draft;
    if (file->draft && !file->is_kept &&
        !(file->incremental && stat(file->draft, &draft) == 0 && draft.st_size > 0)) {
        unlink(file->draft);
    }
    free(file->draft);
    bytes_free(&file->pending);
}
