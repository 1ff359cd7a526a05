/* `weir study` plays a scenario or refuses it, and does so alike for both of its views. */
#include <getopt.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "tools/weir/study/study.h"

static int study(char *path, char *view)
{
    optind = 0;
    return study_main(3, (char *[]){(char[]){"study"}, view, path, NULL});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("scenario", 0);
    require(write(fd, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    require(study(path, (char[]){"--"}) == study(path, (char[]){"--json"}));
    close(fd);
    return 0;
}
