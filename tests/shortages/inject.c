/* The allocator and the calls that write are replaced for the whole process, so that the C library,
 * zlib, simdjson and SQLite go short too. The linker wraps the rest for Weir alone. */
#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The sanitizers allocate before they are ready to watch. */
#define UNWATCHED __attribute__((no_sanitize("address", "thread", "undefined"), noinline))

static struct {
    resource lacking;
    bool lasts;
    atomic_long calls_to_go;
} shortage;

/* Not while a thread is being set up, which a sanitizer cannot do without memory. */
static _Thread_local bool exposed;

void begin_shortage(resource lacking, long call, bool lasts)
{
    shortage.lacking = lacking;
    shortage.lasts = lasts;
    shortage.calls_to_go = call;
    exposed = true;
}

bool end_shortage(void)
{
    exposed = false;
    return shortage.calls_to_go <= 0;
}

__attribute__((noinline)) static bool is_due(resource wanted, int error)
{
    if (wanted != shortage.lacking) {
        return false;
    }
    long to_go = shortage.calls_to_go--;
    if (to_go == 1 || (to_go < 1 && shortage.lasts)) {
        errno = error;
        return true;
    }
    return false;
}

#define FAILS(wanted, error) (exposed && is_due(wanted, error))

int count_open_descriptors(void)
{
    enum { HIGHEST_EXPECTED = 64 };
    int count = 0;
    for (int fd = 0; fd < HIGHEST_EXPECTED; fd++) {
        count += fcntl(fd, F_GETFD) >= 0;
    }
    return count;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* ---- Memory ---- */

/* Passes the call to a sanitizer's allocator if there is one, and otherwise to the C library's. */
#define ALLOCATOR(name, parameters, arguments)                                                  \
    void *__interceptor_##name parameters __attribute__((weak));                                \
    void *__libc_##name parameters;                                                             \
    void *name parameters;                                                                      \
    UNWATCHED void *name parameters                                                             \
    {                                                                                           \
        if (FAILS(MEMORY, ENOMEM)) {                                                            \
            return NULL;                                                                        \
        }                                                                                       \
        return __interceptor_##name ? __interceptor_##name arguments : __libc_##name arguments; \
    }

/* clang-format off */
ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(realloc, (void *bytes, size_t size), (bytes, size))
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size))
/* clang-format on */

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **into, size_t alignment, size_t size)
{
    *into = memalign(alignment, size);
    return *into ? 0 : ENOMEM;
}

/* A sanitizer's own would not come through malloc. */
UNWATCHED char *strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* ---- The disk ---- */

ssize_t write(int fd, const void *bytes, size_t size)
{
    return FAILS(DISK, ENOSPC) ? -1 : syscall(SYS_write, fd, bytes, size);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return FAILS(DISK, ENOSPC) ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int ftruncate(int fd, off_t size)
{
    return FAILS(DISK, ENOSPC) ? -1 : (int)syscall(SYS_ftruncate, fd, size);
}

/* Nothing here loses power, so the two syncs need not wait for the disk. */
int fsync(int fd)
{
    return FAILS(DISK, ENOSPC) || fd < 0 ? -1 : 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

int renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    return FAILS(DISK, ENOSPC) ? -1 : renameat2(from_directory, from, to_directory, to, 0);
}

int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- What only Weir calls ---- */

#define WRAP(name, parameters, arguments, wanted, error, failure)          \
    __typeof__(name) __real_##name, __wrap_##name;                         \
    __typeof__(failure) __wrap_##name parameters                           \
    {                                                                      \
        return FAILS(wanted, error) ? (failure) : __real_##name arguments; \
    }

/* clang-format off */
WRAP(mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), MEMORY, ENOMEM, MAP_FAILED)
WRAP(epoll_create1, (int flags), (flags), SYSTEM, EMFILE, -1)
WRAP(eventfd, (unsigned count, int flags), (count, flags), SYSTEM, EMFILE, -1)
/* clang-format on */

__typeof__(newlocale) __real_newlocale, __wrap_newlocale;

/* It fails whole or not at all, because glibc's leaks a name when it runs short halfway. */
locale_t __wrap_newlocale(int categories, const char *name, locale_t base)
{
    if (FAILS(MEMORY, ENOMEM)) {
        return NULL;
    }
    bool was_exposed = exposed;
    exposed = false;
    locale_t locale = __real_newlocale(categories, name, base);
    exposed = was_exposed;
    return locale;
}

typedef struct {
    void *(*run)(void *);
    void *argument;
    bool exposed;
} launch;

static void *run_as_launched(void *argument)
{
    launch how = *(launch *)argument;
    free(argument);
    exposed = how.exposed;
    void *result = how.run(how.argument);
    exposed = false;
    return result;
}

__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (FAILS(SYSTEM, EAGAIN)) {
        return EAGAIN;
    }
    bool was_exposed = exposed;
    exposed = false;
    launch *how = malloc(sizeof *how);
    int error = EAGAIN;
    if (how) {
        *how = (launch){run, argument, was_exposed};
        error = __real_pthread_create(thread, attributes, run_as_launched, how);
    }
    if (error != 0) {
        free(how);
    }
    exposed = was_exposed;
    return error;
}
