/* The clock, threads, temporary files and child processes. Each function exits if it fails. */
#ifndef WEIR_BENCH_SYSTEM_H
#define WEIR_BENCH_SYSTEM_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

/* By CLOCK_MONOTONIC. */
int64_t nanoseconds_now(void);
double seconds_now(void);

pthread_t start_thread(void *(*run)(void *), void *argument);

FILE *temporary_file(void);

/* A new directory in $TMPDIR. Removing it, with all that it holds, frees the path too. */
char *temporary_directory(void);
void remove_directory(char *path);

struct cost {
    double seconds;
    double peak_bytes;
};

/* Runs a program to its end, with its standard output in `output`. What it says on standard error
 * is shown only if it fails. */
struct cost run_program(char *const *arguments, FILE *output);

/* Of JSON that a program wrote: the text of the value of the first member called `name`. It lasts
 * until the next call. */
const char *json_member(FILE *output, const char *name);

#endif
