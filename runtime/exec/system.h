/* What the runtime needs of the operating system. */
#ifndef RUNTIME_SYSTEM_H
#define RUNTIME_SYSTEM_H

#include <pthread.h>

#include "runtime/base/base.h"

/* Starts a thread that leaves asynchronous signals, and SIGPIPE, to the program's own threads. */
bool thread_start(weir_job *job, pthread_t *thread, void *(*run)(void *), void *argument);

/* The cores that the affinity mask and the cgroup quota allow. */
size_t usable_cores(void);

#endif
