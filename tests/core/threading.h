/* Helpers for the tests that need real threads. */
#ifndef CORE_THREADING_H
#define CORE_THREADING_H

#include <pthread.h>
#include <semaphore.h>

#include "fixture.h"

/* Returns once every other thread of the process is blocked. */
void wait_until_all_block(void);

/* A blocking sink that stops at its first batch until it is opened. */
typedef struct {
    sem_t reached;
    sem_t opened;
    bool passed;
    int64_t total; /* Of the values. */
} gate;

weir_stream *to_gate(weir_stream *stream, gate *sink);
void wait_for(sem_t *semaphore);

/* A thread that pushes batches of ones until the input closes or, if set, `limit` is reached. */
typedef struct {
    weir_input *input;
    int64_t limit;
    int64_t accepted;
    weir_status status; /* Of the last push, which join_pusher expects to be WEIR_CLOSED. */
    pthread_t thread;
    sem_t started;
} pusher;

void start_pusher(pusher *feed);
void join_pusher(pusher *feed);

#endif
