#include "memory.h"

#include <err.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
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

void *allocate_huge(size_t count, size_t size)
{
    void *memory = allocate_unshared(count, size);
    (void)madvise(memory, count * size, MADV_HUGEPAGE);
    return memory;
}

void free_unshared(void *memory, size_t count, size_t size)
{
    if (memory) {
        munmap(memory, count * size);
    }
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        run_out();
    }
    return text;
}

static double peak_memory(void)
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
    /* Otherwise a run could reuse, unseen, what the last one freed. malloc_trim spares the top of
     * each thread's heap, and left to itself malloc lets that grow with the blocks that we free. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    malloc_trim(0);

    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control) {
        return NAN;
    }
    fputs("5", control); /* See proc(5). */
    return fclose(control) == 0 ? peak_memory() : NAN;
}

double growth_of_peak_memory(double resident)
{
    /* The kernel's figures lag by some pages. */
    double growth = peak_memory() - resident;
    return growth < 0 ? 0 : growth;
}
