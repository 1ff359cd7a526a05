#include "memory.h"

#include <err.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static _Noreturn void run_out(void)
{
    errx(EXIT_FAILURE, "out of memory (--events N makes the input smaller)");
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory) {
        run_out();
    }
    return memory;
}

void *allocate_unshared(size_t count, size_t size)
{
    void *memory =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        run_out();
    }
    (void)madvise(memory, count * size, MADV_DONTFORK);
    return memory;
}

void free_unshared(void *memory, size_t count, size_t size)
{
    if (memory) {
        munmap(memory, count * size);
    }
}

double peak_memory(void)
{
    static const char label[] = "VmHWM:";
    double kibibytes = NAN;
    FILE *status = fopen("/proc/self/status", "r");
    if (status) {
        for (char line[256]; fgets(line, sizeof line, status);) {
            if (strncmp(line, label, strlen(label)) == 0) {
                kibibytes = strtod(line + strlen(label), NULL);
            }
        }
        fclose(status);
    }
    return kibibytes * 1024;
}

double restart_peak_memory(void)
{
    /* Otherwise a run could reuse, unseen, what the last one freed. */
    malloc_trim(0);

    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control) {
        return NAN;
    }
    fputs("5", control); /* See proc(5). */
    return fclose(control) == 0 ? peak_memory() : NAN;
}
