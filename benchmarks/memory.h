/* Getting memory, and finding out how much a run takes. */
#ifndef WEIR_BENCH_MEMORY_H
#define WEIR_BENCH_MEMORY_H

#include <stddef.h>

/* Zeroed memory. Exits if there is none. */
void *allocate(size_t count, size_t size);

/* The same, but a child process does not inherit it, so it does not count in the child's peak. */
void *allocate_unshared(size_t count, size_t size);
void *allocate_huge(size_t count, size_t size); /* On huge pages too, which an input is not. */
void free_unshared(void *memory, size_t count, size_t size);

/* Text on the heap, as printf would write it. */
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Forgets the process's peak so far, and returns the bytes that are resident now, to be passed to
 * growth_of_peak_memory. Both return NaN where the system does not tell. */
double restart_peak_memory(void);
double growth_of_peak_memory(double resident);

#endif
