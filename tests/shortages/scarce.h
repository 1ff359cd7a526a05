/* Included ahead of a source, this lets each of its calls for memory or a thread fail. */
#ifndef SHORTAGES_SCARCE_H
#define SHORTAGES_SCARCE_H

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <weir/job.h>

/* Counts a call, and says whether it is the one to fail. If so, it fails `job` unless NULL. */
bool runs_short(weir_job *job);

#define malloc(...) (runs_short(NULL) ? NULL : malloc(__VA_ARGS__))
#define calloc(...) (runs_short(NULL) ? NULL : calloc(__VA_ARGS__))
#define realloc(...) (runs_short(NULL) ? NULL : realloc(__VA_ARGS__))
#define getline(...) (runs_short(NULL) ? -1 : getline(__VA_ARGS__))
#define pthread_create(...) (runs_short(NULL) ? ENOMEM : pthread_create(__VA_ARGS__))
#define weir_job_alloc(job, size) (runs_short(job) ? NULL : weir_job_alloc(job, size))
#define weir_job_strdup(job, text) (runs_short(job) ? NULL : weir_job_strdup(job, text))
#define weir_job_on(job, ...) (!runs_short(job) && weir_job_on(job, __VA_ARGS__))

#endif
